"""The guard behind an agent's own hooks, for people who want no proxy.

    agent ─▶ `sentinel-proxy hook` ─▶ client ─▶ a running guard's socket, or a guard in this process ─▶ events

`client`, `replies` and `transcript` load for every call, so they import nothing heavy.
"""
