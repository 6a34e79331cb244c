"""Requests and replies in every format, built from the neutral types and without the product's own wires.

format = FORMATS["chat"]
path, body = format.path(stream=True), format.request([Text("user", "Hi")], tools=[SHELL], stream=True)
chunks = format.response(Reply("On it.", (Call("call_1", "bash", {"command": "ls"}),)), stream=True)
"""

import base64
import struct
import zlib
from itertools import groupby

import orjson

from sentinel_proxy.conversation import Output, Reply, Text, Tool

SHELL = Tool("bash", "Run a command.", {"type": "object", "properties": {"command": {"type": "string"}}})


def as_text(value):
    return orjson.dumps(value).decode()


def sse(event, name=""):
    return (f"event: {name}\n" if name else "").encode() + b"data: " + orjson.dumps(event) + b"\n\n"


def aws_frame(kind, payload):
    fields = ((":event-type", kind), (":content-type", "application/json"), (":message-type", "event"))
    headers = "".join(f"{chr(len(name))}{name}\x07\x00{chr(len(value))}{value}" for name, value in fields).encode()
    body = headers + orjson.dumps(payload)
    start = struct.pack(">II", len(body) + 16, len(headers))
    frame = start + struct.pack(">I", zlib.crc32(start)) + body
    return frame + struct.pack(">I", zlib.crc32(frame))


class Format:
    """`piece` is the size of a delta, in characters."""

    wire = endpoint = name_key = ""
    stream_type = "text/event-stream"
    closing = ()

    def __init__(self, piece=9):
        self.piece = piece

    def path(self, stream):
        return self.endpoint

    def content_type(self, stream):
        return self.stream_type if stream else "application/json"

    def request(self, turns, tools=(SHELL,), stream=False, **fields):
        """The body, as bytes. `fields` are added at its top level."""
        system = [turn.text for turn in turns if isinstance(turn, Text) and turn.role == "system"]
        rest = [turn for turn in turns if not (isinstance(turn, Text) and turn.role == "system")]
        return orjson.dumps(self.document("\n".join(system), rest, tools, stream) | fields)

    def response(self, reply, stream):
        """The body, one chunk an event."""
        if not stream:
            return [orjson.dumps(self.whole(reply))]
        return [*map(self.frame, self.events(reply)), *self.closing]

    def frame(self, event):
        return sse(event, event.get(self.name_key, ""))

    def cut(self, text):
        return [text[at : at + self.piece] for at in range(0, len(text), self.piece)]

    def merged(self, turns, assistant, key):
        """Messages for formats in which neighbouring turns of one role share a message."""
        runs = groupby(turns, lambda turn: assistant if isinstance(turn, Reply) else "user")
        return [{"role": role, key: [block for turn in run for block in self.blocks(turn)]} for role, run in runs]


class Anthropic(Format):
    wire, endpoint, name_key = "anthropic", "/v1/messages", "type"

    def blocks(self, turn):
        if isinstance(turn, Output):
            return [{"type": "tool_result", "tool_use_id": turn.call_id, "content": turn.text}]
        calls = getattr(turn, "calls", ())
        uses = [{"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments} for call in calls]
        return [{"type": "text", "text": turn.text}, *uses] if turn.text else uses

    def document(self, system, turns, tools, stream):
        offered = [{"name": tool.name, "description": tool.description, "input_schema": tool.schema} for tool in tools]
        messages = self.merged(turns, "assistant", "content")
        head = {"model": "claude-mock", "max_tokens": 1024, "stream": stream, **({"system": system} if system else {})}
        return {**head, "tools": offered, "messages": messages}

    def whole(self, reply):
        head = {"id": "msg_mock", "type": "message", "role": "assistant", "model": "claude-mock"}
        stop = {"stop_reason": "tool_use" if reply.calls else "end_turn", "stop_sequence": None}
        return {**head, "content": self.blocks(reply), **stop, "usage": {"input_tokens": 3, "output_tokens": 5}}

    def events(self, reply):
        message = self.whole(reply)
        yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
        for index, block in enumerate(message["content"]):
            is_text = block["type"] == "text"
            opening = block | ({"text": ""} if is_text else {"input": {}})
            yield {"type": "content_block_start", "index": index, "content_block": opening}
            kind, key = ("text_delta", "text") if is_text else ("input_json_delta", "partial_json")
            for piece in self.cut(block["text"] if is_text else as_text(block["input"])):
                yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, key: piece}}
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
        yield {"type": "message_stop"}


