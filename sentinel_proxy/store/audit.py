"""Reading the log: pages of it, searches, the conversations in it, and whatever is added next."""

import time
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, fields

import msgspec

from sentinel_proxy.store.database import Database, marks
from sentinel_proxy.store.log import ENTRY_COLUMNS, Log
from sentinel_proxy.store.records import Entry

_BATCH = 500
_LATEST_COMMIT = 3600.0
"""Seconds by which an entry may be older than its place in the log: it is committed with its reply."""
_GAP_SECONDS = 10.0
# Spelled as in the partial index, which SQLite uses only then.
_OF_NOTE = "outcome NOT IN ('', 'ran')"
_DECISION = f"(kind IN ('call', 'control', 'traffic') OR {_OF_NOTE})"
_EXACT = ("conversation", "client", "agent", "run", "kind", "verdict", "outcome")
_SEARCHED = ("arguments", "reason", "note", "text")


@dataclass(frozen=True, slots=True)
class _Dialect:
    like: str
    """The operator that ignores case."""
    detail: str
    """An entry's detail, as text."""
    searched: str
    """The JSON text of the detail's `_SEARCHED` values."""


# PostgreSQL reads no value from a document that holds an escaped NUL.
_DOCUMENT = r"replace(convert_from(detail, 'UTF8'), '\u0000', '\u0020')::json"
_DIALECTS = {
    "BLOB": _Dialect(
        "LIKE",
        "CAST(detail AS TEXT)",
        f"json_extract(CAST(detail AS TEXT), {', '.join(f"'$.{key}'" for key in _SEARCHED)})",
    ),
    "BYTEA": _Dialect(
        "ILIKE",
        "convert_from(detail, 'UTF8')",
        f"concat({', '.join(f"{_DOCUMENT} -> '{key}'" for key in _SEARCHED)})",
    ),
}


@dataclass(frozen=True, slots=True)
class Query:
    """Which entries are wanted. An empty field asks for nothing."""

    conversation: str = ""
    client: str = ""
    agent: str = ""
    run: str = ""
    kind: str = ""
    verdict: str = ""
    outcome: str = ""
    tool: str = ""
    """In any case."""
    search: str = ""
    """Found in the summary, the tool's name, the arguments, the reason, the operator's note or the text."""
    since: float = 0
    decisions: bool = False
    """Leaves out the user's words, and the outputs and replies in which nothing was found."""


@dataclass(frozen=True, slots=True)
class Overview:
    """One conversation at a glance."""

    id: str
    client: str
    agent: str
    title: str
    project: str
    pin: str
    tainted: int
    calls: int
    withheld: int
    started: float
    updated: float


_OVERVIEWS = f"SELECT {', '.join(field.name for field in fields(Overview))} FROM conversations"


