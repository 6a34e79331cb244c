"""What tunnelling, upstream proxies and key custody need of mitmproxy's protocol layers, which are private API."""

from collections.abc import Callable

from mitmproxy import connection, ctx, http, tls
from mitmproxy.net.server_spec import ServerSpec
from mitmproxy.proxy import commands, events, layer, tunnel
from mitmproxy.proxy.layers import TCPLayer
from mitmproxy.proxy.layers.http import HttpLayer, HTTPMode, HttpStream
from mitmproxy.proxy.layers.http._upstream_proxy import HttpUpstreamProxy
from mitmproxy.proxy.layers.tls import TlsEstablishedServerHook, TlsFailedServerHook, TlsStartServerHook
from OpenSSL import SSL

type _ServerHook = TlsStartServerHook | TlsEstablishedServerHook | TlsFailedServerHook


def chosen_layer(choice: layer.NextLayer) -> layer.Layer | None:
    """The layer that mitmproxy itself picks, whether the caller's hook runs before its own or after."""
    ctx.master.addons.get("nextlayer").next_layer(choice)
    return choice.layer


def route(flow: http.HTTPFlow, via: ServerSpec | None) -> bool:
    """Send a flow through an upstream proxy, or straight on. False inside a tunnel, whose CONNECT set the route.

    mitmproxy has one mode for a whole listener. This switches it for one request.
    """
    handler = ctx.master.addons.get("proxyserver").connections.get(flow.client_conn.id)
    for outer in handler.layer.context.layers if handler else ():
        if isinstance(outer, HttpLayer) and (stream := _stream_of(outer, flow)):
            if not flow.server_conn.connected:
                flow.server_conn.via = via
            if outer.mode is HTTPMode.transparent:
                return False
            outer.mode = stream.mode = HTTPMode.upstream if via else HTTPMode.regular
            return True
    return False


def _stream_of(outer: HttpLayer, flow: http.HTTPFlow) -> HttpStream | None:
    return next((stream for stream in outer.streams.values() if getattr(stream, "flow", None) is flow), None)


class Attempt(layer.Layer):
    """Tries to intercept a TLS connection, and relays it untouched if the server turns out to stand in the way.

    mitmproxy shakes hands with the server before it answers the client's hello. Until then the client has seen
    nothing, so its hello can still be replayed on a fresh connection.
    """

    def __init__(self, interception: layer.Layer, gives_way: Callable[[tls.TlsData, bool], bool]) -> None:
        """`gives_way` is told of the server's handshake, and whether it asked for a client certificate."""
        super().__init__(interception.context.fork())
        self._child = interception
        self._gives_way = gives_way
        self._hello: list[events.Event] = []
        self._asked_for_certificate = False
        self._step: Callable[[events.Event], layer.CommandGenerator[None]] = self._watch

    def handle_event(self, event: events.Event) -> layer.CommandGenerator[None]:
        return self._step(event)

    _handle_event = handle_event

    def _watch(self, event: events.Event) -> layer.CommandGenerator[None]:
        client = self.context.client
        if isinstance(event, events.ConnectionEvent) and event.connection is client and not client.tls_established:
            self._hello.append(event)
        elif isinstance(event, events.HookCompleted):
            starting = self._handshake(event.command, TlsStartServerHook)
            if starting and starting.ssl_conn:
                starting.ssl_conn.set_info_callback(self._follow_handshake)
        for command in self._child.handle_event(event):
            if ended := self._handshake(command, TlsEstablishedServerHook, TlsFailedServerHook):
                self._step = self._child.handle_event
                if self._gives_way(ended, self._asked_for_certificate):
                    yield from self._start_relay()
                    return
            yield command

    def _handshake(self, command: commands.Command, *hooks: type[_ServerHook]) -> tls.TlsData | None:
        """The handshake that one of these hooks is about, if it is with the server and not an upstream proxy."""
        if isinstance(command, hooks) and isinstance(peer := command.data.conn, connection.Server):
            return command.data if peer.address == self.context.server.address else None
        return None

    def _follow_handshake(self, handshake: SSL.Connection, _where: int, _result: int) -> None:
        self._asked_for_certificate |= b"certificate request" in handshake.get_state_string()

    def _start_relay(self) -> layer.CommandGenerator[None]:
        spent = self.context.server
        yield commands.CloseConnection(spent)
        context = self.context.fork()
        context.server = connection.Server(address=spent.address, via=spent.via)
        stack = HttpUpstreamProxy.make(context, True) if spent.via else tunnel.LayerStack()
        stack /= TCPLayer(context, ignore=True)
        self._child, self._step = stack[0], self._relay
        for event in (events.Start(), *self._hello):
            yield from self._child.handle_event(event)

    def _relay(self, event: events.Event) -> layer.CommandGenerator[None]:
        if not (isinstance(event, events.ConnectionEvent) and event.connection is self.context.server):
            yield from self._child.handle_event(event)
