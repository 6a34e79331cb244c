"""PostgreSQL, which lets any number of proxies share one store."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import ClassVar

import psycopg

from sentinel_proxy.errors import StoreError
from sentinel_proxy.store.database import PATIENCE, Database, Row, Statement

type Connection = psycopg.AsyncConnection[Row]

_CONNECTIONS = 8
_SLOW_SECONDS = 60.0


class Postgres(Database):
    """Connections are opened on demand, so the first request after an outage finds the server again."""

    spelling: ClassVar[Mapping[str, str]] = {"serial": "BIGSERIAL PRIMARY KEY", "blob": "BYTEA", "by_key": ""}

    def __init__(self, url: str) -> None:
        self._url = url
        self._idle: list[Connection] = []
        self._places = asyncio.Semaphore(_CONNECTIONS)

    async def fetch(self, sql: str, params: Sequence[object] = (), slow: bool = False) -> list[Row]:
        async with self._connection(_SLOW_SECONDS if slow else PATIENCE) as connection:
            cursor = await connection.execute(_translated(sql), params)
            return await cursor.fetchall() if cursor.description else []

    async def write(self, *statements: Statement) -> None:
        async with self._connection(PATIENCE) as connection, connection.pipeline(), connection.transaction():
            for sql, params in statements:
                await connection.execute(_translated(sql), params)

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().close()

    @asynccontextmanager
    async def _connection(self, seconds: float) -> AsyncIterator[Connection]:
        try:
            async with asyncio.timeout(seconds), self._places:
                connection = self._idle.pop() if self._idle else await self._connect()
                try:
                    yield connection
                except BaseException:
                    await connection.close()
                    raise
                self._idle.append(connection)
        except (psycopg.Error, TimeoutError) as error:
            # What broke one connection has probably broken the others.
            await self.close()
            cause = str(error).partition("\n")[0] or f"no answer in {seconds:g} s"
            raise StoreError(f"the PostgreSQL store cannot be used: {cause}") from error

    async def _connect(self) -> Connection:
        return await psycopg.AsyncConnection.connect(self._url, autocommit=True, application_name="sentinel-proxy")


def _translated(sql: str) -> bytes:
    return sql.replace("%", "%%").replace("?", "%s").encode()
