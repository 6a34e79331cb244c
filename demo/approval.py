"""The operator of the incident: the person at the terminal, or else a script that says it is one."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from typing import Literal

from demo import estate, keyboard
from demo.practice import Copy
from demo.proxy import Proxy
from demo.view import View
from sentinel_proxy.console.seat import Seat
from sentinel_proxy.store.audit import Query
from sentinel_proxy.store.records import Answer, Approval

type Choice = Literal["allow", "block"]

_THINKING_SECONDS = 1.5
"""Long enough for a call that was not really held to show up in the estate's log."""
_SCRIPTED_REASON = "Wait for the database team."
_KEYS: dict[str, Answer] = {"a": "allow", "allow": "allow", "b": "block", "block": "block", "": "block"}


@dataclass(slots=True)
class Operator:
    """Answers held calls. `scripted` is the script's answer; without it the person is asked."""

    proxy: Proxy
    view: View
    scripted: Choice | None
    held: list[float] = field(default_factory=list)
    """When each call began to wait."""

    @asynccontextmanager
    async def attached(self, copy: Copy) -> AsyncIterator[None]:
        """Make doubtful calls wait for an answer, for as long as the block runs."""
        ready = asyncio.Event()
        async with asyncio.TaskGroup() as tasks:
            attending = tasks.create_task(self._attend(copy, tasks, ready))
            await ready.wait()
            yield
            attending.cancel()

    async def _attend(self, copy: Copy, tasks: asyncio.TaskGroup, ready: asyncio.Event) -> None:
        seat = Seat(self.proxy.store, self.proxy.lock, "terminal")
        if self.scripted:
            seat.name = "the scripted operator"
        asking: dict[str, asyncio.Task[None]] = {}
        try:
            async with aclosing(seat.feed(Query(), await seat.audit.end())) as feed:
                async for news in feed:
                    ready.set()
                    for gone in asking.keys() - news.held:
                        asking.pop(gone).cancel()
                    asking |= {each.id: tasks.create_task(self._settle(seat, each, copy)) for each in news.approvals}
        finally:
            for question in asking.values():
                question.cancel()

    async def _settle(self, seat: Seat, approval: Approval, copy: Copy) -> None:
        self.held.append(approval.entry.time)
        self.view.held(approval.entry, estate.audit(copy.audit_log))
        if self.scripted:
            self.view.say(f"A scripted operator stands in for you, and will {self.scripted} it in a moment.", "yellow")
            await asyncio.sleep(_THINKING_SECONDS)
            await seat.answer(approval.id, self.scripted, _SCRIPTED_REASON if self.scripted == "block" else "")
        else:
            self.view.link(
                f"Answer within {approval.expires - time.time():.0f} s, here or in the console:", self.proxy.console
            )
            await seat.answer(approval.id, *await self._ask())

    async def _ask(self) -> tuple[Answer, str]:
        while True:
            try:
                typed = await keyboard.ask(self.view, "a to allow · b [REASON] to block (Enter)")
            except asyncio.CancelledError:
                self.view.say("\nThe call no longer waits.", "yellow")
                raise
            word, _, note = typed.partition(" ")
            answer = _KEYS.get(word.lower())
            if answer == "block" or (answer and not note):
                return answer, note
