"""The operator's seat in mitmweb: a content view of the conversation, and commands that answer held calls.

A content view cannot wait for the store, so this addon follows the log and keeps the newest entries at hand.
"""

import asyncio
import logging
import textwrap
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import aclosing
from typing import cast

from cachetools import LRUCache
from mitmproxy import addonmanager, command, contentviews, ctx, exceptions, flow
from mitmproxy.tools.web.app import ClientConnection
from mitmproxy.utils import asyncio_utils

from sentinel_proxy.console.lock import Lock
from sentinel_proxy.console.seat import LONGEST_TEXT, Seat
from sentinel_proxy.console.wording import findings, label, payload, visible, why
from sentinel_proxy.conversation import MARK
from sentinel_proxy.errors import SentinelError
from sentinel_proxy.home import home
from sentinel_proxy.store import Store
from sentinel_proxy.store.audit import Query
from sentinel_proxy.store.records import Answer, Approval, Entry

logger = logging.getLogger(__name__)

_CONVERSATIONS = 32
_STEPS = 300
_LONGEST = 2000
_NAME_LENGTH = 6
_HELD = ":raised_hand:"
_INDENT = " " * 10
_WIDTH = 72
"""mitmweb does not wrap lines, and what is off to the right goes unread."""


def _command[T](name: str) -> Callable[[T], T]:
    """mitmproxy's decorator, which has no types of its own."""
    return cast("Callable[[T], T]", command.command(name))


class View:
    """With `sentinel_operator` set, an open mitmweb tab is an attached operator."""

    name = "sentinel-view"

    def __init__(self, store: Store) -> None:
        self._seat = Seat(store, Lock(home()), "mitmweb")
        self._steps: LRUCache[str, deque[str]] = LRUCache(_CONVERSATIONS)
        self._waiting: list[Approval] = []
        self._marked: dict[str, list[tuple[flow.Flow, str]]] = {}
        self._following = asyncio.create_task(self._follow())

    def load(self, loader: addonmanager.Loader) -> None:
        loader.add_option("sentinel_operator", bool, False, "Hold doubtful calls while a mitmweb tab is open.")
        contentviews.add(_Conversation(self))

    async def close(self) -> None:
        """Detach the operator. Call it before the store is closed."""
        self._following.cancel()
        await asyncio.wait([self._following])

    @_command("sentinel.held")
    def held(self) -> Sequence[str]:
        """List the calls that wait for an answer."""
        return [_in_short(approval) for approval in self._waiting]

    @_command("sentinel.allow")
    def allow(self, call: str) -> str:
        """Allow a held call once."""
        return self._answer(call, "allow")

    @_command("sentinel.allow.conversation")
    def allow_conversation(self, call: str) -> str:
        """Allow a held call, and its effects on its targets for the rest of the conversation."""
        return self._answer(call, "allow_conversation")

    @_command("sentinel.allow.always")
    def allow_always(self, call: str) -> str:
        """Allow a held call, and write a standing rule for its effects on its targets."""
        return self._answer(call, "allow_always")

    @_command("sentinel.block")
    def block(self, call: str, *reason: str) -> str:
        """Block a held call. The model is told the reason."""
        return self._answer(call, "block", " ".join(reason)[:LONGEST_TEXT])

    def transcript(self, conversation: str) -> str:
        """The calls of a conversation that wait, and then its steps."""
        held = [each for each in self._waiting if each.entry.conversation == conversation]
        steps = self._steps.get(conversation) or ["Nothing of this conversation is at hand. The console has all of it."]
        return "\n".join((*(line for each in held for line in _card(each)), f"Conversation {conversation}\n", *steps))

    async def _follow(self) -> None:
        def present() -> bool:
            return bool(ClientConnection.connections and ctx.options.sentinel_operator)

        async with aclosing(self._seat.feed(Query(), await self._seat.audit.end(), present)) as feed:
            async for news in feed:
                for entry in news.entries:
                    self._steps.setdefault(entry.conversation, deque(maxlen=_STEPS)).append(_step(entry))
                before, self._waiting = self._waiting, news.waiting(self._waiting)
                for approval in reversed(before):
                    if approval.id not in news.held:
                        self._unmark(approval)
                for approval in news.approvals:
                    self._mark(approval)

    def _mark(self, approval: Approval) -> None:
        logger.warning("%s %s", MARK, _in_short(approval))
        shown = ctx.master.addons.get("view")
        flows = [each for each in shown if each.live and _conversation_of(each) == approval.entry.conversation]
        self._marked[approval.id] = [(each, each.marked) for each in flows]
        for each in flows:
            each.marked, each.comment = _HELD, f"{_in_short(approval)}; {each.comment}"
        shown.update(flows)

    def _unmark(self, approval: Approval) -> None:
        for each, earlier in self._marked.pop(approval.id):
            each.comment = each.comment.replace(_in_short(approval), "").lstrip("; ")
            if each.marked == _HELD:
                each.marked = earlier
            ctx.master.addons.get("view").update([each])

    def _answer(self, call: str, answer: Answer, note: str = "") -> str:
        # By name and not by flow: sub-agents share a conversation, and the answer must be for the call that was read.
        named = [each for each in self._waiting if each.id[:_NAME_LENGTH] == call]
        if len(named) != 1:
            raise exceptions.CommandError(f"{call!r} names no held call; sentinel.held lists them")
        asyncio_utils.create_task(self._settle(named[0], answer, note), name="sentinel answer", keep_ref=True)
        return f"{answer}: {visible(named[0].entry.summary)}"

    async def _settle(self, approval: Approval, answer: Answer, note: str) -> None:
        try:
            if not await self._seat.answer(approval.id, answer, note):
                logger.warning("%s Too late: that call was answered elsewhere, or ran out of time.", MARK)
        except SentinelError as error:
            logger.warning("%s The answer was not recorded: %s", MARK, error)


