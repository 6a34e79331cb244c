"""`sentinel-proxy console`: open the web console of a running guard, or serve one if no guard runs."""

import argparse
import asyncio
import os
import signal
import sys
import webbrowser
from functools import partial
from pathlib import Path
from urllib.parse import quote

from sentinel_proxy.cli.launch.guards import running
from sentinel_proxy.cli.stored import with_store
from sentinel_proxy.console import Console
from sentinel_proxy.console.lock import Lock
from sentinel_proxy.errors import SettingsError
from sentinel_proxy.home import home
from sentinel_proxy.store import Store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--serve", action="store_true", help="serve a console that outlives the running guards")


def run(args: argparse.Namespace) -> int:
    folder = home()
    lock = Lock(folder)
    lock.fit()
    if not lock.token():
        raise SettingsError(f"{lock.file} is empty or unreadable, which closes the console; delete it for a new token")
    guards = running(folder)
    if args.serve or not guards:
        return with_store(partial(_serve, args))
    # Guards of one home share a store, so any of their consoles shows them all.
    _present(guards[0].console, lock, args)
    return 0


async def _serve(args: argparse.Namespace, store: Store, folder: Path) -> None:
    from sentinel_proxy.settings import load

    stopped = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    console = await Console.start(store, folder, load(folder))
    try:
        print("Serving the console from here, for any guard that starts. Ctrl-C stops it.", file=sys.stderr)
        await asyncio.to_thread(_present, console.url, Lock(folder), args)
        await stopped.wait()
    finally:
        await console.close()


def _present(url: str, lock: Lock, args: argparse.Namespace) -> None:
    address = f"{url}#token={quote(lock.token(), safe='')}"
    print(address, flush=True)
    desktop = sys.platform == "darwin" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
    if args.no_browser or not desktop:
        return
    # Every user of the machine can read a browser's arguments, so the token reaches it through a private file.
    page = lock.file.with_name("open-console.html")
    page.touch(mode=0o600)
    page.write_text(f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">')
    webbrowser.open(page.as_uri())
