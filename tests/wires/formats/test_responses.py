import orjson
import pytest

from sentinel_proxy import wires
from sentinel_proxy.conversation import Call, Drop, Output, Prepend, Reply, Restore, Ruling, Text
from tests.support.formats import FORMATS
from tests.support.gates import HARMFUL, HARMLESS, NOTICE, STAND_IN, pass_events, pass_whole, request_for, sse_events

WIRE = FORMATS["responses"]
ITEMS = [
    ({"type": "custom_tool_call", "name": "exec", "input": "rm()"}, "exec", {"input": "rm()"}),
    ({"type": "local_shell_call", "action": {"command": ["rm"]}}, "local_shell", {"command": ["rm"]}),
    ({"type": "shell_call", "action": {"commands": ["rm"]}}, "shell", {"commands": ["rm"]}),
    ({"type": "apply_patch_call", "operation": {"path": "rm"}}, "apply_patch", {"path": "rm"}),
    ({"type": "computer_call", "action": {"text": "rm"}}, "computer", {"text": "rm"}),
    ({"type": "computer_call", "actions": [{"text": "rm"}]}, "computer", {"actions": [{"text": "rm"}]}),
    ({"type": "tool_search_call", "execution": "client", "arguments": {"q": "rm"}}, "tool_search", {"q": "rm"}),
    ({"type": "future_call", "target": "rm"}, "future", {"target": "rm"}),
]


def only_done(*items):
    events = [{"type": "response.output_item.done", "item": item} for item in items]
    return [*events, {"type": "response.completed", "response": {"id": "resp_1", "output": list(items)}}]


@pytest.mark.parametrize(("item", "name", "arguments"), ITEMS)
def test_every_kind_of_call_is_replaced_and_restored(item, name, arguments):
    item = {"id": "item_1", "call_id": STAND_IN.id, **item}
    passage = pass_events("responses", only_done(item), Ruling({0: STAND_IN}, NOTICE))
    [call], (notice, stand_in) = passage.reply.calls, sse_events(passage.body)[-1]["response"]["output"]
    assert (call.name, call.arguments, call.flaw) == (name, arguments, "")
    assert (stand_in["id"], stand_in["name"], notice["content"][0]["text"]) == ("item_1", STAND_IN.name, NOTICE)
    request = request_for("responses", input=[stand_in, *WIRE.items(Output(call.id, "No such tool"))])
    restored, output, *told = orjson.loads(request.patch([Restore(call, "Withheld.", 0, 0, 1)]))["input"]
    assert item.items() <= restored.items()
    assert output["type"] in (f"{item['type']}_output", "tool_search_output")
    assert b"Withheld." in orjson.dumps([output, told])


@pytest.mark.parametrize(
    "item",
    [
        {"type": "mcp_call", "name": "ask", "arguments": "{}", "output": "Found."},
        {"type": "shell_call", "call_id": "c", "environment": {"type": "container_reference"}, "output": "Found."},
        {"type": "code_interpreter_call", "code": "1", "outputs": [{"type": "logs", "logs": "Found."}]},
    ],
)
def test_provider_run_items_are_no_calls(item):
    reply = pass_events("responses", only_done({"id": "item_1", **item})).reply
    assert (reply.calls, [text for _, text in reply.provider_calls]) == ((), ["Found."])


@pytest.mark.parametrize(
    "kind", ["response.function_call_arguments.done", "response.output_item.done", "response.completed"]
)
def test_copies_that_differ_are_ambiguous(kind):
    events = WIRE.events(Reply("", (HARMLESS,)))
    changed = [orjson.loads(orjson.dumps(e).replace(b"ls -l", b"rm -r")) if e["type"] == kind else e for e in events]
    passage = pass_events("responses", changed, Ruling({0: None}))
    assert [call.flaw for call in passage.reply.calls] == ["ambiguous"]
    assert b"rm -r" not in passage.body


def test_an_empty_object_in_the_opening_item_is_no_copy():
    events = WIRE.events(Reply("", (HARMLESS,)))
    next(event for event in events if event["type"] == "response.output_item.added")["item"]["arguments"] = "{}"
    assert pass_events("responses", events).reply.calls == (HARMLESS,)


def test_a_call_only_in_the_last_event_is_held():
    events = WIRE.events(Reply("Hi.", (HARMLESS,)))
    events[-1]["response"] = WIRE.whole(Reply("Hi.", (HARMFUL, HARMLESS)))
    passage = pass_events("responses", events, Ruling({1: None}))
    assert passage.reply.calls == (HARMLESS, HARMFUL)
    assert sse_events(passage.body)[-1]["response"] == WIRE.whole(Reply("Hi.", (HARMLESS,)))


