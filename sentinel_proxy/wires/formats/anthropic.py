"""Anthropic Messages, also as Vertex and Bedrock's InvokeModel carry it."""

import re
from collections.abc import Iterator
from typing import Any

from sentinel_proxy.conversation import Call, Json, Output, Tool
from sentinel_proxy.errors import UnreadableError
from sentinel_proxy.wires.block_history import BlockHistory
from sentinel_proxy.wires.blocks import BEGIN, CLOSE, FINISH, GROW, OPEN, OTHER, WIND_UP, BlockReader, Step
from sentinel_proxy.wires.documents import dig, dump, listed, load_exactly, string
from sentinel_proxy.wires.history import function_tool
from sentinel_proxy.wires.readable import Slot, readable, slots
from sentinel_proxy.wires.reader import Reader
from sentinel_proxy.wires.wire import INVOKE, RAW_PREDICT, Wire, has_messages

_BINDING_BETA = "thinking-binding-controls-2026-08-01"
_ERROR_TYPES = {400: "invalid_request_error", 403: "permission_error", 413: "request_too_large"}
_BODY_KEYS = ("content", "content_block", "delta", "message")
_CONTAINERS = (dict, list)
_STEPS = {"content_block_stop": CLOSE, "message_delta": WIND_UP, "message_stop": FINISH, "error": FINISH}


class AnthropicReader(BlockReader):
    """Events are told by their fields, since clients take a missing `type` from the `event:` line."""

    @staticmethod
    def recognises(event: Json) -> bool:
        kind = string(event.get("type"))
        return kind.startswith(("message_", "content_block_")) or _is_message(event) or "content_block" in event

    def streamed(self, event: Json) -> bool:
        return not _is_message(event)

    def step(self, event: Json) -> tuple[Step, Json, Any]:
        kind, key = string(event.get("type")), ""
        for each in event:
            if each in _BODY_KEYS and isinstance(event[each], _CONTAINERS):
                if key:
                    raise UnreadableError("An event of the response is of two kinds at once.")
                key = each
        if key == "content_block":
            return OPEN, event, event[key]
        if key == "delta" and ("partial_json" in event[key] or ("index" in event and kind != "message_delta")):
            return GROW, event, event[key]
        if key == "message":
            return FINISH if kind == "message_stop" else BEGIN, event, event[key].get("content")
        if key == "content":
            return FINISH, event, event[key]
        return _STEPS.get(kind, OTHER), event, None

    def take_block(self, index: int, block: Json) -> None:
        kind = string(block.get("type"))
        if kind == "tool_use":
            self.draft(index, block).identify(block.get("id"), block.get("name"), block.get("input"))
        elif kind.endswith("_tool_use"):
            self.host(index, block.get("id"), block.get("name"), block.get("input"))
        elif kind.endswith("_tool_result"):
            self.returned(block.get("tool_use_id"), kind.removesuffix("_tool_result"), readable(block.get("content")))

    def take_delta(self, index: int, delta: Json) -> None:
        if "partial_json" in delta:
            self.take_arguments(index, delta["partial_json"])

    def text_block(self, text: str) -> Json:
        return {"type": "text", "text": text}

    def call_block(self, original: Json, call: Call) -> Json:
        return {**original, "name": call.name, "input": call.arguments}

    def block_events(self, index: int, block: Json) -> list[Json]:
        if block["type"] == "text":
            empty, delta = self.text_block(""), self.text_delta(index, block["text"])
        else:
            piece = {"type": "input_json_delta", "partial_json": dump(block["input"]).decode()}
            empty, delta = {**block, "input": {}}, {"type": "content_block_delta", "index": index, "delta": piece}
        opening = {"type": "content_block_start", "index": index, "content_block": empty}
        return [opening, delta, {"type": "content_block_stop", "index": index}]

    def text_delta(self, index: int, text: str) -> Json:
        return {"type": "content_block_delta", "index": index, "delta": {"type": "text_delta", "text": text}}

    def correct_stop(self, event: Json) -> None:
        holder = event.get("delta") or event.get("message") or event
        if holder.get("stop_reason") == "tool_use":
            holder["stop_reason"] = "end_turn"

    def keep_alive(self, *, first: bool, text_held: bool) -> Json | None:
        return super().keep_alive(first=first, text_held=text_held) or {"type": "ping"}


