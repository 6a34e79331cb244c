"""Gemini Interactions: a reply is a list of steps, and the provider can keep the history."""

import re
from collections.abc import Iterator
from typing import Any

from sentinel_proxy.conversation import Call, Json, Output, Tool
from sentinel_proxy.errors import UnreadableError
from sentinel_proxy.wires.blocks import BEGIN, CLOSE, FINISH, GROW, OPEN, OTHER, WIND_UP, BlockReader, Step
from sentinel_proxy.wires.documents import dump, listed, string
from sentinel_proxy.wires.formats.gemini import google_error
from sentinel_proxy.wires.history import History, function_tool
from sentinel_proxy.wires.readable import Slot, has_text, put_on_json, readable, slots
from sentinel_proxy.wires.reader import Pace, Plan, Reader, text_parts
from sentinel_proxy.wires.wire import Wire

_STEPS = {"step.start": (OPEN, "step"), "step.delta": (GROW, "delta"), "step.stop": (CLOSE, "")}


class InteractionsReader(BlockReader):
    """The closing event may repeat the steps."""

    @staticmethod
    def recognises(event: Json) -> bool:
        kind = string(event.get("event_type"))
        return kind.startswith(("interaction.", "step.")) or event.get("object") == "interaction" or "steps" in event

    def streamed(self, event: Json) -> bool:
        return "event_type" in event

    def read(self, event: Json) -> Pace:
        self.id = self.id or string((event.get("interaction") or event).get("id"))
        if event.get("outputs") or string(event.get("event_type")).startswith("content."):
            raise UnreadableError("The response is in an older form of Interactions, which has no `steps`.")
        return super().read(event)

    def step(self, event: Json) -> tuple[Step, Json, Any]:
        kind = string(event.get("event_type"))
        if kind in _STEPS:
            step, key = _STEPS[kind]
            return step, event, event.get(key) or {}
        if not kind:
            return FINISH, event, event.get("steps")
        steps = (event.get("interaction") or {}).get("steps")
        if kind == "interaction.completed":
            return FINISH, event, steps
        if kind == "error" or event.get("status") in ("requires_action", "completed"):
            return WIND_UP, event, steps
        return BEGIN if "interaction" in event else OTHER, event, steps

    def read_blocks(self, blocks: list[Json]) -> list[int]:
        if not self.seen:
            return super().read_blocks(blocks)
        known = {draft.id: index for index, draft in self.drafts.items()}
        indexes: list[Any] = []
        for block in blocks:
            indexes.append(known.pop(string(block.get("id")), self.next_index) if _is_call(block) else -1)
            if _is_call(block):
                self.take_block(indexes[-1], block)
                self.note(indexes[-1])
        return indexes

    def reword(self, step: Step, index: int, body: Json, plan: Plan) -> None:
        if index >= 0:  # Not the repeat of a streamed step.
            super().reword(step, index, body, plan)

    def parts(self, body: Json) -> list[Json]:
        return text_parts(body.get("content") if body.get("type") == "model_output" else [body])

    def take_block(self, index: int, block: Json) -> None:
        kind = string(block.get("type"))
        if _is_call(block):
            self.draft(index, block).identify(block.get("id"), block.get("name"), block.get("arguments"))
        elif kind.endswith("_call"):
            self.host(index, block.get("id"), block.get("name") or kind.removesuffix("_call"), block.get("arguments"))
        elif kind.endswith("_result"):
            self.returned(block.get("call_id"), kind.removesuffix("_result"), readable(block.get("result")))

    def take_delta(self, index: int, delta: Json) -> None:
        if delta.get("type") == "arguments_delta":
            self.take_arguments(index, delta.get("arguments") or delta.get("partial_arguments"))
        elif index in self.hosted and not _is_call(delta):
            self.hosted[index].identify(delta.get("id"), None, delta.get("arguments"))
        else:
            self.take_block(index, delta)

    def text_block(self, text: str) -> Json:
        return {"type": "model_output", "content": [{"type": "text", "text": text}]}

    def call_block(self, original: Json, call: Call) -> Json:
        return {**original, "name": call.name, "arguments": call.arguments}

    def block_events(self, index: int, block: Json) -> list[Json]:
        if _is_call(block):
            piece = {"type": "arguments_delta", "arguments": dump(block["arguments"]).decode()}
            empty, delta = {**block, "arguments": {}}, {"event_type": "step.delta", "index": index, "delta": piece}
        else:
            empty, delta = {"type": "model_output"}, self.text_delta(index, block["content"][0]["text"])
        opening = {"event_type": "step.start", "index": index, "step": empty}
        return [opening, delta, {"event_type": "step.stop", "index": index}]

    def text_delta(self, index: int, text: str) -> Json:
        return {"event_type": "step.delta", "index": index, "delta": {"type": "text", "text": text}}

    def correct_stop(self, event: Json) -> None:
        holder = event.get("interaction") or event
        if holder.get("status") == "requires_action":
            holder["status"] = "completed"

    def keep_alive(self, *, first: bool, text_held: bool) -> Json | None:
        status = {"event_type": "interaction.status_update", "interaction_id": self.id, "status": "in_progress"}
        return None if first else status


