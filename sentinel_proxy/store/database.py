"""The little that the store asks of a database. All SQL above this is the same for SQLite and PostgreSQL."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from sentinel_proxy.errors import StoreError
from sentinel_proxy.store.schema import MIGRATIONS

type Row = tuple[Any, ...]
type Statement = tuple[str, Sequence[object]]

PATIENCE = 5.0
"""Seconds to wait for a locked or distant database before the request fails."""


class Database(ABC):
    """Statements use `?` for their parameters. Every failure is a `StoreError`, and the next use tries afresh."""

    spelling: ClassVar[Mapping[str, str]]
    """This database's words for the placeholders in the schema."""

    @abstractmethod
    async def fetch(self, sql: str, params: Sequence[object] = (), slow: bool = False) -> list[Row]:
        """Run one statement and return its rows. A `slow` one never holds up the event loop."""

    @abstractmethod
    async def write(self, *statements: Statement) -> None:
        """Commit all of the statements or none."""

    @abstractmethod
    async def close(self) -> None:
        """Release the connections."""

    async def migrate(self) -> None:
        """Bring the tables up to this release's format. Several processes may try at once."""
        # Each step is a race, and its loser finds the winner's work when it looks again.
        for _ in range(len(MIGRATIONS) + 1):
            with suppress(StoreError):
                return await self._migrate()
        return await self._migrate()

    async def _migrate(self) -> None:
        await self.write(("CREATE TABLE IF NOT EXISTS format (version INTEGER PRIMARY KEY)", ()))
        [(version,)] = await self.fetch("SELECT COALESCE(MAX(version), 0) FROM format")
        if version > len(MIGRATIONS):
            raise StoreError(
                f"the store has format {version}, newer than this release's {len(MIGRATIONS)}; upgrade sentinel-proxy"
            )
        for number, step in enumerate(MIGRATIONS[version:], version + 1):
            changes = ((sql.format_map(self.spelling), ()) for sql in step)
            await self.write(("INSERT INTO format VALUES (?)", (number,)), *changes)


def marks(count: int) -> str:
    """Placeholders for a list of values."""
    return ",".join("?" * count)
