"""JSON objects one after another: in lines, as Ollama streams them, or in one array, as Gemini does."""

import re

from sentinel_proxy.conversation import Json
from sentinel_proxy.errors import UnreadableError
from sentinel_proxy.wires.documents import dump
from sentinel_proxy.wires.framings.base import DONE, Events, Framing

_REST_OF_STRING = re.compile(rb'(?:[^"\\]++|\\.)*+', re.DOTALL)
_UP_TO_BRACE = re.compile(rb'(?:[^"{}]++|"(?:[^"\\]++|\\.)*+")*+', re.DOTALL)
_SPACE = re.compile(rb"[ \t\r\n]*+")
_QUOTE, _OPEN = b'"{'


class _Objects(Framing):
    """Finds where each object ends, and never reads a byte more than twice."""

    def __init__(self) -> None:
        super().__init__()
        self._at = self._depth = 0
        self._in_string = False

    def _object_ends(self) -> bool:
        """Scan on. If an object ends, `_at` is just past it."""
        buffer = self._buffer
        while True:
            self._skip(_REST_OF_STRING if self._in_string else _UP_TO_BRACE)
            if self._at == len(buffer) or (self._in_string and buffer[self._at] != _QUOTE):
                return False
            byte = buffer[self._at]
            self._at += 1
            if byte == _QUOTE:
                self._in_string = not self._in_string
                continue
            self._depth += 1 if byte == _OPEN else -1
            if self._depth <= 0:
                return True

    def _skip(self, pattern: re.Pattern[bytes]) -> None:
        if match := pattern.match(self._buffer, self._at):
            self._at = match.end()

    def _next_byte(self) -> bytes:
        self._skip(_SPACE)
        return bytes(self._buffer[self._at : self._at + 1])

    def _scanned(self) -> bytes:
        raw, self._at = self._take(self._at), 0
        return raw


class Lines(_Objects):
    """An event is an object and the rest of its line."""

    content_type = "application/x-ndjson"

    def __init__(self) -> None:
        super().__init__()
        self._ended = False

    def feed(self, data: bytes) -> Events:
        self._keep(data)
        raws = []
        while self._ended or self._object_ends():
            newline = self._buffer.find(b"\n", self._at)
            self._ended = newline < 0
            self._at = len(self._buffer) if self._ended else newline + 1
            if self._ended:
                break
            raws.append(self._scanned())
        return raws, list(raws)

    def end(self) -> Events:
        rest = self._take(len(self._buffer))
        self.between = b"\n" if self._ended else b""
        return ([rest], [rest.strip()]) if self._ended or rest.isspace() else ([], [])

    def write(self, event: Json, like: bytes = b"") -> bytes:
        return dump(event) + b"\n"


class Array(_Objects):
    """An event is an object and the bracket or comma before it."""

    idle = b"\n"

    def __init__(self) -> None:
        super().__init__()
        self._expected = b"["

    def feed(self, data: bytes) -> Events:
        self._keep(data)
        raws, payloads = [], []
        while self._depth or (byte := self._next_byte()):
            if self._depth or (byte == b"{" and byte in self._expected):
                if not self._object_ends():
                    break
                raws.append(self._scanned())
                payloads.append(self.payload(raws[-1]))
                self._expected = b",]"
                continue
            if byte not in self._expected:
                raise UnreadableError("The response is not an array of objects.")
            self._at += 1
            self._expected = {b"[": b"{]", b",": b"{", b"]": b""}[byte]
            if byte == b"]":
                raws.append(self._scanned())
                payloads.append(DONE)
        return raws, payloads

    def end(self) -> Events:
        rest = self._take(len(self._buffer))
        return ([rest], [b""]) if rest.isspace() else ([], [])

    def payload(self, raw: bytes) -> bytes:
        return raw[raw.index(b"{") :]

    def write(self, event: Json, like: bytes = b"") -> bytes:
        return (like[: like.index(b"{")] if like else b",\r\n") + dump(event)

    def fail(self, error: Json, message: str, *, first: bool) -> bytes:
        return (b"[" if first else b",\r\n") + dump(error) + b"]"

    def pack(self, events: list[Json]) -> list[bytes]:
        return [dump(events)]
