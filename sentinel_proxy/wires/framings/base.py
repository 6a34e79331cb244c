"""What every framing does, and the two that need no scanning."""

from abc import ABC, abstractmethod

from sentinel_proxy.conversation import Json
from sentinel_proxy.errors import LimitError
from sentinel_proxy.wires.documents import dump
from sentinel_proxy.wires.limits import MAX_EVENT_BYTES

DONE = b"[DONE]"
"""The payload of a framing's own end mark."""

type Events = tuple[list[bytes], list[bytes]]
"""The bytes of each event as they came, and each one's payload: JSON, `DONE`, or empty if it has none."""


class Framing(ABC):
    """Cuts one body into events, wherever its chunks were cut, and writes events back."""

    content_type = "application/json"
    idle = b""
    """Bytes that mean nothing between two events."""
    between = b""
    """What must come before another event, if the body's last one lacked its line end."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    @property
    def pending(self) -> bool:
        """An event has begun and not ended."""
        return bool(self._buffer)

    @abstractmethod
    def feed(self, data: bytes) -> Events:
        """The events that these bytes complete."""

    def end(self) -> Events:
        """What is left when the body ends. Half an event is dropped: nobody can judge it, and the stream stays cut."""
        return [], []

    def payload(self, raw: bytes) -> bytes:
        """The payload of an event that `feed` returned."""
        return raw

    def write(self, event: Json, like: bytes = b"") -> bytes:
        """An event's bytes. `like` is the event that it replaces."""
        return dump(event)

    def pack(self, events: list[Json]) -> list[bytes]:
        """A complete body."""
        return list(map(self.write, events))

    def fail(self, error: Json, message: str, *, first: bool) -> bytes:
        """The last bytes of a response that cannot go on. `first` says that no event has left."""
        return self.write(error)

    def _keep(self, data: bytes) -> None:
        self._buffer += data
        if len(self._buffer) > MAX_EVENT_BYTES:
            raise LimitError(f"One event of the response is larger than {MAX_EVENT_BYTES >> 20} MiB.")

    def _take(self, size: int) -> bytes:
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        return taken


class Whole(Framing):
    """A response that is not streamed is a single event."""

    idle = b"\n"

    def feed(self, data: bytes) -> Events:
        self._keep(data)
        return [], []

    def end(self) -> Events:
        body = self._take(len(self._buffer))
        return [body], [body]


class Frames(Framing):
    """On a WebSocket each frame is one event."""

    def feed(self, data: bytes) -> Events:
        return [data], [data if b"{" in data else b""]
