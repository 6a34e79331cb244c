"""One operator, at whichever front end: what they are told, and what they may do."""

import asyncio
import getpass
import os
import time
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from sentinel_proxy.console.lock import Lock
from sentinel_proxy.errors import SentinelError, StoreError
from sentinel_proxy.store import Store
from sentinel_proxy.store.audit import Audit, Query, Tail
from sentinel_proxy.store.records import Answer, Approval, Entry, Order, new_id

LONGEST_TEXT = 4000
"""Characters in a pinned task, or in the reason for a block."""
POLL_SECONDS = 0.2

_ATTEND_SECONDS = 2.0


class OnceOnlyError(SentinelError):
    """The guard would ask about such a call again, whatever leave it was given."""


@dataclass(frozen=True, slots=True)
class News:
    """What happened since the last look."""

    entries: list[Entry]
    held: list[str]
    """The ids of all the calls that wait, oldest first."""
    approvals: list[Approval]
    """Those of them that are new to this feed."""
    trouble: str = ""
    """Why the store cannot be read. The feed keeps trying."""

    def waiting(self, before: Iterable[Approval]) -> list[Approval]:
        """All the calls that wait, given those that did at the last look."""
        known = {approval.id: approval for approval in (*before, *self.approvals)}
        return [known[name] for name in self.held]


class Seat:
    """Acts in the name of the user who runs this process."""

    def __init__(self, store: Store, lock: Lock, place: str) -> None:
        self._store, self._lock = store, lock
        self.audit = Audit(store.db)
        self.name = f"{_user()} ({place})"

    async def feed(self, query: Query, after: int, present: Callable[[], bool] = lambda: True) -> AsyncGenerator[News]:
        """News as it comes, and at least every two seconds.

        The operator is attached for as long as the feed is read and they are `present`.
        """
        operator, tail = new_id(), Tail(self.audit, query, after)
        held: list[str] = []
        beat, attached = float("-inf"), False
        try:
            while True:
                if due := time.monotonic() - beat >= _ATTEND_SECONDS or present() != attached:
                    beat = time.monotonic()
                try:
                    if due and (attached or present()):
                        attached = present()
                        await (self._store.approvals.attend if attached else self._store.approvals.leave)(operator)
                    news = await self._news(tail, held)
                except StoreError as error:
                    news = News([], [], [], str(error))
                if due or news.entries or news.held != held:
                    yield news
                held = news.held
                await asyncio.sleep(POLL_SECONDS)
        finally:
            if attached:
                with suppress(StoreError):
                    await self._store.approvals.leave(operator)

    async def answer(self, approval: str, answer: Answer, note: str = "") -> bool:
        """Settle a held call. False if someone else was first, or it is no longer held."""
        if answer in ("allow_conversation", "allow_always") and any(
            each.id == approval and each.entry.detail.get("protective")
            for each in await self._store.approvals.waiting()
        ):
            raise OnceOnlyError("a call that threatens the guard or a secret can be allowed only once")
        return await self._store.approvals.answer(approval, answer, await self._scrubbed(note), self.name)

    async def order(self, conversation: str, action: Order, text: str = "") -> bool:
        """Reset a conversation, or pin or clear its task. False if there is no such conversation."""
        return await self._store.control(conversation, action, await self._scrubbed(text), self.name)

    async def _news(self, tail: Tail, known: list[str]) -> News:
        held, fresh = await self.audit.held(), []
        if not set(held) <= set(known):
            waiting = await self._store.approvals.waiting()
            held, fresh = [each.id for each in waiting], [each for each in waiting if each.id not in known]
        # Last, so that a fault above loses no entry.
        return News(await tail.read(), held, fresh)

    async def _scrubbed(self, text: str) -> str:
        if not text:
            return text
        # Most commands store no text, and start faster without the rules.
        from sentinel_proxy.policy.secrets import Secrets

        secrets = Secrets(await self._store.salt(), {**os.environ, "OPERATOR_TOKEN": self._lock.token()})
        return secrets.scrub(text.replace("\0", "").encode(errors="replace").decode().strip())


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # A container may run under a number that has no name.
        return f"user {os.getuid()}"
