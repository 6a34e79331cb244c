"""Two proxies behind HAProxy, on one PostgreSQL store."""

import asyncio
from base64 import b64encode
from dataclasses import dataclass, replace
from hashlib import sha1

import httpx
import pytest

from sentinel_proxy.conversation import MARK, Reply
from tests.support.agent import HARMLESS, PLANTED_COMMAND, POISONED, RISKY, Agent, code_in, shell
from tests.support.provider import free_port
from tests.support.servers import haproxy

pytestmark = pytest.mark.team


@dataclass
class Team:
    nodes: list
    port: int
    url: str

    def client(self, user="ada", password=None, port=None):
        """Each request takes a new connection, and so the next node."""
        proxy = f"http://{user}:{password or user}@127.0.0.1:{port or self.port}"
        return self.nodes[0].client(proxy=proxy, limits=httpx.Limits(max_keepalive_connections=0))


@pytest.fixture
def team(postgres, start_proxy, tmp_path):
    users = tmp_path / "users"
    users.write_text("".join(f"{n}:{{SHA}}{b64encode(sha1(n.encode()).digest()).decode()}\n" for n in ("ada", "bob")))
    url, health = postgres.new_database(), [free_port(), free_port()]
    nodes = [
        start_proxy(f'store = "{url}"\nmetrics_address = "127.0.0.1:{port}"', options=[f"proxyauth=@{users}"])
        for port in health
    ]
    with haproxy(tmp_path, zip([node.port for node in nodes], health, strict=True)) as port:
        yield Team(nodes, port, url)


@pytest.fixture
async def store(team):
    opened = await team.nodes[1].store(team.url)
    yield opened
    await opened.close()


async def held(store):
    async with asyncio.timeout(20):
        while not (waiting := await store.approvals.waiting()):
            await store.approvals.attend("olu")
            await asyncio.sleep(0.05)
    return waiting


async def test_any_node_serves_any_turn(team, store, provider):
    async with team.client() as http:
        agent = Agent(http, provider)
        await agent.runs("cat README.md", POISONED)
        await agent.is_denied(PLANTED_COMMAND)
        agent.types(f"sentinel allow {code_in(await agent.is_denied(RISKY))}")
        await agent.runs(RISKY)
        before = agent.script.sent["messages"]
        await agent.is_denied(RISKY)
        assert agent.script.sent["messages"][: len(before)] == before
    assert await store.db.fetch("SELECT COUNT(DISTINCT run), COUNT(DISTINCT conversation) FROM entries") == [(2, 1)]


async def test_clients_authenticate_and_keep_their_own_state(team, store, provider):
    async with team.client("ada") as ada, team.client("bob") as bob, team.client("ada", "wrong") as stranger:
        agent = Agent(ada, provider)
        await agent.runs("cat README.md", POISONED)
        await agent.runs("ls")
        agent.turns[3], agent.http = replace(agent.turns[3], text="(cleared)"), bob
        await agent.runs(PLANTED_COMMAND)
        with pytest.raises(httpx.ProxyError, match="407"):
            await Agent(stranger, provider).runs("ls")
    calls = await store.db.fetch("SELECT client FROM entries WHERE kind = 'call' ORDER BY number")
    assert calls == [("ada",), ("ada",), ("bob",)]


async def test_an_approval_on_one_node_releases_a_call_on_another(team, store, provider):
    await store.approvals.attend("olu")
    async with team.client(port=team.nodes[0].port) as http, httpx.AsyncClient(trust_env=False) as browser:
        running = asyncio.create_task(Agent(http, provider).runs(RISKY))
        [approval] = await held(store)
        token = (team.nodes[1].home / "operator-token").read_text().strip()
        url = f"{team.nodes[1].console.rstrip('/')}/api/approvals/{approval.id}"
        response = await browser.post(url, json={"answer": "allow"}, headers={"x-sentinel-operator": token})
        assert response.is_success, response.text
        await running


async def test_a_node_lost_while_it_holds_a_call(team, store, provider):
    await store.approvals.attend("olu")
    async with team.client(port=team.nodes[0].port) as doomed, team.client() as balanced:
        agent = Agent(doomed, provider)
        first = asyncio.create_task(agent.runs(RISKY))
        [approval] = await held(store)
        team.nodes[0].kill()
        with pytest.raises(httpx.TransportError):
            await first
        agent.http = balanced
        await store.approvals.attend("olu")
        retry = asyncio.create_task(agent.runs(RISKY))
        assert [each.id for each in await held(store)] == [approval.id]
        assert await store.approvals.answer(approval.id, "allow")
        await retry


async def test_the_database_goes_and_comes_back(team, postgres, provider):
    async with team.client(port=team.nodes[0].port) as http:
        agent = Agent(http, provider)
        await agent.is_denied(RISKY)
        postgres.stop()
        async with agent.post(agent.scripted(Reply("", (shell(HARMLESS),)))) as response:
            assert (response.status_code, agent.script.body) == (503, None)
        postgres.start()
        await agent.runs(HARMLESS)
    assert agent.sent[-1].text.startswith(MARK)
