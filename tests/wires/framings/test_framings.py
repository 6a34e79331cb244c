import re

import pytest

from sentinel_proxy.conversation import Reply, Ruling
from sentinel_proxy.errors import LimitError, UnreadableError
from sentinel_proxy.wires.framings import base
from tests.support.formats import FORMATS
from tests.support.gates import HARMFUL, NOTICE, STAND_IN, request_for, split, through

REPLY = Reply("Déjà\u2028vu", (HARMFUL,))
DIALECTS = {
    "CRLF": lambda body: body.replace(b"\n", b"\r\n"),
    "bare CR": lambda body: body.replace(b"\n", b"\r"),
    "mixed line ends": lambda body: body.replace(b"\n\n", b"\n\r\n"),
    "BOM": lambda body: b"\xef\xbb\xbf" + body,
    "blank lines": lambda body: b"\n \n" + body.replace(b"\n\n", b"\n\n\n"),
    "comments": lambda body: b": hello\n\n" + body.replace(b"data: ", b": {x}\nid: 7\ndata:"),
    "no last blank line": lambda body: body[:-2],
    "data on several lines": lambda body: body.replace(b"data: {", b"data: {\ndata: "),
    "escaped keys": lambda body: re.sub(rb'"([ft])(?=unction|ool_)', lambda m: b'"\\u%04x' % m[1][0], body),
    "pings that are not JSON": lambda body: b"data: ping\n\n" + body,
}


@pytest.mark.parametrize("name", ["anthropic", "chat", "responses", "gemini"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_of_server_sent_events(name, dialect):
    request, body = request_for(name), DIALECTS[dialect](b"".join(FORMATS[name].response(REPLY, True)))
    bytewise, ruling = split(body, range(len(body))), Ruling({0: STAND_IN}, NOTICE)
    assert through(request, bytewise).body == body
    denied = through(request, bytewise, ruling)
    assert denied == through(request, [body], ruling)
    seen = through(request, [denied.body]).reply
    assert (seen.text, seen.calls) == (REPLY.text + NOTICE, (STAND_IN,))


@pytest.mark.parametrize(
    "event",
    [
        b'data: {"choices": [], "x":\ndata: {"choices": [1]}\ndata: }\n\n',
        b'data: {"choices": []}\n{"choices": [1]}\n\n',
        b': hello\n\n\xef\xbb\xbfdata: {"choices": []}\n\n',
        b': a\xe2\x80\xa8data: {"choices": []}\n\n',
        b'data: [DONE] {"choices": []}\n\n',
        b"data: {'choices': []}\n\n",
        b'data: [{"choices": []}]\n\n',
    ],
)
def test_events_that_clients_would_read_differently_are_refused(event):
    with pytest.raises(UnreadableError):
        through(request_for("chat"), [event])


def test_bare_json_in_a_stream_is_read_as_an_event():
    text, [call] = FORMATS["gemini"].response(Reply("Hi"), True)[0], FORMATS["gemini"].response(REPLY, False)
    assert through(request_for("gemini"), [text, call + b"\n"]).reply.calls == REPLY.calls


@pytest.mark.parametrize("at", [3, 9, 40, -1])
def test_a_damaged_binary_frame_is_refused(at):
    frame = bytearray(FORMATS["converse"].response(REPLY, True)[0])
    frame[at] ^= 1
    with pytest.raises(UnreadableError):
        through(request_for("converse"), [bytes(frame)])


@pytest.mark.parametrize("body", [b"[{}{}]", b"[{},]", b"[[{}]]", b"[{}] {}", b"[,{}]"])
def test_a_broken_array_is_refused(body):
    with pytest.raises(UnreadableError):
        through(request_for("gemini-array"), [body])


def test_two_objects_on_one_line_are_refused():
    with pytest.raises(UnreadableError):
        through(request_for("ollama"), [b'{"done": false}{"done": true}\n'])


@pytest.mark.parametrize("start", [b"data: ", b"{", b'[{"a": "'])
def test_an_endless_event_is_refused(monkeypatch, start):
    monkeypatch.setattr(base, "MAX_EVENT_BYTES", 100)
    with pytest.raises(LimitError):
        through(request_for("gemini"), [start, b"x" * 60, b"x" * 60])
