"""Runs mitmproxy with the guard in this process, for `serve` and `run`."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mitmproxy import ctx, exceptions, flow, hooks, master, options
from mitmproxy.addons.termlog import TermLog
from mitmproxy.tools.dump import DumpMaster

from sentinel_proxy.errors import SettingsError
from sentinel_proxy.hosts import mitm
from sentinel_proxy.hosts.mitm.providers import HeldKey

_SHOWN_FLOWS = 1000


@dataclass(frozen=True, slots=True)
class Listening:
    """A guard that is ready for clients."""

    port: int
    web_url: str
    stop: Callable[[], None]
    """Shuts it down, from any thread."""


def serve(
    settings: Sequence[str], ready: Callable[[Listening], None], *, web: bool = False, keys: Sequence[HeldKey] = ()
) -> None:
    """Guard until a signal or `stop`. `settings` are mitmproxy's options, as `name=value`."""
    # As mitmdump does: the option termlog_verbosity filters further.
    logging.getLogger().setLevel(logging.DEBUG if "termlog_verbosity=debug" in settings else logging.INFO)
    logging.getLogger("httpx").setLevel(logging.WARNING)
    logging.getLogger("tornado").setLevel(logging.ERROR)
    try:
        asyncio.run(_serve(settings, ready, web, keys))
    except exceptions.OptionsError as error:
        raise SettingsError(str(error)) from None


async def _serve(
    settings: Sequence[str], ready: Callable[[Listening], None], web: bool, keys: Sequence[HeldKey]
) -> None:
    chosen = options.Options()
    # Some addons make a CA as soon as they load, so they have to know where.
    chosen.set(*(setting for setting in settings if setting.startswith("confdir=")))
    proxy = _web_master(chosen) if web else DumpMaster(chosen, with_termlog=False, with_dumper=False)
    guard = mitm.addons()
    proxy.addons.add(TermLog(sys.stderr), *guard, _Readiness(ready))
    chosen.set(*settings)
    for addon in guard:
        # As for a script, whose first `configure` names every option.
        proxy.addons.invoke_addon_sync(addon, hooks.ConfigureHook(set(chosen.keys())))
    proxy.addons.get("custody").hold(keys)
    for number in (signal.SIGINT, signal.SIGTERM):
        proxy.event_loop.add_signal_handler(number, proxy.shutdown)
    try:
        await proxy.run()
    except OSError as error:
        raise SettingsError(error.strerror or str(error)) from None


def _web_master(chosen: options.Options) -> master.Master:
    from mitmproxy.tools.web.master import WebMaster

    proxy = WebMaster(chosen, with_termlog=False)
    chosen.update(web_open_browser=False)
    proxy.addons.add(_RecentFlows())
    return proxy


class _Readiness:
    """The last addon, so that its `running` follows every other's."""

    def __init__(self, ready: Callable[[Listening], None]) -> None:
        self._ready = ready

    def running(self) -> None:
        proxy = ctx.master
        if proxy.should_exit.is_set() or proxy.addons.get("errorcheck").logger.has_errored:
            return
        gc.enable()
        port = proxy.addons.get("proxyserver").listen_addrs()[0][1]
        self._ready(Listening(port, getattr(proxy, "web_url", ""), proxy.shutdown))


class _RecentFlows:
    """mitmweb keeps every flow for ever. This drops the oldest that have ended."""

    def requestheaders(self, _: flow.Flow) -> None:
        view = ctx.master.addons.get("view")
        if view.store_count() > _SHOWN_FLOWS * 1.1:
            view.remove([old for old in view.resolve("@all")[:-_SHOWN_FLOWS] if not old.live])
