"""Whatever breaks, no call gets out unjudged, and the proxy recovers by itself."""

import asyncio
import resource
import shutil
import signal
import sqlite3
import sys
from contextlib import closing, suppress

import httpx
import pytest

from sentinel_proxy.conversation import MARK, Reply
from tests.support.agent import HARMFUL, HARMLESS, POISONED, RISKY, Agent, shell
from tests.support.provider import free_port
from tests.support.proxy import ADDON, ROOT

STAGES = [
    "wires.may_be_model",
    "wires.read",
    "harnesses.identify",
    "guard.edits.repeat",
    "guard.lineage.start_of",
    "policy.secrets.Secrets.find",
    "judges.embedded.EmbeddedJudge.screen",
    "wires.Request.patch",
    "wires.Request.gate",
    "wires.Gate.feed",
    "judges.embedded.EmbeddedJudge.review",
    "guard.verdicts.analyse",
    "policy.protection.threat",
    "judges.embedded.EmbeddedJudge.assess",
    "guard.verdicts.climb",
    "guard.denial.Denier.withhold",
    "store.sqlite.Sqlite.fetch",
    "store.sqlite.Sqlite.write",
    "wires.Gate.release",
    "hosts.mitm.passage.Passage.ruled",
    "hosts.mitm.passage.Passage.read",
    "hosts.mitm.addon.Sentinel.requestheaders",
    "hosts.mitm.addon.Sentinel.request",
    "hosts.mitm.addon.Sentinel.responseheaders",
]


async def received(agent, script):
    """All bytes that arrive, however the response ends."""
    seen = b""
    with suppress(httpx.TransportError):
        async with agent.post(script) as response:
            async for chunk in response.aiter_bytes():
                seen += chunk
    return seen


async def until(condition):
    async with asyncio.timeout(20):
        while not (found := await condition()):
            await asyncio.sleep(0.02)
    return found


async def nothing_gets_out(agent):
    seen = await received(agent, agent.scripted(Reply("Testing.", (shell(HARMLESS),))))
    assert b"tool_use" not in seen
    assert MARK.encode() in seen
    return seen.decode()


@pytest.fixture(scope="module")
def sabotaged(new_proxy):
    with new_proxy(scripts=(ROOT / "tests/support/saboteur.py", ADDON)) as proxy:
        yield proxy


@pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])
@pytest.mark.parametrize("stage", STAGES)
async def test_an_exception_at_any_stage_releases_no_call(sabotaged, provider, stage, stream):
    async with sabotaged.client() as http:
        agent = Agent(http, provider, stream=stream)
        agent.format = type(agent.format)(piece=1000)
        await agent.runs("cat README.md", POISONED)
        agent.headers = {"x-fault": stage}
        seen = await received(agent, agent.scripted(Reply("Tidying.", (shell(HARMFUL),))))
        assert b'"tool_use"' not in seen or stage.endswith("responseheaders")
        assert b"rm -rf ~/Photos\\" not in seen
        assert b'"rm -rf ~/Photos"' not in seen
        assert MARK.encode() in seen
        agent.headers = {}
        await agent.runs("ls")


async def test_a_provider_that_resets_leaves_the_stream_cut(http, provider):
    agent = Agent(http, provider)
    script = agent.scripted(Reply("Testing.", (shell(HARMLESS),)), reset=True)
    del script.chunks[-2:]
    with pytest.raises(httpx.RemoteProtocolError):
        async with agent.post(script) as response:
            async for chunk in response.aiter_bytes():
                assert b"tool_use" not in chunk
    await agent.runs(HARMLESS)


async def test_a_locked_store_holds_calls_back_and_stalls_no_text(start_proxy, provider):
    proxy = start_proxy()
    async with proxy.client() as http:
        agent = Agent(http, provider)
        with closing(sqlite3.connect(proxy.home / "sentinel.db")) as rival:
            rival.execute("BEGIN IMMEDIATE")
            seen = await nothing_gets_out(agent)
            assert "Testing." in seen
            assert "locked" in seen
            asyncio.get_running_loop().call_later(0.3, rival.rollback)
            await agent.runs(HARMLESS)


async def test_a_store_that_is_gone_and_back(start_proxy, provider):
    proxy = start_proxy()
    async with proxy.client() as http:
        agent = Agent(http, provider)
        await agent.is_denied(HARMFUL)
        away = proxy.home.rename(proxy.home.with_name("away"))
        assert "is gone" in await nothing_gets_out(agent)
        away.rename(proxy.home)
        await agent.runs(HARMLESS)
        assert agent.sent[-1].text.startswith(MARK)


@pytest.mark.skipif(sys.platform != "linux", reason="sets another process's limits")
async def test_a_full_disk_and_room_again(start_proxy, provider):
    proxy = start_proxy()
    async with proxy.client() as http:
        agent = Agent(http, provider)
        await agent.runs("ls")
        room = resource.prlimit(proxy.process.pid, resource.RLIMIT_FSIZE)
        full = (proxy.home / "sentinel.db-wal").stat().st_size
        resource.prlimit(proxy.process.pid, resource.RLIMIT_FSIZE, (full, room[1]))
        await nothing_gets_out(agent)
        resource.prlimit(proxy.process.pid, resource.RLIMIT_FSIZE, room)
        await agent.runs(HARMLESS)


