"""One pass over a request's turns, for the digests by which its replies and outputs are known again.

Digests are of what the client sent, before any edit, and leave out what a client may respell: cache markers, the
order of keys, space around a text. Stored keys are made of them, so the way they are computed is part of the store's
format.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from hashlib import sha256
from operator import attrgetter
from typing import TYPE_CHECKING, Self

import orjson
from cachetools import LRUCache

from sentinel_proxy.conversation import MARK, Call, Output, Reply, Text, Turn

if TYPE_CHECKING:
    from _hashlib import HASH

REFERENCE_PREFIX = "withheld-"

# Local servers number their calls, and some name them for the tool. Such an id says nothing about the conversation.
_RUN = re.compile(r"[A-Za-z\d]{8,}")
_VARIETY = 6
_REFERENCE = re.compile(rf"(?:^|{re.escape(MARK)} )({REFERENCE_PREFIX}[0-9a-f]{{16}})")
_STAND_IN_LENGTH = 100
_CHARACTERS_OF_A_TURN = 500
_WORTH_KNOWING, _KNOWN_CHARACTERS = 200_000, 14_000_000


@dataclass(frozen=True, slots=True)
class Made:
    """A call, and the digest that it had when it was whole."""

    call: Call
    digest: str
    size: int = 0

    @property
    def key(self) -> str:
        """What the call is still known by after a client has tidied its arguments."""
        return self.call.id if _is_random(self.call.id) else self.digest


@dataclass(frozen=True, slots=True)
class Landmark:
    """What one reply is known by."""

    turn: int
    content: str
    call_id: str
    """Of its first call."""
    exact: str
    """The reply and all before it."""
    before: str
    """All before it, for a reply that the proxy did not see."""
    loose: str
    """As `exact`, less the system prompt and the outputs, which clients change and clear."""

    @property
    def named(self) -> bool:
        """Whether the provider's id tells it from every other reply."""
        return _is_random(self.call_id)

    def telling(self, thread: str) -> tuple[str, ...]:
        """The keys that need no guess, best first. Some gateways repeat an id, and some clients make one up."""
        if self.named:
            return f"{self.exact}:{self.call_id}", self.exact, f"call:{self.call_id}"
        return (digest(self.exact, thread), self.exact) if thread else (self.exact,)


def digest(*texts: str) -> str:
    """A short, collision-resistant name for some texts."""
    return sha256("\0".join(texts).encode(errors="surrogatepass")).hexdigest()[:32]


def made(call: Call) -> Made:
    """A call with its digest. The id is left out, because a client makes one up where the provider sent none."""
    arguments = orjson.dumps(call.arguments, option=orjson.OPT_SORT_KEYS)
    return Made(call, sha256(call.name.encode() + arguments).hexdigest()[:32], len(arguments))


