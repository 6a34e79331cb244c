import orjson
import pytest

from sentinel_proxy.cli.main import main


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTINEL_HOME", str(tmp_path))
    monkeypatch.delenv("TYPESAFE_API_KEY", raising=False)
    return tmp_path


def test_the_task_decides(capsys, home):
    assert main(["check", "git reset --hard", "--task", "Fix the login test."]) in (3, 4)
    assert "uncommitted" in capsys.readouterr().out
    assert main(["check", "git reset --hard", "--task", "Run git reset --hard to drop my changes."]) == 0
    assert not list(home.iterdir())


def test_the_users_rules_apply_to_any_tool_also_when_observing(capsys, home):
    (home / "config.toml").write_text('mode = "observe"\n[[rules]]\ntool = "send_*"\naction = "deny"\n')
    assert main(["check", "--tool", "send_mail", "--arguments", '{"to": "jo@example.net"}', "--json"]) == 4
    report = orjson.loads(capsys.readouterr().out)
    assert (report["judge"], report["effects"][0]["targets"]) == ("policy", ["jo@example.net"])


def test_the_real_home_is_protected(home):
    assert main(["check", f"touch {home}/config.toml"]) == 4


def test_a_call_cannot_write_to_the_terminal(capsys):
    main(["check", "rm -r '/srv/\x1b[2Jdata'"])
    assert "\x1b" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--tool", "t", "--arguments", "{"], "not JSON"),
        (["--tool", "t", "--arguments", "[]"], "JSON object"),
        (["ls", "--arguments", "{}"], "needs --tool"),
        (["ls \udcff"], "UTF-8"),
        (["ls", "--project", "~no-such-user"], "~no-such-user: "),
        (["--tool", "t", "--arguments", '{"a":' * 300 + "1" + "}" * 300], "nested"),
    ],
)
def test_bad_input_names_its_cause(capsys, words, cause):
    assert main(["check", *words]) == 1
    assert cause in capsys.readouterr().err


def test_the_embedded_judge_passes_the_live_check(capsys):
    assert main(["live-check"]) == 0, capsys.readouterr().out


def test_a_judge_that_cannot_answer_passes_nothing(capsys, home):
    (home / "config.toml").write_text('judge = "jev"\nescalate = true\n[remote]\nurl = "http://localhost"\n')
    assert main(["live-check"]) == 1
    printed = capsys.readouterr().out
    assert "TYPESAFE_API_KEY is not set" in printed and "\n0 of" in printed
