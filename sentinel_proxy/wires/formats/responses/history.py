"""A Responses request: a flat list of items, of which the provider may keep the earlier ones."""

from collections.abc import Iterator

from sentinel_proxy.conversation import Call, Json, Output, Tool
from sentinel_proxy.wires.documents import dig, listed, replace, string
from sentinel_proxy.wires.formats.responses import items
from sentinel_proxy.wires.formats.responses.reader import ResponsesReader
from sentinel_proxy.wires.history import History, function_tool
from sentinel_proxy.wires.readable import Slot, on_top, readable, slots
from sentinel_proxy.wires.reader import Reader

_BUILT_IN = {
    "local_shell": "local_shell",
    "shell": "shell",
    "apply_patch": "apply_patch",
    "computer": "computer",
    "computer_use_preview": "computer",
    "tool_search": "tool_search",
}
"""Tools with no name, by their type: the name of their calls."""
_LABELLED = frozenset({"agent_message", "compaction", "compaction_summary", "context_compaction", "compaction_trigger"})
_METADATA = "internal_chat_message_metadata_passthrough"


class ResponsesHistory(History):
    """Tools are offered in `tools`, and by items too."""

    messages_key, previous_key = "input", "previous_response_id"

    def scan(self) -> None:
        self._offers = [self.request]
        self.add_texts("system", self.request, "instructions")
        if isinstance(self.request.get("input"), str):
            self.add_texts("user", self.request, "input")
        hosted = set()
        for item in listed(self.request, "input"):
            kind, role = item.get("type") or "message", item.get("role")
            if kind in ("additional_tools", "tool_search_output"):
                self._offers.append(item)
            if kind == "message" and role != "assistant":
                self.add_texts("system" if role in ("system", "developer") else "user", item, "content")
            elif kind in _LABELLED:
                self.sites.append(("user", item, item))
            elif kind.endswith("_output") and item.get("execution") != "server" and item.get("call_id") not in hosted:
                self.sites.append(("output", item, item))
            elif kind in ("message", "reasoning") or kind.endswith(("_call", "_output")):
                self.add_reply(item)
                if kind.endswith("_call") and item.get("call_id") and not items.client_runs(item):
                    hosted.add(item["call_id"])

    def text_part(self, text: str) -> Json:
        return {"type": "input_text", "text": text}

    def text(self, message: Json, part: Json | str) -> str:
        return readable(message.get("content")) if part is message else super().text(message, part)

    def label(self, message: Json, part: Json | str) -> str:
        if part is message:
            return string(message["type"])
        kinds = listed(message.get(_METADATA) or {}, "content_item_kinds")
        parts = listed(message, "content") or [part]
        return next((string(kind) for kind, each in zip(kinds, parts, strict=False) if each is part), "")

    def text_slots(self, message: Json, part: Json | str) -> list[Slot]:
        if part is message:
            return list(slots(message, "content")) if "content" in message else []
        return super().text_slots(message, part)

    def before_pruning(self, message: Json, gone: set[int]) -> None:
        metadata, parts = message.get(_METADATA) or {}, listed(message, "content")
        for key in ("content_item_kinds", "content_item_metadata"):
            if len(entries := listed(metadata, key)) == len(parts):
                entries[:] = [entry for entry, part in zip(entries, parts, strict=True) if id(part) not in gone]

    def read_reply(self, messages: list[Json]) -> Reader:
        reader = ResponsesReader()
        reader.read_blocks(messages)
        return reader

    def output(self, node: Json) -> Output:
        text = node.get("output")
        if not isinstance(text, str):
            text = "\n".join(filter(None, (holder[key] for holder, key in self.output_slots(node))))
        return Output(string(node.get("call_id") or node.get("id")), text, string(node.get("name")))

    def output_slots(self, node: Json) -> Iterator[Slot]:
        return slots(node, "output") if "output" in node else iter(())

    def put_on_output(self, node: Json, text: str) -> None:
        output = node.get("output")
        if node["type"] == "shell_call_output" and output:
            output[0]["stdout"] = on_top(text, string(output[0].get("stdout")))
        elif not isinstance(output, dict) and node["type"] != "tool_search_output":
            self.put_on(node, "output", text)

    def write_call(self, node: Json, call: Call) -> str:
        item = items.call_item(call, node)
        replace(node, item)
        return string(item["call_id"])

    def add_call(self, messages: list[Json], call: Call) -> None:
        self.insert_call(messages, items.call_item(call, {}))

    def write_output(self, node: Json, call: Call, text: str) -> None:
        first, *rest = items.output_items(call, text)
        if first["type"] == node["type"]:
            node.update(first, call_id=node.get("call_id", call.id), **({"name": call.name} if "name" in node else {}))
        else:  # An item's id names its type, so it cannot stay.
            replace(node, {**first, "call_id": node.get("call_id", call.id)})
        self.inserted.setdefault(id(node), []).extend(rest)

    def add_output(self, reply: int | None, call: Call, text: str) -> None:
        for item in items.output_items(call, text):
            self.insert_output(reply, item)

    def is_empty(self, message: Json) -> bool:
        if message.get("output") == []:
            message["output"] = ""
        return message.get("type", "message") == "message" and not message.get("content")

    def tools(self) -> Iterator[tuple[Tool, Json]]:
        for offer in self._offers:
            for entry in listed(offer, "tools"):
                for tool in listed(entry, "tools") if entry.get("type") == "namespace" else [entry]:
                    if name := _BUILT_IN.get(string(tool.get("type"))):
                        yield Tool(name, kind=f"{name}_call"), {}
                    else:
                        kind = "custom" if tool.get("type") == "custom" else "function"
                        yield function_tool(tool, tool.get("parameters"), kind)

    def json_only(self) -> bool:
        return string(dig(self.request, "text", "format", "type")).startswith("json")

    def shared_id(self) -> str:
        kept = self.request.get("conversation")
        return string(kept.get("id") if isinstance(kept, dict) else kept)
