"""`sentinel-proxy hook`: answer one of an agent's hook events, or put the hooks in its settings."""

import argparse
import json
import sys
from pathlib import Path

from sentinel_proxy.errors import SettingsError
from sentinel_proxy.home import home
from sentinel_proxy.hosts.hooks import client, replies

_NEXT_STEP = {
    "claude": "They apply from the next start of Claude Code.",
    "codex": "Codex runs them only once you have trusted them: start it and open /hooks.",
}


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("agent", choices=replies.CAN_ASK)
    change = parser.add_mutually_exclusive_group()
    change.add_argument("--install", action="store_true", help="add the hooks to the agent's settings")
    change.add_argument("--uninstall", action="store_true", help="remove them again")


def run(args: argparse.Namespace) -> int:
    """Without an option, read one event from standard input and print the reply."""
    if args.install or args.uninstall:
        print(_change_settings(args.agent, add=args.install))
    elif sys.stdin.isatty():
        raise SettingsError(f"the agent runs this command; to set that up: sentinel-proxy hook {args.agent} --install")
    elif reply := client.answer(args.agent, sys.stdin.buffer.read()):
        print(json.dumps(reply))
    return 0


def _change_settings(agent: str, *, add: bool) -> str:
    from sentinel_proxy.hosts.hooks import install

    file = install.settings_file(agent)
    if not add:
        return f"Removed the hooks from {file}." if install.uninstall(agent) else f"{file} has none of the hooks."
    install.install(agent, Path(sys.argv[0]).absolute(), home())
    return f"Added the hooks to {file}. {_NEXT_STEP[agent]}"