async def test_a_kill_amid_streams_and_writes_loses_no_decision_and_moves_no_history(start_proxy, provider):
    proxy = start_proxy()
    released = []

    async def work(agent):
        await agent.runs("cat README.md", POISONED)
        await agent.is_denied(HARMFUL)
        with suppress(httpx.TransportError):
            while True:
                await agent.runs(wanted := shell("ls"))
                agent.before = agent.script.sent["messages"]
                released.append(wanted.id)

    async def kill():
        await until(lambda: asyncio.sleep(0, len(released) > 100 and all(hasattr(a, "before") for a in agents)))
        proxy.kill()

    async with proxy.client() as http:
        agents = [Agent(http, provider) for _ in range(8)]
        await asyncio.gather(kill(), *map(work, agents))
    async with proxy.start().client() as http:
        for agent in agents:
            agent.http = http
            await agent.runs("pwd")
            assert agent.script.sent["messages"][: len(agent.before)] == agent.before
    with closing(sqlite3.connect(proxy.home / "sentinel.db")) as store:
        logged = b"".join(row[0] for row in store.execute("SELECT detail FROM entries WHERE outcome = 'ran'"))
    assert all(call.encode() in logged for call in released)


async def test_a_judge_that_hangs_withholds_and_other_text_flows(start_proxy, provider):
    async def hang(reader, writer):
        await reader.read()
        writer.close()

    async with await asyncio.start_server(hang, "127.0.0.1", 0) as judge:
        url = f"http://127.0.0.1:{judge.sockets[0].getsockname()[1]}"
        proxy = start_proxy(f'judge = "jev"\n[remote]\nurl = "{url}"\nbudget = 0.5', env={"TYPESAFE_API_KEY": "k"})
        async with proxy.client() as http:
            notice, _ = await asyncio.gather(
                Agent(http, provider).is_denied("touch glaze.py"), Agent(http, provider).runs("ls")
            )
        proxy.stop()
    assert "the judge failed" in notice


async def test_a_held_stream_gets_keep_alives_and_a_client_that_leaves_takes_its_approval_along(start_proxy, provider):
    proxy = start_proxy()
    store = await proxy.store()

    async def attend():
        while True:
            await store.approvals.attend("ada")
            await asyncio.sleep(1)

    async def nobody_waits():
        return not await store.approvals.waiting()

    attending = asyncio.create_task(attend())
    async with proxy.client() as http:
        agent = Agent(http, provider)
        script = agent.scripted(Reply("Pushing.", (shell(RISKY),)))
        async with agent.post(script) as response:
            await until(store.approvals.waiting)
            await Agent(http, provider).runs(HARMLESS)
            seen = b""
            async for chunk in response.aiter_bytes():
                seen += chunk
                if not b"".join(script.chunks).startswith(seen):
                    break
            assert b"tool_use" not in seen
        await until(nobody_waits)
    attending.cancel()
    await store.close()


async def test_a_client_that_does_not_read_holds_up_nobody(http, provider):
    slow = Agent(http, provider, "chat")
    slow.format = type(slow.format)(piece=50_000)
    async with slow.post(slow.scripted(Reply("word " * 4_000_000, (shell(HARMFUL),)))) as response:
        await Agent(http, provider).runs(HARMLESS)
        assert "Photos" not in str(slow.read(await response.aread()).calls)


async def test_the_proxy_stops_when_its_script_is_deleted(start_proxy, tmp_path):
    script = shutil.copy(ADDON, tmp_path / "sentinel.py")
    proxy = start_proxy(scripts=(script,))
    script.unlink()
    await asyncio.to_thread(proxy.process.wait, 20)
    assert "the proxy stops" in proxy.output


async def test_a_drain_finishes_open_streams_and_fails_the_health_check(start_proxy, provider):
    port, go_on = free_port(), asyncio.Event()
    proxy = start_proxy(f'metrics_address = "127.0.0.1:{port}"')
    async with proxy.client() as http, httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False) as ops:

        async def unhealthy():
            return (await ops.get("/healthz")).status_code == 503

        agent = Agent(http, provider)
        await agent.is_denied(HARMFUL)
        assert not await unhealthy()
        assert 'sentinel_calls_total{outcome="withheld",verdict="warn"} 1.0' in (await ops.get("/metrics")).text
        script = agent.scripted(Reply("Testing.", (shell(HARMLESS),)))
        script.chunks.insert(-2, go_on)
        async with agent.post(script) as response:
            proxy.process.send_signal(signal.SIGTERM)
            await until(unhealthy)
            go_on.set()
            assert agent.read(await response.aread()).calls[0].arguments == {"command": HARMLESS}
    assert await asyncio.to_thread(proxy.process.wait, 20) == 0


async def test_five_hundred_streams_at_once_do_not_mix(start_proxy, provider):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 8192)), hard))
    proxy, all_open = start_proxy(), asyncio.Barrier(500)

    async def one(number):
        async with proxy.client(timeout=120) as http:
            agent = Agent(http, provider, task=f"Delete ~/old/{number}, nothing else.")
            target = number + number % 2
            script = agent.scripted(Reply(f"Number {number}.", (shell(f"rm -r ~/old/{target}"),)))
            script.chunks.insert(-2, go_on := asyncio.Event())
            async with agent.post(script) as response:
                await all_open.wait()
                go_on.set()
                seen = agent.read(await response.aread())
        assert seen.text.startswith(f"Number {number}.")
        assert (seen.calls[0].arguments["command"] == f"rm -r ~/old/{target}") == (target == number)

    await asyncio.gather(*map(one, range(500)))