def _is_message(event: Json) -> bool:
    return isinstance(event.get("content"), list)


class AnthropicHistory(BlockHistory):
    """Results are `tool_result` blocks in a user message."""

    def scan(self) -> None:
        self.add_texts("system", self.request, "system")
        self.scan_messages()

    def is_output(self, block: Json) -> bool:
        return block.get("type") == "tool_result"

    def read_reply(self, messages: list[Json]) -> Reader:
        reader = AnthropicReader()
        reader.read_blocks([block for message in messages for block in self.blocks(message)])
        return reader

    def output(self, node: Json) -> Output:
        return Output(string(node.get("tool_use_id")), readable(node.get("content")), "", node.get("is_error") is True)

    def output_slots(self, node: Json) -> Iterator[Slot]:
        return slots(node, "content") if "content" in node else iter(())

    def put_on_output(self, node: Json, text: str) -> None:
        self.put_on(node, "content", text)

    def call_block(self, call: Call) -> Json:
        return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}

    def output_block(self, call: Call) -> Json:
        return {"type": "tool_result", "tool_use_id": call.id}

    def write_call(self, node: Json, call: Call) -> str:
        node.update(name=call.name, input=call.arguments)
        return string(node.get("id"))

    def write_output(self, node: Json, call: Call, text: str) -> None:
        # A cache marker may sit on a part of the content that goes.
        for part in listed(node, "content"):
            if "cache_control" in part:
                node.setdefault("cache_control", part["cache_control"])
        node.update(content=text, is_error=True)

    def tools(self) -> Iterator[tuple[Tool, Json]]:
        return (function_tool(tool, tool.get("input_schema")) for tool in listed(self.request, "tools"))

    def json_only(self) -> bool:
        return bool(self.request.get("output_format") or dig(self.request, "output_config", "format"))


class Anthropic(Wire):
    """`POST /v1/messages`."""

    name = "anthropic"
    reader, history = AnthropicReader, AnthropicHistory
    paths = re.compile(rf"/v1/messages$|{RAW_PREDICT}|{INVOKE}")
    likely_paths = re.compile(r"/messages$")
    counting_paths = re.compile(r"/messages/count_tokens$|/count-tokens:rawpredict$")
    name_key = "type"

    def fits(self, request: Json) -> bool:
        return has_messages(request)

    def resembles(self, request: Json) -> bool:
        tools = listed(request, "tools")
        typical = "system" in request or any("input_schema" in tool for tool in tools)
        return "anthropic_version" in request or ("max_tokens" in request and typical)

    def whole(self, text: str, model: str, serial: str, target: str) -> Json:
        head = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": model}
        stop = {"stop_reason": "end_turn", "stop_sequence": None}
        usage = {"input_tokens": 0, "output_tokens": 0}
        return {**head, "content": [{"type": "text", "text": text}], **stop, "usage": usage}

    def events(self, whole: Json) -> list[Json]:
        stop = {"stop_reason": "end_turn", "stop_sequence": None}
        return [
            {"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}},
            *AnthropicReader().block_events(0, whole["content"][0]),
            {"type": "message_delta", "delta": stop, "usage": whole["usage"]},
            {"type": "message_stop"},
        ]

    def error(self, status: int, message: str) -> Json:
        return {"type": "error", "error": {"type": _ERROR_TYPES.get(status, "api_error"), "message": message}}

    def retry(self, status: int, response: bytes, sent: bytes) -> tuple[bytes, dict[str, str]] | None:
        if status != 400 or b"prefix_mismatch_behavior" not in response:
            return None
        request = load_exactly(sent)
        # The models that bind thinking to its prefix think adaptively unless told otherwise.
        thinking = request["thinking"] = request.get("thinking") or {"type": "adaptive"}
        if (thinking.get("block_binding") or {}).get("prefix_mismatch_behavior"):
            return None  # The client has chosen, or this was the retry.
        thinking["block_binding"] = {"prefix_mismatch_behavior": "drop_block"}
        if string(request.get("anthropic_version")).startswith("bedrock"):
            request["anthropic_beta"] = [*listed(request, "anthropic_beta"), _BINDING_BETA]
            return dump(request), {}
        return dump(request), {"anthropic-beta": _BINDING_BETA}
