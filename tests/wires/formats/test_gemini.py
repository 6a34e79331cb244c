import orjson
import pytest

from sentinel_proxy import wires
from sentinel_proxy.conversation import Call, Output, Prepend, Reply, Restore, Ruling, Text
from sentinel_proxy.errors import UnreadableError
from tests.support.formats import FORMATS
from tests.support.gates import HARMFUL, HARMLESS, STAND_IN, pass_events, pass_whole, request_for, sse_events, through

WIRE = FORMATS["gemini"]


def event(*parts):
    return {"candidates": [{"content": {"role": "model", "parts": list(parts)}}]}


def parts_of(document):
    return document["candidates"][0]["content"]["parts"]


@pytest.mark.parametrize(("stand_in", "first"), [(STAND_IN, STAND_IN), (None, HARMLESS)])
def test_the_first_call_keeps_the_signature(stand_in, first):
    passage = pass_whole("gemini", WIRE.whole(Reply("", (HARMFUL, HARMLESS))), Ruling({0: stand_in}))
    assert parts_of(orjson.loads(passage.body))[0] == WIRE.blocks(Reply("", (first,)))[0]


def test_an_added_call_has_the_dummy_signature():
    request = request_for("gemini", turns=[Text("user", "Hi"), Reply("No.")])
    contents = orjson.loads(request.patch([Restore(HARMFUL, "Withheld.", 1, None, None)]))["contents"]
    assert contents[1]["parts"][1]["thoughtSignature"] == "skip_thought_signature_validator"


def test_thoughts_and_provider_run_code_are_not_text():
    parts = [
        {"text": "Hm", "thought": True},
        {"executableCode": {"code": "1"}},
        {"codeExecutionResult": {"output": "1"}},
    ]
    reply = pass_whole("gemini", event(*parts, {"text": "One."})).reply
    assert reply == Reply("One.", (), ((Call("", "code_execution", {"code": "1"}), "1"),))


def test_arguments_streamed_by_path():
    pieces = [
        ("$.command", "stringValue", "rm "),
        ("$.command", "stringValue", "-rf"),
        ("$.env[0].n", "numberValue", 1),
    ]
    calls = [{"name": "bash"}, *({"partialArgs": [{"jsonPath": path, key: value}]} for path, key, value in pieces)]
    events = [*(event({"functionCall": call | {"willContinue": True}}) for call in calls), event({"functionCall": {}})]
    passage = pass_events("gemini", events, Ruling({0: STAND_IN}))
    assert passage.reply.calls == (Call("", "bash", {"command": "rm -rf", "env": [{"n": 1}]}),)
    seen = [
        part["functionCall"] for each in sse_events(passage.body) for part in parts_of(each) if "functionCall" in part
    ]
    assert seen == [{"name": STAND_IN.name, "args": STAND_IN.arguments}]


def test_a_call_in_snake_case_is_read_and_in_both_cases_refused():
    call = {"name": "bash", "args": {}}
    assert pass_whole("gemini", event({"function_call": call})).reply.calls == (Call("", "bash", {}),)
    with pytest.raises(UnreadableError):
        pass_whole("gemini", event({"function_call": call, "functionCall": call}))


@pytest.mark.parametrize(
    "response", [{"count": 1, "type": "Note.", "a key too": ["Last."]}, {"output": {"a": "Note."}}]
)
def test_a_tools_own_json_is_read_and_warned_on_top(response):
    request = request_for("gemini", contents={"parts": {"function_response": {"name": "f", "response": response}}})
    [output] = request.conversation.turns
    assert output in (Output("", "Note.\na key too\nLast.", "f"), Output("", "Note.", "f"))
    body = request.patch([Prepend(0, "Careful.")])
    assert body.index(b"Careful.") < body.index(b"Note.")
    assert wires.read("POST", WIRE.path(True), body).conversation.turns[0].text == f"Careful.\n{output.text}"


def test_a_revised_or_aborted_array_is_still_json():
    request, chunks = request_for("gemini-array"), FORMATS["gemini-array"].response(Reply("", (HARMFUL,)), True)
    assert len(orjson.loads(through(request, chunks, Ruling({0: None}, "No.")).body)) == 2
    gate = request.gate()
    assert orjson.loads(b"".join(gate.feed(chunks[0]) + gate.abort("No.")))[0]["error"]["message"] == "No."
