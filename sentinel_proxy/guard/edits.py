"""History edits: stored once, and repeated byte for byte on every later request.

A provider binds its prompt cache, and Claude its thinking, to the exact history. So nothing here depends on a judge, a
setting or the wording of this release: only on the request and on rows that never change.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import is_

import msgspec
import orjson

from sentinel_proxy.conversation import MARK, Call, Drop, Edit, Prepend, Reply, Restore, Substitute, Turn
from sentinel_proxy.guard.notices import CODE, SEPARATOR
from sentinel_proxy.guard.scene import Scene
from sentinel_proxy.guard.trail import Trail, digest

_NOTICE = re.compile(rf"{re.escape(MARK)} [^\n]*[^\s]")
_OFFERED = re.compile(rf"sentinel allow ({CODE})")


class _Stored(msgspec.Struct, frozen=True, tag=True, omit_defaults=True):
    def encoded(self) -> bytes:
        """The row's body."""
        return msgspec.json.encode(self)


class Rewrite(_Stored, frozen=True):
    """A change to one output or user-role text, stored under its key in the trail."""

    top: str = ""
    swaps: tuple[tuple[int, int, str], ...] = ()
    """Offsets, not text, so that a secret that is swapped out is not stored."""
    drop: bool = False
    below: str = ""
    """`top` is for one conversation only: the one in which it follows a reply with this loose key."""

    def on(self, index: int, turn: Turn, trail: Trail) -> Iterator[Edit]:
        """The edits that make this change."""
        if self.drop:
            yield Drop(index)
            return
        for start, end, new in self.swaps:
            yield Substitute(index, turn.text[start:end], new)
        before = trail.reply_before(index) if self.below else None
        if self.top and self.below == (before.loose if before else ""):
            yield Prepend(index, self.top)


class Notice(_Stored, frozen=True):
    """A line that the proxy added for the user, stored under its digest."""

    reference: str = ""
    """The denial that it announces, if it stands in the reply that made the call."""
    anywhere: bool = True
    """False for a line that is not unique, and so may also stand in a file that was read before it was stored."""


class Offer(_Stored, frozen=True):
    """What a code is good for, stored under the code."""

    conversation: str
    covers: frozenset[str]
    summary: str
    notices: tuple[str, ...]


class Denial(_Stored, frozen=True):
    """A withheld call and what the model is told of it, stored under its reference."""

    call: Call
    result: str
    stripped: bool = False


type Record = Rewrite | Notice | Offer | Denial

_decode = msgspec.json.Decoder(Rewrite | Notice | Offer | Denial).decode


def notice_key(line: str) -> str:
    """Where a `Notice` is stored."""
    return f"notice:{digest(line)}"


async def look_up(scene: Scene, keys: Iterable[str]) -> dict[str, Record]:
    """The records behind those of the keys that have one."""
    rows = await scene.services.store.history.edits(scene.caller.client, list(keys))
    return {key: _decode(body) for key, body in rows.items()}


@dataclass(slots=True)
class Repeats:
    """The stored edits of one request."""

    edits: list[Edit] = field(default_factory=list)
    rewritten: set[int] = field(default_factory=set)
    """Turns that have a `Rewrite`."""
    replaced: set[int] = field(default_factory=set)
    """Outputs of stand-ins, which the model never reads."""

    def as_read(self, index: int, text: str) -> str:
        """Some of a turn's text after the substitutions so far."""
        for edit in self.edits:
            if isinstance(edit, Substitute) and edit.turn == index:
                text = text.replace(edit.old, edit.new)
        return text


async def repeat(scene: Scene, pending: Sequence[str]) -> Repeats:
    """Find the stored edits of a request. `pending` names denials in the reply that the provider keeps."""
    trail = scene.trail
    keys = [*trail.keys.values(), *pending, *(reference for found in trail.stand_ins.values() for reference in found)]
    for turn in trail.marked.values():
        keys += [*map(notice_key, _NOTICE.findall(turn.text)), *_OFFERED.findall(turn.text)]
    records = await look_up(scene, keys)
    repeats = Repeats()
    if not records:
        return repeats
    announced = {each.reference for each in records.values() if isinstance(each, Notice) and each.reference}
    records |= await look_up(scene, announced - records.keys())
    _Repeater(scene, records, repeats).repeat(pending)
    return repeats


