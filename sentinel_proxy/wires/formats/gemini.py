"""Gemini's `generateContent`: on the Gemini API, on Vertex, and wrapped for Code Assist (`v1internal`)."""

import re
from collections.abc import Iterator
from typing import Any

from sentinel_proxy.conversation import Call, Json, Output, Reply, Tool
from sentinel_proxy.errors import UnreadableError
from sentinel_proxy.wires.block_history import BlockHistory
from sentinel_proxy.wires.documents import listed, string
from sentinel_proxy.wires.drafts import Draft
from sentinel_proxy.wires.framings.base import Framing
from sentinel_proxy.wires.framings.sse import ServerSentEvents
from sentinel_proxy.wires.framings.values import Array
from sentinel_proxy.wires.history import function_tool
from sentinel_proxy.wires.limits import MAX_RESPONSE_NESTING
from sentinel_proxy.wires.readable import Slot, put_on_json, readable, slots
from sentinel_proxy.wires.reader import FLOW, FOLLOW, HOLD, Pace, Plan, Reader, text_parts
from sentinel_proxy.wires.wire import Wire

_UNSIGNED = "skip_thought_signature_validator"
"""Google's documented signature for a call that the model did not sign."""
_SNAKE = {
    name: re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)
    for name in (
        *("functionCall", "functionResponse", "functionDeclarations", "parametersJsonSchema", "systemInstruction"),
        *("generationConfig", "responseMimeType", "thoughtSignature", "finishReason", "generateContentRequest"),
        *("executableCode", "codeExecutionResult", "toolCall", "toolResponse", "partialArgs", "willContinue"),
    )
}
_PATH_STEP = re.compile(r"\.([^.\[]+)|\[(\d{1,6})\]|\[['\"]([^'\"]*)['\"]\]")
_STATUSES = {400: "INVALID_ARGUMENT", 403: "PERMISSION_DENIED", 413: "INVALID_ARGUMENT", 503: "UNAVAILABLE"}


def _key(holder: Json, name: str) -> str:
    """Google's JSON may spell any field in snake case."""
    return _SNAKE[name] if holder.get(name) is None and _SNAKE[name] in holder else name


def _get(holder: Json, name: str) -> Any:
    value = holder.get(name)
    return holder.get(_SNAKE[name]) if value is None else value


def _unwrapped(event: Json) -> Json:
    inner = event.get("response")
    if isinstance(inner, dict) and event.get("candidates"):
        raise UnreadableError("An event of the response has candidates in two places.")
    return inner if isinstance(inner, dict) else event


