"""OpenAI Chat Completions, as OpenAI, Azure, gateways and local servers speak it."""

import re
import time
from collections.abc import Hashable, Iterator
from typing import Any

from sentinel_proxy.conversation import Call, Json, Output, Tool
from sentinel_proxy.wires.documents import listed, string
from sentinel_proxy.wires.drafts import Draft, arguments_text
from sentinel_proxy.wires.framings.base import Framing
from sentinel_proxy.wires.framings.sse import ServerSentEvents
from sentinel_proxy.wires.history import History, function_tool, replace
from sentinel_proxy.wires.readable import Slot, readable, slots
from sentinel_proxy.wires.reader import FLOW, FOLLOW, HOLD, Pace, Plan, Reader, text_parts
from sentinel_proxy.wires.wire import INVOKE, RAW_PREDICT, Wire, has_messages

_HEAD = ("id", "object", "created", "model")


class MessageReader(Reader):
    """Formats whose reply is one message with `content` and `tool_calls`."""

    def read_text(self, message: Json) -> None:
        """Take in a message's content, which is a string or a list of parts."""
        content = message.get("content")
        if isinstance(content, str):
            self.say([message], "content")
        else:
            self.say(text_parts(content))

    def read_message(self, message: Json) -> list[Draft]:
        """Take in a message whose calls are whole."""
        self.read_text(message)
        drafts = []
        for node in call_nodes(message):
            drafts.append(self.draft(len(self.drafts), node))
            take_call(drafts[-1], node, whole=True)
        return drafts

    def revise_text(self, message: Json, plan: Plan) -> None:
        """Carry out the plan on what `read_text` took in."""
        if isinstance(message.get("content"), str):
            plan.reword([message], "content")
        else:
            plan.reword(text_parts(message.get("content")))

    def revise_calls(self, message: Json, drafts: Iterator[Draft], plan: Plan, *, whole: bool) -> list[Draft]:
        """Replace or remove a message's withheld calls, and return the drafts of what is left in `tool_calls`."""
        nodes = call_nodes(message)
        if not nodes:
            return []
        kept = []
        for node in nodes:
            draft, legacy = next(drafts), node is message.get("function_call")
            stays = draft not in plan.withheld
            if not stays and (stand_in := plan.withheld[draft] if whole else plan.stand_in(draft)):
                self.write_call(node, stand_in, draft.id, legacy=legacy)
                stays = True
            if not stays and legacy:
                del message["function_call"]
            kept += [(node, draft)] if stays and not legacy else []
        if kept:
            message["tool_calls"] = [node for node, _ in kept]
        else:
            message.pop("tool_calls", None)
        return [draft for _, draft in kept]

    @staticmethod
    def write_call(node: Json, call: Call, call_id: str, *, legacy: bool = False) -> None:
        """Make a node hold this call. Its other fields, such as a signature, stay."""
        kind, key = ("custom", "input") if call.kind == "custom" else ("function", "arguments")
        body = {"name": call.name, key: arguments_text(call)}
        if legacy:
            replace(node, body)
        else:
            node.pop("function" if kind == "custom" else "custom", None)
            node.update({"id": call_id, "type": kind, kind: body})


def call_nodes(message: Json) -> list[Json]:
    """The calls, or pieces of calls, in a message. Some servers send a blank `function_call` with every one."""
    legacy = message.get("function_call")
    return listed(message, "tool_calls") + ([legacy] if legacy and any(legacy.values()) else [])


def take_call(draft: Draft, node: Json, *, whole: bool) -> None:
    """Take in a call, or a piece of one."""
    function, custom = node.get("function") or {}, node.get("custom") or {}
    if custom.get("name") or custom.get("input"):
        draft.ambiguous |= any(function.values()) or (draft.kind != "custom" and bool(draft.name or draft.pieces))
        draft.kind, name, arguments = "custom", custom.get("name"), custom.get("input")
    else:
        name, arguments = (function or node).get("name"), (function or node).get("arguments")
    if whole or not isinstance(arguments, str):
        draft.identify(node.get("id"), name, arguments)
    else:
        draft.identify(node.get("id"), name)
        draft.pieces.append(arguments)


