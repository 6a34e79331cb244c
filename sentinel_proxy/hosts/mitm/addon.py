"""The addon proper: it picks out what may be model traffic, and lets all else stream through unread.

mitmproxy logs an exception in a hook and carries on with the flow. So `stream` sends on only the requests that were
cleared here, and a guarded response nowhere but through its relay.
"""

from collections.abc import Callable

from mitmproxy import ctx, http

from sentinel_proxy import wires
from sentinel_proxy.errors import UnspokenError
from sentinel_proxy.hosts.mitm import stream
from sentinel_proxy.hosts.mitm.passage import Passage
from sentinel_proxy.hosts.mitm.service import Service

_UPGRADE_REQUIRED = 426


class Sentinel:
    """`saw_model(host, port)` is told where model traffic goes."""

    def __init__(self, service: Service, saw_model: Callable[[str, int], None]) -> None:
        self._service, self._saw_model = service, saw_model

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        if flow.response:
            return
        passage = Passage(flow, self._service, self._saw_model)
        try:
            guarded = self._upgrades(flow, passage) or _may_be_model(flow.request)
        except Exception as error:
            passage.refuse(error)
            guarded = True
        flow.request.stream = not guarded
        if guarded:
            stream.attach(flow, passage)
        else:
            stream.clear(flow)

    async def request(self, flow: http.HTTPFlow) -> None:
        if not flow.response and (passage := stream.passage_of(flow)):
            await passage.read()
            stream.clear(flow)

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        if flow.response:
            passage = stream.passage_of(flow)
            flow.response.stream = not (passage and passage.guards)

    def response(self, flow: http.HTTPFlow) -> None:
        if passage := stream.passage_of(flow):
            passage.finish()

    error = response

    def _upgrades(self, flow: http.HTTPFlow, passage: Passage) -> bool:
        """Whether the request opens a WebSocket that must be guarded. Raises for one that cannot be."""
        if flow.request.headers.get("upgrade", "").lower() != "websocket":
            return False
        kind = wires.socket_kind(flow.request.path)
        if kind == "unspoken":
            error = UnspokenError("The request opens a live connection to a model, which the proxy cannot read.")
            if not passage.passes_unspoken(error):
                raise error
        readable = ctx.options.websocket and flow.request.headers.get("sec-websocket-version") == "13"
        if kind == "spoken" and not readable:
            # mitmproxy would relay it as raw bytes. This status makes a client fall back to HTTP.
            flow.response = http.Response.make(_UPGRADE_REQUIRED)
        return kind == "spoken"


def _may_be_model(request: http.Request) -> bool:
    length = request.headers.get("content-length", "")
    if length.isdecimal() and int(length) > wires.MAX_REQUEST_BYTES:
        return wires.is_model_path(request.method, request.path)
    return wires.may_be_model(request.method, request.path, request.headers.get("content-type", ""))
