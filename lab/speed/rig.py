"""A scripted provider, and the routes to it that are compared."""

import os
import ssl
import sysconfig
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from pydoc_data.topics import topics

import aiohttp
import trustme
from rich.console import Console
from rich.table import Table

from tests.support.provider import Provider, Script
from tests.support.proxy import Proxy

_STRIDE = 1_000_003
"""Far apart, so that a few slices are a fair sample of the whole."""


@dataclass
class Route:
    """Direct, or through one proxy."""

    provider: Provider
    http: aiohttp.ClientSession
    tls: ssl.SSLContext
    proxy: Proxy | None = None

    async def turn(self, path: str, body: bytes, script: Script) -> tuple[float, bytes]:
        """Milliseconds to the end of the response, and the response."""
        headers = {"content-type": "application/json", **self.provider.expect(script)}
        via = self.proxy.url if self.proxy else None
        start = time.perf_counter()
        async with self.http.post(
            self.provider.url + path, data=body, headers=headers, proxy=via, ssl=self.tls
        ) as reply:
            reply.raise_for_status()
            seen = await reply.read()
        return 1000 * (time.perf_counter() - start), seen

    @property
    def megabytes(self) -> float:
        """The proxy's resident memory."""
        return resident(self.proxy and self.proxy.process.pid)


def resident(pid: int | None) -> float:
    """The megabytes of a process, if there is one."""
    pages = Path(f"/proc/{pid}/statm").read_text().split()[1] if pid else 0
    return int(pages) * os.sysconf("SC_PAGE_SIZE") / 1e6


@dataclass
class Routes:
    """No proxy; mitmproxy that only streams; the guard with default settings."""

    direct: Route
    bare: Route
    guarded: Route
    trusted: Path
    """The certificate of the provider's CA."""

    def __iter__(self) -> Iterator[Route]:
        return iter((self.direct, self.bare, self.guarded))


@asynccontextmanager
async def routes() -> AsyncIterator[Routes]:
    """Start the provider and both proxies."""
    authority = trustme.CA()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        authority.cert_pem.write_to_path(str(trusted := folder / "ca.pem"))
        connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(total=600)
        with (
            Proxy(folder / "bare", trusted, options=["stream_large_bodies=1"], scripts=()) as bare,
            Proxy(folder / "guarded", trusted) as guarded,
        ):
            async with (
                Provider(authority) as provider,
                aiohttp.ClientSession(connector=connector, timeout=timeout) as http,
            ):
                direct = Route(provider, http, ssl.create_default_context(cafile=trusted))
                yield Routes(direct, *(Route(provider, http, each.tls, each) for each in (bare, guarded)), trusted)


def texts(kind: str, size: int) -> Iterator[str]:
    """Slices of Python's own source (`code`) or of its manual (`prose`). No two are the same."""
    if kind == "prose":
        whole = "\n".join(topics.values())
    else:
        files = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*/*.py"))
        whole = "".join(
            file.read_text(errors="replace") for file in files if not file.parent.name.startswith(("test", "pydoc"))
        )
    doubled = whole * (2 + size // len(whole))
    for number in count():
        start = (size + number * _STRIDE) % len(whole)
        yield doubled[start : start + size]


def show(title: str, columns: list[str], rows: list[list[str | float]]) -> None:
    """Print one table."""
    table = Table(*columns, title=title, title_justify="left")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, str) else f"{cell:,.1f}" for cell in row))
    Console().print(table)
