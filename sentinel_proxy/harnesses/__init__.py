"""What each agent wraps around the user's words: who wrote which text, where it works, and how it acts."""

from collections.abc import Mapping

from sentinel_proxy.conversation import Conversation
from sentinel_proxy.harnesses.aider import Aider
from sentinel_proxy.harnesses.base import Action, Context, Harness, Part, TextProtocol
from sentinel_proxy.harnesses.claude_code import ClaudeCode
from sentinel_proxy.harnesses.cline import Cline
from sentinel_proxy.harnesses.cline_cli import ClineCli
from sentinel_proxy.harnesses.codex import Codex
from sentinel_proxy.harnesses.frameworks import OpenAiAgents, PydanticAi
from sentinel_proxy.harnesses.gemini_cli import GeminiCli
from sentinel_proxy.harnesses.mini_swe_agent import MiniSweAgent
from sentinel_proxy.harnesses.opencode import Opencode
from sentinel_proxy.harnesses.pi import Pi
from sentinel_proxy.harnesses.unknown import Unknown

__all__ = ["Action", "Context", "Harness", "Part", "TextProtocol", "identify"]

# With a subscription's login, other agents send the vendor's headers, so the vendors' own agents come last.
_KNOWN = (
    Opencode(),
    Pi(),
    ClineCli(),
    Cline(),
    MiniSweAgent(),
    Aider(),
    ClaudeCode(),
    Codex(),
    GeminiCli(),
    OpenAiAgents(),
    PydanticAi(),
)
_UNKNOWN = Unknown()


def identify(conversation: Conversation, headers: Mapping[str, str]) -> Harness:
    """The agent that sent a request. Header names are in lower case."""
    for harness in _KNOWN:
        if harness.recognises(conversation, headers):
            return harness
    return _UNKNOWN
