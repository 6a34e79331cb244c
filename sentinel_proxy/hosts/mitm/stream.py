"""Ties relays and sockets into mitmproxy's protocol layers, which are private API.

mitmproxy's own `response.stream` callback cannot await a verdict. These subclasses can, on HTTP/1.1, HTTP/2 and
WebSocket, and they fail closed: a layer that raises sends nothing.
"""

import asyncio
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mitmproxy import http
from mitmproxy.flow import Error
from mitmproxy.proxy import commands, events, layer
from mitmproxy.proxy.layers import http as layers
from mitmproxy.proxy.layers import websocket
from wsproto import events as frames

from sentinel_proxy.conversation import MARK
from sentinel_proxy.hosts.mitm.relay import Relay
from sentinel_proxy.hosts.mitm.sockets import Socket
from sentinel_proxy.wires import MAX_REQUEST_BYTES

if TYPE_CHECKING:
    from sentinel_proxy.hosts.mitm.passage import Passage

type Commands = layer.CommandGenerator[None]

_PASSAGE, _CLEARED = "_sentinel_passage", "_sentinel_cleared"
_LOOK_UP_EVERY = 0.25
"""Seconds between looks at whether the client of a held stream is still there."""
_SOCKET_POLL = 0.01
_SECOND_TRY = 1 << 40
"""Added to a stream's id, because a server connection remembers the ids that it has served."""


def install() -> None:
    """Have mitmproxy use the layers below."""
    setattr(layers, "HttpStream", GuardedStream)  # noqa: B010
    setattr(websocket, "WebsocketLayer", GuardedWebsocket)  # noqa: B010


def clear(flow: http.HTTPFlow) -> None:
    """Let a request go to its server. None goes otherwise, so an addon that fails or is gone lets nothing by."""
    setattr(flow, _CLEARED, True)


def attach(flow: http.HTTPFlow, passage: "Passage | None") -> None:
    """Put a flow under guard. Its metadata would not do: mitmproxy copies and saves that."""
    setattr(flow, _PASSAGE, passage)


def passage_of(flow: http.HTTPFlow) -> "Passage | None":
    """The passage of a flow that may be model traffic."""
    return getattr(flow, _PASSAGE, None)


@dataclass
class SentinelWaitHook(commands.StartHook):
    """Pauses one stream until a task is done, or for a moment. `Waiter` handles it."""

    task: asyncio.Future[Any]


class Waiter:
    """The addon behind `SentinelWaitHook`."""

    async def sentinel_wait(self, task: asyncio.Future[Any]) -> None:
        await asyncio.wait([task], timeout=_LOOK_UP_EVERY)


