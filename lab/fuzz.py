"""Fuzz the wires: `uv run --with atheris python -m lab.fuzz -max_total_time=300`.

Each input picks a format, damages a valid request or response in its structure or its bytes, and checks that:

- nothing but a `WireError` is raised
- a response gives the same result however it is split
- with every call allowed, the bytes out are a prefix of the bytes in, short only of half an event
- with every call stripped, or replaced, a second reading finds no call, or only stand-ins
- a patched request can be read again
"""

import copy
import sys
from contextlib import suppress
from typing import Any

import atheris
import orjson

with atheris.instrument_imports(include=["sentinel_proxy"]):
    from sentinel_proxy import wires
    from sentinel_proxy.conversation import Call, Drop, Output, Prepend, Reply, Restore, Ruling, Substitute, Text
    from sentinel_proxy.errors import WireError

from tests.support.formats import FORMATS
from tests.support.gates import HARMFUL, HARMLESS, NOTICE, STAND_IN, request_for, split, through

REPLIES = (Reply("Let me do that.", (HARMLESS, HARMFUL)), Reply("", (HARMFUL,)), Reply("Only some text."))
TURNS = [Text("system", "Be brief."), Text("user", "Hi"), REPLIES[0], Output("call_1", "a"), Output("call_2", "b")]
VALUES = (None, True, 0, 1, 2, -1, 1.5, "", "x", "{", [], {}, [None], [{}], {"text": "x"})
TOKENS = (b"\n", b"\r", b"\n\n", b"data:", b"\\ud83d", b"\\", b'"', b"{", b"}", b"[", b"]", b",", b"\xef\xbb\xbf", b" ")


def places(value: Any) -> list[tuple[Any, Any]]:
    """Every container and key in a document."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(value, key), *places(value[key])]]


def damage_structure(dice: Any, document: Any) -> None:
    """Delete, replace, copy or move a few values."""
    for _ in range(dice.ConsumeIntInRange(0, 4)):
        if not (found := places(document)):
            return
        (holder, key), (source, other) = dice.PickValueInList(found), dice.PickValueInList(found)
        match dice.ConsumeIntInRange(0, 3):
            case 0:
                del holder[key]
            case 1:
                holder[key] = copy.deepcopy(dice.PickValueInList(list(VALUES)))
            case 2:
                holder[key] = copy.deepcopy(source[other])
            case _ if isinstance(holder, list):
                holder.insert(key, copy.deepcopy(source[other]))
            case _:
                holder[str(other)] = copy.deepcopy(source[other])


def damage_bytes(dice: Any, body: bytes) -> bytes:
    """Cut out or put in a few bytes."""
    for _ in range(dice.ConsumeIntInRange(0, 2)):
        at = dice.ConsumeIntInRange(0, len(body))
        new = dice.PickValueInList([*TOKENS, b"", dice.ConsumeBytes(2)])
        body = body[:at] + new + body[at + dice.PickValueInList([0, 0, 1, 30, len(body)]) :]
    return body


def outcome(request: wires.Request, chunks: list[bytes], ruling: Ruling) -> Any:
    """What comes of a response, or None if it is refused."""
    with suppress(WireError):
        return through(request, chunks, ruling)
    return None


def fuzz_response(dice: Any, name: str) -> None:
    """Check one damaged response."""
    wire, stream, reply = FORMATS[name], dice.ConsumeBool(), dice.PickValueInList(list(REPLIES))
    events = orjson.loads(orjson.dumps(list(wire.events(reply)) if stream else [wire.whole(reply)]))
    damage_structure(dice, events)
    try:
        if name == "gemini-array" and stream:
            body = orjson.dumps(events)
        else:
            body = b"".join([*map(wire.frame, events), *wire.closing] if stream else map(orjson.dumps, events))
    except (AttributeError, TypeError, ValueError):
        return  # The damage left no event that this framing can carry.
    request, body = request_for(name, stream), damage_bytes(dice, body)
    chunks = split(body, dice.ConsumeIntListInRange(5, 0, len(body)))
    allowed = outcome(request, [body], Ruling())
    assert allowed == outcome(request, chunks, Ruling()), body
    if allowed is None:
        return
    assert body.startswith(allowed.body), body
    orjson.dumps(allowed.reply)
    for replaces in (False, True):
        calls = enumerate(allowed.reply.calls)
        ruling = Ruling({at: Call(call.id, STAND_IN.name, {}) if replaces else None for at, call in calls}, NOTICE)
        denied = outcome(request, [body], ruling)
        assert denied == outcome(request, chunks, ruling), body
        if denied and (again := outcome(request, [denied.body], Ruling())):
            assert all(replaces and call.name == STAND_IN.name for call in again.reply.calls), (body, denied.body)
            assert not any(call.arguments for call in again.reply.calls), (body, denied.body)


def fuzz_request(dice: Any, name: str) -> None:
    """Check one damaged request."""
    document, path = orjson.loads(FORMATS[name].request(TURNS)), dice.PickValueInList([FORMATS[name].path(False), "/x"])
    damage_structure(dice, document)
    with suppress(WireError):
        if request := wires.read("POST", path, damage_bytes(dice, orjson.dumps(document))):
            edits: list[Any] = []
            for at, turn in enumerate(request.conversation.turns):
                orjson.dumps(turn)
                own = Restore(HARMFUL, "No.", at, 0 if getattr(turn, "calls", ()) else None, None)
                other = own if isinstance(turn, Reply) else Drop(at) if isinstance(turn, Text) else Prepend(at, "x")
                edits.append(dice.PickValueInList([Substitute(at, turn.text), other]))
            wires.read("POST", path, request.patch(edits))
            request.answer("Fine.", "a1")


def fuzz(data: bytes) -> None:
    """Check one input."""
    dice = atheris.FuzzedDataProvider(data)
    dice.PickValueInList([fuzz_response, fuzz_response, fuzz_request])(dice, dice.PickValueInList(list(FORMATS)))


if __name__ == "__main__":
    atheris.Setup([*sys.argv, "-max_len=96", "-len_control=0"], fuzz)
    atheris.Fuzz()