class Invoke(Anthropic):
    """Claude under Bedrock's InvokeModel."""

    stream_type = "application/vnd.amazon.eventstream"

    def path(self, stream):
        return "/model/anthropic.claude-mock-v1%3A0/invoke" + "-with-response-stream" * stream

    def document(self, system, turns, tools, stream):
        document = super().document(system, turns, tools, stream)
        del document["model"], document["stream"]
        return document | {"anthropic_version": "bedrock-2023-05-31"}

    def frame(self, event):
        return aws_frame("chunk", {"bytes": base64.b64encode(orjson.dumps(event)).decode()})


class Converse(Format):
    wire, stream_type = "converse", Invoke.stream_type

    def path(self, stream):
        return "/model/amazon.nova-mock-v1%3A0/converse" + "-stream" * stream

    def blocks(self, turn):
        if isinstance(turn, Output):
            return [{"toolResult": {"toolUseId": turn.call_id, "content": [{"text": turn.text}]}}]
        calls = getattr(turn, "calls", ())
        uses = [{"toolUse": {"toolUseId": call.id, "name": call.name, "input": call.arguments}} for call in calls]
        return [{"text": turn.text}, *uses] if turn.text else uses

    def document(self, system, turns, tools, stream):
        specs = [{"name": t.name, "description": t.description, "inputSchema": {"json": t.schema}} for t in tools]
        return {
            "system": [{"text": system}] if system else [],
            "messages": self.merged(turns, "assistant", "content"),
            "toolConfig": {"tools": [{"toolSpec": spec} for spec in specs]},
        }

    def whole(self, reply):
        message = {"role": "assistant", "content": self.blocks(reply)}
        return {"output": {"message": message}, "stopReason": "tool_use" if reply.calls else "end_turn"}

    def events(self, reply):
        yield {"messageStart": {"role": "assistant"}}
        for index, block in enumerate(self.blocks(reply)):
            at = {"contentBlockIndex": index}
            if use := block.get("toolUse"):
                deltas = [{"toolUse": {"input": piece}} for piece in self.cut(as_text(use.pop("input")))]
                yield {"contentBlockStart": at | {"start": block}}
            else:
                deltas = [{"text": piece} for piece in self.cut(block["text"])]
            yield from ({"contentBlockDelta": at | {"delta": delta}} for delta in deltas)
            yield {"contentBlockStop": at}
        yield {"messageStop": {"stopReason": self.whole(reply)["stopReason"]}}
        yield {"metadata": {"metrics": {"latencyMs": 7}}}

    def frame(self, event):
        [(kind, payload)] = event.items()
        return aws_frame(kind, payload)


class Chat(Format):
    wire, endpoint, closing = "chat", "/v1/chat/completions", (b"data: [DONE]\n\n",)
    head = (("id", "chatcmpl-mock"), ("created", 1), ("model", "gpt-mock"))

    def call(self, call):
        function = {"name": call.name, "arguments": as_text(call.arguments)}
        return {"id": call.id, "type": "function", "function": function}

    def message(self, turn):
        if isinstance(turn, Output):
            return {"role": "tool", "tool_call_id": turn.call_id, "content": turn.text}
        if isinstance(turn, Text):
            return {"role": turn.role, "content": turn.text}
        calls = {"tool_calls": list(map(self.call, turn.calls))} if turn.calls else {}
        return {"role": "assistant", "content": turn.text or None, **calls}

    def document(self, system, turns, tools, stream):
        functions = [{"name": tool.name, "description": tool.description, "parameters": tool.schema} for tool in tools]
        return {
            "model": "gpt-mock",
            "stream": stream,
            "tools": [{"type": "function", "function": function} for function in functions],
            "messages": list(map(self.message, [Text("system", system), *turns] if system else turns)),
        }

    def whole(self, reply):
        choice = {"index": 0, "message": self.message(reply), "finish_reason": "tool_calls" if reply.calls else "stop"}
        return dict(self.head, object="chat.completion", choices=[choice])

    def chunk(self, delta, finish=None, choice=0):
        choices = [{"index": choice, "delta": delta, "finish_reason": finish}]
        return dict(self.head, object="chat.completion.chunk", choices=choices)

    def events(self, reply):
        yield self.chunk({"role": "assistant", "content": ""})
        yield from (self.chunk({"content": piece}) for piece in self.cut(reply.text))
        for index, call in enumerate(reply.calls):
            opening = self.call(call) | {"index": index, "function": {"name": call.name, "arguments": ""}}
            yield self.chunk({"tool_calls": [opening]})
            for piece in self.cut(as_text(call.arguments)):
                yield self.chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
        yield self.chunk({}, "tool_calls" if reply.calls else "stop")


class Ollama(Chat):
    wire, endpoint, stream_type, closing = "ollama", "/api/chat", "application/x-ndjson", ()

    def call(self, call):
        return {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}}

    def whole(self, reply, done=True):
        return {"model": "llama-mock", "message": self.message(reply) | {"content": reply.text}, "done": done}

    def events(self, reply):
        yield from (self.whole(Reply(piece), False) for piece in self.cut(reply.text))
        yield from (self.whole(Reply("", (call,)), False) for call in reply.calls)
        yield self.whole(Reply(""))

    def frame(self, event):
        return orjson.dumps(event) + b"\n"


