"""One model request: what it says, how to patch it, and how to answer or guard its response."""

import re
from collections.abc import Callable, Sequence
from urllib.parse import unquote

from sentinel_proxy.conversation import Conversation, Edit, Json
from sentinel_proxy.wires.documents import READING_REQUEST, dump, load_exactly, string
from sentinel_proxy.wires.formats import WIRES
from sentinel_proxy.wires.framings.aws import EventStream
from sentinel_proxy.wires.framings.base import Frames, Framing, Whole
from sentinel_proxy.wires.gate import Gate
from sentinel_proxy.wires.wire import Answer, Wire

_MODEL_IN_PATH = re.compile(r"/(?:models/([^/:?]+)|deployments/([^/?]+)|model/([^/?]+))")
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
        named = _MODEL_IN_PATH.search(target)
        model = string(document.get("model")) or (unquote(named[named.lastindex or 0]) if named else "")
        with READING_REQUEST:
            self.conversation: Conversation = wire.history(document).conversation(model)
            by_path = _WRAPPED_STREAM in target or ":streamRawPredict" in target or "stream=true" in target.lower()
            self.streams = socket or by_path or wire.streams(document, target)

    def patch(self, edits: Sequence[Edit]) -> bytes:
        """The uncompressed body with the edits made. All else survives, and equal input gives equal bytes."""
        if not edits:
            return self._body
        with READING_REQUEST:
            document = load_exactly(self._body)
            self._wire.history(document).apply(edits)
            return dump(document)

    def answer(self, text: str, id: str) -> Answer:
        """A complete reply with this text, streamed if the request asks for that.

        `id` is a unique token. On wires that keep history, the reply's id is `resp_sentinel_` and that token.
        """
        whole = self._wire.whole(text, self.conversation.model, f"sentinel_{id}", self._target)
        framing = self._framing()
        return Answer(200, framing.content_type, framing.pack(self._wire.events(whole) if self.streams else [whole]))

    def retry(self, status: int, response: bytes, sent: bytes) -> tuple[bytes, dict[str, str]] | None:
        """A body, and header values to add, for one more try after the provider refused a history that moved."""
        return self._wire.retry(status, response, sent)

    def gate(self, holds: Callable[[str], bool] | None = None) -> Gate:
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