@dataclass(slots=True)
class _Repeater:
    scene: Scene
    records: dict[str, Record]
    repeats: Repeats

    def repeat(self, pending: Sequence[str]) -> None:
        turns, marked, stand_ins = self.scene.trail.turns, self.scene.trail.marked, self.scene.trail.stand_ins
        for reference in pending:
            if isinstance(denial := self.records.get(reference), Denial):
                self._supply(denial)
        for index in sorted(marked.keys() | stand_ins.keys()):
            if isinstance(reply := turns[index], Reply):
                self._restore(index, reply, stand_ins.get(index, {}))
        dropped = set()
        for index, key in self.scene.trail.keys.items():
            if isinstance(rewrite := self.records.get(key), Rewrite) and index not in self.repeats.replaced:
                self.repeats.edits += rewrite.on(index, turns[index], self.scene.trail)
                self.repeats.rewritten.add(index)
                if rewrite.drop:
                    dropped.add(index)
        for index, turn in marked.items():
            if index not in self.repeats.replaced and index not in dropped:
                self.repeats.edits += self._erase(index, turn)

    def _supply(self, denial: Denial) -> None:
        output = self._replace_output(0, lambda call: call.id == denial.call.id)
        self.repeats.edits.append(Restore(denial.call, denial.result, None, None, output))

    def _restore(self, index: int, reply: Reply, stand_ins: dict[str, int]) -> None:
        notices = (self.records.get(notice_key(line)) for line in _NOTICE.findall(reply.text))
        announced = [notice.reference for notice in notices if isinstance(notice, Notice)]
        for reference in dict.fromkeys([*announced, *stand_ins]):
            denial = self.records.get(reference)
            if not isinstance(denial, Denial) or denial.call.kind == "text":
                continue
            position = stand_ins.get(reference)
            if position is None and not denial.stripped:
                # opencode rewrites a call to an unknown tool, and keeps only its id.
                position = next((at for at, call in enumerate(reply.calls) if call.id == denial.call.id), None)
            stand_in = None if position is None else reply.calls[position]
            output = self._replace_output(index + 1, partial(is_, stand_in))
            self.repeats.edits.append(Restore(denial.call, denial.result, index, position, output))

    def _replace_output(self, start: int, wanted: Callable[[Call], bool]) -> int | None:
        turns, causes = self.scene.conversation.turns, self.scene.trail.causes
        for index in range(start, len(turns)):
            if isinstance(turns[index], Reply):
                break
            if index in causes and wanted(causes[index].call):
                self.repeats.replaced.add(index)
                return index
        return None

    def _erase(self, index: int, turn: Turn) -> list[Edit]:
        """Remove the proxy's own lines, by their stored text: the mark alone proves nothing."""
        swaps = [
            (line, self._in_place_of(notice, turn))
            for line in _NOTICE.findall(turn.text)
            if isinstance(notice := self.records.get(notice_key(line)), Notice)
            and (notice.anywhere or isinstance(turn, Reply))
        ]
        for code in _OFFERED.findall(turn.text):
            if isinstance(offer := self.records.get(code), Offer):
                # Inside other text a notice may be JSON-escaped, or cut down to its code.
                quoted = (orjson.dumps(line).decode()[1:-1] for line in offer.notices)
                swaps += [(form, "") for form in (*offer.notices, *quoted)] + [(code, "CODE")]
        edits: list[Edit] = []
        text = self.repeats.as_read(index, turn.text) if index in self.repeats.rewritten else turn.text
        for line, new in swaps:
            for old in (line,) if new else (SEPARATOR + line, line):
                if old in text:
                    edits.append(Substitute(index, old, new))
                    text = text.replace(old, new)
        restored = any(isinstance(edit, Restore) and edit.reply == index for edit in self.repeats.edits)
        if isinstance(turn, Reply) and edits and not (text.strip() or turn.calls or restored):
            return [Drop(index)]
        return edits

    def _in_place_of(self, notice: Notice, turn: Turn) -> str:
        """An action in text has no result of its own, so the model is told where the user was."""
        denial = self.records.get(notice.reference)
        if isinstance(turn, Reply) and isinstance(denial, Denial) and denial.call.kind == "text":
            return denial.result
        return ""