class Audit:
    """Changes nothing. Whatever may have to scan the log runs off the event loop."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._dialect = _DIALECTS[db.spelling["blob"]]

    async def end(self) -> int:
        """The newest entry's number."""
        [(number,)] = await self._db.fetch("SELECT COALESCE(MAX(number), 0) FROM entries")
        return int(number)

    async def latest(self, query: Query, limit: int, before: int = 0) -> list[Entry]:
        """The newest matches, newest first. `before` is an entry's number, and continues from there."""
        first, stop, size = await self._first_since(query.since), await self.end() + 1, _BATCH
        stop = min(stop, before or stop)
        found: list[Entry] = []
        # A disk reads ahead only forwards. So ever longer stretches are each read that way, and then sorted.
        while stop > first and len(found) < limit:
            start = max(first, stop - size)
            among = "number >= ? AND number < ?"
            found += await self._select(query, among, (start, stop), "+ 0 DESC", limit - len(found))
            stop, size = start, size * 4
        return found

    async def batches(self, query: Query, until: int) -> AsyncIterator[list[Entry]]:
        """Every match up to the entry numbered `until`, oldest first, a few at a time."""
        first = await self._first_since(query.since)
        while batch := await self._select(query, "number >= ? AND number <= ?", (first, until), "ASC", _BATCH):
            yield batch
            first = batch[-1].number + 1

    async def numbered(self, query: Query, numbers: Collection[int]) -> list[Entry]:
        """The matches among certain entries, oldest first."""
        return await self._select(query, f"number IN ({marks(len(numbers))})", numbers, "ASC", len(numbers))

    async def numbers(self, after: int, further: Collection[int]) -> list[int]:
        """The next few numbers in use, and those of `further` that are."""
        sql = f"SELECT number FROM entries WHERE number > ? ORDER BY number LIMIT {_BATCH}"
        rows = await self._db.fetch(sql, (after,))
        if further:
            sql = f"SELECT number FROM entries WHERE number IN ({marks(len(further))})"
            rows += await self._db.fetch(sql, tuple(further))
        return sorted(number for (number,) in rows)

    async def conversations(self, limit: int, before: float = 0) -> list[Overview]:
        """The conversations that were last active, or last active before a time, newest first."""
        sql = f"{_OVERVIEWS} WHERE updated < ? ORDER BY updated DESC LIMIT ?"
        return [Overview(*row) for row in await self._db.fetch(sql, (before or float("inf"), limit))]

    async def overviews(self, ids: Collection[str]) -> list[Overview]:
        """Those of the conversations that exist."""
        rows = await self._db.fetch(f"{_OVERVIEWS} WHERE id IN ({marks(len(ids))})", tuple(ids)) if ids else []
        return [Overview(*row) for row in rows]

    async def starting_with(self, start: str) -> list[Overview]:
        """Up to two conversations whose id begins so: enough to tell whether it names just one."""
        sql = f"{_OVERVIEWS} WHERE id >= ? AND substr(id, 1, ?) = ? LIMIT 2"
        return [Overview(*row) for row in await self._db.fetch(sql, (start, len(start), start))]

    async def held(self) -> list[str]:
        """The ids of the calls that wait for an operator, without the cost of reading them."""
        sql = "SELECT id FROM approvals WHERE answer = '' AND held_until > ? ORDER BY expires"
        return [name for (name,) in await self._db.fetch(sql, (time.time(),))]

    async def _select(self, query: Query, among: str, bounds: Collection[int], order: str, limit: int) -> list[Entry]:
        conditions = [(among, tuple(bounds)), *self._conditions(query)]
        where = " AND ".join(sql for sql, _ in conditions)
        # Only numbers are sorted, which an index can often supply by itself.
        chosen = f"SELECT number FROM entries WHERE {where} ORDER BY number {order} LIMIT ?"
        sql = f"SELECT {ENTRY_COLUMNS} FROM entries WHERE number IN ({chosen}) ORDER BY number {order}"
        params = [value for _, values in conditions for value in values]
        return Log.read(await self._db.fetch(sql, (*params, limit), slow=True))

    def _conditions(self, query: Query) -> list[tuple[str, tuple[object, ...]]]:
        like = f"{self._dialect.like} ? ESCAPE '!'"
        plain = f"%{_literally(query.search)}%"
        encoded = f"%{_literally(msgspec.json.encode(query.search).decode()[1:-1])}%"
        # The first test of the detail is cheap and the second exact: alone, "rm" would match every key "harm".
        found = f"summary {like} OR tool {like} OR ({self._dialect.detail} {like} AND {self._dialect.searched} {like})"
        asks = query.verdict not in ("", "run") and not query.outcome
        table: list[tuple[object, str, tuple[object, ...]]] = [
            *((getattr(query, name), f"{name} = ?", (getattr(query, name),)) for name in _EXACT),
            (query.outcome not in ("", "ran"), _OF_NOTE, ()),
            (asks, f"{_OF_NOTE} AND outcome IN ('allowed', 'withheld', 'observed')", ()),
            (query.decisions, _DECISION, ()),
            (query.since, "time >= ?", (query.since,)),
            (query.tool, f"tool {like}", (_literally(query.tool),)),
            (query.search, f"({found})", (plain, plain, encoded, encoded)),
        ]
        return [(sql, values) for wanted, sql, values in table if wanted]

    async def _first_since(self, since: float) -> int:
        """A number below which every entry is older. Bisecting spares each write an index on the time."""
        low, high = 0, await self.end() if since else 0
        while low < high:
            middle = (low + high) // 2
            rows = await self._db.fetch("SELECT time FROM entries WHERE number >= ? ORDER BY number LIMIT 1", (middle,))
            if rows and rows[0][0] < since - _LATEST_COMMIT:
                low = middle + 1
            else:
                high = middle
        return low


class Tail:
    """Follows the log. PostgreSQL may commit a lower number after a higher one, so gaps are watched for a while."""

    def __init__(self, audit: Audit, query: Query, after: int) -> None:
        self._audit, self._query, self._after = audit, query, after
        self._gaps: dict[int, float] = {}

    async def read(self) -> list[Entry]:
        """The matches that were added since the last time, each once."""
        numbers = await self._audit.numbers(self._after, self._gaps)
        entries = await self._audit.numbered(self._query, numbers) if numbers else []
        now, end, seen = time.monotonic(), max([self._after, *numbers]), set(numbers)
        passed = dict.fromkeys(range(max(self._after + 1, end - _BATCH), end), now + _GAP_SECONDS)
        gaps = [
            (number, until) for number, until in (self._gaps | passed).items() if number not in seen and until > now
        ]
        self._after, self._gaps = end, dict(gaps[-_BATCH:])
        return entries


def _literally(text: str) -> str:
    return text.replace("!", "!!").replace("%", "!%").replace("_", "!_")
