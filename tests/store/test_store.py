"""The same store code on both databases."""

import asyncio
import time
from contextlib import suppress

import pytest

from sentinel_proxy.errors import StoreError
from sentinel_proxy.state import Span, State
from sentinel_proxy.store import Store, database
from sentinel_proxy.store.log import ENTRY_COLUMNS
from sentinel_proxy.store.records import Entry

HOSTILE = "100% ?'; DROP TABLE entries; --"


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.team)])
def url(request):
    return request.getfixturevalue("postgres").new_database() if request.param == "postgres" else ""


@pytest.fixture
async def store(url, tmp_path):
    opened = await Store.open(url, tmp_path)
    yield opened
    await opened.close()


def entry(summary="ls", when=None):
    return Entry("e", when or time.time(), "ada", "c", "call", summary, detail={"text": f"{summary}\0"})


async def test_the_first_edit_wins_and_is_the_clients_own(store):
    for body in (b"first", b"second"):
        await store.db.write(*store.history.editing("ada", {"key": body}))
    keys = ["key", *map(str, range(1200))]
    assert await store.history.edits("ada", keys) == {"key": b"first"}
    assert await store.history.edits("bob", keys) == {}


async def test_the_heavier_state_holds_a_shared_link(store, url, tmp_path):
    strict = State("c", spans=(Span(HOSTILE, 1, flagged=True),))
    for state, weight in ((strict, 1000), (State("c"), 0)):
        await store.db.write(*store.history.saving("ada", {"link": weight}, state)[1])
    other = await Store.open(url, tmp_path)
    assert await other.history.value((await other.history.links("ada", ["link"]))["link"], State) == strict
    assert await other.salt() == await store.salt()
    await other.close()


async def test_of_many_requests_one_spends_a_code(store):
    assert sum(await asyncio.gather(*(store.history.spend("CODE", str(number)) for number in range(10)))) == 1


async def test_a_failed_write_leaves_nothing_behind(store):
    with pytest.raises(StoreError):
        await store.db.write(*store.log.adding([entry()]), ("INSERT INTO nowhere VALUES (1)", ()))
    assert await store.db.fetch("SELECT COUNT(*) FROM entries") == [(0,)]


async def test_retention_prunes_the_log_and_never_an_edit(store):
    await store.db.write(*store.history.editing("ada", {"key": b"edit"}))
    await store.log.add([*(entry(when=1) for _ in range(1200)), entry(HOSTILE)])
    await store.log.prune(time.time() - 60)
    [left] = store.log.read(await store.db.fetch(f"SELECT {ENTRY_COLUMNS} FROM entries", slow=True))
    assert (left.summary, left.detail) == (HOSTILE, {"text": f"{HOSTILE}\0"})
    assert await store.history.edits("ada", ["key"])


async def test_an_approval_ends_with_its_holder_or_its_operator(store):
    approvals = store.approvals
    assert (await approvals.hold("a", entry(), 60)).answer == "expired"
    await approvals.attend("olu")
    holding = asyncio.create_task(approvals.hold("a", entry(), 60))
    while not await approvals.waiting():
        await asyncio.sleep(0.01)
    holding.cancel()
    with suppress(asyncio.CancelledError):
        await holding
    assert not await approvals.waiting()
    assert not await approvals.answer("a", "allow")


async def test_several_processes_may_open_a_new_store_at_once(url, tmp_path):
    stores = await asyncio.gather(*(Store.open(url, tmp_path) for _ in range(4)))
    assert await stores[0].db.fetch("SELECT version FROM format") == [(1,)]
    await asyncio.gather(*(store.close() for store in stores))


async def test_a_later_format_is_migrated_to_and_then_refused_by_an_older_release(store, url, tmp_path, monkeypatch):
    await store.log.add([entry()])
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, ("ALTER TABLE entries ADD COLUMN extra TEXT",)))
        newer = await Store.open(url, tmp_path)
        assert await newer.db.fetch("SELECT summary, extra FROM entries") == [("ls", None)]
        await newer.close()
    with pytest.raises(StoreError, match="upgrade sentinel-proxy"):
        await Store.open(url, tmp_path)


async def test_a_file_that_is_no_store_is_reported_and_left_alone(tmp_path):
    (tmp_path / "sentinel.db").write_text("Dear diary, " * 100)
    with pytest.raises(StoreError, match="not a database"):
        await Store.open("", tmp_path)
    assert (tmp_path / "sentinel.db").read_text().startswith("Dear diary")