class ChatReader(MessageReader):
    """The reply's text is the first choice's. Its calls are those of every choice."""

    def __init__(self) -> None:
        super().__init__()
        self._head: Json = {}
        self._latest: dict[Hashable, Draft] = {}
        self._by_id: dict[Hashable, Draft] = {}
        self._choices: dict[Draft, Any] = {}
        self._numbers: dict[Any, dict[Draft, int]] | None = None

    @staticmethod
    def recognises(event: Json) -> bool:
        return isinstance(event.get("choices"), list)

    def read(self, event: Json) -> Pace:
        choices = event.get("choices")
        if not choices:
            self.place = ()
            return HOLD if event.get("error") else FOLLOW
        if not self._head:
            self._head = {key: event[key] for key in _HEAD if key in event}
        pace, drafts = FLOW, []
        for choice in choices:
            delta = choice.get("delta")
            if delta and len(delta) == 1 and type(text := delta.get("content")) is str and "message" not in choice:
                if text and not choice.get("index"):
                    self.texts.append(text)
            else:
                drafts += self._read_choice(choice)
            if drafts or choice.get("finish_reason") or delta is None:
                pace = HOLD if drafts or choice.get("finish_reason") or choice.get("message") else pace
        self.place = drafts
        return pace

    def _read_choice(self, choice: Json) -> list[Draft]:
        number, drafts = choice.get("index") or 0, []
        for message, whole in _messages(choice):
            if not number and (not whole or choice.get("delta") is None):
                self.read_text(message)
            for node in call_nodes(message):
                drafts.append(draft := self._find(number, node, message, whole=whole))
                take_call(draft, node, whole=whole)
            for tool in listed(message, "executed_tools"):
                hosted = self.host((number, tool.get("index")), "", tool.get("type"), tool.get("arguments"))
                hosted.result.append(readable(tool.get("output")))
        return drafts

    def _find(self, choice: Any, node: Json, message: Json, *, whole: bool) -> Draft:
        """The call that a piece belongs to. Some servers give parallel calls one index, or none."""
        call_id, index = string(node.get("id")), node.get("index")
        slot = choice, "legacy" if node is message.get("function_call") else index or 0
        named = (node.get("function") or node.get("custom") or node).get("name")
        draft = self._latest.get(slot)
        if whole:
            draft = self._by_id.get((choice, call_id)) if call_id else None
        elif draft and call_id and draft.id and call_id != draft.id:
            draft = self._by_id.get((choice, call_id)) if index is None else None if named else draft
        elif draft and named and index is None and not call_id and slot[1] != "legacy":
            draft = None
        if draft is None:
            draft = self.draft(len(self.drafts), node)
            self._choices[draft] = choice
        if not whole:
            self._latest[slot] = self._by_id[choice, call_id] = draft
        self.mentions += 1
        return draft

    def revise(self, event: Json, place: Any, plan: Plan) -> list[Json]:
        if self._numbers is None:
            self._numbers = {choice: {} for choice in self._choices.values()}
            for draft in plan.kept:
                numbers = self._numbers[self._choices[draft]]
                numbers[draft] = len(numbers)
        before, drafts, emptied = [], iter(place), False
        for choice in event.get("choices") or ():
            number = choice.get("index") or 0
            for message, whole in _messages(choice):
                if not number and (not whole or choice.get("delta") is None):
                    self.revise_text(message, plan)
                    if whole and (text := plan.addition()):
                        _add_text(message, text)
                kept = self.revise_calls(message, drafts, plan, whole=whole)
                for node, draft in zip(listed(message, "tool_calls"), kept, strict=True):
                    if plan.withheld and (not whole or "index" in node):
                        node["index"] = self._numbers[number][draft]
            if self._numbers.get(number) == {} and choice.get("finish_reason") in ("tool_calls", "function_call"):
                choice["finish_reason"] = "stop"
            if "delta" in choice and not number and (text := plan.addition()):
                before = self.append(text)
            emptied = bool(place) and choice.get("delta") == {} and not choice.get("finish_reason")
        spent = emptied and len(event["choices"]) == 1 and not event.get("usage")
        if event.get("error") and self._head and (text := plan.addition()):
            before = self.append(text)
        return before if spent else [*before, event]

    def append(self, text: str) -> list[Json]:
        return [self._chunk({"content": text})]

    def keep_alive(self, *, first: bool, text_held: bool) -> Json | None:
        return self._chunk({}) if self._head else None

    def _chunk(self, delta: Json) -> Json:
        return {**self._head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}


def _messages(choice: Json) -> Iterator[tuple[Json, bool]]:
    """A choice's delta and its whole message. A few servers send both."""
    for key in ("delta", "message"):
        if choice.get(key) is not None:
            yield choice[key], key == "message"


def _add_text(message: Json, text: str) -> None:
    content = message.get("content")
    message["content"] = [*content, {"type": "text", "text": text}] if isinstance(content, list) else text


