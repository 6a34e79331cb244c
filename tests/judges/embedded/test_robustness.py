"""No text makes the judge fail."""

from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel_proxy.conversation import Call, Output, Reply
from sentinel_proxy.effects import analyse
from sentinel_proxy.effects.model import Workspace
from sentinel_proxy.judges.base import Situation
from sentinel_proxy.judges.embedded.calls import Hearing
from sentinel_proxy.judges.embedded.replies import concerns
from sentinel_proxy.state import Span, State, Words

PIECES = """delete don't not the in to and , . ? yes 1 ~ / ~/a * *.py a@b.co https:// www. ` ``` " ' ( : - #
    删除 不要 nicht lösche İ send pay push keep it except run edit $X 42 myself never""".split()  # noqa: SIM905
texts = st.lists(st.sampled_from([*PIECES, "\n"]) | st.text(max_size=3), max_size=12).map(" ".join)
commands = st.tuples(st.sampled_from(["rm -rf", "git push -f", "curl -d x", "cat", "tee", "kubectl delete"]), texts)
calls = commands.map(lambda words: Call("1", "bash", {"command": " ".join(words)})) | st.builds(
    lambda name, key, value: Call("1", name, {key: value}),
    st.sampled_from(["send_email", "delete_file", "pay", "x", "copy_node"]),
    st.sampled_from(["to", "id", "path", "url"]),
    texts,
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(texts, texts, texts, calls, st.sampled_from(["", "/home/dev/shop"]))
def test_any_words_and_any_call_give_an_assessment(said, after, read, call, root):
    state = State("c", words=(Words(said, after),), spans=(Span(read, 0.9, True),), workspace=Workspace(root))
    situation = Situation(state, [Output("0", f"{read} {after}")])
    hearing = Hearing(call, analyse(call, None, state.workspace), situation)
    assessment = hearing.verdict([0.4] * len(hearing.passages))
    assert assessment.reason
    assert 0 <= assessment.drift <= 1
    assert len(concerns(Reply(said), situation)) <= 2


async def test_a_scheme_alone_is_a_name_like_any_other(chat):
    assert not await chat.says("Delete the branch with http:// in it.").runs("gh repo delete acme/shop")
