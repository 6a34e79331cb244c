"""Writing the log, and pruning it. `audit` reads it."""

import asyncio
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec

from sentinel_proxy.store.database import Database, Row, Statement, marks
from sentinel_proxy.store.records import Entry

if TYPE_CHECKING:
    from sentinel_proxy.state import State

_PLAIN = "id, time, client, conversation, kind, summary, thread, agent, tool, verdict, outcome, risk, drift, run"
ENTRY_COLUMNS = f"{_PLAIN}, detail, number"
"""What to select from `entries` for `Log.read`."""

_NAMES = _PLAIN.split(", ")
_INSERT = f"INSERT INTO entries ({_PLAIN}, detail) VALUES ({marks(len(_NAMES) + 1)})"
_PRUNED_AT_ONCE = 500


class Log:
    """The audit trail, and one row for each conversation in it."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def add(self, entries: Iterable[Entry]) -> None:
        """Commit entries by themselves."""
        await self._db.write(*self.adding(entries))

    def adding(self, entries: Iterable[Entry]) -> Iterator[Statement]:
        """Statements that append entries."""
        for entry in entries:
            yield _INSERT, (*(getattr(entry, name) for name in _NAMES), msgspec.json.encode(entry.detail))

    def touching(self, client: str, agent: str, state: "State", entries: Sequence[Entry]) -> Statement:
        """The statement that brings a conversation's row up to date with a state and its new entries."""
        title = next((entry.summary for entry in entries if entry.kind == "user"), "")
        calls = [entry.outcome for entry in entries if entry.kind == "call"]
        facts = (title, state.workspace.root, state.pin, int(state.tainted), len(calls), calls.count("withheld"))
        now = time.time()
        return (
            f"""INSERT INTO conversations VALUES ({marks(11)}) ON CONFLICT (id) DO UPDATE SET
            title = COALESCE(NULLIF(conversations.title, ''), excluded.title), project = excluded.project,
            pin = excluded.pin, tainted = excluded.tainted, calls = conversations.calls + excluded.calls,
            withheld = conversations.withheld + excluded.withheld, updated = excluded.updated""",
            (state.conversation, client, agent, *facts, now, now),
        )

    @staticmethod
    def read(rows: Iterable[Row]) -> list[Entry]:
        """Entries from rows of `ENTRY_COLUMNS`."""
        return [
            Entry(**dict(zip(_NAMES, plain, strict=True)), detail=msgspec.json.decode(detail), number=number)
            for *plain, detail, number in rows
        ]

    async def prune(self, before: float) -> None:
        """Delete older entries, a few at a time so that conversations go on meanwhile."""
        oldest = f"SELECT number FROM entries ORDER BY number LIMIT {_PRUNED_AT_ONCE}"
        while await self._db.fetch(
            f"DELETE FROM entries WHERE number IN ({oldest}) AND time < ? RETURNING number", (before,)
        ):
            await asyncio.sleep(0.01)
        await self._db.write(("DELETE FROM conversations WHERE updated < ?", (before,)))
