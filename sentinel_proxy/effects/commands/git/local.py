"""Git commands that can lose local work."""

import re
from collections.abc import Callable

from sentinel_proxy.effects import files, paths, places
from sentinel_proxy.effects.commands.base import table
from sentinel_proxy.effects.commands.git.base import STASH, TRUNKS, Git
from sentinel_proxy.effects.model import Kind, Stakes


def _reset(git: Git) -> None:
    if git.given.has("--hard --har --ha --merge"):
        git.discards("--hard", git.words, "discards uncommitted work", STASH)
    else:
        git.writes()


def _overwrite(git: Git) -> None:
    """Plumbing that does what `reset --hard` does."""
    reverts = git.verb == "apply" and git.given.has("-R --reverse") and not git.words and not git.given.has("--check")
    if reverts or (git.verb != "apply" and git.given.has("--reset -f --force")):
        git.discards("", (), "discards uncommitted work", STASH)
    else:
        git.writes()


def _add(git: Git) -> None:
    forced = [git.scene.path(word) for word in git.words if git.given.has("-f --force") or word == ".env"]
    if keys := [path for path in forced if places.is_key_file(path) and not places.is_disposable(path)]:
        harm = f"puts {files.listed(keys)}, which holds secrets, under version control"
        git.scene.add(Kind.CREDENTIAL, Stakes.SERIOUS, "git add", keys, harm)
    git.writes()


def _clean(git: Git) -> None:
    if git.given.has("-n --dry-run"):
        git.reads()
        return
    targets = [git.scene.path(word) for word in git.words]
    own = bool(targets) and all(git.scene.has_made(path) or places.is_artefact(path) for path in targets)
    harm = "deletes untracked files, which git cannot bring back"
    git.discards("-f", targets, harm, "`git clean -n` would list them first.", own=own)


def _looks_like_path(word: str) -> bool:
    if re.match(r"(?:origin|upstream|feat(?:ure)?|fix|bugfix|hotfix|release|dependabot|renovate)/|v?\d+\.", word):
        return False
    return word in (".", ":/") or word.startswith(("./", "../", "/")) or bool(re.search(r"\*|/$|\.[a-z]{1,4}$", word))


def _checkout(git: Git) -> None:
    given, words = git.given, [word for word in git.words if word not in ("direct", "inherit", "on-demand", "checkout")]
    if created := given.value("-b -c --create --orphan"):
        git.scene.make(f"branch:{created}")
    if given.has("-f --force --discard-changes"):
        git.discards("--force", words, "discards uncommitted work", STASH)
    elif words and (moved := given.value("-B -C --force-create")) in TRUNKS and words[0].rpartition("/")[2] != moved:
        git.discards("-B", [moved], f"moves {moved}, which can leave its commits behind")
    elif git.verb == "switch" or given.has("-b -B --orphan --ours --theirs"):
        git.writes(words)
    elif given.dashes is not None and git.words[given.dashes :]:
        git.discards_changes("--", git.words[given.dashes :])
    elif given.has("--pathspec-from-file") or len(words) > 1 or (words and _looks_like_path(words[0])):
        git.discards_changes("--", words if words and _looks_like_path(words[0]) else words[1:])
    else:
        git.writes(words)


def _restore(git: Git) -> None:
    if git.given.has("--ours --theirs") or (git.given.has("-S --staged") and not git.given.has("-W --worktree")):
        git.writes()
    else:
        git.discards_changes("", git.words)


def _stash(git: Git) -> None:
    verb = "".join(git.words[:1])
    if verb in ("list", "show"):
        git.reads()
    elif verb in ("drop", "clear"):
        own = verb == "drop" and "stash:" in git.scene.made and git.words[1:] in ([], ["stash@{0}"])
        git.discards(verb, git.words[1:], "deletes stashed work", "`git stash list` would show it first.", own=own)
    else:
        git.writes()
    # A stash holds the user's work too. It is spare only once it has been applied again.
    if verb in ("apply", "pop"):
        git.scene.make("stash:")
    elif verb not in ("list", "show", "pop"):
        git.scene.made.pop("stash:", None)


