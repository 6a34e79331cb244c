import subprocess
import sys

import pytest

from sentinel_proxy.cli.main import COMMANDS, main


@pytest.mark.parametrize("words", [[], ["--version"], *([command, "--help"] for command in COMMANDS)], ids=str)
def test_help_and_version_are_answered(words, capsys):
    with pytest.raises(SystemExit) as ended:
        main(words)
    assert ended.value.code == 0
    assert "sentinel-proxy" in capsys.readouterr().out


def test_an_error_for_a_person_has_no_traceback(capsys):
    assert main(["run"]) == 1
    assert capsys.readouterr().err.startswith("sentinel-proxy: name the agent")


@pytest.mark.parametrize("module", ["main", "run", "serve", "certs"])
def test_loading_a_command_loads_nothing_heavy(module):
    code = f"import sys, sentinel_proxy.cli.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"mitmproxy", "numpy", "onnxruntime", "rich"} & set(loaded)
