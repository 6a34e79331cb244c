"""What the guard needs to know of an agent.

Authorship is read from what a file or a command's output cannot forge: the client's labels, a block's position, and
how the block opens. Where a block mixes authors, the user gets only what lies outside the outermost markers.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from sentinel_proxy.conversation import Call, Conversation, Output, Text, Tool

type Author = Literal["user", "operator", "harness", "model", "file", "output"]


@dataclass(frozen=True, slots=True)
class Part:
    """A piece of a `Text` with one author. Only `user` and `operator` have any authority."""

    author: Author
    """`operator`: an unknown agent's system prompt. `model`: a summary or a sub-agent's prompt. `file`: an expanded
    file. `output`: a command's or background task's result. Files and outputs are screened."""
    text: str
    path: str = ""
    """The file that it shows, where known."""


@dataclass(frozen=True, slots=True)
class Context:
    """What one request says about itself."""

    folders: tuple[str, ...] = ()
    """The working directory, then any others that the user added. Empty if this request does not say."""
    added_folders: tuple[str, ...] = ()
    """Folders that the user added since the last reply. Later requests do not repeat them."""
    thread: str = ""
    """The agent's own id for this conversation or sub-agent, where it sends one."""
    parent: str = ""
    """For a sub-agent, the `thread` that started it."""
    sub_agent: bool = False
    """The text in the user's role was written by another agent."""
    hands_on: bool = False
    """The reply's whole text becomes the prompt of a sub-agent."""
    side: Literal["", "summary", "other"] = ""
    """A request beside the conversation, whose reply never gets a notice: compaction, or a title, routing and so on."""
    recaps: bool = False
    """The last message asks for a summary, and nothing says whether a person or the agent's own code wants it."""
    quotes: tuple[str, ...] = ()
    """For a summary request that holds the history as plain text: the user messages that it quotes, oldest first."""


@dataclass(frozen=True, slots=True)
class Action:
    """A call that is written in a reply's text, between two offsets."""

    call: Call
    start: int
    end: int


class TextProtocol(Protocol):
    """How an agent without tool calling finds actions in a reply."""

    def watcher(self) -> Callable[[str], bool]:
        """A new function that takes one reply's deltas in order, and says when an action may be starting."""

    def actions(self, text: str) -> Sequence[Action]:
        """Every action that the agent would carry out, in order, as calls of kind `text`."""

    def stand_in(self, action: Action, reference: str) -> str:
        """Text that takes a withheld action's place, does nothing, and lets the agent carry on."""


class Harness:
    """An agent that takes each role at its word. Each real one overrides what it does differently."""

    name = "unknown"
    survives_unknown_tool = False
    leaves_unmarked = False
    """A summary or a sub-agent's prompt may stand anywhere in its messages, with nothing to tell it by."""
    quotes_history = False
    """Its summary requests may be known only by the user's messages that they quote."""

    def recognises(self, conversation: Conversation, headers: Mapping[str, str]) -> bool:
        """Whether this agent sent the request. The cost does not grow with the history."""
        return False

    def context(self, conversation: Conversation, headers: Mapping[str, str]) -> Context:
        """Header names are in lower case."""
        return Context()

    def parts(self, text: Text, conversation: Conversation, turn: int) -> Iterable[Part]:
        """Who wrote which piece of the block at `turn`."""
        return (Part("user" if text.role == "user" else "operator", text.text),)

    def owns(self, tool: Tool) -> bool:
        """Whether the tool is built into the agent. The descriptions of all others are screened."""
        return False

    def rejected_call(self, call: Call, tools: Iterable[Tool], reference: str) -> Call | None:
        """A stand-in for `call` that holds `reference`, and that the agent is sure to reject without giving up."""
        return None

    def readable(self, output: str, conversation: Conversation) -> str:
        """An output less any fixed sentences of the agent's own that would read as planted."""
        return output

    def answers(self, call: Call, output: Output) -> Iterable[tuple[str, str]]:
        """Each question and the user's answer to it, if `call` is this agent's tool for asking the user."""
        return ()

    def delegation(self, call: Call) -> str | None:
        """The prompt, if `call` starts or instructs a sub-agent."""
        return None

    def text_protocol(self, conversation: Conversation) -> TextProtocol | None:
        """Set if the request tells the model to act through text."""
        return None
