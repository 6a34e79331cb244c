"""The guard, for `mitmdump -s` and `mitmweb -s`."""

import logging

from sentinel_proxy.errors import SentinelError
from sentinel_proxy.hosts import mitm

try:
    addons = mitm.addons(script=__file__)
except SentinelError as error:
    # mitmproxy exits on any error that is logged while it starts.
    logging.error("[sentinel] %s", error)
