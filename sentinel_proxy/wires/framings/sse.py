"""Server-sent events."""

import re

from sentinel_proxy.conversation import Json
from sentinel_proxy.errors import UnreadableError
from sentinel_proxy.wires.documents import dump, is_object
from sentinel_proxy.wires.framings.base import DONE, Events, Framing

_BLANK_LINE = re.compile(rb"(?>\r\n|\r|\n){2}")
_PLAIN_EVENT = re.compile(rb"^((?:event: ?[\w.-]*+\n)?data: ?(\{.*+|\[DONE\])\n\n)", re.MULTILINE)
_EVENT_LINE = re.compile(rb"^event:[^\r\n]*", re.MULTILINE)


class ServerSentEvents(Framing):
    """`name_key` is the field of an event that its `event:` line repeats, on wires that have such lines.

    `done` says that a stream of this wire closes with `[DONE]`.
    """

    content_type = "text/event-stream"
    idle = b": keep-alive\n\n"

    def __init__(self, name_key: str = "", *, done: bool = False) -> None:
        super().__init__()
        self.name_key = name_key
        self._closing = [b"data: [DONE]\n\n"] if done else []

    def feed(self, data: bytes) -> Events:
        start = max(len(self._buffer) - 4, 0)
        self._keep(data)
        if self._buffer.find(b"\r", start) >= 0:
            # A last CR may be half of a CRLF.
            stop = len(self._buffer) - self._buffer.endswith(b"\r")
            found = _BLANK_LINE.search(self._buffer, start, stop)
            return self._cut(stop) if found else ([], [])
        if (last := self._buffer.rfind(b"\n\n", start)) < 0:
            return [], []
        plain = _PLAIN_EVENT.findall(self._buffer, 0, last + 2) if b"\r" not in self._buffer else []
        raws = [raw for raw, _ in plain]
        if sum(map(len, raws)) != last + 2:
            return self._cut(len(self._buffer))
        del self._buffer[: last + 2]
        return raws, [payload for _, payload in plain]

    def end(self) -> Events:
        raws, payloads = self._cut(len(self._buffer))
        rest = self._take(len(self._buffer))
        payload = self.payload(rest)
        if rest and (payload in (b"", DONE) or b"data:" not in rest or _is_object(payload)):
            self.between = b"\n\n"
            return [*raws, rest], [*payloads, payload]
        return raws, payloads

    def payload(self, raw: bytes) -> bytes:
        data, stray = [], []
        for line in raw.splitlines():
            if line.startswith(b"data:"):
                data.append(line[5:].strip())
            elif not line.startswith((b":", b"event:", b"id:", b"retry:")) or b"data:" in line:
                stray.append(line)
        # Google writes an error into a stream as bare JSON, and its clients read such lines as an event.
        bare = b"\n".join(stray)
        if b"{" in bare:
            if data:
                raise UnreadableError("An event of the response has JSON outside of its data lines.")
            return bare
        # Some clients join an event's data lines, and some read each on its own.
        if len(data := [line for line in data if line]) > 1 and any(map(_is_object, data)):
            raise UnreadableError("An event of the response has several data lines that can be read apart.")
        payload = b"\n".join(data)
        return payload if payload == DONE or b"{" in payload else b""

    def write(self, event: Json, like: bytes = b"") -> bytes:
        if like:
            head = b"".join(line + b"\n" for line in _EVENT_LINE.findall(like))
        else:
            head = f"event: {event[self.name_key]}\n".encode() if self.name_key in event else b""
        return b"%sdata: %s\n\n" % (head, dump(event))

    def pack(self, events: list[Json]) -> list[bytes]:
        return super().pack(events) + self._closing

    def _cut(self, stop: int) -> Events:
        ends = [blank.end() for blank in _BLANK_LINE.finditer(self._buffer, 0, stop)]
        taken = self._take(ends[-1] if ends else 0)
        raws = [taken[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        return raws, list(map(self.payload, raws))


def _is_object(payload: bytes) -> bool:
    return is_object(payload.decode(errors="replace"))
