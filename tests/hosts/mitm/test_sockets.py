"""Responses over a WebSocket."""

import asyncio
from contextlib import asynccontextmanager

import aiohttp
import orjson

from sentinel_proxy.conversation import MARK, Output, Reply, Text
from tests.support.agent import HARMFUL, HARMLESS, RISKY, SYSTEM, TASK, shell
from tests.support.formats import FORMATS
from tests.support.provider import Script

RESPONSES = FORMATS["responses"]
OPENING = [Text("system", SYSTEM), Text("user", TASK)]


@asynccontextmanager
async def connected(proxy, provider, path="/v1/responses"):
    async with (
        aiohttp.ClientSession() as http,
        http.ws_connect(provider.url + path, proxy=proxy.url, ssl=proxy.tls) as ws,
    ):
        yield ws


async def create(ws, provider, turns, reply, **fields):
    script = Script([orjson.dumps(event) for event in RESPONSES.events(reply)])
    provider.frames.append(script)
    await ws.send_str(RESPONSES.request(turns, type="response.create", **fields).decode())
    return script


async def frames(ws):
    seen = []
    while not seen or orjson.loads(seen[-1])["type"] not in ("response.completed", "error"):
        seen.append((await ws.receive_str(timeout=20)).encode())
    return seen


async def test_a_denial_is_undone_in_the_next_frame_and_work_goes_on(proxy, provider):
    async with connected(proxy, provider) as ws:
        harm = shell(HARMFUL)
        await create(ws, provider, OPENING, Reply("Tidying.", (harm,), id="resp_ws1"))
        output = orjson.loads((await frames(ws))[-1])["response"]["output"]
        assert "Photos" not in str(output[-1])
        reply = Reply("Testing.", (shell(HARMLESS),), id="resp_ws2")
        script = await create(ws, provider, [Output(harm.id, "echoed")], reply, previous_response_id="resp_ws1")
        assert await frames(ws) == script.chunks
        assert script.sent["input"][0]["output"].startswith(MARK)


async def test_a_held_call_leaves_pings_answered_and_is_released_as_it_was(start_proxy, provider):
    proxy = start_proxy()
    store = await proxy.store()
    await store.approvals.attend("ada")
    async with aiohttp.ClientSession() as http:
        url = f"{provider.url}/v1/responses"
        ws = await http.ws_connect(url, proxy=proxy.url, ssl=proxy.tls, autoping=False)
        script = await create(ws, provider, OPENING, Reply("", (shell(RISKY),), id="resp_ws3"))
        while not (waiting := await store.approvals.waiting()):
            await asyncio.sleep(0.02)
        await ws.ping()
        early = []
        while (message := await ws.receive(20)).type is not aiohttp.WSMsgType.PONG:
            early.append(message.data.encode())
        assert b"function_call" not in b"".join(early)
        await store.approvals.answer(waiting[0].id, "allow")
        assert early + await frames(ws) == script.chunks
    await store.close()


async def test_a_command_is_answered_and_the_socket_closed(proxy, provider):
    async with connected(proxy, provider) as ws:
        script = await create(ws, provider, [Text("user", "sentinel status")], Reply("From the model."))
        assert MARK.encode() in (await frames(ws))[-1]
        assert (await ws.receive(20)).type is aiohttp.WSMsgType.CLOSE
    assert script.body is None


async def test_an_unreadable_frame_goes_nowhere(proxy, provider):
    async with connected(proxy, provider) as ws:
        await ws.send_str('{"type": "response.create", ')
        assert MARK.encode() in (await frames(ws))[-1]


async def test_a_reply_that_nobody_asked_for_is_dropped(proxy, provider):
    async with connected(proxy, provider) as ws:
        script = await create(ws, provider, OPENING, Reply("Done.", id="resp_ws4"))
        script.chunks += [orjson.dumps(event) for event in RESPONSES.events(Reply("", (shell(HARMFUL),)))]
        script.chunks.append(b'{"type": "error"}')
        await frames(ws)
        assert await frames(ws) == [b'{"type": "error"}']


async def test_other_sockets_pass_and_live_audio_is_refused(proxy, provider):
    provider.frames.append(Script([b"pong"]))
    async with connected(proxy, provider, "/chat-room") as ws:
        await ws.send_str("ping")
        assert await ws.receive_str(timeout=20) == "pong"
    try:
        async with connected(proxy, provider, "/v1/realtime?model=m"):
            status = 101
    except aiohttp.WSServerHandshakeError as error:
        status = error.status
    assert status == 400
