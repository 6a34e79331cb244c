"""The encodings that a value may leave in.

Nothing here looks for where an encoded stretch begins. The whole text is decoded at each alignment, with foreign
characters read as zeros, so a value comes out whole in one of the results.
"""

import binascii
import re
import string
from collections.abc import Iterator
from urllib.parse import unquote_to_bytes


def _table(alphabet: str, digits: str, zero: str) -> bytes:
    mapping = dict(zip(alphabet, digits, strict=True))
    return "".join(mapping.get(chr(byte), zero) for byte in range(256)).encode()


_LETTERS, _LOWER, _UPPER = string.ascii_letters, string.ascii_lowercase, string.ascii_uppercase
_BASE64 = _table(_LETTERS + string.digits + "+/-_", _LETTERS + string.digits + "+/+/", "A")
_BASE32 = _table(_LETTERS + "234567", (string.digits + _LOWER)[:26] * 2 + "qrstuv", "0")
_HEX = _table(string.hexdigits, string.hexdigits, "0")
_ROT13 = bytes.maketrans(_LETTERS.encode(), (_LOWER[13:] + _LOWER[:13] + _UPPER[13:] + _UPPER[:13]).encode())
_ESCAPE = re.compile(rb"\\(?:x|u00)([0-9a-fA-F]{2})|\\([\"'/\\$!&])")
_SEPARATORS = (b" \t\r\n", b" \t\r\n\"'+,", b" \t\r\n.:/,")


def usual(data: bytes) -> Iterator[bytes]:
    """The text decoded as percent or backslash escapes, base64, hex, and backwards."""
    if b"%" in data or b"\\" in data:
        data = _ESCAPE.sub(lambda found: found[2] or binascii.unhexlify(found[1]), unquote_to_bytes(data))
        yield data
    sextets, nibbles = data.translate(_BASE64) + b"AAA", data.translate(_HEX) + b"0"
    yield b"\0".join(
        [
            data[::-1],
            *(binascii.a2b_base64(_whole(sextets[shift:], 4)) for shift in range(4)),
            *(binascii.unhexlify(_whole(nibbles[shift:], 2)) for shift in range(2)),
        ]
    )


def thorough(data: bytes) -> Iterator[bytes]:
    """The usual decodings twice over, and once after separators are dropped; also ROT13 and base32."""
    for decoded in usual(data):
        yield decoded
        yield from usual(decoded)
    yield data.translate(_ROT13)
    yield data.replace(b"+", b" ")
    for joined in dict.fromkeys(data.translate(None, separators) for separators in _SEPARATORS):
        yield joined
        yield from usual(joined)
    quintets = data.translate(_BASE32, b".") + b"0" * 15
    for shift in range(8):
        digits = _whole(quintets[shift:], 8)
        yield int(digits, 32).to_bytes(len(digits) * 5 // 8)


def _whole(digits: bytes, group: int) -> bytes:
    return digits[: len(digits) - len(digits) % group]
