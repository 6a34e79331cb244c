"""A Responses reply. A stream holds each text and call up to four times, and a client may act on any copy."""

import hashlib
from typing import Any

from sentinel_proxy.conversation import Call, Json
from sentinel_proxy.errors import UnreadableError
from sentinel_proxy.wires.blocks import BEGIN, CLOSE, FINISH, GROW, OPEN, OTHER, BlockReader, Step
from sentinel_proxy.wires.documents import string
from sentinel_proxy.wires.formats.responses import items
from sentinel_proxy.wires.formats.responses.numbering import Numbering
from sentinel_proxy.wires.readable import readable
from sentinel_proxy.wires.reader import FLOW, Pace, Plan, text_parts

type _Part = tuple[int, int]
"""The index of an item, and of a part in its content."""

_TEXT_DELTA = "response.output_text.delta"
_TEXT_CLOSINGS = ("response.output_text.done", "response.content_part.done", "response.output_item.done")
_ENDINGS = ("response.completed", "response.incomplete", "response.failed", "response.cancelled", "response.done")
_ARGUMENT_EVENTS = {
    "function_call": "response.function_call_arguments",
    "custom_tool_call": "response.custom_tool_call_input",
}
_CALL_EVENTS = ("response.shell_call_command", "response.apply_patch_call")
_RESULT_KEYS = ("output", "outputs", "results")


