"""`sentinel-proxy run -- AGENT`: one agent, under a guard of its own."""

import argparse
import errno
import os
import shutil
from pathlib import Path

from sentinel_proxy.cli import given
from sentinel_proxy.cli.launch import foreground, guards, options
from sentinel_proxy.cli.launch.sidecar import Sidecar
from sentinel_proxy.errors import SentinelError
from sentinel_proxy.home import home

WITHHELD_STATUS = 3


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.usage = "%(prog)s [options] -- AGENT [ARGUMENT ...]"
    parser.add_argument("--task", metavar="TEXT", help="pin the task that calls are judged against")
    parser.add_argument("--report", type=Path, metavar="FILE", help="write what happened as JSON")
    parser.add_argument(
        "--fail-on-withheld",
        action="store_true",
        help=f"exit with {WITHHELD_STATUS} if a call was withheld, or if no model traffic came through",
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
    project = str(given.folder("."))
    given.require_utf8(args.task, project)
    foreground.keep_memory_private()
    folder, run_id = home(), os.urandom(8).hex()
    guards.forget(os.environ, folder)
    handed_down = {"SENTINEL_RUN": run_id, "SENTINEL_PROJECT": project}
    handed_down |= {"SENTINEL_TASK": args.task} if args.task else {}
    with Sidecar(folder, {**os.environ, **handed_down}) as guard:
        # Imported only now, while the guard loads on another core.
        from sentinel_proxy.cli.launch.escort import Escort

        escort = Escort(args, folder, run_id, guard)
        status = escort.run_agent(argv)
    summary = escort.sum_up(status)
    clean = summary.model_traffic and not summary.withheld
    return status or (WITHHELD_STATUS if args.fail_on_withheld and not clean else 0)
