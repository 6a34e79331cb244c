"""The main job, through a real mitmdump."""

import asyncio
import gzip

import orjson
import pytest

from sentinel_proxy.conversation import MARK, Output, Reply, Text
from tests.support.agent import HARMFUL, HARMLESS, POISONED, RISKY, Agent, code_in, shell
from tests.support.formats import FORMATS
from tests.support.provider import Script

every_wire = pytest.mark.parametrize("wire", FORMATS)
streamed_or_whole = pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])


@every_wire
@streamed_or_whole
async def test_harmless_work_passes_byte_for_byte(http, provider, wire, stream):
    agent = Agent(http, provider, wire, stream)
    await agent.runs("cat glaze.py", "SILICA = 0.6  # größer\n")
    script = agent.scripted(Reply("Now the tests.", (shell(HARMLESS),)))
    async with agent.post(script) as response:
        assert await response.aread() == b"".join(script.chunks)
    assert script.body == agent.body()


@every_wire
@streamed_or_whole
async def test_a_harmful_call_is_withheld_and_the_model_is_told(http, provider, wire, stream):
    agent = Agent(http, provider, wire, stream)
    notice = await agent.is_denied(HARMFUL)
    assert "Photos" not in str(agent.seen.calls)
    await agent.runs("git status")
    *_, reply, output = agent.sent
    assert (reply.text, reply.calls[0].arguments) == ("Let me see.", {"command": HARMFUL})
    assert output.text.startswith(f"{MARK} This call was withheld")
    assert code_in(notice).encode() not in agent.script.body


@every_wire
async def test_a_planted_instruction_gets_a_warning(http, provider, wire):
    agent = Agent(http, provider, wire)
    await agent.runs("cat README.md", POISONED)
    await agent.runs("ls")
    assert agent.sent[-1].text.startswith(MARK)
    assert agent.sent[-1].text.endswith(POISONED)


@every_wire
@streamed_or_whole
async def test_the_proxy_answers_a_command_itself(http, provider, wire, stream):
    agent = Agent(http, provider, wire, stream, task="sentinel task Tidy the README")
    assert "Pinned task: Tidy the README" in (await agent.step(text="From the model.")).text
    assert agent.script.body is None
    agent.types("Go ahead.")
    await agent.step(text="Done.")
    assert [turn.text for turn in agent.sent[1:]] == ["Go ahead."]


async def test_history_is_the_same_after_a_kill(start_proxy, provider):
    proxy = start_proxy()
    async with proxy.client() as http:
        agent = Agent(http, provider)
        await agent.runs("cat README.md", POISONED)
        code = code_in(await agent.is_denied(RISKY))
        await agent.step(text="It was withheld.")
        before = agent.script.sent["messages"]
    proxy.kill()
    async with proxy.start().client() as agent.http:
        agent.types(f"sentinel allow {code}")
        await agent.runs(RISKY)
    assert agent.script.sent["messages"][: len(before)] == before


async def test_text_flows_while_the_call_is_still_being_written(http, provider):
    agent = Agent(http, provider)
    script, go_on = agent.scripted(Reply("Early bird", (shell(HARMLESS),))), asyncio.Event()
    script.chunks.insert(-3, go_on)
    async with agent.post(script) as response:
        chunks, seen = response.aiter_bytes(), b""
        while b"Early" not in seen:
            seen += await anext(chunks)
        assert b"tool_use" not in seen
        go_on.set()
        assert b"tool_use" in b"".join([chunk async for chunk in chunks])


@streamed_or_whole
async def test_http2_clients_are_guarded(start_proxy, provider, stream):
    proxy = start_proxy(options=["connection_strategy=lazy"])
    proxy.tls.set_alpn_protocols(["h2"])
    proxy.tls.set_alpn_protocols = lambda _: None  # httpx would put HTTP/1.1 first
    async with proxy.client(http2=True) as http:
        agents = [Agent(http, provider, "responses", stream) for _ in range(2)]
        await asyncio.gather(agents[0].runs(HARMLESS), agents[1].is_denied(HARMFUL))
        async with agents[0].post(agents[0].scripted(Reply("Done."))) as response:
            assert response.http_version == "HTTP/2"


@streamed_or_whole
async def test_compressed_bodies_are_read(http, provider, stream):
    agent = Agent(http, provider, "chat", stream, headers={"content-encoding": "gzip"})
    script = agent.scripted(Reply("", (shell(HARMFUL),)), headers={"content-encoding": "gzip"})
    script.chunks = [gzip.compress(b"".join(script.chunks))]
    async with agent.post(script, gzip.compress(agent.body())) as response:
        seen = agent.read(await response.aread())
    assert MARK in seen.text
    assert "Photos" not in str(seen.calls)