class ResponsesReader(BlockReader):
    """Items are blocks. Every event of an item is handed on whole, since each kind keeps its text elsewhere."""

    index_key = "output_index"

    def __init__(self) -> None:
        super().__init__()
        self._owners: list[_Part] = []
        """Where each piece of text belongs."""
        self._spoken: set[_Part] = set()
        self._messages: dict[int, str] = {}
        self._numbering = Numbering()
        self._opened: set[int] = set()
        self._sequence: int | None = None
        self._last_sequence = 0
        self._reworded: dict[_Part, list[str]] | None = None
        self._changed: set[_Part] = set()
        self._added: tuple[int, Json] | None = None
        self._in_stream = self._listed_only = False

    @staticmethod
    def recognises(event: Json) -> bool:
        return string(event.get("type")).startswith("response.") or isinstance(event.get("output"), list)

    def streamed(self, event: Json) -> bool:
        return not isinstance(event.get("output"), list) or string(event.get("type")).startswith("response.")

    def step(self, event: Json) -> tuple[Step, Json, Any]:
        kind = event.get("type")
        if kind == _TEXT_DELTA:
            return GROW, event, event
        if event.get("item") and (event.get("response") or not self.streamed(event)):
            raise UnreadableError("An event of the response is of two kinds at once.")
        if isinstance(event.get("item"), dict):
            return OPEN if kind == "response.output_item.added" else CLOSE, event, event
        if not self.streamed(event):
            return FINISH, event, event["output"]
        if isinstance(event.get("response"), dict):
            return FINISH if kind in _ENDINGS else BEGIN, event, event["response"].get("output")
        if kind == "response.output_item.added":
            return OTHER, event, None
        if "output_index" in event or "item_id" in event or string(kind).startswith(tuple(_ARGUMENT_EVENTS.values())):
            return CLOSE if kind in _TEXT_CLOSINGS else GROW, event, event
        return FINISH if kind == "error" or kind in _ENDINGS or event.get("error") else OTHER, event, None

    def read(self, event: Json) -> Pace:
        self._in_stream = self.streamed(event)
        if not self.id:
            self.id = string((event.get("response") or ({} if self._in_stream else event)).get("id"))
        pace = super().read(event)
        if pace is FLOW and not self.mentions:
            self._last_sequence = event.get("sequence_number") or 0
        return pace

    def index_of(self, holder: Json) -> int:
        given = None if holder.get("output_index") is None else super().index_of(holder)
        return self._numbering.index(holder, given, self.next_index, self.seen)

    def read_step(self, step: Step, index: int, body: Json) -> None:
        kind = string(body.get("type"))
        if kind == _TEXT_DELTA:
            self._say((index, body.get("content_index") or 0), body["delta"])
        elif isinstance(body.get("item"), dict):
            self._take_item(index, body["item"], opening=step is OPEN)
        elif kind.startswith(tuple(_ARGUMENT_EVENTS.values())):
            self._take_arguments(index, body)
        elif kind.startswith(_CALL_EVENTS) and index not in self.seen:
            raise UnreadableError("The response has arguments for a call that it never opened.")
        else:
            self._take_copies(index, body)
        self.note(index)

    def _take_arguments(self, index: int, event: Json) -> None:
        self._claim(index)
        draft = self.draft(index, {})
        if "delta" in event:
            draft.pieces.append(event["delta"] or "")
        else:
            draft.identify(None, event.get("name"), event.get("arguments") or event.get("input"))

    def _claim(self, index: int) -> None:
        if index in self.seen and index not in self.drafts:
            raise UnreadableError("A call in the response shares its index with another item.")

    def _take_item(self, index: int, item: Json, *, opening: bool = False) -> None:
        kind = string(item.get("type"))
        if items.client_runs(item) or (index in self.drafts and kind.endswith("_call")):
            self._claim(index)
            draft = self.draft(index, item)
            items.take_call(draft, item, opening=opening)
            # A stream that was resumed in the middle of a call has only the end of its deltas.
            if opening:
                self._opened.add(index)
            elif index not in self._opened and string(items.arguments_of(item)).endswith("".join(draft.pieces)):
                draft.pieces.clear()
        elif index in self.drafts:
            raise UnreadableError("A call in the response shares its index with another item.")
        elif kind.endswith("_call") or kind == "mcp_approval_request":
            arguments = item.get("arguments") or {
                key: item[key] for key in ("action", "code", "queries") if key in item
            }
            name = item.get("name") or kind.removesuffix("_call")
            hosted = self.host(index, item.get("call_id") or item.get("id"), name, arguments)
            hosted.result.append(readable([item[key] for key in _RESULT_KEYS if key in item]))
        elif items.is_output(item) and not opening:
            self.returned(item.get("call_id"), kind.removesuffix("_output"), readable(item.get("output")))
        elif _is_message(item):
            self._messages[index] = string(item.get("id"))
            if not opening:
                self._take_copies(index, {"item": item})

    def _take_copies(self, index: int, event: Json) -> None:
        for number, holder, key in _copies(event):
            if (index, number) not in self._spoken:
                self._say((index, number), holder[key])

    def _say(self, part: _Part, text: str) -> None:
        if text:
            if part[0] in self.drafts:
                raise UnreadableError("A call in the response shares its index with a message.")
            self.texts.append(text)
            self._owners.append(part)
            self._spoken.add(part)
            self._messages.setdefault(part[0], "")
            self.spoke_in(part[0])

    def read_blocks(self, blocks: list[Json]) -> list[int]:
        """Match each listed item with the streamed one that it repeats. A list may leave items out."""
        listed_calls = [item for item in blocks if items.client_runs(item)]
        calls: Any = dict(self.drafts)
        by_id = {draft.id: index for index, draft in calls.items()}
        paired, messages = len(calls) == len(listed_calls), iter(list(self._messages))
        known, open_text, pieces = set(self.seen), self.open_text, len(self.texts)
        indexes = []
        for position, item in enumerate(blocks):
            index: Any = None
            if items.client_runs(item):
                index = by_id.get(item.get("call_id"))
                index = index if index in calls else next(iter(calls)) if paired else None
                calls.pop(index, None)
            elif _is_message(item):
                index = next(messages, None)
            elif position in known:
                indexes.append(-1)
                continue
            indexes.append(self.next_index if index is None else index)
            self._take_item(indexes[-1], item)
            self.note(indexes[-1])
        self.open_text = open_text if len(self.texts) == pieces else None
        self._listed_only |= not known
        return indexes

    def revise(self, event: Json, place: Any, plan: Plan) -> list[Json]:
        if self._reworded is None:
            self._reworded = {}
            for part, piece in zip(self._owners[: plan.flowed], self.texts, strict=False):
                self._reworded.setdefault(part, []).append(piece)
        if self._sequence is None and isinstance(event.get("sequence_number"), int):
            self._sequence = event["sequence_number"]
        step, _, output = self.step(event)
        # The ChatGPT backend lists nothing at the end, and nothing is added to such a list.
        lists = step is FINISH and isinstance(output, list) and (bool(output) or not self.seen)
        before = []
        if step is FINISH and self._in_stream and not (self._listed_only and output) and (text := plan.addition()):
            before = self.append(text)
        events = before + super().revise(event, place, plan)
        if lists and self._added:
            output.insert(self._position(place, plan), self._added[1])
        for each in events if self._sequence is not None else ():
            each["sequence_number"], self._sequence = self._sequence, (self._sequence or 0) + 1
        return events

    def _position(self, indexes: list[int], plan: Plan) -> int:
        """Where the added message belongs in the revised list."""
        at = self._added[0] if self._added else 0
        kept = [
            position if index < 0 else index
            for position, index in enumerate(indexes)
            if index not in self.drafts or not plan.strips(self.drafts[index])
        ]
        return next((position for position, index in enumerate(kept) if index >= at), len(kept))

    def reword(self, step: Step, index: int, body: Json, plan: Plan) -> None:
        reworded = self._reworded if self._reworded is not None else {}
        if body.get("type") == _TEXT_DELTA:
            copies = [(body.get("content_index") or 0, body, "delta")]
        elif index < 0 or (step is OPEN and "item" in body):
            return
        else:
            copies = _copies({"item": body} if step is OPEN else body)
        for number, holder, key in copies:
            part, old = (index, number), holder[key]
            if old and (key == "delta" or part not in reworded):
                holder[key] = plan.text(old)
                reworded.setdefault(part, []).append(holder[key])
                self._changed.update([part] if holder[key] != old else [])
            elif key != "delta" and part in self._changed:
                holder[key] = "".join(reworded[part])

    def append(self, text: str) -> list[Json]:
        if self.open_text is not None and self._reworded is not None:
            self._reworded[self._owners[-1]].append(text)
            self._changed.add(self._owners[-1])
        return super().append(text)

    def insert_text(self, index: int, text: str) -> list[Json]:
        events = super().insert_text(index, text)
        self._added = index, events[-1]["item"]
        return events

    def text_block(self, text: str) -> Json:
        return message_item(text, f"msg_{hashlib.sha256((self.id + text).encode(errors='replace')).hexdigest()[:32]}")

    def call_block(self, original: Json, call: Call) -> Json:
        return {**items.call_item(call, original), "status": "completed"}

    def block_events(self, index: int, block: Json) -> list[Json]:
        at = {"item_id": block.get("id", ""), "output_index": index}
        if _is_message(block):
            [part], at = block["content"], {**at, "content_index": 0}
            empty: Json = {"content": []}
            inner = [
                {"type": "response.content_part.added", **at, "part": {**part, "text": ""}},
                {"type": _TEXT_DELTA, **at, "delta": part["text"], "logprobs": []},
                {"type": "response.output_text.done", **at, "text": part["text"], "logprobs": []},
                {"type": "response.content_part.done", **at, "part": part},
            ]
        else:
            key, name = items.ARGUMENT_KEYS[block["type"]], _ARGUMENT_EVENTS[block["type"]]
            empty = {key: ""}
            inner = [
                {"type": f"{name}.delta", **at, "delta": block[key]},
                {"type": f"{name}.done", **at, key: block[key]},
            ]
        opening = {**block, **empty, "status": "in_progress"}
        return [
            {"type": "response.output_item.added", "output_index": index, "item": opening},
            *inner,
            {"type": "response.output_item.done", "output_index": index, "item": block},
        ]

    def text_delta(self, index: int, text: str) -> Json:
        at = {"item_id": self._messages[index], "output_index": index, "content_index": self._owners[-1][1]}
        return {"type": _TEXT_DELTA, **at, "delta": text, "logprobs": []}

    def correct_stop(self, event: Json) -> None:
        """A response's status does not say whether it has calls."""

    def keep_alive(self, *, first: bool, text_held: bool) -> Json | None:
        # OpenAI sends this event itself. Codex counts only data events; the SDKs want `response.created` first.
        return None if first else {"type": "keepalive", "sequence_number": self._last_sequence}


def message_item(text: str, item_id: str) -> Json:
    """A finished message from the model."""
    part = {"type": "output_text", "text": text, "annotations": []}
    return {"type": "message", "id": item_id, "role": "assistant", "status": "completed", "content": [part]}


def _is_message(item: Json) -> bool:
    return (item.get("type") or "message", item.get("role") or "assistant") == ("message", "assistant")


def _copies(event: Json) -> list[tuple[int, Json, str]]:
    """The finished texts in an event: each one's number in its message, and the object and key that hold it."""
    kind, number = event.get("type"), event.get("content_index") or 0
    if kind == "response.output_text.done":
        return [(number, event, "text")]
    if kind == "response.content_part.done":
        return [(number, part, "text") for part in text_parts([event["part"]])]
    item = event.get("item")
    if not isinstance(item, dict) or not _is_message(item):
        return []
    if isinstance(item.get("content"), str):
        return [(0, item, "content")]
    return [(at, part, "text") for at, part in enumerate(item.get("content") or ()) if text_parts([part])]
