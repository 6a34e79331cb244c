"""Times the operator's commands and the console on a large log: python -m lab.console [DECISIONS]."""

import asyncio
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sentinel_proxy.console import Console
from sentinel_proxy.console.lock import Lock
from sentinel_proxy.settings import Settings
from sentinel_proxy.store import Store
from tests.support.browser import chromium
from tests.support.entries import call, record
from tests.support.launching import COMMAND

COMMANDS = (
    "log",
    "log --json",
    "log --outcome withheld",
    "log --verdict warn",
    "log --since 5m",
    "log --conversation 000000000001",
    "log --agent nobody",
    "log --search nowhere",
    "status",
    "reset",
    "task Tidy",
    "rules",
)
PER_CONVERSATION = 200


async def fill(store: Store, decisions: int) -> None:
    """One decision a second up to now, of which one in a hundred was withheld."""
    start = time.time() - decisions
    for first in range(0, decisions, PER_CONVERSATION):
        name = f"{first // PER_CONVERSATION:012x}"
        numbers = range(first, first + PER_CONVERSATION)
        outcomes = ("ran" if number % 100 else "withheld" for number in numbers)
        calls = zip(numbers, outcomes, strict=True)
        await record(store, *(call(f"pytest tests/test_{n}.py", how, name, when=start + n) for n, how in calls))


def cpu_seconds(command: str, home: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"SENTINEL_HOME": str(home)}
    subprocess.run([COMMAND, *command.split()], env=environment, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


async def first_view(store: Store, home: Path) -> float:
    """Seconds from asking for the page until a timeline is in it."""
    console = await Console.start(store, home, Settings(console_port=0))
    times = []
    async with chromium() as browser:
        for _ in range(5):
            async with await browser.new_page(bypass_csp=True) as page:
                await page.goto(f"{console.url}#token={Lock(home).token()}")
                shown = await page.wait_for_function("() => document.querySelector('.step') && performance.now()")
                times.append(await shown.json_value() / 1000)
    await console.close()
    return min(times)


async def main(decisions: int, home: Path) -> None:
    store = await Store.open("", home)
    await fill(store, decisions)
    (home / "config.toml").write_text("retention_days = 0")
    print(f"{decisions:,} decisions, best of 5")
    for command in COMMANDS:
        print(f"{command:35} {min(cpu_seconds(command, home) for _ in range(5)):.2f} s of CPU", flush=True)
    print(f"{'first view':35} {await first_view(store, home):.2f} s")
    await store.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000, Path(folder)))
