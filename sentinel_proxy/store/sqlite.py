"""SQLite, used from the event loop itself: a statement takes less time than handing it to a thread would."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import ClassVar

from sentinel_proxy.errors import StoreError
from sentinel_proxy.store.database import PATIENCE, Database, Row, Statement

_WRITES_PER_CHECKPOINT = 200


class Sqlite(Database):
    """One file in write-ahead mode. A commit survives the death of the process, and other processes may share it."""

    spelling: ClassVar[Mapping[str, str]] = {
        "serial": "INTEGER PRIMARY KEY AUTOINCREMENT",
        "blob": "BLOB",
        "by_key": "WITHOUT ROWID",
    }

    def __init__(self, file: Path) -> None:
        self._file = file
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._writes = 0
        self._checkpoint: asyncio.Task[None] | None = None
        try:
            # Closing a descriptor would drop this process's SQLite locks, so an existing file is left alone.
            if not file.exists():
                file.touch(mode=0o600)
        except OSError as error:
            raise self._failure(error) from error

    async def fetch(self, sql: str, params: Sequence[object] = (), slow: bool = False) -> list[Row]:
        if slow:
            return await asyncio.to_thread(self._fetch_apart, sql, params)
        return await self._patiently(lambda connection: connection.execute(sql, params).fetchall())

    async def write(self, *statements: Statement) -> None:
        def commit(connection: sqlite3.Connection) -> None:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                for sql, params in statements:
                    connection.execute(sql, params)

        await self._patiently(commit)
        self._writes += 1
        if self._writes % _WRITES_PER_CHECKPOINT == 0 and (self._checkpoint is None or self._checkpoint.done()):
            self._checkpoint = asyncio.create_task(self._flush())

    async def close(self) -> None:
        if self._checkpoint:
            await self._checkpoint
        self._disconnect()

    async def _flush(self) -> None:
        """A checkpoint waits for the disk, so the bulk of it is done off the loop. Writes report a lasting fault."""
        with suppress(StoreError):
            await self.fetch("PRAGMA wal_checkpoint(PASSIVE)", slow=True)

    async def _patiently[T](self, work: Callable[[sqlite3.Connection], T]) -> T:
        """SQLite's own wait for a lock would stall every conversation, so the waiting is done here."""
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return work(self._connected())
            except (sqlite3.Error, OSError) as error:
                busy = getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
                if not busy or time.monotonic() > deadline:
                    raise self._failure(error) from error
            await asyncio.sleep(0.005)

    def _connected(self) -> sqlite3.Connection:
        # SQLite would go on writing to a file that was deleted or replaced, and all of that would be lost.
        inode = self._file.stat().st_ino
        if self._connection is None or inode != self._inode:
            self._disconnect()
            connection = self._connect(timeout=0)
            connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 16000"
            )
            self._connection, self._inode = connection, inode
        return self._connection

    def _connect(self, timeout: float) -> sqlite3.Connection:
        return sqlite3.connect(f"{self._file.as_uri()}?mode=rw", uri=True, timeout=timeout, isolation_level=None)

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _fetch_apart(self, sql: str, params: Sequence[object]) -> list[Row]:
        try:
            with closing(self._connect(timeout=PATIENCE)) as connection:
                return connection.execute(sql, params).fetchall()
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> StoreError:
        if isinstance(error, FileNotFoundError):
            return StoreError(f"the store {self._file} is gone; put it back, or restart the guard to begin a new one")
        return StoreError(f"the store {self._file} cannot be used: {error}")
