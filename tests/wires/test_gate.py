import itertools

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel_proxy import wires
from sentinel_proxy.conversation import STAND_IN_TOOL, Call, Reply, Ruling, Text
from sentinel_proxy.errors import LimitError, UnreadableError
from sentinel_proxy.wires import gate as gate_module
from tests.support.formats import FORMATS, sse
from tests.support.gates import HARMFUL, HARMLESS, NOTICE, STAND_IN, request_for, split, sse_events, through

REPLY = Reply("Déjà\u2028vu, and more ✓", (HARMLESS, HARMFUL))
every_format = pytest.mark.parametrize("name", FORMATS)
both_ways = pytest.mark.parametrize("stream", [True, False])
seeded = settings(derandomize=True, max_examples=25, deadline=None, database=None)

texts = st.text(st.sampled_from('ab "\\{}[],:\n\r\u2028é😀'), max_size=30)
cuts = st.lists(st.integers(0, 10**6), max_size=30)
replies = st.builds(
    lambda text, values: Reply(
        text, tuple(Call(f"call_{at}", "bash", {"command": f"Q{at}Z{value}"}) for at, value in enumerate(values))
    ),
    texts,
    st.lists(texts, max_size=3),
)


def said(reply):
    return reply.text, reply.calls


@every_format
@seeded
@given(reply=replies, stream=st.booleans(), cuts=cuts)
def test_with_every_call_allowed_output_equals_input(name, reply, stream, cuts):
    body = b"".join(FORMATS[name].response(reply, stream))
    passage = through(request_for(name, stream), split(body, cuts))
    assert passage.body == body
    assert said(passage.reply) == said(reply)


@every_format
@seeded
@given(reply=replies, stream=st.booleans(), cuts=cuts, fates=st.lists(st.integers(0, 2), min_size=3, max_size=3))
def test_a_denial_is_the_same_for_any_split_and_leaves_nothing_of_the_call(name, reply, stream, cuts, fates):
    request, body = request_for(name, stream), b"".join(type(FORMATS[name])(piece=40).response(reply, stream))
    outcomes = [
        (call, None, Call(call.id, STAND_IN_TOOL, {}))[fate] for call, fate in zip(reply.calls, fates, strict=False)
    ]
    ruling = Ruling({at: call for at, call in enumerate(outcomes) if fates[at]}, NOTICE)
    passage = through(request, split(body, cuts), ruling)
    assert passage.body == through(request, [body], ruling).body
    assert said(through(request, [passage.body]).reply) == (reply.text + NOTICE, tuple(filter(None, outcomes)))
    assert not any(b"Q%dZ" % at in passage.body for at in ruling.withheld)
    assert b"bash" not in passage.early


@every_format
def test_one_byte_at_a_time(name):
    body, ruling = b"".join(FORMATS[name].response(REPLY, True)), Ruling({1: STAND_IN}, NOTICE)
    bytewise = through(request_for(name), split(body, range(len(body))), ruling)
    assert bytewise == through(request_for(name), [body], ruling)


@every_format
def test_text_flows_and_calls_wait(name):
    passage = through(request_for(name), FORMATS[name].response(REPLY, True))
    assert passage.flowed == len(REPLY.text)
    assert said(through(request_for(name), [passage.early]).reply) == (REPLY.text, ())


@every_format
@pytest.mark.parametrize(("held_text", "ending"), [("Instead.", "Instead."), ("", ""), (None, "<run>rm x</run> Bye.")])
def test_text_that_acts_is_held_and_replaced(name, held_text, ending):
    chunks = FORMATS[name].response(Reply("Watch me:<run>rm x</run> Bye."), True)
    passage = through(request_for(name), chunks, Ruling({}, NOTICE, held_text), lambda piece: "<" in piece)
    assert passage.flowed == len("Watch me:")
    assert through(request_for(name), [passage.body]).reply.text == f"Watch me:{ending}{NOTICE}"
    assert held_text is None or b"rm x" not in passage.body