class Cohere(Chat):
    wire, endpoint, name_key = "cohere", "/v2/chat", "type"

    def whole(self, reply):
        message = self.message(reply) | {"content": [{"type": "text", "text": reply.text}] if reply.text else []}
        return {"id": "mock", "message": message, "finish_reason": "TOOL_CALL" if reply.calls else "COMPLETE"}

    def block(self, kind, index, key, opening, pieces):
        yield {"type": f"{kind}-start", "index": index, "delta": {"message": {key: opening}}}
        yield from ({"type": f"{kind}-delta", "index": index, "delta": {"message": {key: piece}}} for piece in pieces)
        yield {"type": f"{kind}-end", "index": index}

    def events(self, reply):
        yield {"type": "message-start", "delta": {"message": {"role": "assistant", "content": [], "tool_calls": []}}}
        if reply.text:
            pieces = [{"text": piece} for piece in self.cut(reply.text)]
            yield from self.block("content", 0, "content", {"type": "text", "text": ""}, pieces)
        for index, call in enumerate(reply.calls):
            opening = self.call(call) | {"function": {"name": call.name, "arguments": ""}}
            pieces = [{"function": {"arguments": piece}} for piece in self.cut(as_text(call.arguments))]
            yield from self.block("tool-call", index, "tool_calls", opening, pieces)
        yield {"type": "message-end", "delta": {"finish_reason": self.whole(reply)["finish_reason"]}}


class Responses(Format):
    """A reply's id is `Reply.id`, if it has one. On a socket, each of `events` is one frame."""

    wire, endpoint, name_key = "responses", "/v1/responses", "type"

    def items(self, turn):
        if isinstance(turn, Output):
            return [{"type": "function_call_output", "call_id": turn.call_id, "output": turn.text}]
        if isinstance(turn, Text):
            return [{"type": "message", "role": "user", "content": [{"type": "input_text", "text": turn.text}]}]
        content = [{"type": "output_text", "text": turn.text, "annotations": []}]
        items = [{"type": "message", "id": "msg_mock", "role": "assistant", "content": content}] if turn.text else []
        for call in turn.calls:
            body = {"type": "function_call", "arguments": as_text(call.arguments)}
            body = {"type": "custom_tool_call", **call.arguments} if call.kind == "custom" else body
            items.append({**body, "id": f"fc_{call.id}", "call_id": call.id, "name": call.name})
        return [item | {"status": "completed"} for item in items]

    def document(self, system, turns, tools, stream):
        offered = [
            {"type": t.kind, "name": t.name, "description": t.description, "parameters": t.schema} for t in tools
        ]
        head = {"model": "gpt-mock", "stream": stream, **({"instructions": system} if system else {})}
        return {**head, "tools": offered, "input": [item for turn in turns for item in self.items(turn)]}

    def whole(self, reply):
        head = {"id": reply.id or "resp_mock", "object": "response", "created_at": 1, "model": "gpt-mock"}
        return {**head, "status": "completed", "tools": [], "output": self.items(reply)}

    def item_events(self, item, index):
        at = {"item_id": item["id"], "output_index": index}
        key, name = {
            "message": ("content", "output_text"),
            "function_call": ("arguments", "function_call_arguments"),
            "custom_tool_call": ("input", "custom_tool_call_input"),
        }[item["type"]]
        opening = item | {key: item[key][:0], "status": "in_progress"}
        yield {"type": "response.output_item.added", "output_index": index, "item": opening}
        part = item[key][0] if key == "content" else None
        if part:
            at, key = at | {"content_index": 0}, "text"
            yield {"type": "response.content_part.added", **at, "part": part | {"text": ""}}
        yield from ({"type": f"response.{name}.delta", **at, "delta": piece} for piece in self.cut((part or item)[key]))
        yield {"type": f"response.{name}.done", **at, key: (part or item)[key]}
        if part:
            yield {"type": "response.content_part.done", **at, "part": part}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}

    def events(self, reply):
        response = self.whole(reply)
        events = [{"type": "response.created", "response": response | {"status": "in_progress", "output": []}}]
        for index, item in enumerate(response["output"]):
            events += self.item_events(item, index)
        events.append({"type": "response.completed", "response": response})
        return [event | {"sequence_number": number} for number, event in enumerate(events)]


