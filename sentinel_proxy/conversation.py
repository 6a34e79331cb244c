"""The provider-neutral vocabulary: what was said, and the changes that the guard may ask a wire to make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

type Json = dict[str, Any]

MARK = "[sentinel]"
"""Starts every text that the proxy adds."""

STAND_IN_TOOL = "sentinel_withheld"
"""A tool that no agent has, so that a call to it does nothing."""


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool that the request offers to the model."""

    name: str
    description: str = ""
    schema: Json = field(default_factory=dict)
    kind: str = "function"
    """As in `Call.kind`."""


@dataclass(frozen=True, slots=True)
class Call:
    """One use of a tool.

    `arguments` is always an object. Free text (a custom tool's input, or arguments that are not JSON) is under
    `input`. A built-in item with no name is named for its type: `local_shell`, `shell`, `apply_patch`, `computer`,
    `tool_search`, with its action or operation as the arguments.
    """

    id: str
    name: str
    arguments: Json
    kind: str = "function"
    """`function`, `custom` (free text), `text` (written in the reply's text), or a wire's own word for an item."""
    namespace: str = ""
    flaw: Literal["", "cut", "ambiguous"] = ""
    """`cut`: the arguments stop short and hold what arrived. `ambiguous`: two clients could read them differently."""


@dataclass(frozen=True, slots=True)
class Text:
    """One block of text that the client sent. The role does not prove who wrote it: a harness knows that."""

    role: Literal["system", "user"]
    text: str
    label: str = ""
    """The client's own word for the block, such as Codex's `user.text`, or the type of an item that is no message."""


@dataclass(frozen=True, slots=True)
class Reply:
    """All that the model said in one turn, without its thinking."""

    text: str
    calls: tuple[Call, ...] = ()
    provider_calls: tuple[tuple[Call, str], ...] = ()
    """Calls that the provider ran itself, each with the readable text that it returned."""
    id: str = ""
    """The name by which a later request can continue from this reply, on wires that keep history."""


@dataclass(frozen=True, slots=True)
class Output:
    """What a call returned, as one text whatever its string-or-list form."""

    call_id: str
    text: str
    name: str = ""
    failed: bool = field(default=False, compare=False)
    """The client marks it as an error, on wires that have such a mark. A tool's own text cannot set that."""


type Turn = Text | Reply | Output


@dataclass(frozen=True, slots=True)
class Conversation:
    """One request, rebuilt. The system prompt is among the turns, first."""

    turns: Sequence[Turn]
    tools: Mapping[str, Tool] = field(default_factory=dict)
    model: str = ""
    json_only: bool = False
    """The reply must be JSON, so no text may be added to it."""
    continues: str = ""
    """The id of the reply or provider-kept conversation that holds the earlier turns."""
    shared: bool = False
    """`continues` names a conversation, which grows with each reply."""


@dataclass(frozen=True, slots=True)
class Prepend:
    """Put text on top of an `Output` or `Text`. Turns are named by their index in `Conversation.turns`."""

    turn: int
    text: str


@dataclass(frozen=True, slots=True)
class Substitute:
    """Replace `old` wherever it stands in a turn's text. A block that this leaves blank is dropped."""

    turn: int
    old: str
    new: str = ""


@dataclass(frozen=True, slots=True)
class Drop:
    """Remove a `Text`, or a `Reply` without calls, and its message if nothing else is in it."""

    turn: int


@dataclass(frozen=True, slots=True)
class Restore:
    """Put a withheld call back as the model made it, and give it `result` as its output.

    A stand-in's id and signature stay as the client sent them.
    """

    call: Call
    result: str
    reply: int | None
    """The turn of the reply that made the call. None if the provider keeps that reply, and only wants the output."""
    stand_in: int | None
    """The stand-in's position among that reply's calls. None if the call was stripped and must be added."""
    output: int | None
    """The turn of the stand-in's output. None if there is none and one must be added."""


@dataclass(frozen=True, slots=True)
class Caution:
    """Put text on top of a tool's description."""

    tool: str
    text: str


@dataclass(frozen=True, slots=True)
class Resume:
    """Continue from another reply than the request names, or from none. The provider never saw the proxy's answers."""

    reply: str


type Edit = Prepend | Substitute | Drop | Restore | Caution | Resume


@dataclass(frozen=True, slots=True)
class Ruling:
    """What becomes of a held reply. The empty ruling releases it byte for byte."""

    withheld: Mapping[int, Call | None] = field(default_factory=dict)
    """By position in `Reply.calls`: the stand-in, which keeps the original's id, or None to strip the call."""
    notice: str = ""
    """Added to the end of the reply's text exactly as given, in one piece."""
    held_text: str | None = None
    """Replaces the text that has not flowed yet. For agents that act through text."""