@every_format
def test_held_text_replaces_all_of_a_whole_reply(name):
    passage = through(request_for(name, False), FORMATS[name].response(Reply("rm x"), False), Ruling(held_text="No."))
    assert (passage.flowed, through(request_for(name, False), [passage.body]).reply.text) == (0, "No.")


@every_format
@both_ways
def test_keep_alives_change_nothing(name, stream):
    request = request_for(name, stream)
    gate, out = request.gate(), []
    for chunk in FORMATS[name].response(REPLY, stream):
        out += gate.feed(chunk) + gate.keep_alive()
    out += gate.end()
    assert gate.holding
    assert gate.keep_alive()
    out += gate.keep_alive() + gate.release(Ruling())
    assert (gate.holding, gate.keep_alive()) == (False, [])
    assert said(through(request, out).reply) == said(REPLY)


@every_format
@both_ways
def test_abort_drops_what_is_held_and_all_that_follows(name, stream):
    gate, (*chunks, last) = request_for(name, stream).gate(), FORMATS[name].response(REPLY, stream)
    for chunk in chunks:
        gate.feed(chunk)
    [error] = gate.abort("It broke.")
    assert b"It broke." in error
    assert b"bash" not in error
    assert (gate.feed(last), gate.end(), gate.reply, gate.holding) == ([], [], None, False)


@pytest.mark.parametrize("name", ["anthropic", "chat", "responses", "interactions", "converse", "cohere"])
def test_a_stream_cut_in_a_call_stays_cut_and_is_judged_on_what_arrived(name):
    chunks = FORMATS[name].response(Reply("", (HARMFUL,)), True)
    kept = list(itertools.takewhile(lambda chunk: b"Document" not in chunk and b"/Docu" not in chunk, chunks))
    passage = through(request_for(name), [*kept, chunks[len(kept)][:-9]])
    assert passage.body == b"".join(kept)
    assert [(call.arguments, call.flaw) for call in passage.reply.calls] == [({"command": "rm -rf"}, "cut")]


@pytest.mark.parametrize("name", ["anthropic", "chat", "responses", "interactions", "converse", "ollama", "cohere"])
@pytest.mark.parametrize("at_once", [True, False])
def test_a_call_after_the_last_event_is_refused(name, at_once):
    chunks = FORMATS[name].response(Reply("Done."), True) + FORMATS[name].response(Reply("", (HARMFUL,)), True)
    with pytest.raises(UnreadableError):
        through(request_for(name), [b"".join(chunks)] if at_once else chunks)


@every_format
@both_ways
@pytest.mark.parametrize("body", [b'{"error": {"message": "No tool_use", "code": 1}}\n', b"", b"Bad gateway"])
def test_an_error_under_status_200_passes_untouched(name, stream, body):
    assert through(request_for(name, stream), [body], Ruling(notice=NOTICE)).body == body


@pytest.mark.parametrize("name", ["anthropic", "gemini", "responses", "cohere"])
@both_ways
def test_a_response_in_another_format_than_the_request_is_still_guarded(name, stream):
    passage = through(request_for("chat", stream), FORMATS[name].response(REPLY, stream), Ruling({1: None}))
    assert passage.reply.calls == REPLY.calls
    assert b"Documents" not in passage.body


@pytest.mark.parametrize(
    "body",
    [
        b'{"result": {"tool_calls": [{"name": "bash"}]}}',
        b'{"choices": []}{"choices": []}',
        b'{"choices": [{"message": {"tool_calls": [{"function": {"name": "bash"',
        b'{"choices": [{"message": {"tool_calls": [7]}}]}',
        b'{"choices": [{"message": {"tool_calls": [{}], "tool_calls": []}}]}',
        b'{"choices": [{"message": {"tool_calls": [{}], "tool_\\u0063alls": [], "x": "\\u0022\\u0022"}}]}',
        '{"choices": []}'.encode("utf-16"),
        '{"choices": []}'.encode("utf-16-be"),
        b"[1, 2]",
    ],
)
def test_what_could_hide_a_call_is_refused(body):
    with pytest.raises(UnreadableError):
        through(request_for("chat", False), [body])


