"""Streaming decompression that a small, highly compressed body cannot turn into a large allocation."""

import sys
import zlib
from collections.abc import Callable
from typing import Any

import brotli

from sentinel_proxy.errors import LimitError, UnreadableError
from sentinel_proxy.wires.limits import MAX_EVENT_BYTES, MAX_RESPONSE_BYTES

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

type Expand = Callable[[bytes, int], bytes]
"""Takes compressed bytes, and the size at which it may stop early."""


class _Members:
    """gzip and zstd bodies may be several compressed members in a row, and clients read them all."""

    def __init__(self, start: Callable[[bytes], Any]) -> None:
        self._start = start
        self._member: Any = None

    def __call__(self, data: bytes, room: int) -> bytes:
        pieces = []
        # Small slices, because each member that ends copies the rest of its input.
        for at in range(0, len(data), 16384):
            rest = data[at : at + 16384]
            while rest and room > 0:
                self._member = self._member or self._start(rest)
                pieces.append(self._member.decompress(rest, room))
                room -= len(pieces[-1])
                rest = self._member.unused_data
                if self._member.eof:
                    self._member = None
        return b"".join(pieces)


def _gzip() -> Expand:
    return _Members(lambda _: zlib.decompressobj(zlib.MAX_WBITS | 16))


def _deflate() -> Expand:
    # Some servers leave out the zlib header, whose first byte ends in 8.
    return _Members(lambda first: zlib.decompressobj(zlib.MAX_WBITS if first[0] & 15 == 8 else -zlib.MAX_WBITS))


def _brotli() -> Expand:
    stream = brotli.Decompressor()
    return lambda data, room: stream.process(data, output_buffer_limit=room)


def _zstd() -> Expand:
    return _Members(lambda _: zstd.ZstdDecompressor())


_ENCODINGS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}


def decoder(encoding: str) -> Callable[[bytes], bytes]:
    """A function that takes one body's chunks in order and returns what each expands to.

    It raises `LimitError` past the size limits, and `UnreadableError` for damaged data or an unknown encoding.
    """
    name = encoding.strip().lower()
    if name in ("", "identity"):
        return bytes
    if name not in _ENCODINGS:
        raise UnreadableError(f"The content encoding {encoding[:40]!r} is not one of gzip, deflate, br and zstd.")
    expand, left = _ENCODINGS[name](), MAX_RESPONSE_BYTES

    def decode(data: bytes) -> bytes:
        nonlocal left
        room = min(left, MAX_EVENT_BYTES)
        try:
            plain = expand(data, room + 1) if data else b""
        except (zlib.error, brotli.error, zstd.ZstdError) as error:
            raise UnreadableError(f"The body is not valid {name}: {error}.") from error
        if len(plain) > room:
            limit = MAX_EVENT_BYTES if room == MAX_EVENT_BYTES else MAX_RESPONSE_BYTES
            raise LimitError(f"The body expands to more than {limit >> 20} MiB.")
        left -= len(plain)
        return plain

    return decode
