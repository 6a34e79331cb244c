"""Bedrock Converse. Amazon's own models use the same shapes under InvokeModel."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from sentinel_proxy.conversation import Call, Json, Output, Tool
from sentinel_proxy.errors import UnreadableError
from sentinel_proxy.wires.block_history import BlockHistory
from sentinel_proxy.wires.blocks import BEGIN, CLOSE, FINISH, GROW, OPEN, OTHER, BlockReader, Step
from sentinel_proxy.wires.documents import dig, dump, listed, string
from sentinel_proxy.wires.drafts import Draft
from sentinel_proxy.wires.framings.aws import EventStream
from sentinel_proxy.wires.framings.base import Framing
from sentinel_proxy.wires.history import function_tool
from sentinel_proxy.wires.readable import Slot, readable, slots
from sentinel_proxy.wires.reader import Reader, text_parts
from sentinel_proxy.wires.wire import INVOKE, Wire, has_messages

_STEPS = {
    "contentBlockDelta": (GROW, "delta"),
    "contentBlockStart": (OPEN, "start"),
    "contentBlockStop": (CLOSE, ""),
    "messageStart": (BEGIN, ""),
    "messageStop": (FINISH, ""),
}


class ConverseReader(BlockReader):
    """A text block has no opening event."""

    index_key = "contentBlockIndex"

    def __init__(self) -> None:
        super().__init__()
        self._results: dict[int, Draft] = {}

    @staticmethod
    def recognises(event: Json) -> bool:
        return not _STEPS.keys().isdisjoint(event) or _is_whole(event)

    def streamed(self, event: Json) -> bool:
        return not _is_whole(event)

    def step(self, event: Json) -> tuple[Step, Json, Any]:
        if _is_whole(event):
            return FINISH, event, event["output"]["message"].get("content")
        kinds = [kind for kind in event if kind in _STEPS]
        if len(kinds) > 1:
            raise UnreadableError("An event of the response is of two kinds at once.")
        if not kinds:
            return OTHER, event, None
        step, key = _STEPS[kinds[0]]
        return step, event[kinds[0]], event[kinds[0]].get(key) or {}

    def parts(self, body: Json) -> list[Json]:
        return text_parts(body["citationsContent"].get("content") if "citationsContent" in body else [body])

    def take_block(self, index: int, block: Json) -> None:
        if use := block.get("toolUse"):
            fields = use.get("toolUseId"), use.get("name"), use.get("input")
            if use.get("type") == "server_tool_use":
                self.host(index, *fields)
            else:
                self.draft(index, block).identify(*fields)
        elif result := block.get("toolResult"):
            self._results[index] = self.returned(result.get("toolUseId"), "result", readable(result.get("content")))

    def take_delta(self, index: int, delta: Json) -> None:
        if "toolUse" in delta:
            self.take_arguments(index, delta["toolUse"].get("input"))
        elif "toolResult" in delta and index in self._results:
            self._results[index].result.append(readable(delta["toolResult"]))

    def text_block(self, text: str) -> Json:
        return {"text": text}

    def call_block(self, original: Json, call: Call) -> Json:
        return {"toolUse": {**original["toolUse"], "name": call.name, "input": call.arguments}}

    def block_events(self, index: int, block: Json) -> list[Json]:
        at = {self.index_key: index}
        if "text" in block:
            return [self.text_delta(index, block["text"]), {"contentBlockStop": at}]
        use = dict(block["toolUse"])
        piece = {"input": dump(use.pop("input")).decode()}
        return [
            {"contentBlockStart": {**at, "start": {"toolUse": use}}},
            {"contentBlockDelta": {**at, "delta": {"toolUse": piece}}},
            {"contentBlockStop": at},
        ]

    def text_delta(self, index: int, text: str) -> Json:
        return {"contentBlockDelta": {self.index_key: index, "delta": {"text": text}}}

    def correct_stop(self, event: Json) -> None:
        holder = event.get("messageStop", event)
        if holder.get("stopReason") == "tool_use":
            holder["stopReason"] = "end_turn"


def _is_whole(event: Json) -> bool:
    return isinstance(event.get("output"), dict) and "message" in event["output"]


class ConverseHistory(BlockHistory):
    """Results are `toolResult` blocks in a user message, and roles must alternate."""

    def scan(self) -> None:
        self.add_texts("system", self.request, "system")
        self.scan_messages()

    def text_part(self, text: str) -> Json:
        return {"text": text}

    def is_output(self, block: Json) -> bool:
        return "toolResult" in block

    def read_reply(self, messages: list[Json]) -> Reader:
        reader = ConverseReader()
        reader.read_blocks([block for message in messages for block in self.blocks(message)])
        return reader

    def output(self, node: Json) -> Output:
        return Output(string(node["toolResult"].get("toolUseId")), readable(node["toolResult"].get("content")))

    def output_slots(self, node: Json) -> Iterator[Slot]:
        return slots([node["toolResult"].get("content")], 0)

    def put_on_output(self, node: Json, text: str) -> None:
        node["toolResult"]["content"] = [self.text_part(text), *listed(node["toolResult"], "content")]

    def call_block(self, call: Call) -> Json:
        return {"toolUse": {"toolUseId": call.id, "name": call.name, "input": call.arguments}}

    def output_block(self, call: Call) -> Json:
        return {"toolResult": {"toolUseId": call.id}}

    def write_call(self, node: Json, call: Call) -> str:
        node["toolUse"].update(name=call.name, input=call.arguments)
        return string(node["toolUse"].get("toolUseId"))

    def write_output(self, node: Json, call: Call, text: str) -> None:
        node["toolResult"]["content"] = [self.text_part(text)]

    def tidy(self, messages: list[Json]) -> list[Json]:
        runs = (list(run) for _, run in groupby(messages, lambda message: message.get("role")))
        return [{**run[0], "content": [block for each in run for block in self.blocks(each)]} for run in runs]

    def tools(self) -> Iterator[tuple[Tool, Json]]:
        for tool in listed(self.request.get("toolConfig") or {}, "tools"):
            if spec := tool.get("toolSpec"):
                yield function_tool(spec, dig(spec, "inputSchema", "json"))

    def json_only(self) -> bool:
        return bool(dig(self.request, "outputConfig", "textFormat"))


class Converse(Wire):
    """`POST /model/ID/converse` and `converse-stream`."""

    name = "converse"
    reader, history = ConverseReader, ConverseHistory
    paths = re.compile(rf"/model/.+/converse(-stream)?$|{INVOKE}")

    def fits(self, request: Json) -> bool:
        # A managed prompt needs no messages.
        return has_messages(request) or "promptVariables" in request

    def resembles(self, request: Json) -> bool:
        if not {"inferenceConfig", "toolConfig", "schemaVersion"}.isdisjoint(request):
            return True
        return any("text" in block and "type" not in block for block in listed(request["messages"][0], "content"))

    def streams(self, request: Json, target: str) -> bool:
        return "/converse-stream" in target

    def framing(self, target: str) -> Framing:
        return EventStream()

    def whole(self, text: str, model: str, serial: str, target: str) -> Json:
        return {
            "output": {"message": {"role": "assistant", "content": [{"text": text}]}},
            "stopReason": "end_turn",
            "usage": {"inputTokens": 0, "outputTokens": 0, "totalTokens": 0},
            "metrics": {"latencyMs": 0},
        }

    def events(self, whole: Json) -> list[Json]:
        return [
            {"messageStart": {"role": "assistant"}},
            *ConverseReader().block_events(0, whole["output"]["message"]["content"][0]),
            {"messageStop": {"stopReason": "end_turn"}},
            {"metadata": {"usage": whole["usage"], "metrics": whole["metrics"]}},
        ]

    def error(self, status: int, message: str) -> Json:
        return {"message": message}
