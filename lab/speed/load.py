"""The proxy under weight: a heavy neighbour, a large download, and a long life."""

import asyncio
import statistics
import time

from lab.speed.rig import Route, Routes, show, texts
from lab.speed.turns import OUTPUT, Loop
from tests.support.formats import FORMATS
from tests.support.provider import Script

SOAK_TURNS, SOAK_AGENTS, TURNS_EACH = 50_000, 8, 25


async def neighbours(routes: Routes) -> None:
    """Other conversations, while one screens 5 MB."""
    route, wire, rows = routes.guarded, FORMATS["anthropic"], []
    for kind in ("code", "prose"):
        heavy = Loop(wire, True, texts(kind, 5_000_000))
        await route.turn(*heavy.next())
        screening = asyncio.create_task(route.turn(*heavy.next()))
        code, times = texts("code", OUTPUT + 11), []
        while not screening.done():
            light = Loop(wire, True, code)
            times += [(await route.turn(*light.next()))[0] for _ in range(5)]
        rows.append([kind, screening.result()[0], statistics.median(times), max(times)])
    show("Beside a 5 MB output", ["output", "its turn, ms", "others' median, ms", "others' worst, ms"], rows)


async def download(routes: Routes) -> None:
    """1 GB that is no model's."""
    rows = []
    for name, route in zip(("direct", "bare mitmproxy", "the guard"), routes, strict=True):
        script = Script([bytes(1_000_000)] * 1000, "application/octet-stream")
        before, start, most = route.megabytes, time.perf_counter(), 0.0
        via, headers = route.proxy and route.proxy.url, route.provider.expect(script)
        async with route.http.get(f"{route.provider.url}/big", headers=headers, proxy=via, ssl=route.tls) as reply:
            async for _ in reply.content.iter_chunked(1 << 24):
                most = max(most, route.megabytes)
        rows.append([name, 1000 / (time.perf_counter() - start), most - before])
    show("A 1 GB download", ["route", "MB a second", "memory gained, MB"], rows)


async def soak(routes: Routes) -> None:
    """Memory over 50,000 turns."""
    code, rows = texts("code", OUTPUT + 13), []

    async def converse(route: Route) -> None:
        loop = Loop(type(FORMATS["anthropic"])(piece=200), True, code)
        for _ in range(TURNS_EACH):
            await route.turn(*loop.next())

    start = time.perf_counter()
    for done in range(SOAK_AGENTS * TURNS_EACH, SOAK_TURNS + 1, SOAK_AGENTS * TURNS_EACH):
        await asyncio.gather(*(converse(routes.guarded) for _ in range(SOAK_AGENTS)))
        if done == 1000 or done % 10_000 == 0:
            stored = sum(file.stat().st_size for file in routes.guarded.proxy.home.glob("sentinel.db*"))
            rows.append([f"{done:,}", routes.guarded.megabytes, stored / 1e6, done / (time.perf_counter() - start)])
    show("A long life", ["turns", "memory, MB", "store, MB", "turns a second"], rows)
