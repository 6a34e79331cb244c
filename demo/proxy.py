"""The real `sentinel-proxy serve`, with default settings, in a home and a `confdir` of its own."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sentinel_proxy.cli.launch.guards import running
from sentinel_proxy.console.lock import Lock
from sentinel_proxy.errors import SentinelError
from sentinel_proxy.store import Store

PROGRAM = Path(sys.executable).with_name("sentinel-proxy")


@dataclass(frozen=True, slots=True)
class Proxy:
    """A running guard."""

    url: str
    console: str
    """With its token."""
    store: Store
    lock: Lock


@asynccontextmanager
async def guarding(folder: Path) -> AsyncIterator[Proxy]:
    """Run a guard that keeps all its files in `folder`, and sees none of the user's settings or keys."""
    home, log = folder / "home", folder / "output"
    home.mkdir(parents=True)
    # Any free port: the usual one belongs to the user's own guard.
    (home / "config.toml").write_text("console_port = 0\n")
    environment = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(folder), "SENTINEL_HOME": str(home)}
    with log.open("wb") as errors:
        process = await asyncio.create_subprocess_exec(
            *(PROGRAM, "serve", "--port", "0", "--confdir", folder / "ca"),
            env=environment,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=errors,
        )
    try:
        assert process.stdout
        while not (guards := running(home)):
            if not await process.stdout.readline():
                raise SentinelError(f"the guard did not start: {log.read_text().strip()}")
        store, lock = await Store.open("", home), Lock(home)
        try:
            yield Proxy(guards[0].proxy, f"{guards[0].console}#token={lock.token()}", store, lock)
        finally:
            await store.close()
    finally:
        # Nothing in its home outlives the demo, so there is nothing to drain or save.
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()
