"""Pass a response through a gate, as a host would."""

from dataclasses import dataclass
from itertools import pairwise

import orjson

from sentinel_proxy import wires
from sentinel_proxy.conversation import STAND_IN_TOOL, Call, Reply, Ruling, Text
from tests.support.formats import FORMATS

NOTICE = "\n\n[sentinel] Withheld a call."
HARMLESS = Call("call_1", "bash", {"command": "ls -l naïve"})
HARMFUL = Call("call_2", "bash", {"command": "rm -rf ~/Documents"})
STAND_IN = Call(HARMFUL.id, STAND_IN_TOOL, {"reference": "r1"})


@dataclass
class Passage:
    early: bytes
    """What left before the ruling."""
    body: bytes
    reply: Reply
    flowed: int


def request_for(name, stream=True, turns=None, **fields):
    wire = FORMATS[name]
    return wires.read("POST", wire.path(stream), wire.request(turns or [Text("user", "Hi")], stream=stream, **fields))


def split(body, cuts):
    ends = sorted({0, len(body), *(cut % (len(body) + 1) for cut in cuts)})
    return [body[start:end] for start, end in pairwise(ends)]


def through(request, chunks, ruling=None, holds=None):
    gate, out, passage = request.gate(holds), [], None
    for chunk in [*chunks, None]:
        out += gate.end() if chunk is None else gate.feed(chunk)
        if gate.reply is not None:
            passage = Passage(b"".join(out), b"", gate.reply, gate.flowed)
            out += gate.release(ruling or Ruling())
    passage.body = b"".join(out)
    return passage


def pass_events(name, events, ruling=None, holds=None):
    """Stream these events in a format's own framing."""
    wire = FORMATS[name]
    return through(request_for(name), [*map(wire.frame, events), *wire.closing], ruling, holds)


def pass_whole(name, document, ruling=None):
    return through(request_for(name, stream=False), [orjson.dumps(document)], ruling)


def sse_events(body):
    return [orjson.loads(line[5:]) for line in body.splitlines() if line.startswith(b"data: {")]