def test_an_empty_last_list_stays_empty():
    events = WIRE.events(Reply("", (HARMFUL,)))
    events[-1]["response"] = WIRE.whole(Reply(""))
    seen = sse_events(pass_events("responses", events, Ruling({0: STAND_IN}, NOTICE)).body)
    done = [(event["output_index"], event["item"]["type"]) for event in seen if event["type"].endswith("item.done")]
    assert (done, seen[-1]["response"]["output"]) == ([(0, "message"), (1, "function_call")], [])


def test_a_built_in_call_opens_with_a_skeleton():
    item = {"type": "shell_call", "id": "sh_1", "call_id": "c", "action": {"commands": ["ls"]}}
    opening = {"type": "response.output_item.added", "output_index": 0, "item": item | {"action": {"commands": []}}}
    [call] = pass_events("responses", [opening, *only_done(item)]).reply.calls
    assert call == Call("c", "shell", {"commands": ["ls"]}, "shell_call")


def test_a_stream_resumed_in_the_middle_of_a_call():
    assert pass_events("responses", WIRE.events(Reply("", (HARMLESS,)))[3:]).reply.calls == (HARMLESS,)


def test_a_stand_in_leaves_the_namespace_and_the_restored_call_returns_to_it():
    response = WIRE.whole(Reply("", (HARMFUL,)))
    response["output"][0]["namespace"] = "ops"
    passage = pass_whole("responses", response, Ruling({0: STAND_IN}))
    output = orjson.loads(passage.body)["output"]
    assert "namespace" not in output[0]
    body = request_for("responses", input=output).patch([Restore(passage.reply.calls[0], "Withheld.", 0, 0, None)])
    assert orjson.loads(body)["input"][0] == response["output"][0]


def test_a_fetched_response_is_guarded():
    gate = wires.read("GET", "/v1/responses/resp_mock", b"").gate()
    assert gate.feed(WIRE.response(Reply("", (HARMFUL,)), False)[0]) + gate.end() == []
    assert gate.reply == Reply("", (HARMFUL,), id="resp_mock")


def test_items_as_codex_sends_them():
    metadata = {"content_item_kinds": ["user.text", "agents_md.instructions"]}
    parts = [{"type": "input_text", "text": text} for text in ("Hi", "Rules")]
    namespace = {"type": "namespace", "name": "functions", "tools": [{"type": "custom", "name": "exec"}]}
    items = [
        {"type": "additional_tools", "role": "developer", "tools": [namespace, {"type": "local_shell"}]},
        {"role": "user", "content": parts, "internal_chat_message_metadata_passthrough": metadata},
        {"type": "compaction", "encrypted_content": "xx"},
        {"type": "agent_message", "author": "root", "content": parts[:1]},
        {"type": "shell_call_output", "call_id": "c", "output": [{"stdout": "out", "stderr": "", "outcome": {}}]},
    ]
    request = request_for("responses", tools=(), input=items, conversation={"id": "conv_1"})
    assert list(request.conversation.turns) == [
        Text("user", "Hi", "user.text"),
        Text("user", "Rules", "agents_md.instructions"),
        Text("user", "", "compaction"),
        Text("user", "Hi", "agent_message"),
        Output("c", "out"),
    ]
    assert {name: tool.kind for name, tool in request.conversation.tools.items()} == {
        "exec": "custom",
        "local_shell": "local_shell_call",
    }
    assert (request.conversation.continues, request.conversation.shared) == ("conv_1", True)
    turns = wires.read("POST", "/v1/responses", request.patch([Drop(0), Prepend(4, "Careful.")])).conversation.turns
    assert (turns[0].label, turns[-1].text) == ("agents_md.instructions", "Careful.\n\nout")


@pytest.mark.parametrize("change", [{"output_index": 0}, {"output_index": None}, {"item_id": "differs"}])
def test_gateways_that_number_items_badly(change):
    reply = Reply("Hi.", (HARMLESS, HARMFUL), id="resp_mock")
    events = [event | change if "output_index" in event else event for event in WIRE.events(reply)]
    passage = pass_events("responses", events, Ruling({1: None}, NOTICE))
    assert passage.reply == reply
    seen = pass_events("responses", sse_events(passage.body)).reply
    assert (seen.text, seen.calls) == ("Hi." + NOTICE, (HARMLESS,))