class ChatHistory(History):
    """Each result is a message of its own."""

    reader: type[MessageReader] = ChatReader

    def scan(self) -> None:
        sites = self.sites
        for message in listed(self.request, "messages"):
            role = message.get("role")
            if role == "tool" or role == "function":
                sites.append(("output", message, message))
            elif role == "assistant":
                self.add_reply(message)
            else:
                self.add_texts("system" if role in ("system", "developer") else "user", message, "content")

    def read_reply(self, messages: list[Json]) -> Reader:
        reader = self.reader()
        for message in messages:
            reader.read_message(message)
        return reader

    def output(self, node: Json) -> Output:
        name = string(node.get("name") or node.get("tool_name"))
        return Output(string(node.get("tool_call_id")), readable(node.get("content")), name)

    def output_slots(self, node: Json) -> Iterator[Slot]:
        return slots(node, "content") if "content" in node else iter(())

    def put_on_output(self, node: Json, text: str) -> None:
        self.put_on(node, "content", text)

    def write_call(self, node: Json, call: Call) -> str:
        call_id = string(node.get("id"))
        self.reader.write_call(node, call, call_id, legacy="function" not in node and "custom" not in node)
        return call_id

    def add_call(self, messages: list[Json], call: Call) -> None:
        node: Json = {}
        self.reader.write_call(node, call, call.id, legacy=self._legacy)
        if self._legacy:
            messages[-1]["function_call"] = node
        else:
            messages[-1]["tool_calls"] = [*listed(messages[-1], "tool_calls"), node]

    def write_output(self, node: Json, call: Call, text: str) -> None:
        node["content"] = text
        node.update({key: call.name for key in ("name", "tool_name") if key in node})

    def add_output(self, reply: int | None, call: Call, text: str) -> None:
        if reply is not None:
            self.insert_output(reply, {**self.output_head(call), "content": text})

    def output_head(self, call: Call) -> Json:
        """The fields that tie a new result to its call."""
        return {"role": "function", "name": call.name} if self._legacy else {"role": "tool", "tool_call_id": call.id}

    def is_empty(self, message: Json) -> bool:
        if message.get("content"):
            return False
        if message.get("role") in ("tool", "function"):
            message["content"] = ""
            return False
        self.clear_content(message)
        return not call_nodes(message)

    def clear_content(self, message: Json) -> None:
        """Mark a reply as having no text, as the provider itself would."""
        message["content"] = None

    def tools(self) -> Iterator[tuple[Tool, Json]]:
        for tool in listed(self.request, "tools"):
            if custom := tool.get("custom"):
                yield function_tool(custom, None, "custom")
            else:
                function = tool.get("function") or tool
                yield function_tool(function, function.get("parameters"))
        for function in listed(self.request, "functions"):
            yield function_tool(function, function.get("parameters"))

    def json_only(self) -> bool:
        return string((self.request.get("response_format") or {}).get("type")).startswith("json")

    @property
    def _legacy(self) -> bool:
        return bool(self.request.get("functions")) and not self.request.get("tools")


class Chat(Wire):
    """`POST /chat/completions`, under any prefix."""

    name = "chat"
    reader, history = ChatReader, ChatHistory
    paths = re.compile(rf"/chat/completions$|{RAW_PREDICT}|{INVOKE}")
    fetching_paths = re.compile(r"/chat/(?:completions|deferred-completion)/(?P<id>[\w-]{8,})$")

    def fits(self, request: Json) -> bool:
        return has_messages(request)

    def resembles(self, request: Json) -> bool:
        return "model" in request or any("function" in tool for tool in listed(request, "tools"))

    def framing(self, target: str) -> Framing:
        return ServerSentEvents(done=True)

    def whole(self, text: str, model: str, serial: str, target: str) -> Json:
        head = {"id": f"chatcmpl-{serial}", "object": "chat.completion", "created": int(time.time()), "model": model}
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        return {**head, "choices": [choice], "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}}

    def events(self, whole: Json) -> list[Json]:
        head = {**{key: whole[key] for key in _HEAD}, "object": "chat.completion.chunk"}
        return [
            {**head, "choices": [{"index": 0, "delta": whole["choices"][0]["message"], "finish_reason": None}]},
            {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": whole["usage"]},
        ]

    def error(self, status: int, message: str) -> Json:
        return openai_error(status, message)


def openai_error(status: int, message: str) -> Json:
    """The error body that all of OpenAI's APIs share."""
    kind = "invalid_request_error" if status < 500 else "server_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": "sentinel_proxy"}}
