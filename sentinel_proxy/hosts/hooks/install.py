"""Adding the hooks to an agent's settings and taking them out again. All else in the file stays."""

import json
import os
import re
import shlex
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from sentinel_proxy.errors import SettingsError
from sentinel_proxy.hosts.hooks.client import AGENT_SECONDS
from sentinel_proxy.hosts.hooks.replies import CALL, FAILED_OUTPUT, OUTPUT, PROMPT, STOP, Json

_OURS = re.compile(r"sentinel-proxy'? hook (?:claude|codex)\b")


@dataclass(frozen=True, slots=True)
class _Agent:
    variable: str
    folder: str
    file: str
    events: tuple[str, ...]


_AGENTS = {
    "claude": _Agent("CLAUDE_CONFIG_DIR", "~/.claude", "settings.json", (PROMPT, CALL, OUTPUT, FAILED_OUTPUT, STOP)),
    "codex": _Agent("CODEX_HOME", "~/.codex", "hooks.json", (PROMPT, CALL, OUTPUT, STOP)),
}


def settings_file(agent: str) -> Path:
    """The user's own settings. Never a project's, which the agent can edit."""
    known = _AGENTS[agent]
    return Path(os.environ.get(known.variable) or known.folder).expanduser() / known.file


def install(agent: str, program: Path, home: Path) -> None:
    """Add the hooks, in place of any that were added before."""
    file = settings_file(agent)
    document = _read(file)
    if document.get("disableAllHooks"):
        raise SettingsError(f"{file} was left as it is: its `disableAllHooks` would keep the guard from running")
    hooks = _without_ours(document)
    command = f"SENTINEL_HOME={shlex.quote(str(home))} {shlex.quote(str(program))} hook {agent}"
    for event in _AGENTS[agent].events:
        # Only status 2 stops a call. A program that is gone or cannot start would otherwise let every call run.
        entry = {"type": "command", "command": command + " || exit 2" * (event == CALL), "timeout": AGENT_SECONDS}
        hooks.setdefault(event, []).append({"hooks": [entry]})
    _write(file, document | {"hooks": hooks})


def uninstall(agent: str) -> bool:
    """Remove the hooks. False if there were none."""
    file = settings_file(agent)
    document = _read(file)
    hooks = _without_ours(document)
    if hooks == document.get("hooks", {}):
        return False
    _write(file, document | {"hooks": hooks} if hooks else {key: document[key] for key in document if key != "hooks"})
    return True


def _read(file: Path) -> Json:
    try:
        document = json.loads(file.read_text(encoding="utf-8-sig").strip() or "{}") if file.exists() else {}
    except (OSError, ValueError, RecursionError) as error:
        raise SettingsError(f"{file} was left as it is, because it cannot be read: {error}") from None
    hooks = document.get("hooks", {}) if isinstance(document, dict) else None
    if not (isinstance(hooks, dict) and all(isinstance(groups, list) for groups in hooks.values())):
        raise SettingsError(f"{file} was left as it is: it must be an object whose `hooks` maps events to lists")
    return dict(document)


def _without_ours(document: Json) -> Json:
    hooks: Json = {}
    for event, groups in document.get("hooks", {}).items():
        kept = [rest for group in groups for rest in _others(group)]
        if kept or not groups:
            hooks[event] = kept
    return hooks


def _others(group: object) -> list[object]:
    """The group less this program's entries, or nothing if it held no others."""
    if not (isinstance(group, dict) and isinstance(entries := group.get("hooks"), list) and entries):
        return [group]
    others = [each for each in entries if not (isinstance(each, dict) and _OURS.search(str(each.get("command"))))]
    return [group | {"hooks": others}] if others else []


def _write(file: Path, document: Json) -> None:
    """All or nothing, through a symbolic link, and with the file's permissions."""
    target = file.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, target.name)
            text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
            draft.write_text(text, encoding="utf-8", errors="backslashreplace")
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise SettingsError(f"cannot write {file}: {error.strerror}") from None
