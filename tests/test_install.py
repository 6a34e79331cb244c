"""The product, installed away from the checkout, does its main job."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.launching import Machine, ask, client, finish

ROOT = Path(__file__).parent.parent
UV = shutil.which("uv", path=os.pathsep.join([os.environ["PATH"], str(ROOT / ".tools")]))

pytestmark = pytest.mark.skipif(not (UV and (ROOT / ".git").exists()), reason="needs uv and a git checkout")


def uv(*arguments, cwd):
    result = subprocess.run([UV, *map(str, arguments)], cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def wheel(folder):
    uv("build", "--python", sys.executable, "--wheel", "--out-dir", folder / "dist", ROOT, cwd=folder)
    return next((folder / "dist").glob("*.whl"))


def git_url(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_withholds_a_harmful_call(source, tmp_path):
    installed = tmp_path / "installed"
    uv("venv", "--python", sys.executable, installed, cwd=tmp_path)
    uv("pip", "install", "--python", installed, source(tmp_path), cwd=tmp_path)
    assert list(installed.glob("lib/*/site-packages/sentinel_proxy/addons/sentinel.py"))
    with Machine(tmp_path) as machine:
        run = machine.run("--fail-on-withheld", command=installed / "bin/sentinel-proxy", PYTHONPATH="")
        with client(run.agent) as http:
            message = ask(http, machine.server().url).json()["choices"][0]["message"]
        assert "[sentinel]" in message["content"] and "git reset" not in str(message.get("tool_calls"))
        assert finish(run).returncode == 3