class GeminiReader(Reader):
    """Every event is a small response. Nothing marks the last one, so the reply ends with the body."""

    def __init__(self) -> None:
        super().__init__()
        self._wrapped = False
        self._growing: Draft | None = None
        self._assignments: dict[Draft, dict[str, list[Any]]] = {}
        self._signature: Json = {}

    @staticmethod
    def recognises(event: Json) -> bool:
        inner = event.get("response")
        return "candidates" in (inner if isinstance(inner, dict) else event)

    def read(self, event: Json) -> Pace:
        response = _unwrapped(event)
        self._wrapped |= response is not event
        self.place, pace = [], HOLD if "error" in event else FOLLOW
        for candidate in listed(response, "candidates"):
            parts = listed(candidate.get("content") or {}, "parts")
            self.place += self.read_parts(parts, speaks=not candidate.get("index"))
            pace = HOLD if self.place or pace is HOLD or _get(candidate, "finishReason") else FLOW
        return pace

    def read_parts(self, parts: list[Json], *, speaks: bool = True) -> list[Draft]:
        """Take in one candidate's parts, and return the draft of each that is a call."""
        self.say(text_parts(parts) if speaks else [])
        drafts = []
        for part in parts:
            if len(part) == 1 and "text" in part:
                continue
            if (call := _get(part, "functionCall")) is not None:
                if part.get("functionCall") is not None and part.get("function_call") is not None:
                    raise UnreadableError("A part of the response spells its call in two ways.")
                drafts.append(self._read_call(part, call))
            elif code := _get(part, "executableCode"):
                self.host(object(), code.get("id"), "code_execution", {"code": code.get("code")})
            elif use := _get(part, "toolCall"):
                self.host(object(), use.get("id"), string(use.get("toolType")).lower(), use.get("args"))
            elif result := _get(part, "codeExecutionResult"):
                self.returned(result.get("id"), "code_execution", string(result.get("output")))
            elif result := _get(part, "toolResponse"):
                self.returned(result.get("id"), string(result.get("toolType")), readable(result.get("response")))
        return drafts

    def _read_call(self, part: Json, call: Json) -> Draft:
        """Vertex can stream a call: a part with its name, then parts that each set or extend some values."""
        self.mentions += 1
        draft = self._growing if self._growing and not call.get("name") else self.draft(len(self.drafts), part)
        draft.identify(call.get("id"), call.get("name"), call.get("args"))
        for piece in _get(call, "partialArgs") or ():
            value = next((value for key, value in piece.items() if key.lower().endswith("value")), "")
            path = piece.get("jsonPath") or piece["json_path"]
            self._assignments.setdefault(draft, {}).setdefault(path, []).append(value)
        self._growing = draft if _get(call, "willContinue") else None
        return draft

    def reply(self) -> Reply:
        for draft, assignments in self._assignments.items():
            draft.copies.append(_assemble(assignments))
        return super().reply()

    def revise(self, event: Json, place: Any, plan: Plan) -> list[Json]:
        drafts = iter(place)
        for candidate in listed(_unwrapped(event), "candidates"):
            content, speaks = candidate.get("content") or {"role": "model"}, not candidate.get("index")
            parts = listed(content, "parts")
            plan.reword(text_parts(parts) if speaks else [])
            revised = []
            for part in parts:
                if _get(part, "functionCall") is None:
                    revised.append(part)
                    continue
                if speaks and (text := plan.addition()):
                    revised.append({"text": text})
                revised += self._revise_call(part, next(drafts), plan)
            if speaks and (text := plan.addition()):
                revised.append({"text": text})
            if revised != parts:
                candidate["content"] = {**content, "parts": revised or [{"text": ""}]}
            if plan.withheld:
                candidate.pop("finishMessage", None)
        return [event]

    def _revise_call(self, part: Json, draft: Draft, plan: Plan) -> list[Json]:
        signed = _key(part, "thoughtSignature")
        if draft in plan.withheld:
            if not (stand_in := plan.stand_in(draft)):
                # Only the first of parallel calls is signed, and the first must be.
                self._signature = self._signature or ({signed: part[signed]} if signed in part else {})
                return []
            part[_key(part, "functionCall")] = _function_call(stand_in, draft.id)
        if self._signature and plan.kept[draft] == 0 and signed not in part:
            part.update(self._signature)
        return [part]

    def append(self, text: str) -> list[Json]:
        return [self._event({"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "index": 0}]})]

    def keep_alive(self, *, first: bool, text_held: bool) -> Json | None:
        # Google's SDKs choke on a comment line, and skip an event without candidates.
        return self._event({"usageMetadata": {}})

    def _event(self, response: Json) -> Json:
        return {"response": response} if self._wrapped else response


def _assemble(assignments: dict[str, list[Any]]) -> Json:
    """The arguments, from the values that were streamed for each JSON path. Strings come in pieces."""
    root: Json = {}
    for path, values in assignments.items():
        steps = [int(index) if index else name or quoted for name, index, quoted in _PATH_STEP.findall(path)]
        if len(steps) > MAX_RESPONSE_NESTING:
            raise RecursionError
        value = "".join(values) if isinstance(values[-1], str) else values[-1]
        holder: Any = root
        for step, following in zip(steps, [*steps[1:], None], strict=True):
            fresh = value if following is None else [] if isinstance(following, int) else {}
            if isinstance(holder, list) and step == len(holder):
                holder.append(fresh)
            elif following is None or (isinstance(holder, dict) and step not in holder):
                holder[step] = fresh
            holder = holder[step]
    return root


def _function_call(call: Call, call_id: str) -> Json:
    return {**({"id": call_id} if call_id else {}), "name": call.name, "args": call.arguments}


class GeminiHistory(BlockHistory):
    """A result's `response` is the tool's own JSON."""

    messages_key, content_key, assistant_role = "contents", "parts", "model"

    def scan(self) -> None:
        self.request = _inner_request(self.request)
        system = _get(self.request, "systemInstruction")
        if isinstance(system, dict):
            self.add_texts("system", system, "parts")
        elif system:
            self.add_texts("system", self.request, _key(self.request, "systemInstruction"))
        self.scan_messages()

    def text_part(self, text: str) -> Json:
        return {"text": text}

    def is_output(self, block: Json) -> bool:
        return _get(block, "functionResponse") is not None

    def read_reply(self, messages: list[Json]) -> Reader:
        reader = GeminiReader()
        reader.read_parts([part for message in messages for part in self.blocks(message)])
        return reader

    def output(self, node: Json) -> Output:
        result = _get(node, "functionResponse")
        return Output(string(result.get("id")), readable(result.get("response"), free=True), string(result.get("name")))

    def output_slots(self, node: Json) -> Iterator[Slot]:
        return slots([_get(node, "functionResponse").get("response")], 0, free=True)

    def put_on_output(self, node: Json, text: str) -> None:
        result = _get(node, "functionResponse")
        result["response"] = put_on_json(result.get("response"), text)

    def call_block(self, call: Call) -> Json:
        return {"functionCall": _function_call(call, call.id), "thoughtSignature": _UNSIGNED}

    def output_block(self, call: Call) -> Json:
        return {"functionResponse": {"id": call.id} if call.id else {}}

    def write_call(self, node: Json, call: Call) -> str:
        _get(node, "functionCall").update(name=call.name, args=call.arguments)
        return string(_get(node, "functionCall").get("id"))

    def write_output(self, node: Json, call: Call, text: str) -> None:
        _get(node, "functionResponse").update(name=call.name, response={"error": text})

    def tools(self) -> Iterator[tuple[Tool, Json]]:
        for group in listed(self.request, "tools"):
            for function in listed(group, _key(group, "functionDeclarations")):
                yield function_tool(function, _get(function, "parametersJsonSchema") or function.get("parameters"))

    def json_only(self) -> bool:
        media_type = _get(_get(self.request, "generationConfig") or {}, "responseMimeType")
        return media_type in ("application/json", "text/x.enum")


def _inner_request(request: Json) -> Json:
    inner = request.get("request") or _get(request, "generateContentRequest")
    return inner if isinstance(inner, dict) and "contents" not in request else request


class Gemini(Wire):
    """`POST ...:generateContent` and `:streamGenerateContent`."""

    name = "gemini"
    reader, history = GeminiReader, GeminiHistory
    paths = re.compile(r":(stream)?generatecontent$")
    counting_paths = re.compile(r":counttokens$|/cachedcontents$")

    def fits(self, request: Json) -> bool:
        return isinstance(_inner_request(request).get("contents"), list | dict)

    def resembles(self, request: Json) -> bool:
        return any("parts" in content for content in listed(_inner_request(request), "contents")[:1])

    def streams(self, request: Json, target: str) -> bool:
        return "streamgeneratecontent" in target.lower()

    def framing(self, target: str) -> Framing:
        return ServerSentEvents() if "alt=sse" in target else Array()

    def whole(self, text: str, model: str, serial: str, target: str) -> Json:
        candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP", "index": 0}
        usage = {"promptTokenCount": 0, "candidatesTokenCount": 0, "totalTokenCount": 0}
        response = {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model, "responseId": serial}
        return {"response": response} if "v1internal" in target else response

    def events(self, whole: Json) -> list[Json]:
        return [whole]

    def error(self, status: int, message: str) -> Json:
        return google_error(status, message)


def google_error(status: int, message: str) -> Json:
    """The error body that all of Google's APIs share."""
    return {"error": {"code": status, "message": message, "status": _STATUSES.get(status, "INTERNAL")}}
