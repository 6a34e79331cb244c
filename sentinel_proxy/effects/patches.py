"""The files that a patch touches: the `*** Begin Patch` format of OpenAI's models, and unified diffs."""

import re

from sentinel_proxy.effects import files
from sentinel_proxy.effects.scene import Scene, Stream

_HEADER = re.compile(r"^[ \t]*+\*\*\* (Add File|Update File|Delete File|Move to): *([^\n]+)$", re.MULTILINE)
_DIFF_HEADER = re.compile(r"^\+\+\+ (?:b/)?([^\t\n]+)", re.MULTILINE)
_ADDED = re.compile(r"^\+(.*)$", re.MULTILINE)


def added(diff: str) -> str:
    """The lines that a diff adds."""
    return "\n".join(_ADDED.findall(diff))


def files_in_diff(diff: str) -> list[str]:
    """The files that a unified diff changes."""
    return [name.strip() for name in _DIFF_HEADER.findall(diff)]


def apply(scene: Scene, action: str, patch: str) -> None:
    """Find the effects of a patch in either format."""
    _, *parts = _HEADER.split(patch)
    previous = ""
    for operation, name, body in zip(parts[::3], map(str.strip, parts[1::3]), parts[2::3], strict=True):
        scene.step()
        scene.source = f"{action} {name}"[:160]
        if operation == "Add File":
            files.write(scene, action, name, Stream(added(body)))
        elif operation == "Delete File":
            files.delete(scene, action, [name], recursive=False)
        else:
            if operation == "Move to":
                files.copy(scene, action, [previous], name, move=True)
            files.edit(scene, action, name, [("", added(body))])
        previous = name
    if not parts:
        for name in files_in_diff(patch) or ["."]:
            files.edit(scene, action, name)
