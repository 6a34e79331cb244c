"""Every format that the proxy speaks."""

from sentinel_proxy.wires.formats.anthropic import Anthropic
from sentinel_proxy.wires.formats.chat import Chat
from sentinel_proxy.wires.formats.cohere import Cohere
from sentinel_proxy.wires.formats.converse import Converse
from sentinel_proxy.wires.formats.gemini import Gemini
from sentinel_proxy.wires.formats.interactions import Interactions
from sentinel_proxy.wires.formats.ollama import Ollama
from sentinel_proxy.wires.formats.responses import Responses
from sentinel_proxy.wires.wire import Wire

DEFAULT: Wire = Chat()
"""The format that most servers copy."""

SOCKET: Wire = Responses()
"""The one format that also runs over a WebSocket."""

WIRES: tuple[Wire, ...] = (Converse(), Anthropic(), Gemini(), Interactions(), SOCKET, Ollama(), Cohere(), DEFAULT)
"""Where a request could be of several formats, the first that it resembles wins."""
