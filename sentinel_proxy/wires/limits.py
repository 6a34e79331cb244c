"""How much of a request or a response the proxy will read. Past a limit it raises `LimitError`."""

MAX_REQUEST_BYTES = 128 * 2**20
"""Before and after decompression."""

MAX_RESPONSE_BYTES = 512 * 2**20
"""After decompression. A stream spends some 200 bytes on every few characters of a call."""

MAX_EVENT_BYTES = 128 * 2**20
"""One event of a stream, a response that is not streamed, or what one compressed chunk expands to."""

MAX_EVENTS = 4_000_000
"""In one response."""

MAX_REQUEST_NESTING = 1024
"""orjson's own limit, so it costs nothing to enforce."""

MAX_RESPONSE_NESTING = 256
"""In an event."""

MAX_ARGUMENT_NESTING = 200
"""In a call's arguments. Other modules put them into documents of their own, which orjson must still write."""
