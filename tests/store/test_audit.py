"""Reading the log, on both databases."""

import time

import pytest

from sentinel_proxy.store import Store
from sentinel_proxy.store.audit import Audit, Query, Tail
from tests.support.entries import call, record, words


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.team)])
async def store(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else ""
    opened = await Store.open(url, tmp_path)
    yield opened
    await opened.close()


@pytest.fixture
def audit(store):
    return Audit(store.db)


async def test_filters_and_searches(store, audit):
    long = f'{"echo; " * 40}grep "C:\\Temp" \0'
    old = call("ls", when=time.time() - 86400)
    await record(
        store, old, words("Tidy up"), call("rm a_b", "withheld", reason="it is 100% Lost"), call(long, tool="sh")
    )
    await record(store, call("git push", "allowed", conversation="other", agent="pi"))
    expected = {
        Query(decisions=True, conversation=old.conversation): ["echo", "rm a", "ls"],
        Query(outcome="withheld"): ["rm a"],
        Query(verdict="ask"): ["git ", "rm a"],
        Query(agent="pi"): ["git "],
        Query(tool="SH"): ["echo"],
        Query(since=time.time() - 60, kind="call"): ["git ", "echo", "rm a"],
        Query(search="rm"): ["rm a"],
        Query(search="% lost"): ["rm a"],
        Query(search="_"): ["rm a"],
        Query(search='"c:\\temp"'): ["echo"],
        Query(search="'; DROP TABLE entries; --?"): [],
    }
    assert {query: [each.summary[:4] for each in await audit.latest(query, 10)] for query in expected} == expected


async def test_pages_and_batches_leave_nothing_out(store, audit):
    await record(store, *(call(str(number)) for number in range(1100)))
    first = await audit.latest(Query(), 2)
    second = await audit.latest(Query(), 2, before=first[-1].number)
    assert [each.summary for each in first + second] == ["1099", "1098", "1097", "1096"]
    rare = await audit.latest(Query(search="00"), 8)
    assert [each.summary for each in rare] == [str(number) for number in range(1099, 0, -1) if "00" in str(number)][:8]
    assert len(await audit.latest(Query(), 2000)) == 1100
    exported = [each.summary async for batch in audit.batches(Query(), await audit.end() - 1) for each in batch]
    assert exported == [str(number) for number in range(1099)]


async def test_conversations_are_found_by_age_and_by_the_start_of_their_id(store, audit):
    for name in ("ab1", "ab2", "cd"):
        await record(store, words(f"Task {name}", name))
    newest, *older = await audit.conversations(5)
    assert (newest.title, await audit.conversations(5, newest.updated)) == ("Task cd", older)
    assert [len(await audit.starting_with(start)) for start in ("ab", "ab2", "%")] == [2, 1, 0]
    assert await audit.overviews(["cd", "none"]) == [newest]


async def test_a_tail_gets_each_entry_once_even_one_that_is_committed_late(store, audit):
    await record(store, call("first"), call("late"), call("third"))
    await store.db.write(("UPDATE entries SET number = -number WHERE summary = 'late'", ()))
    tail = Tail(audit, Query(), 0)
    assert [each.summary for each in await tail.read()] == ["first", "third"]
    await store.db.write(("UPDATE entries SET number = -number WHERE summary = 'late'", ()))
    assert [each.summary for each in await tail.read()] == ["late"]
    assert (await tail.read(), await audit.held()) == ([], [])
