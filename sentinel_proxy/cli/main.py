"""The `sentinel-proxy` command.

Each command's module offers `configure(parser)` and `run(args) -> int`, and is imported only when it is chosen. A
module that serves several commands tells them apart by `parser.get_default("command")` and `args.command`.
"""

import argparse
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

from sentinel_proxy.errors import SentinelError

PROGRAM = "sentinel-proxy"

# command: (its module in this package, its line in the help)
COMMANDS = {
    "run": ("run", "run one agent under the guard"),
    "serve": ("serve", "start the guard, for any number of agents"),
    "log": ("log", "show the decisions that were made"),
    "watch": ("watch", "follow decisions and answer approvals in this terminal"),
    "console": ("console", "open the web console"),
    "status": ("control", "show a conversation's taint and pinned task"),
    "reset": ("control", "clear a conversation's taint"),
    "task": ("control", "pin a conversation's task"),
    "clear-task": ("control", "remove a conversation's pinned task"),
    "rules": ("control", "list or revoke standing rules"),
    "check": ("check", "judge one call, without an agent"),
    "live-check": ("live_check", "try the configured judge on known cases"),
    "eval": ("evaluate", "measure a judge on labelled cases"),
    "hook": ("hook", "judge a call for an agent's own hook"),
    "certs": ("certs", "export the CA's public certificate and a bundle"),
    "doctor": ("doctor", "say why an agent does not come through"),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Errors that are meant for a person get no traceback."""
    words = list(sys.argv[1:] if argv is None else argv)
    command = words[0] if words and words[0] in COMMANDS else _overview(words)
    name, summary = COMMANDS[command]
    module = importlib.import_module(f"sentinel_proxy.cli.{name}")
    parser = argparse.ArgumentParser(prog=f"{PROGRAM} {command}", description=f"{summary[0].upper()}{summary[1:]}.")
    parser.set_defaults(command=command)
    module.configure(parser)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = module.run(parser.parse_args(words[1:]))
        sys.stdout.flush()
    except SentinelError as error:
        print(f"{PROGRAM}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        _drop_output()
        return 128 + signal.SIGPIPE
    except OSError as error:
        print(f"{PROGRAM}: {error}", file=sys.stderr)
        _drop_output()
        return 1
    return status


def _drop_output() -> None:
    """Python flushes once more at exit, and would complain again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _overview(words: list[str]) -> str:
    """Answer a command line that starts with no command: the help, the version or an error."""
    from importlib.metadata import version

    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        description="Withholds the tool calls that an AI agent was never asked to make.",
        epilog=f"Start with: {PROGRAM} run -- claude",
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {version(PROGRAM)}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND", title="commands")
    for command, (_, summary) in COMMANDS.items():
        commands.add_parser(command, help=summary)
    return str(parser.parse_args(words or ["--help"]).command)
