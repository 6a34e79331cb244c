"""What one API format tells the rest of the package about itself."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from sentinel_proxy.conversation import Json
from sentinel_proxy.wires.framings.base import Framing
from sentinel_proxy.wires.framings.sse import ServerSentEvents
from sentinel_proxy.wires.history import History
from sentinel_proxy.wires.reader import Reader

NEVER = re.compile(r"(?!)")
INVOKE = r"/model/.+/invoke(-with-response-stream)?$"
"""Bedrock's InvokeModel carries each model family's own format."""
RAW_PREDICT = r":(stream)?rawpredict$"
"""So does Vertex's."""


@dataclass(frozen=True, slots=True)
class Answer:
    """A complete response that the proxy gives by itself."""

    status: int
    content_type: str
    chunks: list[bytes]


class Wire(ABC):
    """Paths are matched in lower case, without their query, escapes or doubled slashes."""

    name: ClassVar[str]
    reader: ClassVar[type[Reader]]
    history: ClassVar[type[History]]
    paths: ClassVar[re.Pattern[str]]
    """Endpoints that are this format's for sure."""
    likely_paths: ClassVar[re.Pattern[str]] = NEVER
    """Endings that other services use too."""
    counting_paths: ClassVar[re.Pattern[str]] = NEVER
    """Endpoints that take a conversation and make no calls."""
    fetching_paths: ClassVar[re.Pattern[str]] = NEVER
    """Endpoints that return a stored reply, whose id is the group `id`."""
    name_key: ClassVar[str] = ""
    """The field of an event that names it in a stream."""

    @abstractmethod
    def fits(self, request: Json) -> bool:
        """On one of this format's paths, the request can be read as this format."""

    def resembles(self, request: Json) -> bool:
        """On any path, a request that fits is of this format."""
        return False

    def streams(self, request: Json, target: str) -> bool:
        """The request asks for a stream. `target` is its path and query."""
        return bool(request.get("stream"))

    def framing(self, target: str) -> Framing:
        """The framing of a stream that the proxy writes."""
        return ServerSentEvents(self.name_key)

    @abstractmethod
    def whole(self, text: str, model: str, serial: str, target: str) -> Json:
        """A response with nothing but text."""

    @abstractmethod
    def events(self, whole: Json) -> list[Json]:
        """That response, streamed."""

    @abstractmethod
    def error(self, status: int, message: str) -> Json:
        """The body of an error response."""

    def error_event(self, message: str) -> Json:
        """An error in the middle of a stream."""
        return self.error(502, message)

    def retry(self, status: int, response: bytes, sent: bytes) -> tuple[bytes, dict[str, str]] | None:
        """A body and headers with which a request that failed for its edited history would succeed."""
        return None


def has_messages(request: Json) -> bool:
    """The request has a list of messages with roles."""
    messages = request.get("messages")
    return isinstance(messages, list) and bool(messages) and isinstance(messages[0], dict) and "role" in messages[0]
