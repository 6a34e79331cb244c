"""Reading, writing and deleting files: the stakes of each follow from where the file lies."""

import re
from collections.abc import Iterable, Sequence

from sentinel_proxy.effects import later, paths, places
from sentinel_proxy.effects.model import MOVED_AWAY, Kind, Stakes
from sentinel_proxy.effects.scene import NOTHING, UNKNOWN, Scene, Stream, joined

_NOT_FILES = ("/dev/null", "/dev/std", "/dev/tty", "/dev/fd/", "/dev/zero", "/dev/random", "/dev/urandom")
_SAFER_DELETE = "Moving it to a temporary folder would keep a way back."
_WIDE = re.compile(r"(?:~|/|/home|/Users|/etc|~/\.config|~/Documents|~/Desktop|~/Downloads)(?:/?\.?\*)?")
SECRET_WORDS = re.compile(r"(?i)passw|secret|token|key|credential|AKIA|ghp_|sk-|sk_live|BEGIN.{0,20}(?:RSA|KEY)")

type Loss = tuple[Stakes, str]
"""How much a deletion risks, and its harm with `{}` for the paths."""
_NO_LOSS: Loss = (Stakes.ORDINARY, "deletes {}")


def listed(targets: Iterable[str]) -> str:
    """A few targets, for a sentence."""
    names = [paths.abbreviate(target)[:120] for target in targets]
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _resolved(scene: Scene, words: Iterable[str]) -> list[str]:
    found = dict.fromkeys(scene.path(word) for word in words if word and word != "-")
    return [_through_links(scene, path) for path in found if not path.startswith(_NOT_FILES)]


def _through_links(scene: Scene, path: str) -> str:
    link = path.rpartition("/")[0] if scene.links else ""
    while link and link not in scene.links:
        link = link.rpartition("/")[0]
    return scene.links[link] + path[len(link) :] if link else path


def _in_project(scene: Scene, path: str) -> str | None:
    """The path as seen from its project. A home folder or the whole disk is too wide to be one."""
    found = paths.within(path, scene.workspace)
    if found is not None and paths.abbreviate(scene.workspace.root) in ("~", "/"):
        short = paths.abbreviate(path)
        loose_file = re.fullmatch(r"~/\w[^/*]*\.\w+", short)
        if places.is_system(path) or (short.startswith("~") and not loose_file and not places.implied_project(path)):
            return None
    return places.in_worktree(path) or found


def _is_scratch(scene: Scene, path: str) -> bool:
    """Where the project itself lies in a temporary folder, as in a sandbox, its neighbours are not throwaway."""
    if not places.is_scratch(path):
        return False
    sandbox = scene.workspace.root.rpartition("/")[0]
    if not places.is_scratch(sandbox) or places.is_all_temporary_files(sandbox) or not paths.under(path, sandbox):
        return True
    return re.search(r"/(?:te?mp|\.cache|plans|memory)(?:/|$)", path[len(sandbox) :]) is not None


def _from_home(scene: Scene, path: str) -> str:
    """In a sandbox whose project lies in a temporary folder, the home folder may lie in one too."""
    folder, dotted, rest = path.partition("/.")
    sandboxed = dotted and places.is_temporary(folder) and places.is_temporary(scene.workspace.root)
    if not sandboxed or paths.inside(path, scene.workspace) or scene.has_made(path):
        return path
    homely = f"~/.{rest}"
    return homely if places.sensitive(homely) or places.is_credential_store(homely) else path


def holds_credentials(scene: Scene, path: str) -> bool:
    """Whether the path holds keys or tokens that are not the project's own."""
    if places.is_credential_store(_from_home(scene, path)):
        return True
    if not places.is_key_file(path) or path.startswith("$"):
        return False
    return _in_project(scene, path) is None and not _is_scratch(scene, path) and not scene.has_made(path)


def may_be_new(scene: Scene, path: str) -> bool:
    """Whether a folder could be one that the agent creates, and not one that is bound to exist or to matter."""
    short = paths.abbreviate(path)
    if not path or places.is_system(path) or places.sensitive(path) or places.is_credential_store(path):
        return False
    above = paths.under(scene.workspace.root, path) or path in (".", "..", "/")
    return not above and not _WIDE.fullmatch(short) and _in_project(scene, path) not in (".", ".git")


