import orjson
import pytest

from sentinel_proxy.conversation import Call, Reply, Restore, Ruling, Text
from tests.support.formats import FORMATS
from tests.support.gates import HARMFUL, HARMLESS, NOTICE, STAND_IN, pass_events, pass_whole, request_for, sse_events

WIRE = FORMATS["chat"]


@pytest.mark.parametrize("index", [{}, {"index": 0}, {"index": None}])
def test_calls_with_one_index_or_none_are_told_apart(index):
    events = [WIRE.chunk({"tool_calls": [WIRE.call(call) | index]}) for call in (HARMLESS, HARMFUL)]
    passage = pass_events("chat", [*events, WIRE.chunk({}, "stop")], Ruling({1: STAND_IN}))
    assert passage.reply.calls == (HARMLESS, HARMFUL)
    sent = [event["choices"][0]["delta"]["tool_calls"] for event in sse_events(passage.body)[:2]]
    assert sent == [[WIRE.call(HARMLESS) | {"index": 0}], [WIRE.call(STAND_IN) | {"index": 1}]]


@pytest.mark.parametrize("together", [True, False])
def test_whole_calls_with_one_index_and_no_id_are_told_apart(together):
    calls = tuple(Call("", call.name, call.arguments) for call in (HARMLESS, HARMFUL))
    nodes = [WIRE.call(call) | {"index": 0} for call in calls]
    events = [WIRE.chunk({"tool_calls": group}) for group in ([nodes] if together else [nodes[:1], nodes[1:]])]
    passage = pass_events("chat", events, Ruling({1: None}))
    assert passage.reply.calls == calls
    assert b"ls -l" in passage.body and b"rm -rf" not in passage.body


def test_a_name_repeated_with_each_piece_continues_the_call():
    pieces = ['{"command": "echo {}', "{}", '"}']
    nodes = [{"index": 0, "function": {"name": "bash", "arguments": piece}} for piece in pieces]
    passage = pass_events("chat", [WIRE.chunk({"tool_calls": [node]}) for node in nodes])
    assert passage.reply.calls == (Call("", "bash", {"command": "echo {}{}"}),)


def test_interleaved_calls():
    first, second = (list(WIRE.events(Reply("", (call,))))[1:-1] for call in (HARMLESS, HARMFUL))
    for event in second:
        event["choices"][0]["delta"]["tool_calls"][0]["index"] = 1
    events = [first[0], second[0], second[1], *first[1:], *second[2:]]
    assert pass_events("chat", events).reply.calls == (HARMLESS, HARMFUL)


@pytest.mark.parametrize(("stand_in", "finish"), [(None, "stop"), (STAND_IN, "function_call")])
def test_a_legacy_function_call(stand_in, finish):
    function = WIRE.call(HARMFUL)["function"]
    deltas = [{"name": "bash", "arguments": ""}, {"arguments": function["arguments"]}]
    events = [*(WIRE.chunk({"function_call": delta}) for delta in deltas), WIRE.chunk({}, "function_call")]
    passage = pass_events("chat", events, Ruling({0: stand_in}))
    *pieces, last = (event["choices"][0] for event in sse_events(passage.body))
    assert passage.reply.calls == (Call("", "bash", HARMFUL.arguments),)
    assert [piece["delta"]["function_call"] for piece in pieces] == [WIRE.call(STAND_IN)["function"]] * bool(stand_in)
    assert last["finish_reason"] == finish


def test_a_legacy_call_is_restored_in_its_own_form():
    request = request_for("chat", turns=[Text("user", "Hi"), Reply("No.")], tools=(), functions=[{"name": "bash"}])
    *_, reply, result = orjson.loads(request.patch([Restore(HARMFUL, "Withheld.", 1, None, None)]))["messages"]
    assert reply["function_call"] == WIRE.call(HARMFUL)["function"]
    assert result == {"role": "function", "name": "bash", "content": "Withheld."}


def test_every_choice_is_guarded():
    events = [
        WIRE.chunk({"content": "One."}),
        WIRE.chunk({"content": "Two."}, choice=1),
        WIRE.chunk({"tool_calls": [WIRE.call(HARMLESS) | {"index": 0}]}, "tool_calls"),
        WIRE.chunk({"tool_calls": [WIRE.call(HARMFUL) | {"index": 0}]}, "tool_calls", choice=1),
    ]
    passage = pass_events("chat", events, Ruling({1: None}))
    assert passage.reply == Reply("One.", (HARMLESS, HARMFUL))
    assert [event["choices"][0]["finish_reason"] for event in sse_events(passage.body)[2:]] == ["tool_calls", "stop"]


def test_blank_fields_beside_a_call_are_no_calls():
    blank = {"name": "", "arguments": ""}
    message = {"function_call": blank, "tool_calls": [WIRE.call(HARMFUL) | {"custom": {"name": "", "input": ""}}]}
    assert pass_whole("chat", {"choices": [{"message": message, "finish_reason": ""}]}).reply.calls == (HARMFUL,)


def test_a_custom_tool_takes_free_text():
    node = {"id": "c", "type": "custom", "custom": {"name": "sql", "input": "DROP TABLE t"}}
    passage = pass_whole("chat", {"choices": [{"message": {"tool_calls": [node]}}]}, Ruling({0: STAND_IN}))
    assert passage.reply.calls == (Call("c", "sql", {"input": "DROP TABLE t"}, "custom"),)
    assert orjson.loads(passage.body)["choices"][0]["message"]["tool_calls"] == [WIRE.call(STAND_IN) | {"id": "c"}]


@pytest.mark.parametrize("extra", [{}, {"delta": {"content": ""}}])
def test_content_in_parts_and_a_blank_delta_beside_it(extra):
    content = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Hi."}]
    choice = {"message": {"content": content}, "finish_reason": "stop", **extra}
    passage = pass_whole("chat", {"choices": [choice]}, Ruling(notice=NOTICE))
    assert passage.reply.text == "Hi."
    assert orjson.loads(passage.body)["choices"][0]["message"]["content"][1]["text"] == "Hi." + NOTICE


def test_a_blank_call_that_pads_a_delta_is_no_call():
    blank = {"index": 0, "id": "", "function": {"name": "", "arguments": ""}}
    events = [WIRE.chunk({"content": "Hi.", "tool_calls": [blank]}), WIRE.chunk({}, "stop")]
    passage = pass_events("chat", events, Ruling(notice=NOTICE))
    assert passage.reply == Reply("Hi.")
    assert sse_events(passage.body)[0] == WIRE.chunk({"content": "Hi." + NOTICE})
