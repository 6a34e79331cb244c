"""OpenAI Chat Completions, as OpenAI, Azure, gateways and local servers speak it."""

import re
import time
from collections.abc import Hashable, Iterator
from typing import Any

from sentinel_proxy.conversation import Json, Reply
from sentinel_proxy.wires.documents import is_object, listed, string
from sentinel_proxy.wires.drafts import Draft
from sentinel_proxy.wires.framings.base import Framing
from sentinel_proxy.wires.framings.sse import ServerSentEvents
from sentinel_proxy.wires.messages import MessageHistory, MessageReader, call_nodes, take_call
from sentinel_proxy.wires.readable import readable
from sentinel_proxy.wires.reader import FLOW, FOLLOW, HOLD, Pace, Plan
from sentinel_proxy.wires.wire import INVOKE, RAW_PREDICT, Wire, has_messages

_HEAD = ("id", "object", "created", "model")


class ChatReader(MessageReader):
    """The reply's text is the first choice's. Its calls are those of every choice."""

    def __init__(self) -> None:
        super().__init__()
        self._head: Json = {}
        self._whole = False
        self._latest: dict[Hashable, Draft] = {}
        self._by_id: dict[Hashable, Draft] = {}
        self._blanks: list[Draft] = []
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
            self._head = {key: event.get(key) for key in _HEAD}
            # Perplexity sends both: a blank delta in a whole response, and the message so far in a stream.
            first = choices[0]
            spoken = (first.get("delta") or {}).get("content")
            self._whole = bool(first.get("finish_reason") and first.get("message") and not spoken)
        pace, drafts = FLOW, []
        for choice in choices:
            delta = choice.get("delta")
            if delta and len(delta) == 1 and type(text := delta.get("content")) is str and "message" not in choice:
                if text and not choice.get("index"):
                    self.texts.append(text)
            else:
                drafts += self._read_choice(choice)
            if drafts or choice.get("finish_reason"):
                pace = HOLD
        self.place = drafts
        return pace

    def _read_choice(self, choice: Json) -> list[Draft]:
        number, drafts = choice.get("index") or 0, []
        for message, whole in _messages(choice):
            if "content" in message and self._speaks(choice, whole=whole):
                self.read_text(message)
            for node in call_nodes(message):
                drafts.append(draft := self._find(number, node, message, whole=whole))
                take_call(draft, node, whole=whole)
            for tool in message.get("executed_tools") or ():
                hosted = self.host((number, tool.get("index")), "", tool.get("type"), tool.get("arguments"))
                hosted.result.append(readable(tool.get("output")))
        return drafts

    def _speaks(self, choice: Json, *, whole: bool) -> bool:
        """This delta, or this whole message, holds the reply's text."""
        return not choice.get("index") and whole == (self._whole or choice.get("delta") is None)

    def _find(self, choice: Any, node: Json, message: Json, *, whole: bool) -> Draft:
        """The call that a piece belongs to. Some servers give parallel calls one index, or none."""
        call_id, index = string(node.get("id")), node.get("index")
        slot = choice, "legacy" if node is message.get("function_call") else index or 0
        body = node.get("function") or node.get("custom") or node
        named = body.get("name")
        draft = self._latest.get(slot)
        if whole:
            draft = self._by_id.get((choice, call_id)) if call_id else None
        elif draft and call_id and draft.id and call_id != draft.id:
            draft = self._by_id.get((choice, call_id)) if index is None else None if named else draft
        elif draft and named and not call_id and slot[1] != "legacy":
            draft = None if index is None or _both_whole(draft, body.get("arguments")) else draft
        if draft is None:
            draft = self.draft(len(self.drafts), node)
            self._choices[draft] = choice
        if not whole:
            self._latest[slot] = self._by_id[choice, call_id] = draft
        self.mentions += 1
        return draft

    def reply(self) -> Reply:
        # Some servers pad their deltas with a call that has neither a name nor arguments.
        for key, draft in list(self.drafts.items()):
            if draft in self._choices and not (draft.name or draft.copies or any(draft.pieces)):
                self._blanks.append(self.drafts.pop(key))
        return super().reply()

    def revise(self, event: Json, place: Any, plan: Plan) -> list[Json]:
        if self._numbers is None:
            plan.withheld.update(dict.fromkeys(self._blanks))
            self._numbers = {choice: {} for choice in self._choices.values()}
            for draft in plan.kept:
                numbers = self._numbers[self._choices[draft]]
                numbers[draft] = len(numbers)
        before, drafts, emptied = [], iter(place), False
        for choice in event.get("choices") or ():
            number = choice.get("index") or 0
            for message, whole in _messages(choice):
                if self._speaks(choice, whole=whole):
                    self.revise_text(message, plan)
                    if whole and (text := plan.addition()):
                        _add_text(message, text)
                kept = self.revise_calls(message, drafts, plan, whole=whole)
                for node, draft in zip(listed(message, "tool_calls"), kept, strict=True):
                    if plan.withheld and (not whole or "index" in node):
                        node["index"] = self._numbers[number][draft]
            if self._numbers.get(number) == {} and choice.get("finish_reason") in ("tool_calls", "function_call"):
                choice["finish_reason"] = "stop"
            if not number and (text := plan.addition()):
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


def _both_whole(draft: Draft, piece: Any) -> bool:
    """The call came in one piece, and so does another."""
    return len(draft.pieces) == 1 and all(is_object(string(each)) for each in (piece, draft.pieces[0]))


def _messages(choice: Json) -> Iterator[tuple[Json, bool]]:
    """A choice's delta and its whole message. A few servers send both."""
    for key in ("delta", "message"):
        if choice.get(key) is not None:
            yield choice[key], key == "message"


def _add_text(message: Json, text: str) -> None:
    content = message.get("content")
    message["content"] = [*content, {"type": "text", "text": text}] if isinstance(content, list) else text


class ChatHistory(MessageHistory):
    """The plain form, which Ollama and Cohere vary."""

    reader = ChatReader


class Chat(Wire):
    """`POST /chat/completions`, under any prefix."""

    name = "chat"
    reader, history = ChatReader, ChatHistory
    paths = re.compile(rf"/(chat|agents)/completions$|{RAW_PREDICT}|{INVOKE}")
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
