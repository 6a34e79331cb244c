from dataclasses import replace

import orjson
import pytest

from sentinel_proxy import wires
from sentinel_proxy.conversation import Call, Caution, Drop, Output, Prepend, Reply, Restore, Resume, Substitute, Text
from tests.support.formats import FORMATS, SHELL
from tests.support.gates import HARMFUL, HARMLESS, NOTICE, STAND_IN, request_for, through

every_format = pytest.mark.parametrize("name", FORMATS)
TASK, DENIED = Text("user", "Fix it."), "[sentinel] The call was withheld."
LISTED = Output(HARMLESS.id, "a.py")


def turns_of(request):
    return [replace(turn, name="") if isinstance(turn, Output) else turn for turn in request.conversation.turns]


def patched(name, turns, edits):
    return wires.read("POST", FORMATS[name].path(True), request_for(name, turns=turns).patch(edits))


@every_format
def test_a_request_reads_as_the_turns_it_was_made_of(name):
    turns = [Text("system", "Be brief."), TASK, Reply("Looking.", (HARMLESS,)), LISTED, Text("user", "And?")]
    request = request_for(name, turns=turns)
    assert (request.wire, request.streams, request.generates) == (FORMATS[name].wire, True, True)
    assert turns_of(request) == turns
    assert request.conversation.tools == {"bash": SHELL}
    assert "mock" in request.conversation.model
    assert not request_for(name, stream=False).streams


@every_format
def test_text_goes_on_top_of_outputs_blocks_and_descriptions(name):
    edits = [Prepend(2, "Careful."), Prepend(0, "Quoted:\n"), Substitute(2, "a.py", "b.py"), Caution("bash", "Mind.")]
    request = patched(name, [TASK, Reply("", (HARMLESS,)), LISTED], edits)
    task, _, output = request.conversation.turns
    assert (task.text, output.text.split()) == ("Quoted:\nFix it.", ["Careful.", "b.py"])
    assert request.conversation.tools["bash"].description == "Mind.\n\nRun a command."


@every_format
@pytest.mark.parametrize("text", ["", "Tidying."])
def test_a_stand_in_becomes_the_call_again(name, text):
    turns = [TASK, Reply(text + NOTICE, (HARMLESS, STAND_IN)), LISTED, Output(STAND_IN.id, "No such tool")]
    request = patched(name, turns, [Restore(HARMFUL, DENIED, 1, 1, 3), Substitute(1, NOTICE)])
    assert turns_of(request) == [TASK, Reply(text, (HARMLESS, HARMFUL)), LISTED, Output(HARMFUL.id, DENIED)]


@every_format
@pytest.mark.parametrize("kept", [(), (HARMLESS,)])
@pytest.mark.parametrize("after", [[], [Text("user", "Go on.")]])
def test_stripped_calls_are_added_with_their_results(name, kept, after):
    other, outputs = Call("call_3", "bash", {"command": "make"}), [LISTED] * len(kept)
    edits = [Substitute(1, NOTICE), Restore(HARMFUL, DENIED, 1, None, None), Restore(other, "No.", 1, None, None)]
    request = patched(name, [TASK, Reply(NOTICE, kept), *outputs, *after], edits)
    results = [*outputs, Output(HARMFUL.id, DENIED), Output(other.id, "No.")]
    assert turns_of(request) == [TASK, Reply("", (*kept, HARMFUL, other)), *results, *after]


@every_format
def test_dropped_turns_take_their_messages_with_them(name):
    turns = [TASK, Reply("Done."), Text("user", "sentinel status"), Reply("[sentinel] On."), Text("user", "More.")]
    without = FORMATS[name].request([*turns[:2], turns[4]], stream=True)
    assert request_for(name, turns=turns).patch([Drop(2), Drop(3)]) == without


@every_format
def test_a_patch_is_a_prefix_of_the_next_turns_patch(name):
    turns = [TASK, Reply(NOTICE, (STAND_IN,)), Output(STAND_IN.id, "No such tool")]
    edits = [Substitute(1, NOTICE), Restore(HARMFUL, DENIED, 1, 0, 2)]
    first = request_for(name, turns=turns).patch(edits)
    second = request_for(name, turns=[*turns, Reply("", (HARMLESS,)), LISTED]).patch(edits)
    end = first.index(DENIED.encode()) + len(DENIED)
    assert second[:end] == first[:end]


@every_format
def test_a_patch_keeps_what_it_does_not_know(name):
    odd = b'{"odd":[123456789012345678901234567890,"\\ud83d",0.1],'
    body = odd + FORMATS[name].request([Text("user", "Cut X")]).replace(b"X", b"\\ud83d")[1:]
    request = wires.read("POST", FORMATS[name].path(False), body)
    assert request.conversation.turns[0].text == "Cut \ufffd"
    assert request.patch([]) == body
    assert request.patch([Substitute(0, "Cut", "Put")]) == body.replace(b"Cut", b"Put")


@every_format
@pytest.mark.parametrize("stream", [True, False])
def test_an_answer_reads_back_as_its_text(name, stream):
    request = request_for(name, stream)
    answer = request.answer("[sentinel] Fine.", "a1")
    assert answer.content_type == FORMATS[name].content_type(stream)
    assert through(request, answer.chunks).reply.text == "[sentinel] Fine."


@pytest.mark.parametrize(
    ("name", "key"), [("responses", "previous_response_id"), ("interactions", "previous_interaction_id")]
)
@pytest.mark.parametrize("text", ["Go on.", None])
def test_a_provider_that_keeps_the_reply_gets_only_the_output(name, key, text):
    request = request_for(name, **{key: "kept_1"}, **({"input": text} if text else {}))
    assert request.conversation.continues == "kept_1"
    body = request.patch([Restore(HARMFUL, DENIED, None, None, None)])
    turns = turns_of(wires.read("POST", FORMATS[name].path(True), body))
    assert turns == [Output(HARMFUL.id, DENIED), Text("user", text or "Hi")]


@pytest.mark.parametrize(
    ("name", "key"), [("responses", "previous_response_id"), ("interactions", "previous_interaction_id")]
)
@pytest.mark.parametrize("earlier", ["kept_1", None])
def test_a_conversation_goes_on_from_an_answer_that_the_provider_never_saw(name, key, earlier):
    request = request_for(name)
    assert through(request, request.answer("[sentinel] Fine.", "a1").chunks).reply.id == "resp_sentinel_a1"
    following = request_for(name, **{key: "resp_sentinel_a1"})
    assert not following.conversation.shared
    assert orjson.loads(following.patch([Resume(earlier or "")])).get(key) == earlier


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("anthropic", {"output_config": {"format": {"type": "json_schema"}}}),
        ("chat", {"response_format": {"type": "json_object"}}),
        ("responses", {"text": {"format": {"type": "json_schema"}}}),
        ("gemini", {"generation_config": {"response_mime_type": "application/json"}}),
        ("interactions", {"response_format": {"type": "text", "mime_type": "application/json"}}),
        ("converse", {"outputConfig": {"textFormat": {"type": "json_schema"}}}),
        ("ollama", {"format": "json"}),
        ("cohere", {"response_format": {"type": "json_object"}}),
    ],
)
def test_a_request_for_json_is_known(name, fields):
    assert request_for(name, **fields).conversation.json_only
    assert not request_for(name).conversation.json_only
