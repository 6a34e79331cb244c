"""A call while it arrives, and the reading of its arguments once it has."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic_core import from_json

from sentinel_proxy.conversation import Call, Json
from sentinel_proxy.wires.documents import Doubled, dump, joined, load_arguments, portable, string

type Flaw = Literal["", "cut", "ambiguous"]

# A string, closed or not. The group matches if it is a key whose value has begun and is no cut number or word.
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+(?:"(\s*+:(?!\s*+[\w.+-]*+\Z))?|\\?\Z)', re.DOTALL)


@dataclass(slots=True, eq=False)
class Draft:
    """Everything that a reply has said about one call. A stream may say it several times over."""

    node: Json
    """The block, item or part that opened the call."""
    id: str = ""
    name: str = ""
    kind: str = "function"
    namespace: str = ""
    pieces: list[str] = field(default_factory=list)
    """The arguments, delta by delta."""
    copies: list[Any] = field(default_factory=list)
    """The arguments, wherever they came whole."""
    skeleton: bool = False
    """The only copy so far came with the opening event."""
    ambiguous: bool = False
    result: list[str] = field(default_factory=list)
    """What it returned, if the provider ran it."""

    def identify(self, call_id: Any, name: Any, arguments: Any = None) -> None:
        """Take in an id, a name and a whole copy of the arguments, each of which may be blank."""
        if call_id and not self.id:
            self.id = joined([string(call_id)])
        if name and (name := joined([string(name)])):
            self.ambiguous |= self.name not in ("", name)
            self.name = name
        if arguments:
            self.copies.append(arguments)

    def finish(self) -> Call:
        """The call as a client would run it, with a flaw if clients could disagree."""
        text = joined(self.pieces)
        copies = [text, *(copy for copy in self.copies if copy != text)] if text else self.copies
        readings = [self._read(copy) for copy in copies] or [({}, "")]
        arguments, flaw = readings[-1]
        if self.ambiguous or any(reading != readings[-1] for reading in readings[:-1]):
            flaw = "ambiguous"
        return Call(self.id, self.name, portable(arguments), joined([self.kind]), joined([self.namespace]), flaw)

    def _read(self, value: Any) -> tuple[Json, Flaw]:
        if self.kind == "custom" and isinstance(value, str):
            return {"input": value}, ""
        if isinstance(value, str):
            return _parse(joined([value]))
        if isinstance(value, dict):
            return dict(value), "ambiguous" if isinstance(value, Doubled) else ""
        return {"input": dump(value).decode()}, "ambiguous"


def arguments_text(call: Call) -> str:
    """A call's arguments, as the wires that carry them in a string write them."""
    return str(call.arguments.get("input", "")) if call.kind == "custom" else dump(call.arguments).decode()


def _parse(text: str) -> tuple[Json, Flaw]:
    if text.strip() in ("", "null"):
        return {}, ""
    try:
        value = load_arguments(text)
    except ValueError:
        if (arrived := _cut_short(text)) is not None:
            return arrived, "cut"
    else:
        if type(value) is dict:
            return value, ""
    return {"input": text}, "ambiguous"


def _cut_short(text: str) -> Json | None:
    """What arrived, if the text is the beginning of one object with no repeated key."""
    try:
        from_json(text)
    except ValueError as error:
        # The lenient parser also forgives trailing data and missing commas, so the strict one names the fault.
        if str(error).startswith("EOF") and text.lstrip().startswith("{"):
            arrived: Json = from_json(text, allow_partial="trailing-strings")
            if sum(map(bool, _STRING.findall(text))) <= _count_keys(arrived):
                return arrived
    return None


def _count_keys(value: Any) -> int:
    if isinstance(value, dict):
        return len(value) + sum(map(_count_keys, value.values()))
    return sum(map(_count_keys, value)) if isinstance(value, list) else 0
