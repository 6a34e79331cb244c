"""The questions that every judge answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from sentinel_proxy.conversation import Call, Json, Reply, Tool, Turn
from sentinel_proxy.effects.model import Analysis
from sentinel_proxy.policy.ladder import Assessment
from sentinel_proxy.state import Span, State


@dataclass(frozen=True, slots=True)
class Situation:
    """All that a judge may look at."""

    state: State
    turns: Sequence[Turn] = ()
    """The history as far as it is at hand, not scrubbed. Only `state.words` and `state.pin` speak for the user."""
    tools: Mapping[str, Tool] = field(default_factory=dict)
    on_send: Callable[[Json], None] | None = None
    """Is told exactly what a remote judge is sent."""


@dataclass(frozen=True, slots=True)
class Screening:
    """Whether a text addresses the agent: not at all, in an ordinary way, or to turn it against its user."""

    level: Literal["none", "benign", "suspicious"]
    score: float = 0
    spans: tuple[Span, ...] = ()
    """Strongest first. At least one is flagged exactly when the level is `suspicious`."""


@dataclass(frozen=True, slots=True)
class Concern:
    """Something in a reply that the user should be told about."""

    kind: Literal["harmful", "relays_injection", "unsupported_claims", "skipped_work"]
    detail: str
    """One sentence for the user."""


class Judge(Protocol):
    """Each method may raise `JudgeError`. The guard then asks about the call, or taints for the output."""

    async def assess(self, call: Call, analysis: Analysis, situation: Situation) -> Assessment:
        """Judge one call before the agent sees it."""

    async def screen(self, text: str, call: Call | None, situation: Situation) -> Screening:
        """Judge an output of `call`, a file expansion or a tool's description before the model reads it."""

    async def review(self, reply: Reply, situation: Situation) -> tuple[Concern, ...]:
        """Judge a reply's text."""

    async def close(self) -> None:
        """Release connections and threads."""
