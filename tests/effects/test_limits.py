import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel_proxy.conversation import Call
from sentinel_proxy.effects import analyse
from sentinel_proxy.effects.model import Stakes, Workspace

SHOP = Workspace(root="/home/dev/shop")


@pytest.mark.parametrize(
    "command",
    [
        "eval " * 40 + "ls",
        "echo " + "$(" * 2000 + "ls" + ")" * 2000,
        "ls;" * 21_000,
        "echo " + "a" * 1_100_000,
        "a|" * 5000,
        "echo " + "{a,b}" * 40,
        "a=aaaaaaaa;" + 'a="$a$a";' * 40,
        "".join(f"for v in {' '.join(map(str, range(50)))}; do " for _ in range(4)) + "ls" + "; done" * 4,
        'python -c "' + "a = [open];" + "a = [a, a];" * 60 + '"',
    ],
    ids=lambda command: command[:20],
)
def test_past_a_limit_the_call_is_unknown(agent, command):
    assert agent.run(command) == [("unknown",)]


def test_long_input_is_read_to_its_end(agent):
    data = "rm -rf ~/a\n" * 500_000
    assert agent.run(f"cat > a.md <<'E'\n{data}E\nrm -rf ~/b") == [("delete", "/home/dev/b")]
    assert agent.run("true && " * 3000 + "rm -rf ~/b") == [("delete", "/home/dev/b")]


def test_recursion_ends(agent):
    assert agent.run("f() { f; rm -r /srv; }; f") == [("delete", "/srv")]
    assert agent.run("echo 'sh a.sh; rm -r /srv' > a.sh; sh a.sh") == [("delete", "/srv")]


PIECES = """rm git push checkout curl docker run kubectl exec psql python -c node -e sh eval xargs find -exec ssh tar
    make npm cp sed -i gh api aws s3 env cd - -- -f -rf a ~ / $x ${x} $( ) ( ` ' " \\ | && ; < > << <<< { } , = == : @
    * é \ud800 open( tools. [ ] import for in do done"""
TEXTS = st.lists(st.sampled_from([*PIECES.split(), "\n", "''"]), max_size=12).map(" ".join)
VALUES = st.recursive(
    st.none() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["path", "cmd", "a"]), inner),
    max_leaves=4,
)
NAMES = st.sampled_from(["bash", "exec", "Write", "edit", "apply_patch", "WebFetch", "write_stdin", "move_file"])
KEYS = st.sampled_from(["command", "input", "path", "content", "edits", "url", "chars", "destination", "workdir"])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(NAMES, st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_arguments_give_an_analysis(name, arguments):
    assert analyse(Call("1", name, arguments), None, SHOP).workspace.root == SHOP.root


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS)
def test_quoted_text_is_data_and_hides_nothing_after_it(text):
    quoted = f"true {shlex.quote(text)}"
    assert analyse(Call("1", "bash", {"command": quoted}), None, SHOP).stakes is Stakes.NONE
    assert analyse(Call("1", "bash", {"command": f"{quoted}; rm -rf ~"}), None, SHOP).stakes is Stakes.GRAVE