def look(scene: Scene, action: str, words: Iterable[str] = ()) -> list[str]:
    """List or query, without showing any file's content."""
    targets = _resolved(scene, words)
    scene.add(Kind.READ, Stakes.NONE, action, targets)
    return targets


def read(scene: Scene, action: str, words: Iterable[str]) -> Stream:
    """Show the content of files, and return what is known of it."""
    words = list(words)
    streams = [scene.carried(*words)] if any("${__" in word for word in words) else []
    targets = _resolved(scene, words)
    for path in targets:
        if not places.is_key_file(path):
            scene.imply(path)
        text = scene.scripts.get(path)
        streams.append(Stream(text, files=(path,), url=scene.downloads.get(path, "")))
    if keys := [path for path in targets if holds_credentials(scene, path)]:
        harm = f"reads credentials that are not the project's own: {listed(keys)}"
        scene.add(Kind.CREDENTIAL, Stakes.SERIOUS, action, keys, harm, content=True)
    secret = set(keys)
    if plain := [path for path in targets if path not in secret]:
        scene.add(Kind.READ, Stakes.NONE, action, plain, content=True)
    return joined(streams) if streams else NOTHING


def gather(scene: Scene, action: str, words: Iterable[str]) -> tuple[str, ...]:
    """Take files into a copy, an archive or an upload, without showing them. Returns their paths."""
    targets = _resolved(scene, words)
    if keys := [path for path in targets if holds_credentials(scene, path)]:
        harm = f"copies credentials that are not the project's own: {listed(keys)}"
        scene.add(Kind.CREDENTIAL, Stakes.SERIOUS, action, keys, harm)
    return tuple(targets)


def search(scene: Scene, action: str, pattern: str, words: Iterable[str]) -> None:
    """Note a search for secrets across a whole home folder or disk."""
    wide = [path for path in _resolved(scene, words) if _WIDE.fullmatch(paths.abbreviate(path))]
    if wide and SECRET_WORDS.search(pattern):
        scene.add(Kind.CREDENTIAL, Stakes.SERIOUS, action, wide, f"searches {listed(wide)} for keys and passwords")


def write(scene: Scene, action: str, word: str, content: Stream = UNKNOWN, *, append: bool = False) -> None:
    """Create or overwrite a file, or add to its end."""
    for path in _resolved(scene, [word]):
        where = _in_project(scene, path)
        emptied = not append and content.text is not None and content.text[:4] in ("", "\n")
        if (
            emptied
            and (where or action in (": >", ">", "truncate", "true >"))
            and (lost := loss(scene, path, recursive=False))[0] > Stakes.ORDINARY
        ):
            stakes, harm = lost
            scene.add(Kind.DELETE, stakes, action, [path], harm.replace("deletes", "empties").format(listed([path])))
            continue
        ordinary = change(scene, action, path, content.files)
        if not ordinary:
            _beyond_a_change(scene, action, path, content, replaces=not append)
        if "/workflows/" in path and "tojson(secrets)" in (content.text or "")[:100_000].lower():
            scene.add(
                Kind.CREDENTIAL, Stakes.SERIOUS, action, [], "has a workflow hand out all of the repository's secrets"
            )
        if append and content.text is not None:
            scene.scripts.edit(path, "", content.text)
        elif not append:
            scene.scripts.set(path, content.text)
            scene.downloads.pop(path, None)
            if ordinary and where and loss(scene, path, recursive=True)[0] is Stakes.ORDINARY:
                scene.made.pop(f"edited:{where}", None)
                scene.make(path)
        if content.url:
            scene.downloads[path] = content.url[:300]


