import subprocess
import sys

import pytest

from sentinel_proxy.cli.main import COMMANDS, main
from tests.support.launching import COMMAND


@pytest.mark.parametrize("words", [[], ["--version"], *([command, "--help"] for command in COMMANDS)], ids=str)
def test_help_and_version_are_answered(words, capsys):
    with pytest.raises(SystemExit) as ended:
        main(words)
    assert ended.value.code == 0
    assert "sentinel-proxy" in capsys.readouterr().out


def test_an_error_for_a_person_has_no_traceback(capsys):
    assert main(["run"]) == 1
    assert capsys.readouterr().err.startswith("sentinel-proxy: name the agent")


@pytest.mark.parametrize(
    ("script", "said"),
    [
        pytest.param(
            '"$0" rules > /dev/full', "No space left", marks=pytest.mark.skipif(sys.platform != "linux", reason="Linux")
        ),
        ('mkdir gone; cd gone; rmdir ../gone; "$0" run -- true', "the current folder no longer exists"),
        ('PYTHONIOENCODING=ascii "$0" check "cat é"', "\\xe9"),
    ],
)
def test_odd_surroundings_give_no_traceback(tmp_path, monkeypatch, script, said):
    monkeypatch.setenv("SENTINEL_HOME", str(tmp_path / "home"))
    result = subprocess.run(["sh", "-c", script, COMMAND], cwd=tmp_path, capture_output=True, text=True)
    assert said in result.stdout + result.stderr
    assert "Traceback" not in result.stderr and "Exception" not in result.stderr


@pytest.mark.parametrize("module", ["main", "run", "serve", "certs"])
def test_loading_a_command_loads_nothing_heavy(module):
    code = f"import sys, sentinel_proxy.cli.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"mitmproxy", "numpy", "onnxruntime", "rich"} & set(loaded)
