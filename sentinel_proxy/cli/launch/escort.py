"""Sees one agent through its run: sets up the guard and the agent's environment, and sums up afterwards."""

import argparse
import asyncio
import os
import sys
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from sentinel_proxy import settings
from sentinel_proxy.cli.launch import environment, foreground, options, trust
from sentinel_proxy.cli.launch.jail import Jail
from sentinel_proxy.cli.launch.sidecar import LOG_FILE, Sidecar
from sentinel_proxy.cli.launch.summary import Report, Summary, position
from sentinel_proxy.console.lock import Lock
from sentinel_proxy.conversation import MARK
from sentinel_proxy.hosts.mitm import authority
from sentinel_proxy.store import Store


class Escort:
    """Whatever is wrong with the settings, the store or the options is raised before the agent starts."""

    def __init__(self, args: argparse.Namespace, home: Path, run_id: str, guard: Sidecar) -> None:
        self._args, self._home, self._run_id, self._guard = args, home, run_id, guard
        self._settings = settings.load(home)
        self._report = Report(args.report) if args.report else None
        self._log_start = self._ask_store(position)

    def run_agent(self, argv: Sequence[str]) -> int:
        """Have the guard listen, run the agent to its end, and return its status."""
        args, home = self._args, self._home
        confdir = options.confdir(args)
        ca = authority.certificate(confdir)
        jail = Jail(hidden=(home, confdir)) if args.jail else None
        keys = environment.keys_to_hold(os.environ, self._ask_store(Store.salt)) if args.hold_keys else []
        with tempfile.TemporaryDirectory(prefix="sentinel-") as scratch:
            exported = trust.export(ca, Path(scratch), os.environ)
            listening = options.for_mitmproxy(args, home, ca, listen_host="127.0.0.1", listen_port=0)
            port = self._guard.listen(listening, keys)
            variables = environment.for_agent(os.environ, keys, Lock(home).token(), self._settings.remote.key_variable)
            variables |= environment.pointing_at(f"http://127.0.0.1:{port}", exported, os.environ)
            if self._settings.mode == "observe":
                _say("Observing only: every call runs, and those that would be withheld are logged.")
            try:
                if jail:
                    return jail.run(argv, variables, port, Path(scratch))
                return foreground.attend(foreground.start(argv, variables))
            except OSError as error:
                return foreground.failed_to_start(argv[0], error)

    def sum_up(self, status: int) -> Summary:
        """Once the guard has stopped, say what it did and write the report."""
        summary = self._ask_store(lambda store: Summary.read(store, self._run_id, self._log_start))
        if self._guard.stopped_early:
            _say(f"WARNING: the guard stopped early, and cut the agent off. See {self._home / LOG_FILE}")
        _say(*summary.lines())
        if self._report:
            self._report.write(summary, exit_status=status, guard_stopped_early=self._guard.stopped_early)
        return summary

    def _ask_store[T](self, question: Callable[[Store], Awaitable[T]]) -> T:
        async def ask() -> T:
            store = await Store.open(self._settings.store, self._home)
            try:
                return await question(store)
            finally:
                await store.close()

        return asyncio.run(ask())


def _say(*lines: str) -> None:
    for line in lines:
        print(MARK, line, file=sys.stderr)
