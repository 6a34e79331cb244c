"""One pass over a request's turns, for the digests by which its replies and outputs are known again.

Digests are of what the client sent, before any edit, and leave out what a client may respell: cache markers, the
order of keys, space around a text. Stored keys are made of them, so the way they are computed is part of the store's
format.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256

import orjson

from sentinel_proxy.conversation import Call, Output, Reply, Text, Turn

# Local servers number their calls, and some name them for the tool. Such an id says nothing about the conversation.
_RANDOM = re.compile(r"(?=[A-Za-z]{0,40}\d)[A-Za-z\d]{8}")


@dataclass(frozen=True, slots=True)
class Made:
    """A call, and the digest that it had when it was whole."""

    call: Call
    digest: str

    @property
    def key(self) -> str:
        """What the call is still known by after a client has tidied its arguments."""
        return self.call.id if _RANDOM.search(self.call.id) else self.digest


@dataclass(frozen=True, slots=True)
class Landmark:
    """The keys of one reply, from the most telling to the least."""

    turn: int
    exact: str
    """The reply and all before it."""
    ids: tuple[str, ...]
    """Its first call, if the provider's id looks random."""
    before: str
    """All before it, for a reply that the proxy did not see."""
    loose: str
    """As `exact`, less the system prompt and the outputs, which clients change and clear."""


def digest(*texts: str) -> str:
    """A short, collision-resistant name for some texts."""
    return sha256("\0".join(texts).encode(errors="surrogatepass")).hexdigest()[:32]


def made(call: Call) -> Made:
    """A call with its digest. The id is left out, because a client makes one up where the provider sent none."""
    arguments = orjson.dumps(call.arguments, option=orjson.OPT_SORT_KEYS)
    return Made(call, sha256(call.name.encode() + arguments).hexdigest()[:32])


class Trail:
    """The landmarks of a history, the key of each turn that may be edited, and the call behind each output."""

    def __init__(self, turns: Sequence[Turn], continues: str = "", earlier: Iterable[Made] = ()) -> None:
        self.landmarks: list[Landmark] = []
        self.keys: dict[int, str] = {}
        self.causes: dict[int, Made] = {}
        self._exact = sha256(continues.encode())
        self._loose = self._exact.copy()
        self._open = list(earlier)
        self._latest = continues
        self._length = len(turns)
        for index, turn in enumerate(turns):
            match turn:
                case Output():
                    self._output(index, turn)
                case Reply():
                    self._reply(index, turn)
                case Text():
                    self._text(index, turn)

    @property
    def end(self) -> str:
        """The key of the whole request. A retry has the same."""
        return self._exact.hexdigest()[:32]

    @property
    def fresh(self) -> int:
        """The first turn after the last reply. Only from there on may an edit be new."""
        return self.landmarks[-1].turn + 1 if self.landmarks else 0

    def landmark(self, reply: Reply) -> Landmark:
        """The keys that a reply to this request will have in the next one."""
        content = _content(reply, [made(call) for call in reply.calls]).encode()
        exact, loose = self._exact.copy(), self._loose.copy()
        exact.update(content)
        loose.update(content)
        return Landmark(self._length, exact.hexdigest()[:32], _ids(reply), self.end, f"~{loose.hexdigest()[:32]}")

    def _reply(self, index: int, reply: Reply) -> None:
        before = self.end
        self._open = [made(call) for call in reply.calls]
        self._latest = _content(reply, self._open)
        self._exact.update(self._latest.encode())
        self._loose.update(self._latest.encode())
        self.landmarks.append(Landmark(index, self.end, _ids(reply), before, f"~{self._loose.hexdigest()[:32]}"))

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


def _content(reply: Reply, calls: Iterable[Made]) -> str:
    return digest("".join(reply.text.split()), *(each.digest for each in calls))


def _ids(reply: Reply) -> tuple[str, ...]:
    return tuple(f"call:{call.id}" for call in reply.calls[:1] if _RANDOM.search(call.id))