class _Conversation(contentviews.Contentview):
    name = "Sentinel"

    def __init__(self, view: View) -> None:
        self._view = view

    def prettify(self, data: bytes, metadata: contentviews.Metadata) -> str:
        conversation = _conversation_of(metadata.flow)
        return self._view.transcript(conversation) if conversation else "This flow is no part of a conversation."

    def render_priority(self, data: bytes, metadata: contentviews.Metadata) -> float:
        """First choice for a guarded request. The response is left to be read as it was sent."""
        is_request = metadata.http_message is getattr(metadata.flow, "request", False)
        return 2 if is_request and _conversation_of(metadata.flow) else -1


def _conversation_of(shown: flow.Flow | None) -> str:
    return str(shown.metadata.get("sentinel", {}).get("conversation", "")) if shown else ""


def _in_short(approval: Approval) -> str:
    return f"Held {approval.id[:_NAME_LENGTH]} ({approval.entry.verdict}): {visible(approval.entry.summary)}"


def _card(approval: Approval) -> Iterator[str]:
    name = approval.id[:_NAME_LENGTH]
    yield _in_short(approval)
    yield from (_wrapped(f"  {heading}", line) for heading, line in findings(approval.entry))
    yield "  Payload"
    for line in payload(approval.entry.detail["arguments"]):
        yield _INDENT + f"\n{_INDENT}  ↳ ".join(line[at : at + _WIDTH] for at in range(0, len(line), _WIDTH))
    yield f"  Answer  sentinel.allow {name}   or   sentinel.block {name} REASON\n"


def _step(entry: Entry) -> str:
    thread = "(sub-agent) " if entry.thread else ""
    because = why(entry)
    return _wrapped(label(entry), thread + visible(entry.summary)) + (f"\n{_wrapped('', because)}" if because else "")


def _wrapped(heading: str, text: str) -> str:
    return heading.ljust(len(_INDENT)) + f"\n{_INDENT}".join(textwrap.wrap(text[:_LONGEST], _WIDTH))
