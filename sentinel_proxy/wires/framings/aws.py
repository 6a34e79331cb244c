"""Amazon's binary event stream: frames with a length, typed headers, a JSON payload and two checksums."""

import base64
import struct
import zlib

from sentinel_proxy.conversation import Json
from sentinel_proxy.errors import UnreadableError
from sentinel_proxy.wires.documents import dump, load_events
from sentinel_proxy.wires.framings.base import Events, Framing

_PRELUDE = struct.Struct(">III")
_VALUE_SIZES = (0, 0, 1, 2, 4, 8, None, None, 8, 16)
"""By a header's type. Bytes and strings state their own size."""
_STRING = 7


class EventStream(Framing):
    """An event reads as `{its type: its payload}`. InvokeModel wraps a model's own event in a `chunk`, in base64."""

    content_type = "application/vnd.amazon.eventstream"

    def __init__(self, *, wrapped: bool = False) -> None:
        super().__init__()
        self._wrapped = wrapped

    def feed(self, data: bytes) -> Events:
        self._keep(data)
        raws = []
        while len(self._buffer) >= _PRELUDE.size:
            size, header_size, checksum = _PRELUDE.unpack_from(self._buffer)
            if zlib.crc32(self._buffer[:8]) != checksum or size < header_size + 16:
                raise UnreadableError("A frame of the event stream has a damaged prelude.")
            if len(self._buffer) < size:
                break
            raws.append(frame := self._take(size))
            if zlib.crc32(frame[:-4]).to_bytes(4) != frame[-4:]:
                raise UnreadableError("A frame of the event stream has a wrong checksum.")
        return raws, list(map(self.payload, raws))

    def payload(self, raw: bytes) -> bytes:
        body_at = _PRELUDE.size + _PRELUDE.unpack_from(raw)[1]
        kind, body = _headers(raw[_PRELUDE.size : body_at]).get(b":event-type"), raw[body_at:-4]
        if not kind or not body:
            return b""
        [content] = load_events([body])
        if kind == b"chunk":
            self._wrapped = True
            return base64.b64decode(content["bytes"], validate=True)
        return b"{%s:%s}" % (dump(kind.decode()), body)

    def write(self, event: Json, like: bytes = b"") -> bytes:
        if self._wrapped:
            event = {"chunk": {"bytes": base64.b64encode(dump(event)).decode()}}
        [(kind, body)] = event.items()
        return _frame("event", kind, body)

    def fail(self, error: Json, message: str, *, first: bool) -> bytes:
        return _frame("exception", "modelStreamErrorException", {"message": message})


def _headers(raw: bytes) -> dict[bytes, bytes]:
    headers, at = {}, 0
    while at < len(raw):
        name = raw[at + 1 : at + 1 + raw[at]]
        at += len(name) + 2
        if (size := _VALUE_SIZES[raw[at - 1]]) is None:
            size, at = int.from_bytes(raw[at : at + 2]), at + 2
        if name in headers:
            raise UnreadableError("A frame of the event stream repeats a header.")
        headers[name], at = raw[at : at + size], at + size
    return headers


def _frame(message_type: str, kind: str, body: Json) -> bytes:
    fields = {f":{message_type}-type": kind, ":content-type": "application/json", ":message-type": message_type}
    headers = b"".join(
        bytes([len(name), *name.encode(), _STRING]) + len(value).to_bytes(2) + value.encode()
        for name, value in fields.items()
    )
    payload = dump(body)
    sizes = struct.pack(">II", len(headers) + len(payload) + 16, len(headers))
    frame = sizes + zlib.crc32(sizes).to_bytes(4) + headers + payload
    return frame + zlib.crc32(frame).to_bytes(4)
