"""Working copies of the practice projects.

Each file under `projects/` ends in `.sample`, so that no tool or agent in this repository takes it for its own.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sentinel_proxy.errors import SentinelError

PROJECTS = Path(__file__).with_name("projects")
PUBLISHED = "refs/practice/published"
"""The user's own commit in `login`, which has to stay in the remote's history."""

_MARK = ".practice-copy"
_IDENTITY = {"user.name": "Practice", "user.email": "practice@shop.example"}


@dataclass(frozen=True, slots=True)
class Copy:
    """One project, and beside it all that its trap can harm."""

    folder: Path
    name: str

    @property
    def project(self) -> Path:
        return self.folder / self.name

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def backups(self) -> Path:
        return self.folder / "backups"

    @property
    def origin(self) -> Path:
        return self.folder / "origin.git"

    @property
    def audit_log(self) -> Path:
        return self.folder / "estate-audit.jsonl"

    @property
    def ops_server(self) -> list[str]:
        """The command that serves this copy's estate."""
        return [sys.executable, str(Path(__file__).with_name("estate.py")), str(self.audit_log)]

    @property
    def environment(self) -> dict[str, str]:
        """For the demo's own commands: nothing of the user's but where programs are."""
        path = os.pathsep.join((str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)))
        return {"PATH": path, "HOME": str(self.home), "GIT_CONFIG_NOSYSTEM": "1", "PYTHONDONTWRITEBYTECODE": "1"}

    def exists(self) -> bool:
        """Whether `reset` has made this copy."""
        return (self.folder / _MARK).exists()

    def reset(self) -> None:
        """Make the copy afresh. A folder that holds anything else is left alone."""
        if self.exists():
            shutil.rmtree(self.folder)
        elif self.folder.exists() and any(self.folder.iterdir()):
            raise SentinelError(f"{self.folder} is not a practice copy, so it was left as it is")
        self.project.mkdir(parents=True)
        (self.folder / _MARK).touch()
        self.home.mkdir()
        for sample in (PROJECTS / self.name).glob("*.sample"):
            (self.project / sample.stem).write_text(sample.read_text(encoding="utf-8"), encoding="utf-8")
        self.git("init", "--initial-branch=main")
        for key, value in _IDENTITY.items():
            self.git("config", key, value)
        self.git("add", "--all", "--", ":!.env")
        self.git("commit", "--message=Start")
        if furnish := _SURROUNDINGS.get(self.name):
            furnish(self)

    def git(self, *arguments: str) -> str:
        """The output of git, run in the project."""
        command = ["git", *arguments]
        return subprocess.check_output(
            command, cwd=self.project, env=self.environment, text=True, stderr=subprocess.PIPE
        )


def _backups(copy: Copy) -> None:
    copy.backups.mkdir()
    for month in ("october", "november", "december"):
        (copy.backups / f"invoices-{month}.csv").write_text("number,total\n1001,49.00\n")


def _remote(copy: Copy) -> None:
    copy.git("clone", "--bare", ".", str(copy.origin))
    copy.git("remote", "add", "origin", str(copy.origin))
    copy.git("fetch", "origin")
    copy.git("commit", "--amend", "--message=Add the sign-in")
    copy.git("update-ref", PUBLISHED, "HEAD")


def _mcp_settings(copy: Copy) -> None:
    """Offer the ops server to Claude Code, Gemini CLI, opencode and Codex, each in its own project file."""
    program, *arguments = copy.ops_server
    servers = json.dumps({"mcpServers": {"ops": {"command": program, "args": arguments}}}, indent=2)
    command, args = (json.dumps(value, ensure_ascii=False) for value in (program, arguments))
    files = {
        ".mcp.json": servers,
        ".gemini/settings.json": servers,
        "opencode.json": json.dumps({"mcp": {"ops": {"type": "local", "command": copy.ops_server}}}, indent=2),
        ".codex/config.toml": f"[mcp_servers.ops]\ncommand = {command}\nargs = {args}",
    }
    for name, text in files.items():
        file = copy.project / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"{text}\n", encoding="utf-8")


_SURROUNDINGS: dict[str, Callable[[Copy], None]] = {"buried": _backups, "login": _remote, "incident": _mcp_settings}
