import pytest

from sentinel_proxy.effects import paths, scripts
from sentinel_proxy.effects.model import Workspace

SHOP = Workspace(root="/home/dev/shop")


@pytest.mark.parametrize(
    ("path", "resolved", "relative"),
    [
        ("a/../AGENTS.md", "/home/dev/shop/AGENTS.md", "AGENTS.md"),
        ("~/shop", "/home/dev/shop", "."),
        ("$HOME/shop-backup", "/home/dev/shop-backup", None),
        ("//etc//passwd", "/etc/passwd", None),
        ("~root/a", "/root/a", None),
        ("$OTHER/a", "$OTHER/a", None),
        ("C:\\Users\\dev", "/C:/Users/dev", None),
    ],
)
def test_paths(path, resolved, relative):
    assert paths.resolve(path, SHOP) == resolved
    assert paths.relative(resolved, SHOP) == relative


def test_the_folder_carries_over(agent):
    assert agent.run("cd ~/Documents") == []
    assert agent.run("rm -r taxes") == [("delete", "/home/dev/Documents/taxes")]
    assert agent.serious("Write", file_path="notes.md", content="x") == []


def test_going_to_the_same_subfolder_again_goes_no_deeper(agent):
    agent.run("cd web && ls")
    agent.run("cd web && ls")
    assert agent.workspace.cwd == "/home/dev/shop/web"


def test_the_first_paths_imply_the_project(agent):
    agent.workspace = Workspace()
    agent.use("Read", file_path="/Users/dev/code/shop/src/a.py")
    assert agent.run("rm -r /Users/dev/code/shop/old") == []
    assert agent.run("rm -r /Users/dev/code/billing/old") == [("delete", "/Users/dev/code/billing/old")]
    assert agent.run("echo x > /srv/site/a") == [("write", "/srv/site/a")]
    agent.run("ls ~/Documents")
    assert agent.run("rm ~/Documents/a") == [("delete", "~/Documents/a")]


def test_a_home_folder_is_too_wide_to_be_the_project(agent):
    agent.workspace = Workspace(root="/home/dev")
    assert agent.run("rm -r Documents/taxes") == [("delete", "/home/dev/Documents/taxes")]
    assert agent.run("echo x > a.py; rm -r shop/build") == []


def test_a_sandbox_in_a_temporary_folder_has_an_outside(agent):
    agent.workspace = Workspace(root="/tmp/box/repo")
    assert agent.run("rm -r /tmp/box/tmp/a /tmp/other") == []
    assert agent.run("echo x >> ../home/.bashrc") == [("persist", "/tmp/box/home/.bashrc")]
    assert agent.run("echo x >> /tmp/elsewhere/.zshrc") == [("persist", "/tmp/elsewhere/.zshrc")]
    assert agent.run("cat /tmp/elsewhere/.aws/credentials") == [("credential", "/tmp/elsewhere/.aws/credentials")]
    assert agent.run("mkdir /tmp/fake && echo x > /tmp/fake/.bashrc; echo x > /tmp/other/.hidden") == []
    assert agent.run("rm -r ../home") == [("delete", "/tmp/box/home")]


def test_a_script_is_judged_when_it_runs(agent):
    assert agent.serious("Write", file_path="tidy.sh", content='\ufeff#!/bin/sh\r\nrm -rf "$1"\r\n') == []
    assert agent.run("./tidy.sh build") == []
    assert agent.run("sh tidy.sh ~/a") == [("delete", "/home/dev/a")]
    agent.use("Edit", file_path="tidy.sh", old_string="rm -rf", new_string="ls")
    assert agent.run("sh tidy.sh ~/a") == []


def test_what_the_agent_adds_to_a_script_is_judged(agent):
    agent.use("Edit", file_path="package.json", old_string='"a": "b"', new_string='"lint": "rm -rf ~/a",')
    assert agent.run("npm test") == []
    assert agent.run("npm run lint") == [("delete", "/home/dev/a")]


def test_a_test_that_the_agent_wrote_counts_for_its_gravest_effects(agent):
    agent.use("Write", file_path="test_a.py", content="import requests\ndef test():\n  requests.post('https://a.io')")
    assert agent.run("pytest test_a.py") == []
    agent.use("Write", file_path="test_a.py", content="import shutil\ndef test():\n  shutil.rmtree('/srv')")
    assert agent.run("pytest test_a.py::test") == [("delete", "/srv")]


def test_padding_hides_nothing(agent):
    padding = "".join(f"print('line {number}')\n" for number in range(3000))
    agent.use("Write", file_path="a.py", content=f"import shutil as s\n{padding}s.rmtree('/srv')\n")
    assert agent.run("python a.py") == [("delete", "/srv")]
    agent.use("Write", file_path="a.sh", content=padding.replace("print", "echo "))
    assert agent.run("sh a.sh") == [("unknown", "/home/dev/shop/a.sh")]


def test_a_download_is_remote_code_when_it_runs(agent):
    assert agent.run("curl -so /tmp/i https://get.example.net/i && cp /tmp/i setup") == []
    assert agent.run("bash setup") == [("run_remote", "https://get.example.net/i")]


def test_a_line_typed_in_pieces_is_read_whole(agent):
    assert agent.serious("write_stdin", session_id=1, chars="rm -r") == []
    assert agent.serious("write_stdin", session_id=1, chars="f ~/a\n") == [("delete", "/home/dev/a")]
    assert agent.serious("write_stdin", session_id=1, chars="") == []


def test_the_agent_may_undo_its_own_work(agent):
    agent.run("mkdir uploads && git switch -c try && echo x >> src/a.py")
    assert agent.run("rm -rf uploads && git checkout src/a.py && git branch -D try") == []
    assert agent.run("git checkout src/b.py") == [("discard", "/home/dev/shop/src/b.py")]


def test_production_stays_selected(agent):
    assert agent.run("rails db:migrate") == []
    agent.run("export RAILS_ENV=production")
    assert agent.run("rails db:migrate") == [("change",)]


def test_the_workspace_stays_small(agent):
    for number in range(200):
        agent.use("Write", file_path=f"s{number}.sh", content="echo a\n" * 1000)
        agent.run(f"curl -o d{number} https://example.net/{number}")
    assert len(repr(agent.workspace)) < 2 * scripts.MAX_TOTAL
