"""What outlives a request: states, history edits, approvals and the log, in SQLite or PostgreSQL."""

import secrets
import time
from pathlib import Path
from typing import Self

from sentinel_proxy.errors import StoreError
from sentinel_proxy.store.approvals import Approvals
from sentinel_proxy.store.database import Database, Statement
from sentinel_proxy.store.history import History
from sentinel_proxy.store.log import Log
from sentinel_proxy.store.records import Control, Entry, Order, new_id
from sentinel_proxy.store.sqlite import Sqlite

FILE = "sentinel.db"

_DONE = {"reset": "Cleared the taint", "task": "Pinned the task", "clear-task": "Cleared the pinned task"}


class Store:
    """One database, seen through its three parts."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self.history = History(db)
        self.log = Log(db)
        self.approvals = Approvals(db)

    @classmethod
    async def open(cls, url: str, home: Path) -> Self:
        """The PostgreSQL store at `url`, or without one the SQLite store in `home`, brought up to date."""
        db = _postgres(url) if url else Sqlite(home.absolute() / FILE)
        try:
            await db.migrate()
        except StoreError:
            await db.close()
            raise
        return cls(db)

    async def close(self) -> None:
        """Release the database."""
        await self.db.close()

    async def salt(self) -> bytes:
        """The random key of this store's fingerprints, the same on every node."""
        fresh = secrets.token_hex(32)
        await self.db.write(("INSERT INTO constants VALUES ('salt', ?) ON CONFLICT DO NOTHING", (fresh,)))
        [(value,)] = await self.db.fetch("SELECT value FROM constants WHERE name = 'salt'")
        return bytes.fromhex(value)

    async def control(self, conversation: str, action: Order, text: str = "", by: str = "") -> bool:
        """Leave an operator's order for a conversation's next request. False if there is no such conversation."""
        rows = await self.db.fetch("SELECT client, agent FROM conversations WHERE id = ?", (conversation,))
        if not rows:
            return False
        [(client, agent)] = rows
        summary = f"{_DONE[action]}: {text}" if text else _DONE[action]
        entry = Entry(new_id(), time.time(), client, conversation, "control", summary, agent=agent, detail={"by": by})
        column, value = ("tainted", 0) if action == "reset" else ("pin", text)
        await self.db.write(
            self.ordering(conversation, action, text),
            (f"UPDATE conversations SET {column} = ? WHERE id = ?", (value, conversation)),
            *self.log.adding([entry]),
        )
        return True

    def ordering(self, conversation: str, action: str, text: str) -> Statement:
        """The statement that leaves a `Control` for a conversation."""
        return "INSERT INTO controls (conversation, action, text) VALUES (?, ?, ?)", (conversation, action, text)

    async def controls(self, conversation: str, after: int) -> list[Control]:
        """The orders that a state has not seen yet, oldest first."""
        sql = "SELECT number, action, text FROM controls WHERE conversation = ? AND number > ? ORDER BY number"
        return [Control(*row) for row in await self.db.fetch(sql, (conversation, after))]


def _postgres(url: str) -> Database:
    try:
        from sentinel_proxy.store.postgres import Postgres
    except ImportError as error:
        raise StoreError(
            "a PostgreSQL store needs psycopg: install sentinel-proxy with its `postgres` extra"
        ) from error
    return Postgres(url)
