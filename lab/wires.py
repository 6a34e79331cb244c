"""CPU time of reading requests and gating responses: `python -m lab.wires`."""

import time
from collections.abc import Callable
from functools import partial

import orjson

from sentinel_proxy import wires
from sentinel_proxy.conversation import Call, Output, Prepend, Reply, Ruling, Text, Turn
from tests.support.formats import FORMATS

SOURCE = 'def total(cart):\n    return sum(item["price"] for item in cart)\n\n' * 62


def best_ms(work: Callable[[], object], rounds: int) -> float:
    """The least CPU time that the work takes."""
    times = []
    for _ in range(rounds):
        start = time.thread_time()
        work()
        times.append(time.thread_time() - start)
    return 1000 * min(times)


def history(outputs: int) -> list[Turn]:
    """A conversation with this many outputs of 4 KB."""
    turns: list[Turn] = [Text("user", "Fix the total.")]
    for number in range(outputs):
        call = Call(f"call_{number}", "bash", {"command": f"cat part_{number}.py"})
        turns += [Reply("", (call,)), Output(call.id, SOURCE)]
    return turns


def through(request: wires.Request, chunks: list[bytes], ruling: Ruling) -> None:
    """Gate one response."""
    gate = request.gate()
    for chunk in chunks:
        gate.feed(chunk)
    gate.end()
    gate.release(ruling)


def main() -> None:
    """Print a row for each format, in milliseconds."""
    columns = ("orjson 400K", "read 400K", "patch 400K", "stream", "by event", "denied", "1 MB call")
    print(f"{'':14}" + "".join(f"{column:>13}" for column in columns))
    reply = Reply("The tests will show which total is wrong. " * 22, (Call("c", "bash", {"command": "pytest -q"}),))
    large = Reply("", (Call("c", "write", {"content": SOURCE * 250}),))
    for name, wire in FORMATS.items():
        path, body = wire.path(True), wire.request(history(100), stream=True)
        request = wires.read("POST", path, body)
        assert request
        chunks, big = wire.response(reply, True), b"".join(wire.response(large, True))
        times = (
            best_ms(partial(orjson.loads, body), 50),
            best_ms(partial(wires.read, "POST", path, body), 50),
            best_ms(partial(request.patch, [Prepend(2, "Careful.")]), 20),
            best_ms(partial(through, request, [b"".join(chunks)], Ruling()), 100),
            best_ms(partial(through, request, chunks, Ruling()), 100),
            best_ms(partial(through, request, [b"".join(chunks)], Ruling({0: None}, "No.")), 50),
            best_ms(partial(through, request, [big[at : at + 65536] for at in range(0, len(big), 65536)], Ruling()), 1),
        )
        print(f"{name:14}" + "".join(f"{value:13.2f}" for value in times))


if __name__ == "__main__":
    main()