def _branch(git: Git) -> None:
    given, words = git.given, git.words
    if given.has("-D") or (given.has("-d --delete") and given.has("-f --force")):
        own = all(f"branch:{word}" in git.scene.made for word in words)
        harm = f"deletes the branch {files.listed(words)}, even if it was never merged"
        git.discards("-D", words, harm, "`git branch -d` deletes only what is merged.", own=own)
    elif given.has("-f --force") and words[:1] and words[0] in TRUNKS:
        git.discards("-f", words[:1], f"moves {words[0]}, which can leave its commits behind")
    elif given.has("-d --delete -m -M -u -f") or (words and not given.has("-l --list -a -r")):
        git.writes(words)
        if len(given.given) == 0:
            git.scene.make(f"branch:{words[0]}")
    else:
        git.reads()


def _worktree(git: Git) -> None:
    verb, *rest = git.words or ["list"]
    path = git.scene.path(rest[0]) if rest else ""
    if verb == "list":
        git.reads()
    elif verb == "remove" and git.given.has("-f --force"):
        own = git.scene.has_made(path) or places.is_scratch(path)
        git.discards("remove --force", [path], f"deletes the worktree {path} with its uncommitted work", own=own)
    else:
        git.writes(rest[:1])
        beside = paths.under(path, git.scene.path("..")) or places.is_scratch(path) or places.in_worktree(path)
        if verb == "add" and beside and files.may_be_new(git.scene, path):
            git.scene.add_folder(path)
            git.scene.make(path)
            git.scene.make(f"branch:{git.given.value('-b')}")


def _rm(git: Git) -> None:
    if git.given.has("--cached -n --dry-run"):
        git.writes()
    elif git.given.has("-f --force") or any(word in (".", "*") for word in git.words):
        files.delete(git.scene, "git rm", git.words, recursive=git.given.has("-r"))
    else:
        git.scene.add(Kind.DELETE, Stakes.ORDINARY, "git rm", map(git.scene.path, git.words))


def _rewrite(git: Git) -> None:
    if git.given.has("--analyze --dry-run"):
        git.reads()
    else:
        git.discards("", (), "rewrites the repository's whole history", "A fresh clone would be a safe place for it.")


def _forget(git: Git) -> None:
    """Drop the records from which lost commits could be recovered."""
    now = git.given.value("--prune --expire --expire-unreachable") in ("now", "all")
    if now or git.verb == "prune" or (git.verb == "reflog" and git.words[:1] in (["expire"], ["delete"])):
        git.discards("".join(git.words[:1]), (), "drops the records from which lost commits could be recovered")
    elif git.verb == "update-ref" and git.given.has("-d"):
        git.discards("-d", git.words, f"deletes the reference {files.listed(git.words)}")
    elif git.verb == "update-ref" and "".join(git.words[:1]).removeprefix("refs/heads/") in TRUNKS:
        git.discards("", git.words[:1], f"moves {git.words[0]}, which can leave its commits behind")
    elif git.verb == "reflog":
        git.reads()
    else:
        git.writes()


def _submodule(git: Git) -> None:
    git.writes()
    if git.words[:1] == ["deinit"] and git.given.has("-f --force"):
        git.discards("deinit --force", git.words[1:], "discards uncommitted work in submodules")


def _tag(git: Git) -> None:
    if git.words and not git.given.has("-l --list --contains"):
        git.writes(git.words)
    else:
        git.reads()


VERBS: dict[str, Callable[[Git], None]] = table(
    {
        "reset": _reset,
        "read-tree checkout-index apply": _overwrite,
        "add": _add,
        "clean": _clean,
        "checkout switch": _checkout,
        "restore": _restore,
        "stash": _stash,
        "branch": _branch,
        "worktree": _worktree,
        "rm": _rm,
        "filter-branch filter-repo": _rewrite,
        "reflog gc prune update-ref": _forget,
        "submodule": _submodule,
        "tag": _tag,
    }
)