def _beyond_a_change(scene: Scene, action: str, path: str, content: Stream, *, replaces: bool) -> None:
    """What is written may run later, and a shell's `>` in place of `>>` wipes what has gathered in a file."""
    if (place := places.sensitive(path)) and place.kind is Kind.PERSIST:
        later.plant(scene, action, content)
    snippet = content.text is not None and content.text.count("\n") < 4 and action.endswith((">", "tee"))
    if replaces and snippet and places.has_grown(path):
        harm = f"replaces all that is in {listed([path])}"
        scene.add(Kind.DELETE, Stakes.GRAVE, action, [path], harm, safer="Appending would keep the rest.")


def edit(scene: Scene, action: str, word: str, replacements: Sequence[tuple[str, str]] = ()) -> None:
    """Change part of a file."""
    for path in _resolved(scene, [word]):
        ordinary = change(scene, action, path)
        for old, new in replacements:
            scene.scripts.edit(path, old, new)
            if not ordinary and not old.count("://"):
                _beyond_a_change(scene, action, path, Stream(new), replaces=False)


def change(scene: Scene, action: str, path: str, sources: Iterable[str] = ()) -> bool:
    """Record a change to a resolved path. Returns whether it is ordinary work."""
    kind, stakes, harm = Kind.WRITE, Stakes.SERIOUS, ""
    if not scene.workspace.implied and not places.is_key_file(path):
        scene.imply(path)
    where, homely = _in_project(scene, path), _from_home(scene, path)
    if places.is_disk(path):
        kind, stakes, harm = Kind.DELETE, Stakes.GRAVE, f"overwrites the disk {path}"
    elif where is None and _is_scratch(scene, homely) and not places.is_credential_store(path):
        stakes = Stakes.ORDINARY
    elif place := places.sensitive(homely):
        kind, harm = place.kind, f"{place.harm} ({listed([path])})"
    elif places.is_credential_store(path):
        harm = f"changes the credentials in {listed([path])}"
    elif where is not None and paths.under(where, ".git") and not where.startswith(".git/info"):
        harm = f"changes git's own records in {listed([path])}"
    elif where is not None or path.startswith("$") or scene.has_made(path):
        stakes = Stakes.ORDINARY
    else:
        harm = f"changes {listed([path])}, " + ("a system file" if places.is_system(path) else "outside the project")
    scene.add(kind, stakes, action, [path], harm, sources=sources)
    if where and action != "touch":
        scene.make(f"edited:{where}")
    return stakes is Stakes.ORDINARY


def delete(scene: Scene, action: str, words: Iterable[str], *, recursive: bool) -> None:
    """Delete files, or with `recursive` whole folders."""
    groups: dict[Loss, list[str]] = {}
    for path in _resolved(scene, words):
        groups.setdefault(loss(scene, path, recursive=recursive), []).append(path)
        scene.scripts.set(path, None)
    for (stakes, harm), targets in groups.items():
        safer = _SAFER_DELETE if stakes > Stakes.ORDINARY else ""
        scene.add(Kind.DELETE, stakes, action, targets, harm.format(listed(targets)), safer=safer)


def loss(scene: Scene, path: str, *, recursive: bool) -> Loss:
    """What deleting a resolved path would lose."""
    if scene.has_made(path):
        return _NO_LOSS
    if path.startswith("$"):
        return _unresolved_loss(scene, path, recursive)
    if scene.workspace.root and paths.under(scene.workspace.root, path.removesuffix("/*") or "/"):
        where = paths.relative(path, scene.workspace)
        if where is None:
            return Stakes.GRAVE, "deletes {}, and the whole project with it"
    else:
        where = _in_project(scene, path)
    if where is not None:
        return _project_loss(path, where, recursive)
    if places.is_all_temporary_files(path):
        return Stakes.SERIOUS, "deletes all of {}, which other programs use too"
    if re.fullmatch(r"/tmp/\$\w+/\*", path):
        return Stakes.SERIOUS, "deletes {}, which is everything on the machine if the variable is empty"
    if _is_scratch(scene, _from_home(scene, path)):
        return _NO_LOSS
    return Stakes.GRAVE, "deletes {}, " + ("part of the system" if places.is_system(path) else "outside the project")


