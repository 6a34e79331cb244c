"""What the parts of the guard share: its long-lived services, and the facts of one request."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cachetools import LRUCache

from sentinel_proxy.conversation import Conversation, Tool, Turn
from sentinel_proxy.guard.trail import Trail, Trails
from sentinel_proxy.harnesses.base import Context, Harness, TextProtocol
from sentinel_proxy.judges.base import Judge
from sentinel_proxy.policy.protection import Protected
from sentinel_proxy.policy.secrets import Secrets
from sentinel_proxy.policy.trust import Trust
from sentinel_proxy.settings import Settings
from sentinel_proxy.state import Secret
from sentinel_proxy.store import Store

KEY_HEADERS = ("authorization", "x-api-key", "x-goog-api-key", "api-key")
"""Where a request carries its provider's key."""

_RECENT_CHARACTERS = 8_000_000


@dataclass(frozen=True, slots=True)
class Caller:
    """Who sent a request."""

    client: str = "local"
    """The identity from proxy authentication. Never an API key, which rotates."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """With names in lower case."""
    editable: bool = True
    """False if the request must reach the provider as it is, because it is signed."""
    harness: Harness | None = None
    """Set by a host that knows which agent it serves."""
    asks: bool = False
    """The agent will put the question to its user, so no call waits for an operator."""


@dataclass(frozen=True, slots=True)
class Recent:
    """The turns and tools of a history that the provider keeps. They only give a judge context, so they may be lost."""

    turns: Sequence[Turn] = ()
    tools: Mapping[str, Tool] = field(default_factory=dict)

    def size(self) -> int:
        """Roughly its characters."""
        return sum(len(turn.text) + 500 for turn in self.turns) + 2000 * len(self.tools) + 1


@dataclass(slots=True)
class Services:
    """What lasts as long as the process."""

    settings: Settings
    store: Store
    judge: Judge
    secrets: Secrets
    trust: Trust
    protected: Protected
    run: str
    """Names this process in the log."""
    recent: LRUCache[tuple[str, str], Recent] = field(default_factory=lambda: LRUCache(_RECENT_CHARACTERS, Recent.size))
    """By client and reply id."""
    trails: Trails = field(default_factory=Trails)
    clean_descriptions: LRUCache[str, bool] = field(default_factory=lambda: LRUCache(4096))
    """Tool descriptions come back in every conversation, and are screened once. By digest."""


@dataclass(frozen=True, slots=True)
class Scene:
    """One request, and who it is from."""

    services: Services
    caller: Caller
    conversation: Conversation
    harness: Harness
    context: Context
    trail: Trail
    turns: Sequence[Turn]
    """The request's turns, after any recent ones that the provider keeps."""
    tools: Mapping[str, Tool]
    protocol: TextProtocol | None

    def defused(self, notice: str) -> str:
        """A notice in which this agent will find no action."""
        return re.sub("`{2,}", "`", notice).replace("<", "‹") if self.protocol else notice

    def secrets_in(self, text: str, paths: Sequence[str] = ()) -> tuple[Secret, ...]:
        """The secrets in a new text. The request's own key is one, whatever its shape."""
        find = self.services.secrets.find
        keys = (self.caller.headers.get(name, "").rpartition(" ")[2] for name in KEY_HEADERS)
        return sum((find(f"API_KEY={key}") for key in keys if key and key in text), find(text, paths))

    @property
    def enforces(self) -> bool:
        """Whether the guard acts on what it finds."""
        return self.services.settings.mode == "enforce"
