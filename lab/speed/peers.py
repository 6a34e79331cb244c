"""The guard beside LiteLLM's proxy, which `LITELLM` names. Without that variable, beside bare mitmproxy alone."""

import asyncio
import os
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

import aiohttp
import orjson

from lab.speed.rig import Route, Routes, resident, show, texts
from lab.speed.turns import OUTPUT, WORDS, Loop
from sentinel_proxy.conversation import MARK, Reply
from tests.support.agent import HARMLESS, shell
from tests.support.formats import FORMATS
from tests.support.provider import Script, free_port

AGENTS, TURNS_EACH = 32, 8
_KEY = "sk-benchmark"
_WIRE = FORMATS["chat"]


async def peers(routes: Routes) -> None:
    """Added time, turns a second and memory."""
    provider, code = routes.direct.provider, texts("code", OUTPUT + 17)
    script = Script(_WIRE.response(Reply(WORDS, (shell(HARMLESS),)), True), _WIRE.content_type(True))

    async def respond(*_: object) -> Script:
        return script

    provider.respond = respond
    named = {"direct": routes.direct, "bare mitmproxy": routes.bare, "the guard": routes.guarded}
    ways = {name: (route, provider.url, route.proxy and route.proxy.process.pid) for name, route in named.items()}
    async with AsyncExitStack() as stack:
        if program := os.environ.get("LITELLM"):
            ways["LiteLLM"] = (routes.direct, *await stack.enter_async_context(_litellm(program, routes)))
        targets = [(route, url) for route, url, _ in ways.values()]
        columns = [await _medians(targets, code, history, first=False) for history in (2, 100)]
        columns.append([await _turns_a_second(*target, code) for target in targets])
        script = replace(script, gap=0.002)
        columns += [await _medians(targets, code, 10, first=True), [resident(pid) for _, _, pid in ways.values()]]
    titles = ["route", "short history, ms", "400 KB history, ms", "turns a second", "first text, ms", "memory, MB"]
    show("One agent's turn, by route", titles, [list(row) for row in zip(ways, *columns, strict=True)])


def _bodies(code: Iterator[str], history: int, turns: int) -> list[bytes]:
    loop = Loop(_WIRE, True, code, history)
    return [loop.next()[1] for _ in range(turns)]


async def _turn(route: Route, url: str, body: bytes) -> tuple[float, float]:
    """Milliseconds to the end, and to the first text."""
    headers, via = (
        {"content-type": "application/json", "authorization": f"Bearer {_KEY}"},
        route.proxy and route.proxy.url,
    )
    start, first, seen = time.perf_counter(), 0.0, b""
    async with route.http.post(url + _WIRE.path(True), data=body, headers=headers, proxy=via, ssl=route.tls) as reply:
        async for chunk in reply.content.iter_any():
            seen += chunk
            first = first or (time.perf_counter() if WORDS[:3].encode() in seen else 0)
    if b'"bash"' not in seen or MARK.encode() in seen:
        raise SystemExit(f"the call did not arrive: {seen[-400:]!r}")
    return 1000 * (time.perf_counter() - start), 1000 * (first - start)


async def _medians(targets: list[tuple[Route, str]], code: Iterator[str], history: int, first: bool) -> list[float]:
    """The routes take each turn one after the other. A conversation's first turn only warms up."""
    samples = []
    for _ in range(4):
        bodies = _bodies(code, history, 11)
        samples += [[(await _turn(*target, body))[first] for target in targets] for body in bodies][1:]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


async def _turns_a_second(route: Route, url: str, code: Iterator[str]) -> float:
    async def converse(bodies: list[bytes]) -> None:
        for body in bodies:
            await _turn(route, url, body)

    conversations = [_bodies(code, 10, TURNS_EACH) for _ in range(AGENTS)]
    start = time.perf_counter()
    await asyncio.gather(*map(converse, conversations))
    return AGENTS * TURNS_EACH / (time.perf_counter() - start)


@asynccontextmanager
async def _litellm(program: str, routes: Routes) -> AsyncIterator[tuple[str, int]]:
    """With its tool-permission guardrail and one rule. Yields its URL and its process id."""
    port, upstream = free_port(), f"{routes.direct.provider.url}/v1"
    rule = {"id": "one", "tool_name": "bash", "decision": "allow", "allowed_param_patterns": {"command": "python.*"}}
    check = {"guardrail": "tool_permission", "mode": "post_call", "default_on": True, "rules": [rule]}
    model = {"model": "openai/gpt-mock", "api_base": upstream, "api_key": _KEY}
    config = {
        "model_list": [{"model_name": "*", "litellm_params": model}],
        "guardrails": [{"guardrail_name": "calls", "litellm_params": check}],
        "general_settings": {"master_key": _KEY},
    }
    with tempfile.TemporaryDirectory() as home:
        (file := Path(home, "config.yaml")).write_bytes(orjson.dumps(config))
        environment = {"HOME": home, "SSL_CERT_FILE": str(routes.trusted), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        arguments = ("--config", file, "--host", "127.0.0.1", "--port", str(port))
        quiet = asyncio.subprocess.DEVNULL
        process = await asyncio.create_subprocess_exec(program, *arguments, env=environment, stdout=quiet, stderr=quiet)
        try:
            while process.returncode is None:
                with suppress(aiohttp.ClientConnectorError):
                    (await routes.direct.http.get(f"http://127.0.0.1:{port}/health/liveliness")).release()
                    break
                await asyncio.sleep(0.2)
            yield f"http://127.0.0.1:{port}", process.pid
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
