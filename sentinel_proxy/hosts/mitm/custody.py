"""Holds the agent's API keys, so that the agent has only placeholders.

The swap happens below mitmproxy's flows: the real key goes into a copy of the request on its way to the socket, and
comes out of the response before any addon sees it. So no flow, view, log or store ever holds one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mitmproxy import connection, ctx, http
from mitmproxy.proxy import events, layer
from mitmproxy.proxy.layers.http import HttpLayer, HttpStream, _events
from mitmproxy.proxy.layers.http._base import HttpEvent

from sentinel_proxy.guard.scene import KEY_HEADERS
from sentinel_proxy.hosts.mitm.addresses import authority, canonical
from sentinel_proxy.hosts.mitm.layers import chosen_layer
from sentinel_proxy.hosts.mitm.providers import HeldKey

# Only where a key authenticates. A provider may repeat or keep any other header.
_KEY_HEADERS = tuple(map(str.encode, KEY_HEADERS))
_KEY_PARAMETER = b"key="


class Custody:
    """Inert until it is given keys to hold."""

    def __init__(self) -> None:
        self._keys: Sequence[HeldKey] = ()

    def hold(self, keys: Sequence[HeldKey]) -> None:
        """Swap these keys on every connection that is opened from now on."""
        self._keys = keys

    def next_layer(self, choice: layer.NextLayer) -> None:
        if self._keys and isinstance(chosen := chosen_layer(choice), HttpLayer):
            chosen.event_to_child = _Swap(chosen, self._keys).deliver  # type: ignore[method-assign]

    def websocket_message(self, flow: http.HTTPFlow) -> None:
        if self._keys and flow.websocket and not (message := flow.websocket.messages[-1]).from_client:
            message.content = _masked(message.content, self._keys)


class _Swap:
    """Stands between one client's streams and its server connections."""

    def __init__(self, outer: HttpLayer, keys: Sequence[HeldKey]) -> None:
        self._deliver = outer.event_to_child
        self._keys = keys
        self._echoes: dict[int, _Echo] = {}

    def deliver(self, child: layer.Layer, event: events.Event) -> layer.CommandGenerator[None]:
        if isinstance(child, HttpStream):
            if isinstance(event, HttpEvent) and event.stream_id in self._echoes:
                return self._deliver_masked(child, event)
        elif isinstance(event, _events.RequestHeaders):
            event = self._with_keys(event, child.context.server)
        return self._deliver(child, event)

    def _with_keys(self, event: _events.RequestHeaders, server: connection.Server) -> _events.RequestHeaders:
        destination = _verified_destination(event.request, server)
        keys = [key for key in self._keys if destination in key.destinations]
        if not keys:
            return event
        request = event.request.copy()
        path, mark, query = request.data.path.partition(b"?")
        for key in keys:
            query = query.replace(_KEY_PARAMETER + key.placeholder, _KEY_PARAMETER + key.secret)
            request.headers.fields = tuple(
                (name, value.replace(key.placeholder, key.secret) if name.lower() in _KEY_HEADERS else value)
                for name, value in request.headers.fields
            )
        request.data.path = path + mark + query
        # An echo of the key can be found in a stream only if that is not compressed.
        request.headers["accept-encoding"] = "identity"
        self._echoes[event.stream_id] = _Echo(keys)
        return replace(event, request=request)

    def _deliver_masked(self, stream: layer.Layer, event: HttpEvent) -> layer.CommandGenerator[None]:
        echo = self._echoes[event.stream_id]
        masked = list(echo.mask(event))
        if echo.ended:
            del self._echoes[event.stream_id]
        for each in masked:
            yield from self._deliver(stream, each)


def _verified_destination(request: http.Request, server: connection.Server) -> str | None:
    """The server's `host:port`, if its certificate was verified for that name and the request is addressed to it."""
    if not (server.address and server.tls_established) or ctx.options.ssl_insecure or request.method == "TRACE":
        return None
    host, port = canonical(server.address[0]), server.address[1]
    # Behind a shared front, these two headers decide who receives the request.
    addressees = [*request.headers.get_all("host"), *filter(None, [request.authority])]
    addressed = all(name.lower() in (host, authority(host, port)) for name in addressees)
    named = canonical(server.sni or "") == host and request.path.startswith("/")
    return authority(host, port) if addressed and named else None


class _Echo:
    """Takes keys out of one response, however it is cut into chunks."""

    def __init__(self, keys: Sequence[HeldKey]) -> None:
        self._keys = keys
        self._pending = bytearray()
        self._compressed: _events.ResponseHeaders | None = None
        self.ended = False

    def mask(self, event: HttpEvent) -> Iterator[HttpEvent]:
        """The events to deliver in this one's place."""
        match event:
            case _events.ResponseHeaders(response=response):
                self._mask_headers(response.headers)
                response.data.reason = _masked(response.data.reason, self._keys)
                self.ended = response.status_code == 101
                if response.headers.get("content-encoding", "identity") != "identity" and not event.end_stream:
                    self._compressed = event
                    return
            case _events.ResponseData(data=data):
                self._pending += data
                if not self._compressed and (ready := self._take_ready()):
                    yield _events.ResponseData(event.stream_id, ready)
                return
            case _events.ResponseTrailers(trailers=trailers):
                self._mask_headers(trailers)
                yield from self._rest(event.stream_id)
            case _events.ResponseEndOfMessage():
                self.ended = True
                yield from self._rest(event.stream_id)
            case _events.ResponseProtocolError() | _events.RequestProtocolError():
                self.ended = True
                event.message = _masked(event.message.encode(), self._keys).decode()
        yield event

    def _mask_headers(self, headers: http.Headers) -> None:
        headers.fields = tuple((name, _masked(value, self._keys)) for name, value in headers.fields)

    def _take_ready(self) -> bytes:
        """What has arrived, less an ending that may be the start of a key."""
        data = _masked(bytes(self._pending), self._keys)
        cut = min(_start_of_partial(data, key.secret) for key in self._keys)
        self._pending[:] = data[cut:]
        return data[:cut]

    def _rest(self, stream_id: int) -> Iterator[HttpEvent]:
        body, self._pending = bytes(self._pending), bytearray()
        if head := self._compressed:
            self._compressed = None
            body = _decompressed(head.response, body)
            yield head
        if body:
            yield _events.ResponseData(stream_id, _masked(body, self._keys))


def _decompressed(response: http.Response, body: bytes) -> bytes:
    """The plain body of a response that was compressed unasked, or nothing if it cannot be read and so searched."""
    response.raw_content = body
    try:
        plain = response.content or b""
    except ValueError:
        plain = b""
    del response.headers["content-encoding"]
    response.content = plain
    response.raw_content = None
    return plain


def _masked(data: bytes, keys: Sequence[HeldKey]) -> bytes:
    for key in keys:
        data = data.replace(key.secret, key.placeholder)
    return data


def _start_of_partial(data: bytes, secret: bytes) -> int:
    start = data.find(secret[:1], max(0, len(data) - len(secret) + 1))
    while start >= 0 and not secret.startswith(data[start:]):
        start = data.find(secret[:1], start + 1)
    return len(data) if start < 0 else start
