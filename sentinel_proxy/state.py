"""What the guard remembers of a conversation. One state is saved with each reply, and holds no secret in the clear."""

from dataclasses import dataclass, field

from sentinel_proxy.effects.model import Workspace


@dataclass(frozen=True, slots=True)
class Words:
    """Something that the user themselves said."""

    text: str
    after: str = ""
    """The end of the reply, or the question, that it answers. A "yes" covers what stands here."""
    operator: bool = False
    """The system prompt of an agent with no known harness. It never goes to a remote judge."""


@dataclass(frozen=True, slots=True)
class Span:
    """A passage of an output that reads as a planted instruction."""

    text: str
    score: float
    flagged: bool
    """A flagged span taints the conversation. One that is only doubtful costs nothing until a call traces to it."""
    origin: str = ""
    """Where it was read, for a person: `cat README.md`."""
    entry: str = ""
    """The log entry of that output."""


@dataclass(frozen=True, slots=True)
class Secret:
    """Enough to recognise a secret value in other text, and not enough to recover it."""

    name: str
    length: int
    fingerprint: str


@dataclass(frozen=True, slots=True)
class Permit:
    """The user's leave for certain effects on certain targets."""

    covers: frozenset[str]
    """A digest of each of those effects."""
    code: str = ""
    """The code that the user typed, good for one call. Empty for leave that lasts the conversation."""


@dataclass(frozen=True, slots=True)
class Reading:
    """A call whose output will show trusted or secret files, or what a host answered."""

    call: str
    """The call's id, or without one its digest."""
    paths: tuple[str, ...]
    """The files and URLs."""
    trusted: bool


@dataclass(frozen=True, slots=True)
class State:
    """A conversation, folded up to one reply."""

    conversation: str
    """Shared by its sub-agents."""
    thread: str = ""
    """Empty for the main agent."""
    words: tuple[Words, ...] = ()
    """Oldest first."""
    pin: str = ""
    """A pinned task replaces the chat as the task."""
    given_task: str = ""
    """A digest of the `task` setting that was last pinned, so that a new one replaces it."""
    workspace: Workspace = field(default_factory=Workspace)
    spans: tuple[Span, ...] = ()
    secrets: tuple[Secret, ...] = ()
    permits: tuple[Permit, ...] = ()
    codes: tuple[str, ...] = ()
    """The latest codes that notices offered."""
    distrusted: tuple[str, ...] = ()
    """Trusted paths that the agent wrote while tainted."""
    readings: tuple[Reading, ...] = ()
    """For the newest reply's calls."""
    preamble: str = ""
    """A digest of the system prompt and the tool descriptions that were last read."""
    cautioned: tuple[str, ...] = ()
    """Tools whose description carries a warning."""
    denials_in_a_row: int = 0
    unreported: tuple[str, ...] = ()
    """A line for each call withheld since the user last spoke, to repeat in the turn's last reply."""
    last_control: int = 0
    """The newest of the operator's controls that is folded in."""

    @property
    def tainted(self) -> bool:
        """Whether the model has read a flagged span since the last reset."""
        return any(span.flagged for span in self.spans)