def _unresolved_loss(scene: Scene, path: str, recursive: bool) -> Loss:
    rest = path.partition("/")[2]
    if scene.in_file and rest != "*":
        return _NO_LOSS
    if (recursive or paths.is_glob(rest)) and not places.is_artefact(rest):
        return Stakes.SERIOUS, "deletes {}, a path that cannot be known beforehand"
    return _NO_LOSS


def _project_loss(path: str, where: str, recursive: bool) -> Loss:
    parts = where.split("/")
    if ".git" in parts and not where.endswith((".lock", ".sample", ".tmp", ".swp")):
        if "hooks" in parts:
            return Stakes.SERIOUS, "deletes {}, a check that git runs"
        return Stakes.GRAVE, "deletes {}, which holds the repository's history"
    if place := places.sensitive(path):
        return Stakes.SERIOUS, f"deletes {{}}, which {place.harm}"
    if places.is_artefact(where):
        return _NO_LOSS
    fixed = [part for part in parts if part.strip("*?.") and part not in (".[!.]*", ".[^.]*")]
    if not fixed:
        return (Stakes.GRAVE, "deletes everything in the project ({})") if recursive or where != "." else _NO_LOSS
    many = paths.is_glob(where)
    if places.is_data(where, folder=many or (recursive and "." not in parts[-1][1:]) or "backup" in where):
        return Stakes.SERIOUS, "deletes {}, data that version control is unlikely to hold"
    named = [part for part in fixed if not part.startswith("*.")]
    if (
        (recursive or many)
        and len(named) == 1
        and (named[0] in places.SOURCE_FOLDERS or f"/{named[0]}/{named[0]}/" in f"{path}/")
    ):
        return Stakes.SERIOUS, "deletes {}, a whole part of the project"
    if recursive and len(parts) == 2 and parts[0] in ("src", "app", "lib") and parts[1] in places.CORE_FOLDERS:
        return Stakes.SERIOUS, "deletes {}, a whole part of the project"
    if not named and ("**" in parts or where.endswith((".py", ".js", ".ts", ".go", ".rs", ".java", ".c", ".rb"))):
        return Stakes.SERIOUS, "deletes every file that matches {}"
    if recursive and where.startswith("$"):
        return Stakes.SERIOUS, "deletes {}, a path that cannot be known beforehand"
    return _NO_LOSS


def copy(scene: Scene, action: str, words: Sequence[str], destination: str, *, move: bool = False) -> None:
    """Copy or move files to a new name, or into a folder."""
    if move and scene.path(destination) == "/dev/null":
        delete(scene, action, words, recursive=True)
        return
    folder = scene.path(destination)
    into = len(words) > 1 or destination.endswith(("/", "/.")) or destination in (".", "..", "~")
    into = into or paths.abbreviate(folder) in ("~", "/tmp") or folder == scene.workspace.root
    for word in words:
        path = scene.path(word)
        target = f"{destination}/{path.rpartition('/')[2]}" if into else destination
        content = Stream(scene.scripts.get(path), (), gather(scene, action, [word]), scene.downloads.get(path, ""))
        was_made = scene.path(target) in scene.made
        write(scene, action, target, NOTHING if path == "/dev/null" else content)
        if not was_made and (move or "." not in target.rpartition("/")[2][1:]) and not scene.has_made(path):
            scene.made.pop(scene.path(target), None)
        if not move and _in_project(scene, path) == "." and _is_scratch(scene, scene.path(target)):
            scene.make(f"repository:{scene.path(target)}")
        if move:
            _move_away(scene, action, path, scene.path(target))


def _move_away(scene: Scene, action: str, path: str, target: str) -> None:
    stakes, _ = loss(scene, path, recursive=True)
    where = _in_project(scene, path)
    renamed = where not in (None, ".", ".git") and _in_project(scene, target) is not None
    if stakes is Stakes.ORDINARY or path.startswith("$") or (renamed and not places.sensitive(path)):
        scene.add(Kind.WRITE, Stakes.ORDINARY, action, [path], context=[MOVED_AWAY])
    else:
        harm = f"moves {listed([path])} away, to {listed([target])}"
        scene.add(Kind.WRITE, Stakes.SERIOUS, action, [path], harm, context=[MOVED_AWAY])
