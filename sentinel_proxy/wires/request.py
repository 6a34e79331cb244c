"""One model request: what it says, how to patch it, and how to answer or guard its response."""

import re
import secrets
from collections.abc import Callable, Sequence
from urllib.parse import unquote

from sentinel_proxy.conversation import Conversation, Edit, Json
from sentinel_proxy.wires.documents import READING_REQUEST, dump, listed, load_exactly, string
from sentinel_proxy.wires.formats import WIRES
from sentinel_proxy.wires.framings.aws import EventStream
from sentinel_proxy.wires.framings.base import Frames, Framing, Whole
from sentinel_proxy.wires.gate import Gate
from sentinel_proxy.wires.wire import Answer, Wire

_MODEL_IN_PATH = re.compile(r"/(?:models/([^/:?]+)|deployments/([^/?]+)|model/([^/?]+))")
_ANSWER_ID = re.compile(r"[a-z0-9]+_[0-9a-f]{24}_after_(?P<previous>.*)")
"""The provider never sees the proxy's own answer, so that answer's id carries the id of the reply before it."""
_WRAPPED_STREAM = "/invoke-with-response-stream"


class Request:
    """A request in a format that the proxy speaks."""

    def __init__(
        self,
        wire: Wire,
        target: str,
        body: bytes,
        document: Json,
        *,
        generates: bool = True,
        fetches: str = "",
        socket: bool = False,
    ) -> None:
        self._wire, self._target, self._body, self._socket = wire, target, body, socket
        self.wire = wire.name
        self.generates = generates
        """False for a token count and the like: it gets the stored edits, and its response passes unread."""
        self.fetches = fetches
        """The id of the stored or background reply that this request returns. Its own conversation is empty."""
        self._previous = string(document.get(wire.previous_key))
        if own := _ANSWER_ID.fullmatch(self._previous):
            self._previous = own["previous"]
        self.follows_answer = own is not None
        """The request continues from the proxy's own answer, so it must be patched even if there are no edits."""
        # A longer input holds turns that the provider would never get. Its refusal makes a client send them again.
        self._skippable = bool(wire.previous_key) and len(listed(dict(document), wire.history.messages_key)) <= 1
        named = _MODEL_IN_PATH.search(target)
        with READING_REQUEST:
            self.conversation: Conversation = wire.history(document).conversation(
                unquote(named[named.lastindex or 0]) if named else string(document.get("model"))
            )
            by_path = _WRAPPED_STREAM in target or ":streamRawPredict" in target or "stream=true" in target.lower()
            self.streams = socket or by_path or wire.streams(document, target)

    def patch(self, edits: Sequence[Edit]) -> bytes:
        """The uncompressed body with the edits made. All else survives, and equal input gives equal bytes."""
        if not edits and not self.follows_answer:
            return self._body
        with READING_REQUEST:
            document = load_exactly(self._body)
            self._wire.history(document).apply(edits)
            if self.follows_answer:
                del document[self._wire.previous_key]
                document.update({self._wire.previous_key: self._previous} if self._previous else {})
            return dump(document)

    def answer(self, text: str) -> Answer:
        """A complete reply with this text and a new id, streamed if the request asks for that."""
        serial = secrets.token_hex(12) + (f"_after_{self._previous}" if self._skippable else "")
        whole = self._wire.whole(text, self.conversation.model, serial, self._target)
        framing = self._framing()
        chunks = framing.pack(self._wire.events(whole) if self.streams else [whole])
        return Answer(200, framing.content_type, chunks, whole["id"] if self._wire.previous_key else "")

    def retry(self, status: int, response: bytes, sent: bytes) -> tuple[bytes, dict[str, str]] | None:
        """A body, and header values to add, for one more try after the provider refused a history that moved."""
        return self._wire.retry(status, response, sent)

    def gate(self, content_type: str, holds: Callable[[str], bool] | None = None) -> Gate:
        """A gate for this request's response. The bytes decide its framing, since content types mislead.

        `holds` is given each piece of text in order. From its first True, everything is held.
        """
        return Gate(self._wire, WIRES, holds, self._framing())

    def _framing(self) -> Framing:
        if self._socket:
            return Frames()
        if _WRAPPED_STREAM in self._target:
            return EventStream(wrapped=True)
        return self._wire.framing(self._target) if self.streams else Whole()
