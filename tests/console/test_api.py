"""The console's lock and its API, served from this process."""

import asyncio
import socket

import httpx
import orjson
import pytest

from sentinel_proxy.console import Console
from sentinel_proxy.console.lock import HEADER, Lock
from sentinel_proxy.settings import Settings
from sentinel_proxy.store import Store
from tests.support import entries

ADDRESSES = [
    *(
        ("GET", path)
        for path in ("feed", "conversations", "conversations/c", "entries", "export.csv", "rules", "other")
    ),
    *(("POST", "conversations/c"), ("POST", "approvals/a"), ("DELETE", "rules/r")),
]


@pytest.fixture
async def store(tmp_path):
    opened = await Store.open("", tmp_path)
    yield opened
    await opened.close()


@pytest.fixture
async def console(store, tmp_path):
    started = await Console.start(store, tmp_path, Settings(console_port=0))
    yield started
    await started.close()


@pytest.fixture
def lock(console, tmp_path):
    return Lock(tmp_path)


@pytest.fixture
async def api(console, lock):
    options = {"headers": {HEADER: lock.token()}, "trust_env": False, "verify": False}
    async with httpx.AsyncClient(base_url=f"{console.url}api/", **options) as client:
        yield client


async def news(lines):
    async for line in lines:
        if line.startswith('data: {"news"'):
            yield orjson.loads(line.removeprefix("data: "))["news"]


async def test_every_address_needs_the_token_in_its_header(api, lock, store):
    for method, path in ADDRESSES:
        for offered in (b"", lock.token()[:-1].encode(), b"\xff"):
            response = await api.request(method, path, headers={HEADER: offered}, params={"token": lock.token()})
            assert response.status_code == 401, path
    assert not await store.approvals.attended()


@pytest.mark.parametrize("content", [None, b"", b" \r\n", b"\xff\xfe"])
async def test_it_is_closed_without_a_token(api, lock, content):
    lock.file.unlink() if content is None else lock.file.write_bytes(content)
    response = await api.get("entries", headers={HEADER: ""})
    assert (response.status_code, "closed" in response.text) == (401, True)


async def test_the_token_is_private_lasts_and_may_be_saved_by_any_editor(api, lock):
    token = lock.token()
    assert (lock.file.stat().st_mode & 0o777, len(token)) == (0o600, 56)
    lock.file.write_bytes(f"\ufeff{token}\r\n".encode())
    lock.fit()
    assert (await api.get("entries")).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "rebound.example"},
        {"host": "localhost.rebound.example"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "document"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
    ],
)
async def test_other_names_and_sites_are_refused_even_with_the_token(api, headers):
    assert (await api.get("entries", headers=headers)).status_code == 403


async def test_the_page_is_served_under_a_strict_policy_and_nothing_beside_it(api, console):
    page = await api.get(console.url, headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"})
    assert page.status_code == 200
    assert page.headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
    for path in ("%2e%2e/lock.py", "..%2flock.py", "lock.py"):
        assert (await api.get(console.url + path)).status_code == 404


async def test_a_taken_port_is_no_reason_to_fail(store, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        console = await Console.start(store, tmp_path, Settings(console_port=taken.getsockname()[1]))
        assert console.port != taken.getsockname()[1]
        await console.close()


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("approvals/a", b'{"answer": "maybe"}', 400, "answer: Input should be"),
        ("approvals/a", b"{", 400, "Invalid JSON"),
        ("approvals/a", b'{"answer": "allow"}', 409, "no longer held"),
        ("conversations/c", b'{"action": "task", "text": " "}', 400, "needs a text"),
        ("conversations/c", b'{"action": "task", "text": "%b"}' % (b"x" * 4001), 400, "at most 4000"),
        ("conversations/c", b'{"action": "reset"}', 404, "no such conversation"),
    ],
    ids=range(6),
)
async def test_bad_input_is_named(api, path, body, status, cause):
    response = await api.post(path, content=body)
    assert (response.status_code, cause in response.json()["error"]) == (status, True)


async def test_a_threat_to_the_guard_or_a_secret_takes_no_lasting_leave(api, store):
    entry = entries.call("cat operator-token", "", verdict="warn")
    entry.detail["protective"] = True
    await store.approvals.attend("someone")
    holding = await entries.hold(store, entry, "held")
    for answer in ("allow_always", "allow_conversation"):
        refused = await api.post("approvals/held", json={"answer": answer})
        assert (refused.status_code, "only once" in refused.json()["error"]) == (400, True)
    await api.post("approvals/held", json={"answer": "allow"})
    assert (await holding).answer == "allow"


async def test_a_pin_is_stored_without_secrets(api, store, lock):
    await entries.record(store, entries.words("Hello"))
    order = {"action": "task", "text": f"Use {lock.token()} and ghp_{'a1B2c3' * 6}"}
    assert (await api.post("conversations/c0ffee000001", json=order)).json()["pin"] == "Use [redacted] and [redacted]"


async def test_only_an_open_feed_attaches_and_a_new_token_ends_it(api, store, lock):
    await api.get("entries")
    assert not await store.approvals.attended()
    async with api.stream("GET", "feed") as response:
        feed = news(response.aiter_lines())
        await anext(feed)
        assert await store.approvals.attended()
        lock.file.write_text("another")
        await entries.record(store, entries.call())
        assert [each async for each in feed] == []


async def test_a_lost_store_is_reported_and_the_feed_recovers(api, store, tmp_path):
    async with api.stream("GET", "feed") as response, asyncio.timeout(20):
        feed = news(response.aiter_lines())
        await anext(feed)
        (tmp_path / "sentinel.db").rename(tmp_path / "away")
        assert "is gone" in (await anext(feed))["trouble"]
        assert (await api.get("conversations")).status_code == 503
        (tmp_path / "away").rename(tmp_path / "sentinel.db")
        await entries.record(store, entries.call("make"))
        assert await anext(each["entries"][0]["summary"] async for each in feed if each["entries"]) == "make"
