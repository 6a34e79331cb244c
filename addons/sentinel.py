"""The guard, for `mitmdump -s` and `mitmweb -s`."""
