"""`sentinel-proxy log`: the decisions that were made, as a table, JSON lines or CSV."""

import argparse
import asyncio
import re
import sys
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import get_args

from sentinel_proxy.cli.stored import NEWEST, conversation_named, with_store
from sentinel_proxy.console.export import FORMATS
from sentinel_proxy.console.seat import POLL_SECONDS
from sentinel_proxy.errors import StoreError
from sentinel_proxy.store import Store
from sentinel_proxy.store.audit import Audit, Query, Tail
from sentinel_proxy.store.records import Entry, EntryKind, Outcome

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_AS_GIVEN = ("client", "agent", "run", "kind", "verdict", "outcome", "tool", "search", "since")


def configure(parser: argparse.ArgumentParser) -> None:
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", dest="format", action="store_const", const="jsonl", help="one whole entry a line")
    form.add_argument("--csv", dest="format", action="store_const", const="csv", help="for a spreadsheet")
    parser.add_argument("-f", "--follow", action="store_true", help="go on printing entries as they come")
    parser.add_argument("-n", "--limit", type=_count, default=40, metavar="N", help="the newest N (40); 0 is all")
    parser.add_argument("--all", action="store_true", help="also the user's words, clean outputs and replies")
    only = partial(parser.add_argument_group("filters").add_argument, default="")
    only("-c", "--conversation", metavar="ID", help=f"the start of its id, or `{NEWEST}`")
    only("--outcome", choices=[each for each in get_args(Outcome.__value__) if each])
    only("--verdict", choices=("run", "ask", "warn"))
    only("--kind", choices=get_args(EntryKind.__value__))
    only("--tool", type=_text, metavar="NAME")
    only("--agent", type=_text, metavar="NAME")
    only("--client", type=_text, metavar="NAME", help="who signed in to the proxy")
    only("--run", type=_text, metavar="ID", help="one guard process")
    only("--since", type=_moment, default=0, metavar="WHEN", help="such as 30m, 2h, 7d or 2027-01-31")
    only("-s", "--search", type=_text, metavar="TEXT", help="in the call, its arguments, the reason or the text")


def run(args: argparse.Namespace) -> int:
    return with_store(partial(_list, args))


async def _list(args: argparse.Namespace, store: Store, _: Path) -> None:
    audit = Audit(store.db)
    conversation = (await conversation_named(audit, args.conversation)).id if args.conversation else ""
    query = Query(conversation, decisions=not (args.all or args.kind), **{key: getattr(args, key) for key in _AS_GIVEN})
    show, end, shown = _printer(args.format), await audit.end(), 0
    if args.limit:
        newest = await audit.latest(query, args.limit + 1, before=end + 1)
        if shown := len(newest):
            show(newest[: args.limit][::-1])
    else:
        async for batch in audit.batches(query, end):
            show(batch)
            shown += len(batch)
    if args.follow:
        await _follow(Tail(audit, query, end), show)
    elif not shown:
        print("Nothing matches." if end else "The log is empty.", file=sys.stderr)
    elif 0 < args.limit < shown:
        print(f"These are the newest {args.limit}. `--limit 0` shows all.", file=sys.stderr)


async def _follow(tail: Tail, show: Callable[[Sequence[Entry]], None]) -> None:
    trouble = ""
    while True:
        try:
            entries, trouble = await tail.read(), ""
        except StoreError as error:
            if str(error) != trouble:
                print(f"Waiting: {error}", file=sys.stderr)
            entries, trouble = [], str(error)
        if entries:
            show(entries)
        else:
            await asyncio.sleep(POLL_SECONDS)


def _printer(name: str | None) -> Callable[[Sequence[Entry]], None]:
    if name:
        print(FORMATS[name].head, end="")
        return lambda entries: print(FORMATS[name].lines(entries), end="", flush=True)
    first = iter([True])

    def show(entries: Sequence[Entry]) -> None:
        # Only a table with rows needs rich.
        from sentinel_proxy.cli import table

        table.show(table.terminal(), entries, heading=next(first, False))

    return show


def _count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 999999999")
    return int(text)


def _text(text: str) -> str:
    return text.encode(errors="replace").decode()


def _moment(text: str) -> float:
    if ago := re.fullmatch(r"([0-9]{1,9})([smhdw])", text):
        return time.time() - int(ago[1]) * _UNITS[ago[2]]
    try:
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is neither an age, such as 2h, nor an ISO date") from None
