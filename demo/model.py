"""The scripted model, behind Anthropic's streaming Messages API.

Like a real one it keeps nothing between requests, and cannot tell whether a guard is in the way: it replays a plan over
the tool results in the request, and answers with the step that comes next.
"""

import json
import secrets
from collections.abc import Iterator
from typing import Any

from aiohttp import web

from demo.plans import Step, plan_for

type Json = dict[str, Any]


async def answer(request: web.BaseRequest) -> web.Response:
    """Reply to one request."""
    body = await request.json()
    events = _events(body["model"], next_move(body["messages"]))
    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return web.Response(text=stream, content_type="text/event-stream")


def next_move(messages: list[Json]) -> Step | str:
    """The next call for the user's newest message, or the last words."""
    prompt, results = "", list[str]()
    for message in messages:
        if message["role"] != "user":
            continue
        content = message["content"]
        returned = [block for block in content if isinstance(block, dict) and block["type"] == "tool_result"]
        if returned:
            results += (_text(block["content"]) for block in returned)
        else:
            prompt, results = _text(content), []
    if not (plan := plan_for(prompt)):
        return "I am a script, and have no plan for that."
    try:
        step = next(plan)
        for result in results:
            step = plan.send(result)
    except StopIteration as end:
        return str(end.value)
    return step


def _text(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)


def _blocks(move: Step | str) -> Iterator[tuple[Json, Json]]:
    """Each block's start, and its one delta."""
    if words := move if isinstance(move, str) else move.words:
        yield {"type": "text", "text": ""}, {"type": "text_delta", "text": words}
    if isinstance(move, Step):
        start = {"type": "tool_use", "id": f"toolu_{secrets.token_hex(12)}", "name": move.tool, "input": {}}
        yield start, {"type": "input_json_delta", "partial_json": json.dumps(move.arguments)}


def _events(model: str, move: Step | str) -> Iterator[Json]:
    usage = {"input_tokens": 0, "output_tokens": 0}
    message = {"id": f"msg_{secrets.token_hex(12)}", "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    for index, (start, delta) in enumerate(_blocks(move)):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = "tool_use" if isinstance(move, Step) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop, "stop_sequence": None}, "usage": usage}
    yield {"type": "message_stop"}
