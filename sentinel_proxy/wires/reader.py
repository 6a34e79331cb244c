"""What a format must know about a reply: how to read each event, and how to revise it after a ruling.

A reply is gone through twice. `read` sees every event once, as it arrives, and says whether it may leave. If the
ruling changes anything, `revise` then sees the held events again, in order, each with the `place` that `read` gave it.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from enum import Enum, auto
from typing import Any

from sentinel_proxy.conversation import Call, Json, Reply, Ruling
from sentinel_proxy.wires.documents import joined, string
from sentinel_proxy.wires.drafts import Draft


class Pace(Enum):
    """When an event may leave. Order is always kept, so whatever follows a held event waits too."""

    FLOW = auto()
    """At once, and so may what lingers before it."""
    FOLLOW = auto()
    """As soon as nothing is before it: a ping, or an event that the reader does not know."""
    LINGER = auto()
    """With the next event that flows. It closes a text block, which may turn out to be the last."""
    HOLD = auto()
    """After the ruling: a part of a call, or a closing event."""
    END = auto()
    """After the ruling, and the reply is complete."""


FLOW, FOLLOW, LINGER, HOLD, END = Pace


class Plan:
    """A ruling while it is being carried out."""

    def __init__(self, ruling: Ruling, drafts: list[Draft], flowed: int, held: int) -> None:
        self.withheld = {drafts[position]: stand_in for position, stand_in in ruling.withheld.items()}
        self.flowed = flowed
        """How many pieces of text have left."""
        self.kept = {draft: at for at, draft in enumerate(draft for draft in drafts if not self.strips(draft))}
        """The calls that stay or have a stand-in, each with its new position."""
        self.strips_all = bool(drafts) and not self.kept
        self._held = held
        self._replaces = ruling.held_text is not None
        self._replacement = ruling.held_text or ""
        self._notice = ruling.notice
        self._placed: set[Draft] = set()

    def strips(self, draft: Draft) -> bool:
        """The call goes, with nothing in its place."""
        return draft in self.withheld and self.withheld[draft] is None

    def stand_in(self, draft: Draft) -> Call | None:
        """A withheld call's stand-in, the first time that it is asked for."""
        if draft in self._placed:
            return None
        self._placed.add(draft)
        return self.withheld[draft]

    def text(self, piece: str) -> str:
        """What a held piece of text becomes. The last one carries the notice."""
        if self._replaces:
            piece, self._replacement = self._replacement, ""
        self._held -= 1
        return piece + self.addition()

    def addition(self) -> str:
        """The text to add, once, and only when no held text is still to come. The caller must place it."""
        if self._held > 0:
            return ""
        text, self._replacement, self._notice = self._replacement + self._notice, "", ""
        return text

    def reword(self, parts: list[Json], key: str = "text") -> None:
        """Pass each part's text through `text`."""
        for part in parts:
            if part[key]:
                part[key] = self.text(part[key])


class Reader(ABC):
    """Gathers one reply, from a response or from a request's history."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        """No piece is empty."""
        self.drafts: dict[Hashable, Draft] = {}
        self.hosted: dict[Hashable, Draft] = {}
        """Calls that the provider runs."""
        self.mentions = 0
        """Grows whenever an event says something about a call that the client runs."""
        self.place: Any = None
        self.id = ""

    @staticmethod
    @abstractmethod
    def recognises(event: Json) -> bool:
        """The event can only be of this format."""

    @abstractmethod
    def read(self, event: Json) -> Pace:
        """Take in one event. A response that is not streamed is one event."""

    @abstractmethod
    def revise(self, event: Json, place: Any, plan: Plan) -> list[Json]:
        """The events that leave for a held one, which may be changed in place."""

    @abstractmethod
    def append(self, text: str) -> list[Json]:
        """Events that add text to a stream that ended with no closing event."""

    def keep_alive(self, *, first: bool, text_held: bool) -> Json | None:
        """An event that changes nothing. `first` says that no event has left, `text_held` that some text has not."""
        return None

    def caught_up(self) -> None:  # noqa: B027 (optional)
        """The events that lingered have left."""

    def say(self, parts: list[Json], key: str = "text") -> None:
        """Take in the text of some parts. `Plan.reword` must be given the same parts."""
        self.texts += [part[key] for part in parts if part[key]]

    def draft(self, key: Hashable, node: Json) -> Draft:
        """The client-run call under a key, begun if it is new."""
        self.mentions += 1
        if key not in self.drafts:
            self.drafts[key] = Draft(node)
        return self.drafts[key]

    def host(self, key: Hashable, call_id: Any, name: Any, arguments: Any) -> Draft:
        """Note a call that the provider runs."""
        draft = self.hosted[key] = Draft({})
        draft.identify(call_id, name, arguments)
        return draft

    def returned(self, call_id: Any, name: str, text: str) -> Draft:
        """Note what a provider-run call returned. The call may have been made in an earlier reply."""
        recent = (draft for draft, _ in zip(reversed(self.hosted.values()), range(64), strict=False))
        draft = next((draft for draft in recent if string(call_id) in ("", draft.id)), None)
        draft = draft or self.host(object(), call_id, name, None)
        draft.result.append(text)
        return draft

    def reply(self) -> Reply:
        """All that has been read."""
        calls = tuple(draft.finish() for draft in self.drafts.values())
        hosted = tuple((draft.finish(), joined(draft.result)) for draft in self.hosted.values())
        return Reply(joined(self.texts), calls, hosted, joined([self.id]))


def text_parts(content: Any) -> list[Json]:
    """The parts of a content list that hold the reply's text, and not its thinking."""
    parts = content if isinstance(content, list) else []
    return [
        part
        for part in parts
        if isinstance(part.get("text"), str)
        and part.get("type", "text") in ("text", "text_delta", "output_text", "input_text")
        and not part.get("thought")
    ]
