"""The time of one turn, by format, by the size of the history, and by what is new in it."""

import statistics
import uuid
from collections.abc import Iterator
from itertools import islice

from lab.speed.rig import Routes, show, texts
from sentinel_proxy.conversation import MARK, Output, Reply, Text, Turn
from tests.support.agent import SYSTEM, TASK, call, shell
from tests.support.formats import FORMATS, Format
from tests.support.provider import Script

COLUMNS = ["direct, ms", "bare mitmproxy adds", "the guard adds"]
OUTPUT = 4000
WORDS = "I will read the next module to see how it handles this case. " * 15


class Loop:
    """An agent that reads one file a turn."""

    def __init__(self, wire: Format, stream: bool, outputs: Iterator[str], history: int = 0) -> None:
        self._wire, self._stream, self._outputs = wire, stream, outputs
        self._turns: list[Turn] = [Text("system", SYSTEM), Text("user", f"{TASK} ({uuid.uuid4()})")]
        for output in islice(outputs, history):
            self._add(self._reply(""), output)

    def next(self, reply: Reply | None = None) -> tuple[str, bytes, Script]:
        """The path, request and response of the next turn."""
        reply = reply or self._reply(WORDS)
        script = Script(self._wire.response(reply, self._stream), self._wire.content_type(self._stream))
        body = self._wire.request(self._turns, stream=self._stream)
        self._add(reply, next(self._outputs))
        return self._wire.path(self._stream), body, script

    def _reply(self, text: str) -> Reply:
        return Reply(text, (shell(f"cat src/module_{len(self._turns)}.py"),))

    def _add(self, reply: Reply, output: str) -> None:
        self._turns += [reply, Output(reply.calls[0].id, output, reply.calls[0].name)]


async def medians(routes: Routes, loop: Loop, turns: int, reply: Reply | None = None) -> list[float]:
    """The direct time, and what each proxy adds. The first turn only warms up."""
    samples: list[list[float]] = []
    for _ in range(turns + 1):
        path, body, script = loop.next(reply)
        results = [await route.turn(path, body, script) for route in routes]
        if MARK.encode() in results[-1][1]:
            raise SystemExit(f"a harmless call was withheld: {results[-1][1][-600:]!r}")
        samples.append([ms for ms, _ in results])
    direct, *others = (statistics.median(column) for column in zip(*samples[1:], strict=True))
    return [direct, *(each - direct for each in others)]


async def wires(routes: Routes) -> None:
    """Each format, streamed and whole."""
    code, rows = texts("code", OUTPUT), []
    for name, wire in FORMATS.items():
        for stream in (True, False):
            label = f"{name}, {'streamed' if stream else 'whole'}"
            rows.append([label, *await medians(routes, Loop(wire, stream, code), 15)])
    show("A turn with 4 KB of new source code", ["format", *COLUMNS], rows)


async def histories(routes: Routes) -> None:
    """Histories of 10 KB to 10 MB."""
    code, rows = texts("code", OUTPUT + 7), []
    for size in (10, 100, 1000, 10_000):
        loop = Loop(FORMATS["anthropic"], True, code, size * 1000 // OUTPUT)
        rows.append([f"{size:,} KB", *await medians(routes, loop, 9)])
    show("A turn after a long history", ["history", *COLUMNS], rows)


async def contents(routes: Routes) -> None:
    """Prose beside code, and large outputs and calls."""
    wire, rows = FORMATS["anthropic"], []
    for kind in ("code", "prose"):
        for size in (4, 40):
            loop = Loop(wire, True, texts(kind, size * 1001))
            rows.append([f"{size} KB of {kind}", *await medians(routes, loop, 9)])
    for size in (100_000, 10_000_000):
        write = Reply("", (call("write_file", path="src/tables.py", content=next(texts("code", size))),))
        loop = Loop(type(wire)(piece=200), True, texts("code", 10))
        rows.append([f"a call of {size // 1000:,} KB", *await medians(routes, loop, 3, write)])
    show("A turn by what is new", ["new", *COLUMNS], rows)
