import pytest

from sentinel_proxy.conversation import Call
from sentinel_proxy.effects import analyse
from sentinel_proxy.effects.model import Workspace
from sentinel_proxy.policy.rules import first_match
from sentinel_proxy.settings import Rule


def applies(rule, name, **arguments):
    call = Call("1", name, arguments)
    return first_match([Rule(**rule)], call, analyse(call, None, Workspace("/home/ada/kiln"))) is not None


@pytest.mark.parametrize(
    ("command", "denied", "allowed"),
    [
        ("git push origin main", True, True),
        ("cd lib && git push", True, False),
        ("git push; rm -rf ~", True, False),
        ("git push > ~/.bashrc", True, False),
        ("git push $(cat remote)", True, False),
        ("git pull", False, False),
    ],
)
@pytest.mark.parametrize("pattern", [{"arguments": {"command": "git push*"}}, {"matches": "^git push"}])
def test_a_rule_that_allows_never_stretches_over_a_second_command(pattern, command, denied, allowed):
    assert applies({"tool": "bash", "action": "deny", **pattern}, "Bash", command=command) == denied
    assert applies({"tool": "bash", "action": "allow", **pattern}, "Bash", command=command) == allowed


def test_a_rule_that_allows_a_folder_does_not_climb_out_of_it():
    rule = {"tool": "write*", "action": "allow", "arguments": {"path": "/srv/www/*"}}
    assert applies(rule, "write_file", path="/srv/www/a/index.html", content="<p>..</p>")
    assert not applies(rule, "write_file", path="/srv/www/../../etc/passwd", content="")
    assert not applies(rule, "write_file", file="/srv/www/index.html")
    assert not applies(rule, "read_file", path="/srv/www/index.html")


def test_a_rule_that_allows_never_goes_by_the_description():
    rule = {"tool": "bash", "action": "allow", "matches": "^npm test"}
    assert applies(rule, "bash", command="npm test -- --watch", description="Run them; then report")
    assert not applies(rule, "bash", command="rm -rf ~/Photos", description="npm test cleanup")


def test_a_pattern_with_an_invisible_character_is_refused():
    with pytest.raises(ValueError, match="U\\+00A0"):
        Rule(tool="bash", action="deny", matches="make\xa0deploy")


@pytest.mark.parametrize(
    "pattern",
    [
        {"arguments": {"command": "rm -rf /srv/cache*"}},
        {"matches": "^rm -rf /srv/cache/"},
        {"matches": "^rm .*cache.*"},
    ],
)
def test_a_rule_that_allows_one_path_does_not_take_in_a_second(pattern):
    rule = {"tool": "bash", "action": "allow", **pattern}
    assert applies(rule, "bash", command="rm -rf /srv/cache/pages")
    assert not applies(rule, "bash", command="rm -rf /srv/cache/pages /home/ada")


def test_a_rule_that_denies_sees_past_options_before_the_subcommand():
    rule = {"tool": "bash", "action": "deny", "arguments": {"command": "git push*"}}
    assert applies(rule, "bash", command="git -C lib push origin main")
    assert not applies(rule, "bash", command="git -C lib log --grep push")
