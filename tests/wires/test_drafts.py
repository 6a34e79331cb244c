import pytest

from sentinel_proxy.conversation import Call
from sentinel_proxy.wires.drafts import Draft


def finished(*pieces, copies=()):
    call = Draft({}, pieces=list(pieces), copies=list(copies)).finish()
    return call.arguments, call.flaw


@pytest.mark.parametrize(
    ("text", "arguments"),
    [("", {}), ("null", {}), (' {"a": "\\u0022"} ', {"a": '"'}), ('{"a": 1, "a": 1}', {"a": 1})],
)
def test_sound_arguments(text, arguments):
    assert finished(text) == (arguments, "")


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("{", {}),
        ('{"a": "rm -r', {"a": "rm -r"}),
        ('{"a": "x\\', {"a": "x"}),
        ('{"a": "say \\"b\\": 1", "c":', {"a": 'say "b": 1'}),
        ('{"a": [{"b": 1}, {"b": tr', {"a": [{"b": 1}, {}]}),
    ],
)
def test_cut_arguments_hold_what_arrived(text, arguments):
    assert finished(text) == (arguments, "cut")


@pytest.mark.parametrize(
    "text",
    [
        '{"a": "rm", "a": "ls"}',
        '{"a": "rm", "\\u0061": "ls"}',
        '{"b": [{"a": "rm", "a": "ls"}]}',
        '{"a": "rm", "a": "l',
        '{"a": "ls"}{"a": "rm"}',
        '{"a": "ls"}{"a": "r',
        '{"a": "ls" "b": "r',
        "{'a': 'rm'}",
        '"{\\"a\\": \\"rm\\"}"',
        '["rm"]',
    ],
)
def test_ambiguous_arguments_are_kept_as_text(text):
    assert finished(text) == ({"input": text}, "ambiguous")


def test_copies_must_agree():
    assert finished('{"a":', " 1}", copies=['{"a":1}', {"a": 1}]) == ({"a": 1}, "")
    assert finished('{"a": 1}', copies=['{"a": 2}'])[1] == "ambiguous"
    assert finished(copies=[{"a": 1}, {"a": 2}, {"a": 1}])[1] == "ambiguous"


def test_a_name_may_repeat_but_not_change():
    draft = Draft({})
    for name, flaw in (("ls", ""), (None, ""), ("ls", ""), ("rm", "ambiguous")):
        draft.identify("call_1", name)
        assert draft.finish().flaw == flaw


def test_half_a_surrogate_pair_reaches_no_field():
    draft = Draft({}, kind="\ud83d", namespace="\ud83d")
    draft.identify("\ud83d", "\ud83d", {"a": "\ud83d"})
    assert draft.finish() == Call("\ufffd", "\ufffd", {"a": "\ufffd"}, "\ufffd", "\ufffd")
