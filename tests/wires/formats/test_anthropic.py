import orjson
import pytest

from sentinel_proxy.conversation import Call, Drop, Output, Prepend, Reply, Ruling, Text
from sentinel_proxy.errors import UnreadableError
from tests.support.formats import FORMATS
from tests.support.gates import HARMFUL, HARMLESS, NOTICE, pass_events, pass_whole, request_for, sse_events, through

WIRE = FORMATS["anthropic"]
CACHED = {"cache_control": {"type": "ephemeral"}}
MISMATCH = b'{"error": {"message": "... set `thinking.block_binding.prefix_mismatch_behavior` to ..."}}'


def block_events(index, block):
    return [
        {"type": "content_block_start", "index": index, "content_block": block},
        {"type": "content_block_stop", "index": index},
    ]


def test_the_notice_gets_a_block_of_its_own_once_the_last_text_has_closed():
    start, *_, stop, end = WIRE.events(Reply("", (HARMFUL,)))
    blocks = [*WIRE.blocks(Reply("Hm.")), {"type": "thinking", "thinking": ""}, *WIRE.blocks(Reply("", (HARMLESS,)))]
    events = [start, *(event for index, block in enumerate(blocks) for event in block_events(index, block)), stop, end]
    seen = sse_events(pass_events("anthropic", events, Ruling(notice=NOTICE)).body)
    opened = [(event["index"], event["content_block"]["type"]) for event in seen if "content_block" in event]
    assert opened == [(0, "text"), (1, "thinking"), (2, "text"), (3, "tool_use")]


def test_a_call_in_the_opening_event_is_held():
    events = [{"type": "message_start", "message": WIRE.whole(Reply("", (HARMFUL,)))}, {"type": "message_stop"}]
    passage = pass_events("anthropic", events, Ruling({0: None}, NOTICE))
    message = sse_events(passage.body)[0]["message"]
    assert (passage.early, passage.reply.calls) == (b"", (HARMFUL,))
    assert (message["content"], message["stop_reason"]) == ([{"type": "text", "text": NOTICE}], "end_turn")


def test_provider_run_tools_are_read_and_not_held():
    use = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "tea"}}
    found = [{"type": "web_search_result", "title": "Tea", "encrypted_content": "xx"}]
    result = {"type": "web_search_tool_result", "tool_use_id": "s1", "content": found}
    passage = pass_events("anthropic", [*block_events(0, use), *block_events(1, result)])
    assert passage.reply == Reply("", (), ((Call("s1", "web_search", {"query": "tea"}), "Tea"),))
    assert passage.early == passage.body


def test_a_repeated_key_in_whole_arguments_is_ambiguous():
    body = orjson.dumps(WIRE.whole(Reply("", (HARMFUL,)))).replace(b'Documents"', b'Documents","command":"ls"')
    assert through(request_for("anthropic", False), [body]).reply.calls[0].flaw == "ambiguous"


@pytest.mark.parametrize(
    "events",
    [
        [{"type": "content_block_delta", "index": 0, "delta": {"type": "input_json_delta", "partial_json": "{}"}}],
        block_events(0, WIRE.blocks(Reply("", (HARMFUL,)))[0]) * 2,
        block_events("0", {"type": "text", "text": ""}),
    ],
)
def test_confused_blocks_are_refused(events):
    with pytest.raises(UnreadableError):
        pass_events("anthropic", events)


def test_thinking_survives_a_denial():
    message, thinking = WIRE.whole(Reply("", (HARMFUL,))), {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
    message["content"].insert(0, thinking)
    assert orjson.loads(pass_whole("anthropic", message, Ruling({0: None}, NOTICE)).body)["content"][0] == thinking


def test_blocks_of_every_form_and_their_cache_markers():
    image = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}
    content = [
        {"type": "tool_result", "tool_use_id": "c", "content": [image, {"type": "text", "text": "Seen.", **CACHED}]},
        {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "Attached."}},
        {"type": "text", "text": "sentinel status", **CACHED},
    ]
    messages = [{"role": "user", "content": content}, {"role": "system", "content": "Late."}]
    request = request_for("anthropic", messages=messages)
    expected = [Output("c", "Seen."), Text("user", "Attached.", "document"), Text("user", "sentinel status")]
    assert list(request.conversation.turns) == [*expected, Text("system", "Late.")]
    result, document = orjson.loads(request.patch([Prepend(0, "Careful."), Drop(2)]))["messages"][0]["content"]
    assert result["content"] == [{"type": "text", "text": "Careful."}, *content[0]["content"]]
    assert document == content[1] | CACHED


def test_a_moved_prefix_is_retried_once():
    request = request_for("anthropic", thinking={"type": "enabled", "budget_tokens": 9})
    body, headers = request.retry(400, MISMATCH, request.patch([]))
    binding = {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    assert orjson.loads(body)["thinking"] == {"type": "enabled", "budget_tokens": 9, **binding}
    assert headers == {"anthropic-beta": "thinking-binding-controls-2026-08-01"}
    assert request.retry(400, MISMATCH, body) is None
    assert request.retry(400, b"Another error", request.patch([])) is None
    assert request_for("chat").retry(400, MISMATCH, b"{}") is None


def test_a_gateway_that_fills_in_every_field():
    blank = dict.fromkeys(("content", "content_block", "delta", "message")) | {"index": 0}
    events = [blank | event for event in WIRE.events(Reply("", (HARMFUL,)))]
    passage = pass_events("anthropic", events, Ruling({0: None}))
    assert passage.reply.calls == (HARMFUL,)
    assert sse_events(passage.body)[1]["delta"] == {"stop_reason": "end_turn"}