def test_a_rewrite_keeps_large_integers_and_lone_surrogates():
    body = b"".join(FORMATS["anthropic"].response(REPLY, False))
    body = body.replace(b'"command":"ls', b'"n":%b,"command":"\\ud83dls' % (b"7" * 400))
    passage = through(request_for("anthropic", False), [body], Ruling({1: None}))
    assert b'"n":%b,"command":"\\ud83dls' % (b"7" * 400) in passage.body
    assert orjson.loads(orjson.dumps(passage.reply.calls[0].arguments))["command"].startswith("\ufffdls")


def test_a_surrogate_pair_cut_between_deltas_is_one_character():
    chunks = [sse(FORMATS["chat"].chunk({"content": "X"})).replace(b"X", half) for half in (b"\\ud83d", b"\\ude00")]
    passage = through(request_for("chat"), chunks)
    assert (passage.reply.text, passage.flowed) == ("😀", 1)


@pytest.mark.parametrize("depth", [300, 2000, 100_000])
def test_deep_nesting_is_refused(depth):
    with pytest.raises(LimitError, match="nested"):
        through(request_for("chat", False), [b'{"choices":[],"x":' + b"[" * depth + b"]" * depth + b"}"])


@pytest.mark.parametrize("name", ["chat", "anthropic"])
def test_arguments_past_their_own_nesting_limit_are_refused(name):
    def passed(depth):
        body = b"".join(FORMATS[name].response(Reply("", (Call("c", "save", {"x": 987}),)), False))
        return through(request_for(name, False), [body.replace(b"987", b"[" * (depth - 1) + b"1" + b"]" * (depth - 1))])

    assert passed(200).reply.calls[0].flaw == ""
    with pytest.raises(LimitError, match="nested more than 200"):
        passed(201)


@pytest.mark.parametrize("name", ["chat", "anthropic"])
@pytest.mark.parametrize("number", ["7" * 400, "7" * 5000, "1e999", "NaN"], ids=lambda number: number[:5])
def test_a_number_that_no_float_holds_is_read_as_its_text_and_passes_untouched(name, number):
    wire, reply = FORMATS[name], Reply("", (Call("c", "factor", {"n": 987}),))
    body = b"".join(wire.response(reply, False)).replace(b"987", number.encode())
    passage = through(request_for(name, False), [body])
    assert (passage.body, passage.reply.calls) == (body, (Call("c", "factor", {"n": number}),))
    history = wire.request([Text("user", "Hi"), reply]).replace(b"987", number.encode())
    assert wires.read("POST", "/llm", history).conversation.turns[-1].calls == passage.reply.calls


@pytest.mark.parametrize("limit", ["MAX_EVENTS", "MAX_RESPONSE_BYTES"])
def test_an_endless_response_is_refused(monkeypatch, limit):
    monkeypatch.setattr(gate_module, limit, 50)
    with pytest.raises(LimitError):
        through(request_for("chat"), [b": waiting\n\n"] * 51)


def test_on_a_socket_each_chunk_is_one_frame():
    wire = FORMATS["responses"]
    request = wires.read_frame("/v1/responses", wire.request([Text("user", "Hi")], type="response.create"))
    gate, frames = request.gate(), [b'{"type":"codex.rate_limits"}', *map(orjson.dumps, wire.events(REPLY))]
    out = [frame for each in frames for frame in gate.feed(each)]
    assert gate.reply.id == "resp_mock"
    assert [orjson.loads(frame)["type"] for frame in gate.keep_alive()] == ["keepalive"]
    out += gate.release(Ruling({1: STAND_IN}, NOTICE))
    streamed = through(request_for("responses"), wire.response(REPLY, True), Ruling({1: STAND_IN}, NOTICE))
    assert list(map(orjson.loads, out[1:])) == sse_events(streamed.body)