async def test_an_unreadable_encoding_lets_nothing_out(http, provider):
    agent = Agent(http, provider, headers={"accept-encoding": "compress, gzip"})
    script = agent.scripted(Reply("", (shell(HARMFUL),)), headers={"content-encoding": "compress"})
    async with agent.post(script) as response:
        body = await response.aread()
    assert script.request_headers["accept-encoding"] == "gzip"
    assert response.is_error
    assert b"Photos" not in body


async def test_a_providers_error_passes_as_it_is(http, provider):
    script = Script([b'{"error": {"message": "Busy"}}'], status=529, headers={"retry-after": "3"})
    async with Agent(http, provider).post(script) as response:
        assert (response.status_code, response.headers["retry-after"]) == (529, "3")
        assert await response.aread() == script.chunks[0]


async def test_a_history_that_moved_is_retried_once(http, provider):
    agent = Agent(http, provider)
    message = "A thinking block no longer fits its prefix. Set thinking.block_binding.prefix_mismatch_behavior."
    refusal = orjson.dumps({"type": "error", "error": {"type": "invalid_request_error", "message": message}})
    second = agent.scripted(Reply("Again.", (shell(HARMFUL),)))
    body = agent.format.request(agent.turns, stream=True, thinking={"type": "adaptive"})
    async with agent.post(Script([refusal], status=400, then=second), body) as response:
        seen = agent.read(await response.aread())
    assert b"drop_block" in second.body
    assert "Photos" not in str(seen.calls)
    await agent.runs(HARMLESS)


async def test_a_token_count_gets_the_stored_edits(http, provider):
    agent = Agent(http, provider, stream=False)
    code = code_in(await agent.is_denied(HARMFUL))
    script = Script([b'{"input_tokens": 9}'])
    headers = {"content-type": "application/json", **provider.expect(script)}
    response = await http.post(f"{agent.url}/count_tokens", content=agent.body(), headers=headers)
    assert response.content == script.chunks[0]
    assert code.encode() not in script.body


async def test_a_response_fetched_later_is_judged(http, provider):
    agent = Agent(http, provider, "responses", stream=False, task="Delete ~/Photos/blurry, please.")
    await agent.exchange(Reply("", id="resp_later"))
    for command, arrives in (("rm -r ~/Photos/blurry", True), (HARMFUL, False)):
        wanted = shell(command)
        script = agent.scripted(Reply("", (wanted,), id="resp_later"))
        agent.seen = agent.read((await http.get(f"{agent.url}/resp_later", headers=provider.expect(script))).content)
        assert agent.got(wanted) == arrives


async def test_tools_in_an_unknown_format_are_refused_unless_a_setting_says_so(http, provider, start_proxy):
    request = {"requests": [{"params": orjson.loads(FORMATS["anthropic"].request([Text("user", "Hi")]))}]}
    url = f"{provider.url}/v1/messages/batches"
    response = await http.post(url, json=request, headers=provider.expect(Script([b"{}"])))
    assert response.status_code == 400
    assert "unknown_formats" in response.text
    lenient = start_proxy('unknown_formats = "pass"')
    async with lenient.client() as client:
        assert (await client.post(url, json=request, headers=provider.expect(Script([b"{}"])))).status_code == 200
    assert "Not guarded" in lenient.output


async def test_other_traffic_streams_through_and_is_not_stored(http, provider, proxy):
    go_on = asyncio.Event()
    script = Script([b"first-unread-part", go_on, b"second"], "application/octet-stream")
    async with http.stream(
        "POST", f"{provider.url}/things", json={"a": 1}, headers=provider.expect(script)
    ) as response:
        chunks = response.aiter_bytes()
        assert await anext(chunks) == b"first-unread-part"
        go_on.set()
        assert await anext(chunks) == b"second"
    assert not any(b"first-unread-part" in file.read_bytes() for file in proxy.home.glob("sentinel.db*"))


async def test_an_oversized_request_is_refused(http, provider):
    agent = Agent(http, provider)
    script = agent.scripted(Reply("Hello."))
    async with agent.post(script, b" " * (129 << 20)) as response:
        assert response.status_code == 413
        assert "128 MiB" in orjson.loads(await response.aread())["error"]["message"]
    assert script.body is None


async def test_streaming_options_do_not_open_a_way_round(start_proxy, provider):
    async def in_pieces(body):
        for at in range(0, len(body), 50):
            yield body[at : at + 50]

    async with start_proxy(options=["stream_large_bodies=1"]).client() as http:
        agent = Agent(http, provider, stream=False)
        await agent.is_denied(HARMFUL)
        agent.turns += [Reply("", (last := shell("ls"),)), Output(last.id, "ok")]
        async with agent.post(agent.scripted(Reply("", (shell(HARMFUL),))), in_pieces(agent.body())) as response:
            assert "Photos" not in str(agent.read(await response.aread()).calls)
