"""`status`, `reset`, `task` and `clear-task` for one conversation, and `rules` for what "always" has allowed."""

import argparse
import time
from functools import partial
from pathlib import Path

from sentinel_proxy.cli.stored import NEWEST, conversation_named, with_store
from sentinel_proxy.console.lock import Lock
from sentinel_proxy.console.seat import LONGEST_TEXT, Seat
from sentinel_proxy.console.wording import visible
from sentinel_proxy.errors import SentinelError
from sentinel_proxy.store import Store


def configure(parser: argparse.ArgumentParser) -> None:
    command = parser.get_default("command")
    if command == "rules":
        parser.add_argument("--revoke", nargs="+", default=[], metavar="ID", help="delete these rules")
        return
    if command == "task":
        parser.add_argument("text", nargs="+", help="what calls are judged against, in place of the chat")
    parser.add_argument(
        "-c", "--conversation", default=NEWEST, metavar="ID", help="the start of its id (the one last active)"
    )


def run(args: argparse.Namespace) -> int:
    return with_store(partial(_rules if args.command == "rules" else _control, args))


async def _control(args: argparse.Namespace, store: Store, home: Path) -> None:
    seat = Seat(store, Lock(home), "terminal")
    text = " ".join(getattr(args, "text", ())).strip()
    if args.command == "task" and not 0 < len(text) <= LONGEST_TEXT:
        raise SentinelError(f"a task has 1 to {LONGEST_TEXT} characters, and this one has {len(text)}")
    chosen = await conversation_named(seat.audit, args.conversation)
    if args.command != "status":
        await seat.order(chosen.id, args.command, text)
        [chosen] = await seat.audit.overviews([chosen.id])
    waiting = sum(each.entry.conversation == chosen.id for each in await store.approvals.waiting())
    facts = {
        "Conversation": f"{chosen.id}  {chosen.title}",
        "Agent": chosen.agent + ("" if chosen.client == "local" else f", for {chosen.client}"),
        "Project": chosen.project or "not known",
        "Last active": _date(chosen.updated),
        "Calls": f"{chosen.calls}, {chosen.withheld} withheld" + (f", {waiting} waiting" if waiting else ""),
        "Pinned task": chosen.pin or "none",
        "Tainted": "yes; `sentinel-proxy reset` clears that" if chosen.tainted else "no",
    }
    for name, value in facts.items():
        print(f"{name:<13} {visible(value)}")
    if args.command != "status":
        print("\nThe change applies from the conversation's next request.")


async def _rules(args: argparse.Namespace, store: Store, _: Path) -> None:
    rules = await store.approvals.standing_rules()
    if unknown := set(args.revoke) - {name for _, name, *_ in rules}:
        raise SentinelError(f"no rule has the id {min(unknown)!r}, so none was revoked")
    for client, name, summary, operator, made in rules:
        whose = "" if client == "local" else f", for {client}"
        line = visible(f"{name}  {summary}  ({_date(made)}, by {operator}{whose})")
        if not args.revoke:
            print(line)
        elif name in args.revoke:
            await store.approvals.revoke(name)
            print(f"Revoked {line}")
    if not rules:
        print('No standing rules. An operator makes one by answering "always".')


def _date(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))
