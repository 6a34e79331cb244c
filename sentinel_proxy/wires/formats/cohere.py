"""Cohere's second chat API. Content blocks and calls are numbered apart, and a plan counts as thinking."""

import re
from typing import Any

from sentinel_proxy.conversation import Json
from sentinel_proxy.errors import UnreadableError
from sentinel_proxy.wires.documents import listed, string
from sentinel_proxy.wires.drafts import Draft
from sentinel_proxy.wires.messages import MessageHistory, MessageReader, call_nodes, take_call
from sentinel_proxy.wires.reader import END, FLOW, FOLLOW, HOLD, LINGER, Pace, Plan, text_parts
from sentinel_proxy.wires.wire import Wire, has_messages

_USAGE = {kind: {"input_tokens": 0, "output_tokens": 0} for kind in ("billed_units", "tokens")}


class CohereReader(MessageReader):
    """In a stream, `content` and `tool_calls` are single objects, except in the opening event."""

    def __init__(self) -> None:
        super().__init__()
        self._blocks = 0
        self._open_text: int | None = None
        self._text_closed = False

    @staticmethod
    def recognises(event: Json) -> bool:
        streamed = string(event.get("type")).startswith(("message-", "content-", "tool-call-"))
        return streamed or ("finish_reason" in event and isinstance(event.get("message"), dict))

    def read(self, event: Json) -> Pace:
        kind, index, message = string(event.get("type")), event.get("index") or 0, _message(event)
        self.place = []
        if kind.startswith("tool-call-"):
            self.place = [draft := self.draft(("streamed", index), event)]
            for node in call_nodes(dict(message)):
                take_call(draft, node, whole=False)
            return HOLD
        if kind.startswith("content-") and call_nodes(dict(message)):
            raise UnreadableError("An event of the response is of two kinds at once.")
        if kind in ("content-start", "content-delta"):
            self._blocks, pieces = max(self._blocks, index + 1), len(self.texts)
            self.say(text_parts([message.get("content") or {}]))
            if len(self.texts) > pieces:
                self._open_text, self._text_closed = index, False
            return FLOW
        if kind == "content-end" and index == self._open_text:
            self._text_closed = True
            return LINGER
        self.place = self.read_message(dict(message))
        if kind == "message-end" or not kind:
            return END
        return HOLD if self.place else FLOW if kind in ("message-start", "tool-plan-delta") else FOLLOW

    def caught_up(self) -> None:
        if self._text_closed:
            self._open_text = None

    def revise(self, event: Json, place: Any, plan: Plan) -> list[Json]:
        kind, message = string(event.get("type")), _message(event)
        if kind in ("content-start", "content-delta"):
            plan.reword(text_parts([message.get("content") or {}]))
            return [event]
        before = self.append(text) if kind not in ("", "message-start") and (text := plan.addition()) else []
        if kind.startswith("tool-call-"):
            return before + self._revise_call(event, place[0], plan)
        self.revise_text(message, plan)
        self.revise_calls(message, iter(place), plan, whole=True)
        if not kind and message and (text := plan.addition()):
            message["content"] = [*listed(message, "content"), {"type": "text", "text": text}]
        holder = event.get("delta") or event
        if plan.strips_all and holder.get("finish_reason") == "TOOL_CALL":
            holder["finish_reason"] = "COMPLETE"
        return [*before, event]

    def _revise_call(self, event: Json, draft: Draft, plan: Plan) -> list[Json]:
        if draft not in plan.withheld:
            event.update({"index": plan.kept[draft]} if plan.withheld else {})
            return [event]
        if not (stand_in := plan.stand_in(draft)):
            return []
        node: Json = {}
        self.write_call(node, stand_in, draft.id)
        piece = {"function": {"arguments": node["function"]["arguments"]}}
        node["function"]["arguments"] = ""
        return _events("tool-call", plan.kept[draft], "tool_calls", node, piece)

    def append(self, text: str) -> list[Json]:
        if self._open_text is None:
            return _text_events(self._blocks, text)
        return _text_events(self._open_text, text)[1:2]


def _message(event: Json) -> Json:
    message = (event.get("delta") or event).get("message")
    return message if isinstance(message, dict) else {}


def _events(kind: str, index: int, key: str, opening: Json, piece: Json) -> list[Json]:
    return [
        {"type": f"{kind}-start", "index": index, "delta": {"message": {key: opening}}},
        {"type": f"{kind}-delta", "index": index, "delta": {"message": {key: piece}}},
        {"type": f"{kind}-end", "index": index},
    ]


def _text_events(index: int, text: str) -> list[Json]:
    return _events("content", index, "content", {"type": "text", "text": ""}, {"text": text})


class CohereHistory(MessageHistory):
    """Chat Completions' history, but a reply with calls has no `content` at all."""

    reader = CohereReader

    def clear_content(self, message: Json) -> None:
        message.pop("content", None)


class Cohere(Wire):
    """`POST /v2/chat`."""

    name = "cohere"
    reader, history = CohereReader, CohereHistory
    paths = re.compile(r"/v2/chat$")
    name_key = "type"

    def fits(self, request: Json) -> bool:
        return has_messages(request)

    def whole(self, text: str, model: str, serial: str, target: str) -> Json:
        message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
        return {"id": serial, "message": message, "finish_reason": "COMPLETE", "usage": _USAGE}

    def events(self, whole: Json) -> list[Json]:
        return [
            {"id": whole["id"], "type": "message-start", "delta": {"message": {"role": "assistant"}}},
            *_text_events(0, whole["message"]["content"][0]["text"]),
            {"type": "message-end", "delta": {"finish_reason": "COMPLETE", "usage": _USAGE}},
        ]

    def error(self, status: int, message: str) -> Json:
        return {"message": message}

    def error_event(self, message: str) -> Json:
        return {"type": "message-end", "delta": {"finish_reason": "ERROR", "error": message}}