class GuardedStream(layers.HttpStream):
    """An HTTP exchange whose response, if it is a model's, reaches the client only through a relay."""

    _relay: Relay | None = None
    _body: list[bytes]
    """What the relay has let out, where it is needed whole."""

    def _handle_event(self, event: events.Event) -> Commands:
        if isinstance(event, layers.HttpEvent):
            event.stream_id = self.stream_id
        if self._relay and isinstance(event, layers.RequestProtocolError | layers.ResponseProtocolError):
            self._relay.abandon()
        yield from super()._handle_event(event)

    def make_server_connection(self) -> layer.CommandGenerator[bool]:
        if getattr(self.flow, _CLEARED, False):
            return (yield from super().make_server_connection())
        message = f"{MARK} The guard did not read this request, so it was not sent."
        self.flow.error, self.flow.live = Error(message), False
        yield layers.HttpErrorHook(self.flow)
        error = layers.ResponseProtocolError(self.stream_id, message, layers.ErrorCode.GENERIC_SERVER_ERROR)
        yield layers.SendHttp(error, self.context.client)
        self.client_state = self.server_state = self.state_errored
        return False

    def check_body_size(self, request: bool) -> layer.CommandGenerator[bool]:
        """`stream_large_bodies` would let a model's request or response go by unread."""
        if not (passage := passage_of(self.flow)):
            return (yield from super().check_body_size(request))
        if request and (passage.too_large or len(self.request_body_buf) > MAX_REQUEST_BYTES):
            passage.too_large = True
            self.request_body_buf.clear()
        return False

    def state_wait_for_response_headers(self, event: layers.ResponseHeaders) -> Commands:
        yield from super().state_wait_for_response_headers(event)
        passage, response = passage_of(self.flow), event.response
        if not passage or not passage.guards or self.server_state != self.state_consume_response_body:
            return
        if response.status_code >= 300 or event.end_stream:
            self.server_state = self._state_refusal
            return
        try:
            self._relay, self._body = passage.relay(response), []
        except Exception as error:
            passage.refuse(error)
            yield from self._cut_provider(already_streamed=False)
            return
        if passage.streams:
            response.headers.pop("content-encoding", None)
            if response.headers.pop("content-length", None) and self.flow.request.is_http11:
                response.headers["transfer-encoding"] = "chunked"
            yield layers.SendHttp(layers.ResponseHeaders(self.stream_id, response), self.context.client)
        self.server_state = self._state_relay

    def start_response_stream(self) -> Commands:
        if (passage := passage_of(self.flow)) and passage.guards:
            # Another addon has asked for it.
            self.server_state = self.state_consume_response_body
        else:
            yield from super().start_response_stream()

    def flow_done(self) -> Commands:
        yield from super().flow_done()
        # mitmweb keeps the flow, but need not keep the conversation that was rebuilt from it.
        attach(self.flow, None)
        self._relay = None
        if not (self.child_layer or self._paused_event_queue):
            # No event can come any more. The stream is a cycle, and would keep both bodies until a full collection.
            yield layers.DropStream(self.stream_id + _SECOND_TRY)
            del self.flow

    def _state_relay(self, event: events.Event) -> Commands:
        relay, passage, response = self._relay, passage_of(self.flow), self.flow.response
        assert relay and passage and response
        if isinstance(event, layers.ResponseTrailers):
            response.trailers = event.trailers
            return
        ended = not isinstance(event, layers.ResponseData)
        if isinstance(event, layers.ResponseData) and not passage.streams:
            self.response_body_buf += event.data
        yield from self._emit(
            passage, relay, relay.feed(event.data) if isinstance(event, layers.ResponseData) else relay.end()
        )
        while relay.verdict:
            yield SentinelWaitHook(relay.verdict)
            if (yield from self.check_killed(True)):
                relay.abandon()
                return
            yield from self._emit(passage, relay, relay.poll())
        if not (ended or relay.failed):
            return
        if passage.streams:
            response.raw_content = b"".join(self._body) if passage.shows else None
        elif relay.changed:
            response.headers.pop("content-encoding", None)
            response.content = b"".join(self._body)
            if relay.failed:
                response.status_code, response.reason = 502, "Bad Gateway"
        else:
            response.raw_content = bytes(self.response_body_buf)
        yield from (self.send_response if ended else self._cut_provider)(already_streamed=passage.streams)

    def _emit(self, passage: "Passage", relay: Relay, chunks: list[bytes]) -> Commands:
        if passage.shows or not passage.streams:
            self._body += chunks
        if passage.streams and (data := b"".join(chunks or relay.keep_alive())):
            yield layers.SendHttp(layers.ResponseData(self.stream_id, data), self.context.client)

    def _cut_provider(self, already_streamed: bool) -> Commands:
        """End the client's response now, and stop the rest of the provider's."""
        error = layers.RequestProtocolError(self.stream_id, "stopped by the guard", layers.ErrorCode.CANCEL)
        yield layers.SendHttp(error, self.context.server)
        yield from self.send_response(already_streamed)
        self.server_state = self.state_errored

    def _state_refusal(self, event: events.Event) -> Commands:
        """The provider's error goes to the client as it is, unless it is one that a second try cures."""
        passage, response = passage_of(self.flow), self.flow.response
        if isinstance(event, layers.ResponseEndOfMessage) and passage and response:
            response.raw_content = bytes(self.response_body_buf)
            if passage.retry(response):
                yield from self._try_again()
                return
        yield from self.state_consume_response_body(event)

    def _try_again(self) -> Commands:
        self.flow.response = None
        self.response_body_buf.clear()
        # The server's connection is still in the middle of delivering the last event.
        yield SentinelWaitHook(asyncio.ensure_future(asyncio.sleep(0.001)))
        if (yield from self.check_killed(True)) or not (yield from self.make_server_connection()):
            return
        second = self.stream_id + _SECOND_TRY
        parent = self.context.layers[self.context.layers.index(self) - 1]
        assert isinstance(parent, layers.HttpLayer)
        parent.streams[second] = self
        self.server_state = self.state_wait_for_response_headers
        request = self.flow.request
        for event in (
            layers.RequestHeaders(second, request, False),
            layers.RequestData(second, request.raw_content or b""),
            layers.RequestEndOfMessage(second),
        ):
            yield layers.SendHttp(event, self.context.server)


class GuardedWebsocket(websocket.WebsocketLayer):
    """A WebSocket whose frames, if they are a model's, go through a socket. It never blocks, so pings get answers."""

    _socket: Socket | None = None
    _polling = False

    def __init__(self, context: layer.Context, flow: http.HTTPFlow) -> None:
        super().__init__(context, flow)
        passage = passage_of(flow)
        self._socket = passage.socket() if passage else None
        self._kept_frames = 1000 if passage and passage.shows else 0

    def relay_messages(self, event: events.Event) -> Commands:
        assert self.flow.websocket
        messages = self.flow.websocket.messages
        if isinstance(event, events.Wakeup):
            self._polling = False
            yield from self._flush()
            return
        for command in super().relay_messages(event):
            if self._socket and isinstance(command, websocket.WebsocketEndHook):
                self._socket.close()
            yield command
            if self._socket and isinstance(command, websocket.WebsocketMessageHook) and not messages[-1].dropped:
                message = messages[-1]
                self._socket.receive(message.from_client, message.content)
                if list(self._socket.outbox) == [(not message.from_client, message.content)]:
                    self._socket.outbox.clear()
                else:
                    message.drop()
                    yield from self._flush()
        # mitmproxy would keep every frame for as long as the socket is open.
        del messages[: -self._kept_frames or None]

    def done(self, event: events.Event) -> Commands:
        yield from ()

    def _flush(self) -> Commands:
        socket = self._socket
        while socket and socket.outbox:
            to_client, frame = socket.outbox.popleft()
            yield (self.client_ws if to_client else self.server_ws).send2(frames.TextMessage(frame.decode()))
        if socket and socket.hang_up:
            socket.close()
            for side in (self.client_ws, self.server_ws):
                yield side.send2(frames.CloseConnection(1000))
                yield commands.CloseConnection(side.conn)
            self.flow.live = False
            self._handle_event = self.done
        elif socket and socket.busy and not self._polling:
            self._polling = True
            yield commands.RequestWakeup(_SOCKET_POLL)
