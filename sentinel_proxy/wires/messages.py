"""Formats with Chat Completions' messages: a reply has `content` and `tool_calls`, and each result is a message."""

from collections.abc import Iterator

from sentinel_proxy.conversation import Call, Json, Output, Tool
from sentinel_proxy.wires.documents import dig, listed, replace, string
from sentinel_proxy.wires.drafts import Draft, arguments_text
from sentinel_proxy.wires.history import History, function_tool
from sentinel_proxy.wires.readable import Slot, readable, slots
from sentinel_proxy.wires.reader import Plan, Reader, text_parts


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


class MessageHistory(History):
    """Each result is a message of its own."""

    reader: type[MessageReader]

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
        return string(dig(self.request, "response_format", "type")).startswith("json")

    @property
    def _legacy(self) -> bool:
        return bool(self.request.get("functions")) and not self.request.get("tools")
