"""Ollama's own chat API: JSON lines, in which a call comes whole and its arguments are an object."""

import re
from datetime import UTC, datetime
from typing import Any

from sentinel_proxy.conversation import Call, Json
from sentinel_proxy.wires.documents import listed, string
from sentinel_proxy.wires.framings.base import Framing
from sentinel_proxy.wires.framings.values import Lines
from sentinel_proxy.wires.messages import MessageHistory, MessageReader
from sentinel_proxy.wires.reader import END, FLOW, HOLD, Pace, Plan
from sentinel_proxy.wires.wire import Wire, has_messages


class OllamaReader(MessageReader):
    """A response that is not streamed is the last line alone."""

    def __init__(self) -> None:
        super().__init__()
        self._head: Json = {}
        self._kept = 0

    @staticmethod
    def recognises(event: Json) -> bool:
        return "done" in event and isinstance(event.get("message"), dict)

    def read(self, event: Json) -> Pace:
        self._head = self._head or {key: event[key] for key in ("model", "created_at") if key in event}
        self.place = self.read_message(_message(event))
        return END if event.get("done") or "error" in event else HOLD if self.place else FLOW

    def revise(self, event: Json, place: Any, plan: Plan) -> list[Json]:
        if not (message := _message(event)):
            return [*(self.append(text) if (text := plan.addition()) else ()), event]
        self.revise_text(message, plan)
        if text := plan.addition():
            message["content"] = text
        self.revise_calls(message, iter(place), plan, whole=True)
        for node in listed(message, "tool_calls"):
            if plan.withheld and "index" in node.get("function", ()):
                node["function"]["index"] = self._kept
            self._kept += 1
        return [event]

    @staticmethod
    def write_call(node: Json, call: Call, call_id: str, *, legacy: bool = False) -> None:
        node.update({"id": call_id} if call_id else {})
        node["function"] = {**node.get("function", {}), "name": call.name, "arguments": call.arguments}

    def append(self, text: str) -> list[Json]:
        return [{**self._head, "message": {"role": "assistant", "content": text}, "done": False}]

    def keep_alive(self, *, first: bool, text_held: bool) -> Json | None:
        return self.append("")[0]


def _message(event: Json) -> Json:
    message = event.get("message")
    return message if isinstance(message, dict) else {}


class OllamaHistory(MessageHistory):
    """A result names its tool, and older clients send no ids."""

    reader = OllamaReader

    def output_head(self, call: Call) -> Json:
        return {"role": "tool", "tool_name": call.name, **({"tool_call_id": call.id} if call.id else {})}

    def clear_content(self, message: Json) -> None:
        message["content"] = ""

    def json_only(self) -> bool:
        return bool(self.request.get("format"))


class Ollama(Wire):
    """`POST /api/chat`, a path that many web applications have too."""

    name = "ollama"
    reader, history = OllamaReader, OllamaHistory
    paths = re.compile(r"^(/ollama)?/api/chat$")
    likely_paths = re.compile(r"/api/chat$")

    def fits(self, request: Json) -> bool:
        return has_messages(request) and bool(string(request.get("model")))

    def streams(self, request: Json, target: str) -> bool:
        return request.get("stream") is not False

    def framing(self, target: str) -> Framing:
        return Lines()

    def whole(self, text: str, model: str, serial: str, target: str) -> Json:
        head = {"model": model, "created_at": datetime.now(UTC).isoformat()}
        end = {"done": True, "done_reason": "stop", "prompt_eval_count": 0, "eval_count": 0}
        return {**head, "message": {"role": "assistant", "content": text}, **end}

    def events(self, whole: Json) -> list[Json]:
        first = {key: whole[key] for key in ("model", "created_at", "message")}
        return [{**first, "done": False}, {**whole, "message": {"role": "assistant", "content": ""}}]

    def error(self, status: int, message: str) -> Json:
        return {"error": message}
