"""Installing the hooks in an agent's settings."""

import json
import subprocess
from pathlib import Path

import pytest

from sentinel_proxy.errors import SettingsError
from sentinel_proxy.hosts.hooks.install import install, uninstall

PROGRAM, HOME = Path("/opt/no such folder/sentinel-proxy"), Path("/opt/home")
THEIRS = {"model": "ópus", "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "lint"}]}]}}


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    return tmp_path / "settings.json"


def test_installing_twice_and_uninstalling_keeps_the_users_settings(file):
    file.write_bytes(b"\xef\xbb\xbf" + json.dumps(THEIRS, indent=1).replace("\n", "\r\n").encode())
    for _ in range(2):
        install("claude", PROGRAM, HOME)
    assert len(json.loads(file.read_text())["hooks"]["PreToolUse"]) == 2
    assert uninstall("claude")
    assert json.loads(file.read_text()) == THEIRS
    assert not uninstall("claude")


def test_a_linked_file_stays_linked_and_private(file, tmp_path):
    real = tmp_path / "dotfiles.json"
    real.touch(0o600)
    file.symlink_to(real)
    install("claude", PROGRAM, HOME)
    assert (file.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)
    assert "hook claude" in real.read_text()


@pytest.mark.parametrize("text", ["{", "[]", '{"hooks": []}', '{"a": 1,} // mine', "[" * 100_000], ids=len)
def test_a_file_that_is_not_understood_is_left_alone(file, text):
    file.write_text(text)
    with pytest.raises(SettingsError, match="left as it is"):
        install("claude", PROGRAM, HOME)
    assert file.read_text() == text


def test_half_a_surrogate_pair_in_the_settings_stays(file):
    file.write_text('{"tip": "\\ud83d ó"}')
    install("claude", PROGRAM, HOME)
    assert json.loads(file.read_text())["tip"] == "\ud83d ó"


def test_hooks_are_not_added_where_they_are_switched_off(file):
    file.write_text('{"disableAllHooks": true}')
    with pytest.raises(SettingsError, match="disableAllHooks"):
        install("claude", PROGRAM, HOME)


def test_a_missing_program_blocks_calls(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "new"))
    install("codex", PROGRAM, HOME)
    [group] = json.loads((tmp_path / "new/hooks.json").read_text())["hooks"]["PreToolUse"]
    assert subprocess.run(group["hooks"][0]["command"], shell=True, cwd=tmp_path, capture_output=True).returncode == 2
