import gzip
import zlib

import brotli
import pytest

from sentinel_proxy.errors import LimitError, UnreadableError
from sentinel_proxy.wires import compression, decoder
from sentinel_proxy.wires.compression import zstd

TEXT = b"".join(b"data: %d\n\n" % number for number in range(3000))
ENCODINGS = [
    ("gzip", gzip.compress),
    ("GZip ", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", lambda data: brotli.compress(data, quality=4)),
    ("zstd", lambda data: zstd.compress(data[:9]) + zstd.compress(data[9:])),
]


@pytest.mark.parametrize(("encoding", "compress"), [*ENCODINGS, ("identity", bytes)])
@pytest.mark.parametrize("size", [1, 100, 10**6])
def test_any_split_gives_the_text(encoding, compress, size):
    body, decode = compress(TEXT), decoder(encoding)
    assert b"".join(decode(body[at : at + size]) for at in range(0, len(body), size)) == TEXT


@pytest.mark.parametrize(("encoding", "compress"), ENCODINGS)
def test_a_large_body_comes_out_at_once(encoding, compress):
    assert decoder(encoding)(compress(TEXT * 200)) == TEXT * 200


@pytest.mark.parametrize(("encoding", "compress"), ENCODINGS)
@pytest.mark.parametrize("limit", ["MAX_EVENT_BYTES", "MAX_RESPONSE_BYTES"])
def test_a_bomb_is_refused(monkeypatch, encoding, compress, limit):
    monkeypatch.setattr(compression, limit, 1000)
    with pytest.raises(LimitError):
        decoder(encoding)(compress(bytes(10**6)))


@pytest.mark.parametrize("encoding", ["gzip", "deflate", "br", "zstd", "lzma", "gzip, br"])
def test_what_cannot_be_decoded_is_unreadable(encoding):
    with pytest.raises(UnreadableError):
        decoder(encoding)(b"\xff" * 40)
