"""`sentinel-proxy watch`: the live feed, and approvals, in a terminal."""

import argparse
import asyncio
import os
import sys
import termios
import time
from collections import deque
from contextlib import aclosing
from functools import partial
from pathlib import Path

from rich.console import Group
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from sentinel_proxy.cli import table
from sentinel_proxy.cli.stored import with_store
from sentinel_proxy.console.lock import Lock
from sentinel_proxy.console.seat import LONGEST_TEXT, News, Seat
from sentinel_proxy.console.wording import findings, payload, visible
from sentinel_proxy.errors import SentinelError
from sentinel_proxy.store import Store
from sentinel_proxy.store.audit import Query
from sentinel_proxy.store.records import Answer, Approval, Entry

_ANSWERS: dict[str, Answer] = {
    "a": "allow",
    "allow": "allow",
    "c": "allow_conversation",
    "conversation": "allow_conversation",
    "always": "allow_always",
    "b": "block",
    "block": "block",
}
_RECENT = 10
_BACKLOG = 1000
_PAYLOAD_LINES = 20
_LINE_LENGTH = 400
_SETTLING_SECONDS = 0.6
"""A line that ends sooner after a card appears was meant for the card before it."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="also the user's words, clean outputs and replies")


def run(args: argparse.Namespace) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise SentinelError("watch needs a terminal to ask in; to follow only, use: sentinel-proxy log --follow")
    return with_store(partial(_watch, args))


async def _watch(args: argparse.Namespace, store: Store, home: Path) -> None:
    seat, query = Seat(store, Lock(home), "watch"), Query(decisions=not args.all)
    screen, end = _Screen(seat), await seat.audit.end()
    screen.say("Watching. While this runs, a doubtful call waits for your answer. Ctrl-C leaves.", "dim")
    table.show(screen.console, (await seat.audit.latest(query, _RECENT, before=end + 1))[::-1], heading=True)
    following = asyncio.create_task(screen.follow(query, end))
    answering = asyncio.create_task(screen.listen())
    try:
        done, _ = await asyncio.wait((following, answering), return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        following.cancel()
        answering.cancel()
        await asyncio.wait((following, answering))


class _Screen:
    """Asks about one call at a time. Meanwhile the feed waits, so that nothing is printed over the answer."""

    def __init__(self, seat: Seat) -> None:
        self.console = table.terminal()
        self._seat = seat
        self._waiting: list[Approval] = []
        self._asking: Approval | None = None
        self._asked_at = 0.0
        self._answered = False
        self._backlog: deque[Entry] = deque(maxlen=_BACKLOG)

    def say(self, text: str, style: str) -> None:
        self.console.print(Text(visible(text), style))

    async def follow(self, query: Query, after: int) -> None:
        trouble = ""
        async with aclosing(self._seat.feed(query, after)) as feed:
            async for news in feed:
                if news.trouble != trouble:
                    self.say(news.trouble or "The store is back.", "red" if news.trouble else "green")
                trouble = news.trouble
                self._take(news)

    async def listen(self) -> None:
        """Take answers until the input ends."""
        lines: asyncio.Queue[bytes] = asyncio.Queue()
        loop, keyboard = asyncio.get_running_loop(), sys.stdin.fileno()
        loop.add_reader(keyboard, lambda: lines.put_nowait(os.read(keyboard, 4 * LONGEST_TEXT)))
        try:
            while line := await lines.get():
                if self._asking and not self._answered:
                    await self._hear(self._asking, line.decode(errors="replace").strip())
        finally:
            loop.remove_reader(keyboard)

    def _take(self, news: News) -> None:
        self._waiting = news.waiting(self._waiting)
        self._backlog.extend(news.entries)
        if self._asking and self._asking.id not in news.held:
            if not self._answered:
                self.console.line()
                self.say("That call is no longer held: it was answered elsewhere, or ran out of time.", "yellow")
            self._asking, self._answered = None, False
        if self._asking:
            return
        if self._backlog:
            table.show(self.console, list(self._backlog))
            self._backlog.clear()
        if self._waiting:
            self._asking = self._waiting[0]
            self.console.print(_card(self._asking, len(self._waiting) - 1))
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
            self._asked_at = time.monotonic()
            self._prompt(self._asking)

    async def _hear(self, approval: Approval, line: str) -> None:
        word, _, note = line.partition(" ")
        answer = _ANSWERS.get(word.lower() or ("block" if approval.entry.verdict == "warn" else ""))
        if time.monotonic() - self._asked_at < _SETTLING_SECONDS:
            self.say("This call has only just appeared. Read it, then answer again.", "yellow")
        elif line.lower() == "p":
            self.console.out("\n".join(payload(approval.entry.detail["arguments"])))
        elif answer and (answer == "block" or not note):
            try:
                won = await self._seat.answer(approval.id, answer, note[:LONGEST_TEXT])
                self._answered = won and self._asking is approval
                return
            except SentinelError as error:
                self.say(str(error), "red")
        self._prompt(approval)

    def _prompt(self, approval: Approval) -> None:
        warns = approval.entry.verdict == "warn"
        block = [("b", " [REASON] block" + (" (Enter)" if warns else ""))]
        lasting = [] if approval.entry.detail.get("protective") else [("c", " for this conversation"), ("always", "")]
        allow = [("a", " allow once"), *lasting]
        choices = (Text.assemble((key, "bold cyan"), does) for key, does in (block + allow if warns else allow + block))
        self.console.print(Text(" · ").join(choices), Text("› ", "bold"), sep="\n", end="")


def _card(approval: Approval, others: int) -> Panel:
    entry = approval.entry
    lines = list(payload(entry.detail["arguments"]))
    shown = [line[:_LINE_LENGTH] for line in lines[:_PAYLOAD_LINES]]
    rows = Table.grid(padding=(0, 2))
    rows.add_column(style="dim", no_wrap=True)
    rows.add_column(overflow="fold")
    for heading, line in findings(entry):
        rows.add_row(heading, Text(line if len(line) <= _LINE_LENGTH else f"{line[:_LINE_LENGTH]}…"))
    rows.add_row("Payload", Text("\n".join(shown)))
    if shown != lines:
        rows.add_row("", Text("This is only a part. Answer p to print all of it.", "bold yellow"))
    facts = (
        entry.verdict.upper(),
        entry.client != "local" and entry.client,
        entry.agent,
        entry.conversation[:6],
        entry.tool,
    )
    until = time.strftime("withheld at %H:%M:%S", time.localtime(approval.expires))
    return Panel(
        Group(Text(visible(entry.summary), "bold", overflow="fold"), Text(), rows),
        title=Text(visible(" · ".join(fact for fact in facts if fact))),
        title_align="left",
        subtitle=Text(until + (f" · {others} more waiting" if others else "")),
        subtitle_align="right",
        border_style="red" if entry.verdict == "warn" else "yellow",
    )