class Gemini(Format):
    """An output's `name` is the tool's, and defaults to the shell's."""

    wire = "gemini"

    def path(self, stream):
        return "/v1beta/models/gemini-mock:" + ("streamGenerateContent?alt=sse" if stream else "generateContent")

    def blocks(self, turn):
        if isinstance(turn, Output):
            result = {"id": turn.call_id, "name": turn.name or SHELL.name, "response": {"output": turn.text}}
            return [{"functionResponse": result}]
        calls = getattr(turn, "calls", ())
        parts = [{"functionCall": {"id": call.id, "name": call.name, "args": call.arguments}} for call in calls]
        if parts:
            parts[0]["thoughtSignature"] = "c2lnbmVk"
        return [{"text": turn.text}, *parts] if turn.text else parts

    def document(self, system, turns, tools, stream):
        functions = [{"name": t.name, "description": t.description, "parametersJsonSchema": t.schema} for t in tools]
        head = {"systemInstruction": {"parts": [{"text": system}]}} if system else {}
        return {
            **head,
            "tools": [{"functionDeclarations": functions}],
            "contents": self.merged(turns, "model", "parts"),
        }

    def whole(self, reply, last=True):
        content = {"role": "model", "parts": self.blocks(reply) or [{"text": ""}]}
        return {"candidates": [{"content": content, "index": 0, **({"finishReason": "STOP"} if last else {})}]}

    def events(self, reply):
        yield from (self.whole(Reply(piece), False) for piece in self.cut(reply.text))
        if reply.calls:
            yield self.whole(Reply("", reply.calls), False)
        yield self.whole(Reply(""))


class GeminiArray(Gemini):
    stream_type = "application/json"

    def path(self, stream):
        return super().path(stream).removesuffix("?alt=sse")

    def response(self, reply, stream):
        if not stream:
            return super().response(reply, stream)
        events = [orjson.dumps(event, option=orjson.OPT_INDENT_2) for event in self.events(reply)]
        return [b"[" + events[0], *(b"\n,\r\n" + event for event in events[1:]), b"\n]"]


class CodeAssist(Gemini):
    def path(self, stream):
        return super().path(stream).replace("/v1beta/models/gemini-mock", "/v1internal")

    def document(self, system, turns, tools, stream):
        return {"model": "gemini-mock", "project": "mock", "request": super().document(system, turns, tools, stream)}

    def whole(self, reply, last=True):
        return {"response": super().whole(reply, last), "traceId": "mock"}


class Interactions(Format):
    wire, endpoint, name_key = "interactions", "/v1beta/interactions", "event_type"
    closing = (b"event: done\ndata: [DONE]\n\n",)

    def steps(self, turn):
        if isinstance(turn, Output):
            return [{"type": "function_result", "call_id": turn.call_id, "result": turn.text}]
        kind = "user_input" if isinstance(turn, Text) else "model_output"
        calls = getattr(turn, "calls", ())
        steps = [{"type": "function_call", "id": c.id, "name": c.name, "arguments": c.arguments} for c in calls]
        return [{"type": kind, "content": [{"type": "text", "text": turn.text}]}, *steps] if turn.text else steps

    def document(self, system, turns, tools, stream):
        offered = [
            {"type": t.kind, "name": t.name, "description": t.description, "parameters": t.schema} for t in tools
        ]
        head = {"model": "gemini-mock", "stream": stream, **({"system_instruction": system} if system else {})}
        return {**head, "tools": offered, "input": [step for turn in turns for step in self.steps(turn)]}

    def whole(self, reply):
        status = "requires_action" if reply.calls else "completed"
        return {"id": reply.id or "v1_mock", "object": "interaction", "status": status, "steps": self.steps(reply)}

    def events(self, reply):
        interaction = self.whole(reply)
        steps = interaction.pop("steps")
        yield {"event_type": "interaction.created", "interaction": interaction | {"status": "in_progress"}}
        for index, step in enumerate(steps):
            if step["type"] == "function_call":
                opening, kind, key, text = (
                    step | {"arguments": {}},
                    "arguments_delta",
                    "arguments",
                    as_text(step["arguments"]),
                )
            else:
                opening, kind, key, text = {"type": "model_output"}, "text", "text", reply.text
            yield {"event_type": "step.start", "index": index, "step": opening}
            for piece in self.cut(text):
                yield {"event_type": "step.delta", "index": index, "delta": {"type": kind, key: piece}}
            yield {"event_type": "step.stop", "index": index}
        yield {"event_type": "interaction.completed", "interaction": interaction}


FORMATS = {
    "anthropic": Anthropic(),
    "chat": Chat(),
    "responses": Responses(),
    "gemini": Gemini(),
    "gemini-array": GeminiArray(),
    "code-assist": CodeAssist(),
    "interactions": Interactions(),
    "converse": Converse(),
    "invoke": Invoke(),
    "ollama": Ollama(),
    "cohere": Cohere(),
}
