"""A WebSocket that carries model requests: each frame from the client is a request, and each reply has its relay."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import orjson

from sentinel_proxy.hosts.mitm.relay import Relay

_POLL = 1.0


@dataclass(frozen=True, slots=True)
class Admission:
    """What becomes of one frame from the client."""

    forward: bytes | None = None
    relay: Relay | None = None
    """For the reply that the frame asks for."""
    answer: tuple[bytes, ...] = ()
    """The proxy's own frames for the client."""
    hang_up: bool = False


class Socket:
    """Takes frames in from both sides, works through them in order, and leaves those to send in `outbox`."""

    def __init__(self, admit: Callable[[bytes], Awaitable[Admission]], in_flight: set[object]) -> None:
        self.outbox: deque[tuple[bool, bytes]] = deque()
        """Whether it is for the client, and the frame."""
        self.hang_up = False
        """Close both sides once the outbox is empty."""
        self._admit, self._in_flight = admit, in_flight
        self._inbox: deque[tuple[bool, bytes]] = deque()
        self._relays: deque[Relay] = deque()
        self._work: asyncio.Task[None] | None = None

    @property
    def busy(self) -> bool:
        """More may appear in the outbox without any further frame."""
        return self._work is not None and not self._work.done()

    def receive(self, from_client: bool, frame: bytes) -> None:
        """Take in one frame."""
        self._inbox.append((from_client, frame))
        if not self.busy:
            self._work = asyncio.Task(self._run(), loop=asyncio.get_running_loop(), eager_start=True)

    def close(self) -> None:
        """The socket has gone, and all that was held goes with it."""
        if self._work:
            self._work.cancel()
        for relay in self._relays:
            relay.abandon()
        self._in_flight.discard(self)

    async def _run(self) -> None:
        while self._inbox and not self.hang_up:
            from_client, frame = self._inbox.popleft()
            await (self._request(frame) if from_client else self._event(frame))
            (self._in_flight.add if self._relays else self._in_flight.discard)(self)

    async def _request(self, frame: bytes) -> None:
        admission = await self._admit(frame)
        self._to_client(list(admission.answer))
        if admission.forward is not None:
            self.outbox.append((False, admission.forward))
        if admission.relay:
            self._relays.append(admission.relay)
        self.hang_up = admission.hang_up

    async def _event(self, frame: bytes) -> None:
        if not self._relays:
            self._to_client([frame] if _is_aside(frame) else [])
            return
        relay = self._relays[0]
        self._to_client(relay.feed(frame) + relay.keep_alive())
        while relay.verdict:
            await asyncio.wait([relay.verdict], timeout=_POLL)
            self._to_client(relay.poll() + relay.keep_alive())
        # After a failure nothing says where the provider's reply ends, so the client must begin a new socket.
        self.hang_up = relay.failed
        if relay.ruled:
            self._relays.popleft()

    def _to_client(self, frames: list[bytes]) -> None:
        self.outbox.extend((True, frame) for frame in frames)


def _is_aside(frame: bytes) -> bool:
    """Whether a frame that came between replies is no part of one: an error, or news of rate limits."""
    try:
        event = orjson.loads(frame)
    except orjson.JSONDecodeError:
        return False
    return isinstance(event, dict) and not str(event.get("type", "response.")).startswith("response.")
