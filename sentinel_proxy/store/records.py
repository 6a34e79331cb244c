"""What the store keeps for people to read. All text in these records is already scrubbed of secrets."""

import os
from dataclasses import dataclass, field
from typing import Literal

from sentinel_proxy.conversation import Json

type EntryKind = Literal["user", "call", "output", "reply", "control", "judge", "traffic"]
type Outcome = Literal["", "ran", "allowed", "withheld", "observed", "flagged"]
type Order = Literal["reset", "task", "clear-task"]
type Answer = Literal["allow", "allow_conversation", "allow_always", "block"]


def new_id() -> str:
    """A name for an entry, a conversation or a guard process."""
    return os.urandom(6).hex()


@dataclass(frozen=True, slots=True)
class Entry:
    """One line of the log, and one step of a conversation's timeline.

    | kind | `summary` | keys of `detail` |
    |---|---|---|
    | user | the words, shortened | text |
    | call | the call in one line | arguments, shares, effects, reason, safer, evidence, judge, ms, span, by, note |
    | output | where it was read | text (an excerpt), length, level, score, spans, call_id |
    | reply | the text, shortened | text, concerns |
    | control | what was done | by |
    | judge | what was asked | sent |
    | traffic | what was refused, failed or tunnelled | host |

    A call's `span` is the `Span` that it traces to; `by` and `note` say who allowed or blocked it, and why.
    """

    id: str
    time: float
    client: str
    conversation: str
    kind: EntryKind
    summary: str
    thread: str = ""
    agent: str = ""
    tool: str = ""
    verdict: str = ""
    outcome: Outcome = ""
    """`allowed`: by a person. `observed`: ran, and would have been withheld. `flagged`: an output or a reply."""
    risk: float = 0
    drift: float = 0
    run: str = ""
    """The guard process that wrote it."""
    detail: Json = field(default_factory=dict)
    number: int = 0
    """The entry's place in the log, given by the store."""


@dataclass(frozen=True, slots=True)
class Approval:
    """A call that waits for an operator."""

    id: str
    entry: Entry
    """The call's entry, with its whole arguments. Its outcome is still empty."""
    expires: float
    answer: Answer | Literal["", "expired"] = ""
    note: str = ""
    """The operator's reason for a block, which the model is told."""
    operator: str = ""


@dataclass(frozen=True, slots=True)
class Control:
    """An order to one conversation. It takes effect with the next request."""

    number: int
    action: Order | Literal["merge"]
    """`merge` comes from a sub-agent, with the digest of its state as the text."""
    text: str = ""
