"""Where the guard runs: inside mitmproxy, or behind an agent's hooks."""
