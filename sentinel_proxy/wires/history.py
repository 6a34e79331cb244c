"""A request as a sequence of turns, and the edits that the guard makes to it.

One pass finds where each turn lies. Reading and editing both start from those sites, so they number turns alike.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, assert_never

import orjson

from sentinel_proxy.conversation import (
    Call,
    Caution,
    Conversation,
    Drop,
    Edit,
    Json,
    Output,
    Prepend,
    Reply,
    Restore,
    Resume,
    Substitute,
    Text,
    Tool,
    Turn,
)
from sentinel_proxy.wires.documents import dump, listed, string
from sentinel_proxy.wires.readable import Slot, has_text, on_top, readable, slots
from sentinel_proxy.wires.reader import Reader, text_parts

type Site = tuple[str, Any, Any]
"""Where a turn lies, in one of three forms:

    "system" or "user", its message, and its block or the key of its string
    "reply", its messages, None
    "output", its message, and its block, which may be the message itself
"""

_ORDER = (Substitute, Drop, Restore, Prepend, Caution, Resume)
_LARGEST_KEPT = 2500


class History(ABC):
    """The turns of one parsed request. `apply` changes that document in place."""

    messages_key = "messages"
    content_key = "content"
    previous_key = ""
    """The field that names the reply which the request continues, on wires that keep history."""

    def __init__(self, request: Json) -> None:
        self.request = request
        self.sites: list[Site] = []
        self.scan()
        self._touched: list[Json] = []
        self._blanked: list[Json] = []
        self._gone: set[int] = set()
        self._new_calls: dict[int, list[Json]] = {}
        self.inserted: dict[int | None, list[Json]] = {}
        """New messages, by the identity of the one that they follow, or under None if they come first."""

    @abstractmethod
    def scan(self) -> None:
        """Fill `sites`."""

    @abstractmethod
    def read_reply(self, messages: list[Json]) -> Reader:
        """A reader that has taken in these assistant messages."""

    @abstractmethod
    def output(self, node: Json) -> Output:
        """The turn for an output's block."""

    @abstractmethod
    def output_slots(self, node: Json) -> Iterator[Slot]:
        """Where the text of an output lies."""

    @abstractmethod
    def put_on_output(self, node: Json, text: str) -> None:
        """Put text on top of an output."""

    @abstractmethod
    def write_call(self, node: Json, call: Call) -> str:
        """Turn a stand-in into the call, in place, and return the id that the client knows it by."""

    @abstractmethod
    def add_call(self, messages: list[Json], call: Call) -> None:
        """Add a call to the end of a reply."""

    @abstractmethod
    def write_output(self, node: Json, call: Call, text: str) -> None:
        """Make an output the result of this call, in place."""

    @abstractmethod
    def add_output(self, reply: int | None, call: Call, text: str) -> None:
        """Add a result after those that follow the reply at this turn."""

    @abstractmethod
    def tools(self) -> Iterator[tuple[Tool, Json]]:
        """Each tool on offer, and the object that holds its description."""

    @abstractmethod
    def json_only(self) -> bool:
        """The reply must be JSON."""

    def shared_id(self) -> str:
        """The id of the provider-kept conversation that the request adds to."""
        return ""

    def text_part(self, text: str) -> Json:
        """A block of text in a message."""
        return {"type": "text", "text": text}

    def text(self, message: Json, part: Json | str) -> str:
        """The text of a block of the user's or the system's."""
        return readable(message[part] if isinstance(part, str) else part)

    def text_slots(self, message: Json, part: Json | str) -> list[Slot]:
        """Where that text lies."""
        return [(message, part)] if isinstance(part, str) else list(slots([part], 0))

    def before_pruning(self, message: Json, gone: set[int]) -> None:  # noqa: B027 (optional)
        """Update whatever else in a message refers to the blocks that are about to go."""

    def label(self, message: Json, part: Json | str) -> str:
        """The client's own word for a block."""
        return "" if isinstance(part, str) or "text" in part else string(part.get("type")) or next(iter(part))

    def is_empty(self, message: Json) -> bool:
        """Edits have left nothing in this message."""
        return not message.get(self.content_key)

    def tidy(self, messages: list[Json]) -> list[Json]:
        """The list of messages as the provider wants it, after some have come or gone."""
        return messages

    def conversation(self, model: str) -> Conversation:
        """The request in neutral terms."""
        tools = {tool.name: tool for tool, _ in self.tools() if tool.name}
        previous = string(self.request.get(self.previous_key))
        shared = "" if previous else self.shared_id()
        turns = [self._build(*site) for site in self.sites]
        return Conversation(turns, tools, model, self.json_only(), previous or shared, bool(shared))

    def add_texts(self, role: str, message: Json, key: str) -> None:
        """Add a site for the string, or for each text block, under a key."""
        content = message.get(key)
        if isinstance(content, str):
            self.sites.append((role, message, key))
        else:
            self.sites += [(role, message, part) for part in listed(message, key) if has_text(part)]

    def add_reply(self, message: Json) -> None:
        """Add an assistant message, to the reply before it if nothing lies between them."""
        if self.sites and self.sites[-1][0] == "reply":
            self.sites[-1][1].append(message)
        else:
            self.sites.append(("reply", [message], None))

    def last_output_after(self, reply: int | None) -> Site | None:
        """The site of the last of the outputs that directly follow a reply, or that open the request."""
        last = None
        for at in range(0 if reply is None else reply + 1, len(self.sites)):
            if self.sites[at][0] == "output":
                last = self.sites[at]
            elif last or self.sites[at][0] != "system":
                break
        return last

    def insert_call(self, messages: list[Json], item: Json) -> None:
        """Insert a call that is an item of its own after a reply, and before any new outputs."""
        self._new_calls.setdefault(id(messages[-1]), []).append(item)

    def insert_output(self, reply: int | None, message: Json) -> None:
        """Insert a message after a reply and the outputs that it has."""
        last = self.last_output_after(reply)
        anchor = last[1] if last else None if reply is None else self.sites[reply][1][-1]
        self.inserted.setdefault(anchor and id(anchor), []).append(message)

    def put_on(self, holder: Json, key: str, text: str) -> None:
        """Put text on top of content that is a string, a list of parts, or missing."""
        content = holder.get(key)
        if isinstance(content, list):
            content.insert(0, self.text_part(text))
        else:
            holder[key] = on_top(text, string(content))

    def apply(self, edits: Sequence[Edit]) -> None:
        """Make the edits. Turns keep their numbers throughout, since nothing moves before the end."""
        for edit in sorted(edits, key=lambda edit: _ORDER.index(type(edit))):
            match edit:
                case Substitute():
                    self._substitute(edit)
                case Drop():
                    self._drop(*self.sites[edit.turn])
                case Restore():
                    self._restore(edit)
                case Prepend():
                    self._prepend(edit)
                case Caution():
                    for tool, node in self.tools():
                        if tool.name == edit.tool:
                            node["description"] = on_top(edit.text, tool.description)
                case Resume():
                    self._resume(edit.reply)
                case _:
                    assert_never(edit)
        self._sweep()

    def _build(self, kind: Any, message: Any, part: Any) -> Turn:
        if kind == "reply":
            if len(raw := dump(message)) > _LARGEST_KEPT:
                return self.read_reply(message).reply()
            # As text, because orjson's bytes take 8 KB however short they are.
            return _known_reply(type(self), raw.decode())
        if kind == "output":
            return self.output(part)
        return Text(kind, self.text(message, part), self.label(message, part))

    def _slots(self, kind: str, message: Any, part: Any) -> list[Slot]:
        if kind == "output":
            return list(self.output_slots(part))
        if kind != "reply":
            return self.text_slots(message, part)
        found: list[Slot] = []
        for each in message:
            content = each.get(self.content_key)
            found += [(each, self.content_key)] if isinstance(content, str) else []
            found += [(block, "text") for block in text_parts(content)]
        return found

    def _substitute(self, edit: Substitute) -> None:
        kind, message, _ = site = self.sites[edit.turn]
        for holder, key in self._slots(*site):
            if edit.old and edit.old in holder[key]:
                holder[key] = holder[key].replace(edit.old, edit.new)
                if not holder[key].strip():
                    holder[key] = ""
                    self._blanked += [holder] if key == "text" else []
                    self._touched += message if kind == "reply" else [message]

    def _drop(self, kind: str, message: Any, part: Any) -> None:
        if kind == "reply":
            self._gone.update(map(id, message))
            return
        self._touched.append(message)
        if isinstance(part, str):
            message[part] = ""
        else:
            self._gone.add(id(part))

    def _restore(self, edit: Restore) -> None:
        call = edit.call
        if edit.reply is not None:
            messages = self.sites[edit.reply][1]
            if edit.stand_in is None:
                self.add_call(messages, call)
            else:
                node = list(self.read_reply(messages).drafts.values())[edit.stand_in].node
                call = Call(self.write_call(node, call), call.name, call.arguments, call.kind, call.namespace)
        if edit.output is None:
            self.add_output(edit.reply, call, edit.result)
        else:
            self.write_output(self.sites[edit.output][2], call, edit.result)

    def _prepend(self, edit: Prepend) -> None:
        kind, _, part = site = self.sites[edit.turn]
        if kind == "output":
            self.put_on_output(part, edit.text)
        elif found := self._slots(*site):
            holder, key = found[0]
            holder[key] = on_top(edit.text, holder[key])

    def _resume(self, reply: str) -> None:
        if reply and self.previous_key:
            self.request[self.previous_key] = reply
        else:
            self.request.pop(self.previous_key, None)

    def _sweep(self) -> None:
        self._gone.update(id(part) for part in self._blanked if not part["text"] and "thoughtSignature" not in part)
        for message in {id(message): message for message in self._touched}.values():
            self.before_pruning(message, self._gone)
            self._prune(message)
            if message is not self.request and self.is_empty(message):
                self._gone.add(id(message))
        if not (self._gone or self.inserted or self._new_calls):
            return
        messages = self.request.get(self.messages_key) or []
        if isinstance(messages, str):
            messages = self.as_messages(messages)
        kept = list(self.inserted.get(None, ()))
        for message in messages:
            kept += [] if id(message) in self._gone else [message]
            kept += [*self._new_calls.get(id(message), ()), *self.inserted.get(id(message), ())]
        self.request[self.messages_key] = self.tidy(kept)

    def as_messages(self, text: str) -> list[Json]:
        """The list form of an input that is one string."""
        return [{"role": "user", "content": text}]

    def _prune(self, node: Json) -> None:
        for key, value in node.items():
            if isinstance(value, dict):
                self._prune(value)
            elif isinstance(value, list) and (node is not self.request or key != self.messages_key):
                kept: list[Any] = []
                for item in value:
                    if id(item) not in self._gone:
                        kept.append(item)
                        if isinstance(item, dict):
                            self._prune(item)
                    elif "cache_control" in item and kept and "thinking" not in kept[-1].get("type", ""):
                        kept[-1].setdefault("cache_control", item["cache_control"])
                value[:] = kept


@lru_cache(maxsize=3000)
def _known_reply(history: type[History], messages: str) -> Reply:
    """Every request repeats the replies before it, and finding one here costs a tenth of reading it."""
    return history({}).read_reply(orjson.loads(messages)).reply()


def function_tool(node: Json, schema: Any, kind: str = "function") -> tuple[Tool, Json]:
    """An entry for `History.tools`."""
    schema = schema if isinstance(schema, dict) else {}
    return Tool(string(node.get("name")), string(node.get("description")), schema, kind), node
