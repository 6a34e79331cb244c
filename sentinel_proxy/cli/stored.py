"""What the commands that work on the store have in common."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from sentinel_proxy.console.wording import visible
from sentinel_proxy.errors import SentinelError
from sentinel_proxy.home import home
from sentinel_proxy.store import Store
from sentinel_proxy.store.audit import Audit, Overview

NEWEST = "last"


def with_store(work: Callable[[Store, Path], Awaitable[None]]) -> int:
    """Do a command's work with the store and `SENTINEL_HOME`, and return the exit status."""

    async def opened() -> None:
        folder = home()
        store = await Store.open(_store_url(folder), folder)
        try:
            await work(store, folder)
        finally:
            await store.close()

    asyncio.run(opened())
    return 0


async def conversation_named(audit: Audit, name: str) -> Overview:
    """The conversation whose id starts with `name`, or for `NEWEST` the one that was last active."""
    match await (audit.conversations(1) if name == NEWEST else audit.starting_with(visible(name))):
        case [only]:
            return only
        case [] if name == NEWEST:
            raise SentinelError("there is no conversation yet; start one with: sentinel-proxy run -- claude")
        case []:
            raise SentinelError(f"no conversation's id starts with {name!r}; `sentinel-proxy log` shows the ids")
    raise SentinelError(f"more than one conversation's id starts with {name!r}; give more of it")


def _store_url(folder: Path) -> str:
    # Checking settings takes as long as all the rest of a command, and most files name no store.
    file = folder / "config.toml"
    with suppress(OSError, ValueError):
        if not file.exists() or "store" not in file.read_text(encoding="utf-8"):
            return ""
    from sentinel_proxy.settings import load

    return load(folder).store
