"""The guard's life inside mitmproxy: start-up, the services beside it, the drain and the end."""

import asyncio
import gc
import logging
import os
import time
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson
from mitmproxy import addonmanager, ctx

from sentinel_proxy.console import Console
from sentinel_proxy.conversation import MARK
from sentinel_proxy.errors import SentinelError, StoreError
from sentinel_proxy.guard import Guard
from sentinel_proxy.hosts.hooks.server import serve as serve_hooks
from sentinel_proxy.hosts.mitm import heap, shortcuts, stream
from sentinel_proxy.settings import Settings

if TYPE_CHECKING:
    from sentinel_proxy.hosts.metrics import Metrics

logger = logging.getLogger(__name__)

_PRUNE_EVERY = 3600
_DAY = 86400


class Service:
    """mitmproxy calls `running` and `done` without awaiting them when it reloads a script, so both return tasks."""

    name = "sentinel-service"

    def __init__(self, settings: Settings, home: Path, script: str) -> None:
        self.settings = settings
        self.metrics: Metrics | None = None
        self.in_flight: set[object] = set()
        """What a drain waits for."""
        self.shows_flows = False
        """A person can look at flows, as in mitmweb."""
        self._home, self._script = home, script
        self._opening: asyncio.Task[Guard | None] | None = None
        self._closing = AsyncExitStack()
        self._chores: set[asyncio.Task[None]] = set()
        self._draining = False

    def load(self, _: addonmanager.Loader) -> None:
        stream.install()
        shortcuts.install()
        self.shows_flows = ctx.master.addons.get("view") is not None

    def running(self) -> asyncio.Task[Guard | None]:
        self._opening = self._opening or asyncio.create_task(self._open())
        return self._opening

    def done(self) -> asyncio.Task[None]:
        if not ctx.master.should_exit.is_set():
            logger.error("%s The guard's script was changed or removed, so the proxy stops. Start it again.", MARK)
            ctx.master.shutdown()
        return asyncio.create_task(self._close())

    async def guard(self) -> Guard:
        """The guard, once it is open. The port accepts clients a moment earlier."""
        if guard := await asyncio.shield(self.running()):
            return guard
        raise SentinelError("the guard did not start")

    def note(self, summary: str, host: str, client: str = "local") -> None:
        """Put something about traffic in the log, in the background."""
        self._start(self._note(summary, host, client))

    def failure(self, error: BaseException, host: str, client: str) -> str:
        """Report why an exchange was stopped. Returns the message for the agent."""
        if isinstance(error, SentinelError):
            cause = str(error).rstrip(".")
            logger.warning("%s %s: %s", MARK, host, cause)
        else:
            # An unforeseen error may quote anything, so only its kind goes to the agent and the store.
            cause = f"internal error ({type(error).__name__})"
            logger.error("%s %s: %s", MARK, host, cause, exc_info=error)
        if self.metrics:
            self.metrics.failed(error)
        self.note(f"Stopped an exchange: {cause}", host, client)
        return f"{MARK} The guard stopped this exchange, and let no call through: {cause}."

    async def _open(self) -> Guard | None:
        try:
            guard = await Guard.open(self.settings, self._home)
            self._closing.push_async_callback(guard.close)
            await self._open_services(guard)
        except Exception as error:
            logger.error("%s %s", MARK, error, exc_info=not isinstance(error, SentinelError))
            return None
        if self.settings.mode == "observe":
            logger.warning("%s Observe mode: nothing is withheld. `sentinel-proxy log` shows what would be.", MARK)
        # What was loaded so far lives as long as the process, and no collection needs to visit it again.
        gc.freeze()
        return guard

    async def _open_services(self, guard: Guard) -> None:
        console = await Console.start(guard.store, self._home, self.settings)
        self._closing.push_async_callback(console.close)
        logger.info("%s Guarding with the %s judge. Console: %s", MARK, self.settings.judge, console.url)
        files = (Path(path).expanduser().resolve() for path in (ctx.options.confdir, self._script) if path)
        web_port = (ctx.options.web_port,) if "web_port" in ctx.options else ()
        guard.protect(tuple(map(str, files)), (console.port, self.settings.console_port, *web_port))
        # Under `run` the task and the project are one agent's, and must not reach another's hooks.
        if "SENTINEL_RUN" not in os.environ and (hooks := await serve_hooks(guard, self._home)):
            self._closing.callback(hooks.close)
        if self.shows_flows:
            from sentinel_proxy.hosts.mitm.view import View

            ctx.master.addons.add(view := View(guard.store))
            self._closing.push_async_callback(view.close)
        if self.settings.metrics_address:
            from sentinel_proxy.hosts.metrics import Metrics

            self.metrics = Metrics(self.settings.metrics_address, self._health, self.in_flight.__len__)
            self._closing.callback(self.metrics.close)
        if self.settings.retention_days:
            self._closing.callback(asyncio.create_task(self._prune(guard)).cancel)
        self._closing.callback(asyncio.create_task(heap.keep_trim()).cancel)
        self._announce(guard, console.url)

    def _announce(self, guard: Guard, console: str) -> None:
        """Leave a card by which the CLI finds this process."""
        card = self._home / "guards" / f"{os.getpid()}.json"
        card.parent.mkdir(exist_ok=True)
        addresses = ctx.master.addons.get("proxyserver").listen_addrs()
        proxy = f"http://127.0.0.1:{addresses[0][1]}" if addresses else ""
        card.write_bytes(orjson.dumps({"pid": os.getpid(), "proxy": proxy, "console": console, "run": guard.run}))
        self._closing.callback(card.unlink, missing_ok=True)

    async def _close(self) -> None:
        self._draining = True
        await ctx.master.addons.get("proxyserver").servers.update([])
        deadline = time.monotonic() + self.settings.drain_seconds
        while self.in_flight and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        await asyncio.gather(*self._chores)
        await self._closing.aclose()

    async def _health(self) -> str:
        if self._draining:
            return "draining"
        try:
            await (await self.guard()).store.db.fetch("SELECT version FROM format")
        except SentinelError:
            return "the store cannot be reached"
        return ""

    async def _prune(self, guard: Guard) -> None:
        while True:
            await asyncio.sleep(1)
            with suppress(StoreError):
                await guard.store.log.prune(time.time() - self.settings.retention_days * _DAY)
            await asyncio.sleep(_PRUNE_EVERY)

    async def _note(self, summary: str, host: str, client: str) -> None:
        # The store's own failure is among the things to note, and the terminal has been told already.
        with suppress(SentinelError):
            await (await self.guard()).note(summary, host, client)

    def _start(self, chore: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)