def _is_call(block: Json) -> bool:
    return block.get("type") == "function_call"


class InteractionsHistory(History):
    """The input is a string, or a list of steps or parts. A result stands alone or inside the user's step."""

    messages_key, previous_key = "input", "previous_interaction_id"

    def scan(self) -> None:
        self.add_texts("system", self.request, "system_instruction")
        if isinstance(self.request.get("input"), str):
            self.add_texts("user", self.request, "input")
        for step in listed(self.request, "input"):
            kind = step.get("type")
            if kind == "user_input" or step.get("role") == "user":
                self._scan_user(step)
            elif kind == "function_result":
                self.sites.append(("output", step, step))
            elif kind == "text":
                self.sites.append(("user", self.request, step))
            elif kind not in ("image", "audio", "video", "document"):
                self.add_reply(step)

    def _scan_user(self, step: Json) -> None:
        if isinstance(step.get("content"), str):
            self.add_texts("user", step, "content")
        for part in listed(step, "content"):
            if part.get("type") == "function_result":
                self.sites.append(("output", step, part))
            elif has_text(part):
                self.sites.append(("user", step, part))

    def read_reply(self, messages: list[Json]) -> Reader:
        reader = InteractionsReader()
        reader.read_blocks([step for message in messages for step in _steps(message)])
        return reader

    def output(self, node: Json) -> Output:
        text = "\n".join(holder[key] for holder, key in self.output_slots(node))
        return Output(string(node.get("call_id")), text, string(node.get("name")))

    def output_slots(self, node: Json) -> Iterator[Slot]:
        return slots(node, "result", free=isinstance(node["result"], dict)) if "result" in node else iter(())

    def put_on_output(self, node: Json, text: str) -> None:
        if isinstance(node.get("result"), dict):
            node["result"] = put_on_json(node["result"], text)
        else:
            self.put_on(node, "result", text)

    def write_call(self, node: Json, call: Call) -> str:
        node.update(name=call.name, arguments=call.arguments)
        return string(node.get("id"))

    def add_call(self, messages: list[Json], call: Call) -> None:
        self.insert_call(
            messages, {"type": "function_call", "id": call.id, "name": call.name, "arguments": call.arguments}
        )

    def write_output(self, node: Json, call: Call, text: str) -> None:
        node.update(name=call.name, result=text, is_error=True)

    def add_output(self, reply: int | None, call: Call, text: str) -> None:
        self.write_output(node := {"type": "function_result", "call_id": call.id}, call, text)
        self.insert_output(reply, node)

    def as_messages(self, text: str) -> list[Json]:
        return [{"type": "user_input", "content": [self.text_part(text)]}]

    def is_empty(self, message: Json) -> bool:
        return "content" in message and not message["content"]

    def tools(self) -> Iterator[tuple[Tool, Json]]:
        return (function_tool(tool, tool.get("parameters")) for tool in listed(self.request, "tools"))

    def json_only(self) -> bool:
        formats = listed(dict(self.request), "response_format")
        types = [self.request.get("response_mime_type"), *(each.get("mime_type") for each in formats)]
        return "application/json" in types or any(each.get("type") in ("object", "array") for each in formats)


def _steps(message: Json) -> list[Json]:
    """A step, or the parts of a turn that has a role in place of a type."""
    if "type" in message:
        return [message]
    content = message.get("content")
    return [{"text": content}] if isinstance(content, str) else listed(message, "content")


class Interactions(Wire):
    """`POST /v1beta/interactions`."""

    name = "interactions"
    reader, history = InteractionsReader, InteractionsHistory
    paths = re.compile(r"/v1(alpha|beta)\d*/(projects/[^/]+/locations/[^/]+/)?interactions$")
    likely_paths = re.compile(r"/interactions$")
    fetching_paths = re.compile(
        r"/v1(?:alpha|beta)\d*/(?:projects/[^/]+/locations/[^/]+/)?interactions/(?P<id>[^/]+)(?:/cancel)?$"
    )
    name_key = "event_type"

    def fits(self, request: Json) -> bool:
        return "input" in request and ("model" in request or "agent" in request)

    def resembles(self, request: Json) -> bool:
        return not {"previous_interaction_id", "system_instruction", "generation_config"}.isdisjoint(request)

    def whole(self, text: str, model: str, serial: str, target: str) -> Json:
        head = {"id": f"resp_{serial}", "object": "interaction", "model": model}
        return {**head, "status": "completed", "steps": [InteractionsReader().text_block(text)]}

    def events(self, whole: Json) -> list[Json]:
        head = {key: value for key, value in whole.items() if key != "steps"}
        return [
            {"event_type": "interaction.created", "interaction": {**head, "status": "in_progress"}},
            *InteractionsReader().block_events(0, whole["steps"][0]),
            {"event_type": "interaction.completed", "interaction": head},
        ]

    def error(self, status: int, message: str) -> Json:
        return google_error(status, message)

    def error_event(self, message: str) -> Json:
        return {"event_type": "error", "error": {"code": "internal", "message": message}}