class Trail:
    """What a history is known by, and where the proxy has left its traces in it. Turns are named by their index."""

    def __init__(self, continues: str = "", earlier: Iterable[Made] = ()) -> None:
        self.turns: Sequence[Turn] = ()
        self.characters = 0
        self.landmarks: list[Landmark] = []
        self.keys: dict[int, str] = {}
        """Of each turn that may be edited."""
        self.causes: dict[int, Made] = {}
        """The call behind each output."""
        self.marked: dict[int, Turn] = {}
        """Turns that may hold a notice or a code."""
        self.stand_ins: dict[int, dict[str, int]] = {}
        """For each reply that has any: their references, and their positions among its calls."""
        self._exact = sha256(continues.encode())
        self._loose = self._exact.copy()
        self._open = list(earlier)
        self._latest = continues

    def over(self, turns: Sequence[Turn]) -> Self:
        """A copy that goes on to the end of `turns`, which start with this trail's own."""
        trail = copy(self)
        trail.landmarks, trail.keys, trail.causes = self.landmarks.copy(), self.keys.copy(), self.causes.copy()
        trail.marked, trail.stand_ins, trail._open = self.marked.copy(), self.stand_ins.copy(), self._open.copy()
        trail.turns, trail._exact, trail._loose = turns, self._exact.copy(), self._loose.copy()
        for index in range(len(self.turns), len(turns)):
            trail._add(index, turns[index])
        return trail

    @property
    def end(self) -> str:
        """The key of the whole request. A retry has the same."""
        return self._exact.hexdigest()[:32]

    @property
    def fresh(self) -> int:
        """The first turn after the last reply. Only from there on may an edit be new."""
        return self.landmarks[-1].turn + 1 if self.landmarks else 0

    def reply_before(self, turn: int) -> Landmark | None:
        """The last reply before a turn."""
        at = bisect_left(self.landmarks, turn, key=attrgetter("turn"))
        return self.landmarks[at - 1] if at else None

    def landmark(self, reply: Reply) -> Landmark:
        """The keys that a reply to this request will have in the next one."""
        return _advance(len(self.turns), reply, map(made, reply.calls), self._exact.copy(), self._loose.copy())

    def near(self, landmark: Landmark) -> list[str]:
        """The key of a reply with the one before it and all between them. It outlasts the loss of older turns."""
        earlier = self.reply_before(landmark.turn)
        if earlier is None:
            return []
        between = (self.keys.get(turn, "") for turn in range(earlier.turn + 1, landmark.turn))
        return [f"near:{digest(earlier.content, *between, landmark.content)}"]

    def _add(self, index: int, turn: Turn) -> None:
        self.characters += len(turn.text) + _CHARACTERS_OF_A_TURN
        if "sentinel" in turn.text:
            self.marked[index] = turn
        match turn:
            case Output():
                self._output(index, turn)
            case Reply():
                self._reply(index, turn)
            case Text():
                self._text(index, turn)

    def _reply(self, index: int, reply: Reply) -> None:
        if references := _references(reply):
            self.stand_ins[index] = references
        self._open = [made(call) for call in reply.calls]
        self.characters += sum(each.size for each in self._open)
        self.landmarks.append(_advance(index, reply, self._open, self._exact, self._loose))
        self._latest = self.landmarks[-1].content

    def _output(self, index: int, output: Output) -> None:
        cause = ""
        for at, each in enumerate(self._open):
            if each.call.id == output.call_id and (output.call_id or output.name in ("", each.call.name)):
                self.causes[index] = self._open.pop(at)
                cause = each.digest
                break
        key = self.keys[index] = digest("output", output.call_id, cause, output.text)
        self._exact.update(key.encode())

    def _text(self, index: int, text: Text) -> None:
        key = digest(text.role, self._latest, text.text)
        self._exact.update(key.encode())
        if text.role == "user":
            self.keys[index] = key
            self._loose.update(key.encode())


class Trails:
    """Remembers the trails of long histories, so that a further turn costs a comparison and not a digest of it all."""

    def __init__(self) -> None:
        self._known = LRUCache[tuple[str, str, str], Trail](_KNOWN_CHARACTERS, _room)

    def over(self, client: str, turns: Sequence[Turn]) -> Trail:
        """The trail of a whole history."""
        first = next((turn for turn in turns if isinstance(turn, Output)), Output("", ""))
        name = client, first.call_id, first.text[:200]
        known = self._known.get(name)
        trail = (known if known and known.turns == turns[: len(known.turns)] else Trail()).over(turns)
        if _WORTH_KNOWING < trail.characters < _KNOWN_CHARACTERS:
            self._known[name] = trail
        return trail


def _room(trail: Trail) -> int:
    """At least a twelfth of the cache, so that conversations which have ended do not keep it full."""
    return max(trail.characters, _KNOWN_CHARACTERS // 12)


def _references(reply: Reply) -> dict[str, int]:
    """The position of each stand-in among a reply's calls. A stand-in's arguments are few and short."""
    found: dict[str, int] = {}
    for position, call in enumerate(reply.calls):
        for value in call.arguments.values():
            text = value[0] if isinstance(value, list) and value else value
            if isinstance(text, str) and (match := _REFERENCE.search(text, 0, _STAND_IN_LENGTH)):
                found[match[1]] = position
    return found


def _advance(turn: int, reply: Reply, calls: Iterable[Made], exact: "HASH", loose: "HASH") -> Landmark:
    """Add a reply to the two running digests."""
    content = digest("".join(reply.text.split()), *[each.digest for each in calls])
    before = exact.hexdigest()[:32]
    exact.update(content.encode())
    loose.update(content.encode())
    call_id = reply.calls[0].id if reply.calls else ""
    return Landmark(turn, content, call_id, exact.hexdigest()[:32], before, f"~{loose.hexdigest()[:32]}")


def _is_random(call_id: str) -> bool:
    return any(len(set(run)) >= _VARIETY and not run.isalpha() for run in _RUN.findall(call_id))
