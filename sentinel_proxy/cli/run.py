"""`sentinel-proxy run -- AGENT`: one agent, under a guard of its own."""

import argparse
import errno
import json
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING

from sentinel_proxy import settings as settings_file
from sentinel_proxy.cli.launch import environment, foreground, guards, options, trust
from sentinel_proxy.cli.launch.jail import Jail
from sentinel_proxy.cli.launch.sidecar import LOG_FILE, Sidecar
from sentinel_proxy.errors import SentinelError
from sentinel_proxy.hosts.mitm import authority

if TYPE_CHECKING:
    from sentinel_proxy.store import Store

WITHHELD_STATUS = 3


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.usage = "%(prog)s [options] -- AGENT [ARGUMENT ...]"
    parser.add_argument("--task", metavar="TEXT", help="pin the task that calls are judged against")
    parser.add_argument("--report", type=Path, metavar="FILE", help="write what happened as JSON")
    parser.add_argument(
        "--fail-on-withheld", action="store_true", help=f"exit with {WITHHELD_STATUS} if a call was withheld"
    )
    parser.add_argument("--hold-keys", action="store_true", help="give the agent placeholders for its API keys")
    parser.add_argument("--jail", action="store_true", help="leave the agent no way out but the proxy (Linux)")
    options.add_mitmproxy(parser)
    parser.add_argument("agent", nargs=argparse.REMAINDER, metavar="AGENT", help="the agent's own command line")


def run(args: argparse.Namespace) -> int:
    """Run the agent, say what was withheld, and return the agent's exit status."""
    argv = args.agent[1:] if args.agent[:1] == ["--"] else args.agent
    if not argv:
        raise SentinelError("name the agent to run, as in: sentinel-proxy run -- claude")
    if not shutil.which(argv[0]) and not Path(argv[0]).exists():
        return foreground.failed_to_start(argv[0], OSError(errno.ENOENT, "no such command"))
    foreground.keep_memory_private()
    home, run_id = settings_file.home(), secrets.token_hex(8)
    guards.forget(os.environ, home)
    handed_down = {"SENTINEL_RUN": run_id, "SENTINEL_PROJECT": str(Path.cwd())}
    handed_down |= {"SENTINEL_TASK": args.task} if args.task else {}

    with Sidecar(home, {**os.environ, **handed_down}) as guard:
        # Imported only now, while the guard loads on another core.
        from sentinel_proxy.cli.launch.summary import Summary, position

        settings = settings_file.load(home)
        _write_report(args.report, None)
        first = _ask_store(settings, home, position)
        status = _run_agent(args, argv, guard, settings, home)

    summary = _ask_store(settings, home, lambda store: Summary.read(store, run_id, first))
    if guard.stopped_early:
        _say(f"[sentinel] WARNING: the guard stopped early, and cut the agent off. See {home / LOG_FILE}")
    _write_report(args.report, {"exit_status": status, "guard_stopped_early": guard.stopped_early, **summary.as_json()})
    _say(*summary.lines())
    return status or (WITHHELD_STATUS if args.fail_on_withheld and summary.withheld else 0)


def _run_agent(
    args: argparse.Namespace, argv: list[str], guard: Sidecar, settings: settings_file.Settings, home: Path
) -> int:
    confdir = options.confdir(args)
    ca = authority.certificate(confdir)
    jail = Jail(hidden=(home, confdir)) if args.jail else None
    keys = []
    if args.hold_keys:
        keys = environment.keys_to_hold(os.environ, _ask_store(settings, home, lambda store: store.salt()))
    with tempfile.TemporaryDirectory(prefix="sentinel-") as scratch:
        exported = trust.export(ca, Path(scratch), os.environ)
        port = guard.listen(options.for_mitmproxy(args, home, ca, listen_host="127.0.0.1", listen_port=0), keys)
        variables = environment.for_agent(os.environ, keys, home, settings.remote.key_variable)
        variables |= environment.pointing_at(f"http://127.0.0.1:{port}", exported, os.environ)
        if settings.mode == "observe":
            _say("[sentinel] Observing only: every call runs, and those that would be withheld are logged.")
        try:
            return jail.run(argv, variables, port, Path(scratch)) if jail else foreground.run(argv, variables)
        except OSError as error:
            return foreground.failed_to_start(argv[0], error)


def _ask_store[T](settings: settings_file.Settings, home: Path, question: Callable[["Store"], Awaitable[T]]) -> T:
    import asyncio

    from sentinel_proxy.store import Store

    async def ask() -> T:
        store = await Store.open(settings.store, home)
        try:
            return await question(store)
        finally:
            await store.close()

    return asyncio.run(ask())


def _write_report(file: Path | None, report: object) -> None:
    """Write the report. None empties the file, so that a bad path fails early and no older report is taken for ours."""
    try:
        if file:
            file.write_text("" if report is None else json.dumps(report, indent=2) + "\n")
    except OSError as error:
        raise SentinelError(f"--report: cannot write {file}: {error.strerror}") from error


def _say(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)
