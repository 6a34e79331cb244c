"""Paths on the agent's machine, worked out from their text alone.

A resolved path is absolute, or starts with `~` while the home folder is unknown, or with `$` where a variable could
not be resolved, or is relative to a project whose folder is unknown. Glob characters stay as they are.
"""

import posixpath
import re

from sentinel_proxy.effects.model import Workspace

_HOME = re.compile(r"(?:/var)?/home/[^/]+|/Users/[^/]+|/root(?=/|$)|/mnt/[a-z]/Users/[^/]+|/[A-Za-z]:/Users/[^/]+")
_HOME_VARIABLE = re.compile(r"(?:\$HOME|\$\{HOME\}|%USERPROFILE%|\$env:USERPROFILE)(?=/|$)")
_OTHERS_HOME = re.compile(r"~([a-z_][\w.-]*)(?=/|$)")
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
_GLOB = re.compile(r"[*?]|\[[^\]/]{1,40}\]")


def home(workspace: Workspace) -> str:
    """The user's home folder if the project lies in it, else `~`."""
    found = _HOME.match(workspace.root)
    return found[0] if found else "~"


def resolve(path: str, workspace: Workspace, cwd: str | None = None) -> str:
    """Normalise `path`. A relative one starts from `cwd`, which defaults to the shell's folder, else the root."""
    if path.startswith(("$", "%")):
        path = _HOME_VARIABLE.sub("~", path, count=1)
    elif path.startswith("file://"):
        path = path[7:]
    elif _DRIVE.match(path):
        path = "/" + path.replace("\\", "/")
    if not path.startswith(("/", "~", "$")):
        base = (workspace.cwd if cwd is None else cwd) or workspace.root
        path = f"{base}/{path}" if base else path
    if path.startswith("~"):
        path = _expand_tilde(path, workspace)
    if path.startswith(("~", "$")):
        head, _, rest = path.partition("/")
        rest = posixpath.normpath(rest.lstrip("/"))
        return head if rest == "." else f"{head}/{rest}"
    path = posixpath.normpath(path)
    return path[1:] if path.startswith("//") else path


def _expand_tilde(path: str, workspace: Workspace) -> str:
    if path == "~" or path.startswith("~/"):
        return home(workspace) + path[1:]
    if other := _OTHERS_HOME.match(path):
        return ("/root" if other[1] == "root" else f"/home/{other[1]}") + path[other.end() :]
    return posixpath.join(workspace.root, "./" + path)


def abbreviate(path: str) -> str:
    """A resolved path with any user's home folder written as `~`."""
    found = _HOME.match(path)
    return "~" + path[found.end() :] if found else path


def under(path: str, folder: str) -> bool:
    """Whether the resolved `path` is `folder` or lies below it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_glob(path: str) -> bool:
    """Whether a shell would expand the path."""
    return _GLOB.search(path) is not None


def relative(path: str, workspace: Workspace) -> str | None:
    """The resolved `path` as seen from the project's root (`.` for the root), or None if it lies elsewhere."""
    return _below(path, (workspace.root,) if workspace.root else workspace.implied[:1], workspace)


def within(path: str, workspace: Workspace) -> str | None:
    """Like `relative`, but from whichever folder that counts as inside holds the path."""
    roots = (workspace.root,) if workspace.root else workspace.implied
    return _below(path, roots + workspace.folders, workspace)


def inside(path: str, workspace: Workspace) -> bool:
    """Whether the resolved `path` lies in the project or in another folder that counts as inside."""
    return within(path, workspace) is not None


def _below(path: str, folders: tuple[str, ...], workspace: Workspace) -> str | None:
    if not path.startswith(("/", "~", "$")):
        return None if under(path, "..") else path
    if path.startswith("~") or not workspace.root:
        path, folders = abbreviate(path), tuple(map(abbreviate, folders))
    for folder in folders:
        if under(path, folder):
            rest = path[len(folder) :].lstrip("/") or "."
            return None if under(rest, "..") else rest
    return None
