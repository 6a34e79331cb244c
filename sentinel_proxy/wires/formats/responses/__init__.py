"""OpenAI Responses, over HTTP and a WebSocket, on the API, Azure, gateways and the ChatGPT backend."""

import re
import time

from sentinel_proxy.conversation import Json
from sentinel_proxy.wires.documents import listed
from sentinel_proxy.wires.formats.chat import openai_error
from sentinel_proxy.wires.formats.responses.history import ResponsesHistory
from sentinel_proxy.wires.formats.responses.reader import ResponsesReader, message_item
from sentinel_proxy.wires.wire import Wire

_BASE = r"(?:^|/v\d+|/codex|/openai)/responses"
_USAGE = {
    "input_tokens": 0,
    "input_tokens_details": {"cached_tokens": 0},
    "output_tokens": 0,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 0,
}


class Responses(Wire):
    """`POST /v1/responses`."""

    name = "responses"
    reader, history = ResponsesReader, ResponsesHistory
    paths = re.compile(rf"{_BASE}$")
    likely_paths = re.compile(r"/responses$")
    counting_paths = re.compile(r"/responses/(input_tokens|compact)$")
    fetching_paths = re.compile(rf"(?:{_BASE}/|/responses/(?=resp_))(?P<id>[^/]{{6,}})(?:/cancel)?$")
    name_key = "type"

    def fits(self, request: Json) -> bool:
        # A stored prompt can supply the model and the input.
        stored = isinstance(request.get("prompt"), dict) or "previous_response_id" in request
        return stored or ("model" in request and "messages" not in request) or isinstance(request.get("input"), list)

    def resembles(self, request: Json) -> bool:
        if "model" not in request or "input" not in request:
            return False
        first = listed(dict(request), "input")[:1]
        typical = not {"tools", "previous_response_id", "max_output_tokens"}.isdisjoint(request)
        return not isinstance(request["input"], dict) and (
            typical or any(isinstance(item, dict) and "role" in item for item in first)
        )

    def whole(self, text: str, model: str, serial: str, target: str) -> Json:
        head = {"id": f"resp_{serial}", "object": "response", "created_at": int(time.time()), "model": model}
        settings = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        output = [message_item(text, f"msg_{serial[-32:]}")]
        return {**head, "status": "completed", "output": output, **settings, "usage": _USAGE}

    def events(self, whole: Json) -> list[Json]:
        events = [
            {"type": "response.created", "response": {**whole, "status": "in_progress", "output": []}},
            *ResponsesReader().block_events(0, whole["output"][0]),
            {"type": "response.completed", "response": whole},
        ]
        return [{**event, "sequence_number": number} for number, event in enumerate(events)]

    def error(self, status: int, message: str) -> Json:
        return openai_error(status, message)

    def error_event(self, message: str) -> Json:
        # The reference puts the fields at the top; the SDKs raise, and Codex reports, only what is under `error`.
        body = openai_error(502, message)
        return {
            "type": "error",
            "code": body["error"]["code"],
            "message": message,
            "param": None,
            "status": 502,
            **body,
        }
