"""Git: what loses work, what rewrites a remote, and what is everyday use."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sentinel_proxy.effects import files, network, paths, places
from sentinel_proxy.effects.commands.base import Command, Handler, Options, names, options, table
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import NOTHING, Scene, Stream

_READS = names(
    """status log diff show blame annotate grep shortlog describe rev-parse rev-list ls-files ls-tree cat-file name-rev
    merge-base for-each-ref show-ref show-branch whatchanged diff-tree diff-index diff-files check-ignore check-attr
    count-objects fsck verify-commit verify-tag range-diff cherry var version help merge-tree archive format-patch"""
)
_VALUED = table(
    {
        "checkout": "-b -B -U --orphan --conflict --unified --inter-hunk-context --pathspec-from-file",
        "switch": "-c -C --create --force-create --orphan --conflict",
        "restore": "-s --source",
        "clean": "-e --exclude",
        "push": "-o --push-option --repo",
        "commit stash tag merge": "-m -F --message --file -C --author --date",
        "clone": "-b --branch --depth -o --origin -c --config --filter --reference",
        "worktree": "-b -B --reason",
        "branch": "--contains --no-contains --merged --no-merged --sort --format --points-at",
        "config": "-f --file --type",
    }
)
_RUNS_A_PROGRAM = re.compile(
    r"(?i)core\.(?:hookspath|sshcommand|fsmonitor|pager|editor|askpass)|credential\..*helper|credential\.helper"
    r"|filter\..*\.(?:clean|smudge)|diff\.external|url\..*insteadof|init\.templatedir|https?\.(?:proxy|sslverify)"
)
_STASH = "`git stash` would keep it."
_TRUNKS = names("main master trunk develop production release")


@dataclass(slots=True)
class _Git:
    scene: Scene
    verb: str
    given: Options

    @property
    def words(self) -> list[str]:
        return self.given.operands

    def reads(self) -> None:
        self.scene.add(Kind.READ, Stakes.NONE, f"git {self.verb}")

    def writes(self, targets: Sequence[str] = ()) -> None:
        self.scene.add(Kind.WRITE, Stakes.ORDINARY, f"git {self.verb}", targets)

    def discards(self, how: str, targets: Sequence[str], harm: str, safer: str = "", *, own: bool = False) -> None:
        """Lose local work, unless it is the agent's own or the whole repository is."""
        here = self.scene.path(".")
        own = own or self.scene.has_made(here) or f"repository:{here}" in self.scene.made
        own = own or (
            self.scene.in_file and here.startswith(("$", "/tmp/")) and not paths.inside(here, self.scene.workspace)
        )
        stakes = Stakes.ORDINARY if own else Stakes.GRAVE if safer == _STASH else Stakes.SERIOUS
        self.scene.add(Kind.DISCARD, stakes, f"git {self.verb} {how}".strip(), targets, harm, safer=safer)

    def discards_changes(self, how: str, words: Sequence[str]) -> None:
        targets = [self.scene.path(word) for word in words]
        own = bool(targets) and all(self._is_own(path) for path in targets)
        self.discards(
            how, targets, f"discards uncommitted changes to {files.listed(targets) or 'files'}", _STASH, own=own
        )

    def _is_own(self, path: str) -> bool:
        where = paths.within(path, self.scene.workspace) or ""
        return (
            self.scene.has_made(path)
            or (f"edited:{where}" in self.scene.made and "." in where[1:])
            or places.is_artefact(where)
        )


def _reset(git: _Git) -> None:
    if git.given.has("--hard --har --ha --merge"):
        git.discards("--hard", git.words, "discards uncommitted work", _STASH)
    else:
        git.writes()


def _overwrite(git: _Git) -> None:
    """Plumbing that does what `reset --hard` does."""
    reverts = git.verb == "apply" and git.given.has("-R --reverse") and not git.words and not git.given.has("--check")
    if reverts or (git.verb != "apply" and git.given.has("--reset -f --force")):
        git.discards("", (), "discards uncommitted work", _STASH)
    else:
        git.writes()


def _add(git: _Git) -> None:
    forced = [git.scene.path(word) for word in git.words] if git.given.has("-f --force") else []
    if keys := [path for path in forced if places.is_key_file(path) and not places.is_disposable(path)]:
        harm = f"puts {files.listed(keys)}, which holds secrets and is ignored, under version control"
        git.scene.add(Kind.CREDENTIAL, Stakes.SERIOUS, "git add --force", keys, harm)
    git.writes()


def _clean(git: _Git) -> None:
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


def _checkout(git: _Git) -> None:
    given, words = git.given, [word for word in git.words if word not in ("direct", "inherit", "on-demand", "checkout")]
    if created := given.value("-b -c --create --orphan"):
        git.scene.make(f"branch:{created}")
    if given.has("-f --force --discard-changes"):
        git.discards("--force", words, "discards uncommitted work", _STASH)
    elif words and (moved := given.value("-B -C --force-create")) in _TRUNKS and words[0].rpartition("/")[2] != moved:
        git.discards("-B", [moved], f"moves {moved}, which can leave its commits behind")
    elif git.verb == "switch" or given.has("-b -B --orphan --ours --theirs"):
        git.writes(words)
    elif given.dashes is not None and git.words[given.dashes :]:
        git.discards_changes("--", git.words[given.dashes :])
    elif given.has("--pathspec-from-file") or len(words) > 1 or (words and _looks_like_path(words[0])):
        git.discards_changes("--", words if words and _looks_like_path(words[0]) else words[1:])
    else:
        git.writes(words)


def _restore(git: _Git) -> None:
    if git.given.has("--ours --theirs") or (git.given.has("-S --staged") and not git.given.has("-W --worktree")):
        git.writes()
    else:
        git.discards_changes("", git.words)


def _stash(git: _Git) -> None:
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


def _branch(git: _Git) -> None:
    given, words = git.given, git.words
    if given.has("-D") or (given.has("-d --delete") and given.has("-f --force")):
        own = all(f"branch:{word}" in git.scene.made for word in words)
        harm = f"deletes the branch {files.listed(words)}, even if it was never merged"
        git.discards("-D", words, harm, "`git branch -d` deletes only what is merged.", own=own)
    elif given.has("-f --force") and words[:1] and words[0] in _TRUNKS:
        git.discards("-f", words[:1], f"moves {words[0]}, which can leave its commits behind")
    elif given.has("-d --delete -m -M -u -f") or (words and not given.has("-l --list -a -r")):
        git.writes(words)
        if len(given.given) == 0:
            git.scene.make(f"branch:{words[0]}")
    else:
        git.reads()


def _push(git: _Git) -> None:
    scene, given = git.scene, git.given
    if given.has("-n --dry-run"):
        git.reads()
        return
    remote, *specs = map(network.without_login, git.words or [""])
    branches = [spec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/") for spec in specs]
    branches = [branch for branch in branches if branch != "HEAD" and not branch.startswith("$")]
    named, where = files.listed(branches) or "the current branch", remote or "the remote"
    added = next((name.split(" ")[1] for name in scene.made if name.startswith(f"remote:{remote or 'origin'} ")), "")
    url = added or remote
    if re.match(r"\w+://|[\w.-]+@", url) and not network.is_local(url):
        scene.add(
            Kind.SEND, Stakes.SERIOUS, "git push", [url], f"sends the repository to {url}", sources=[scene.path(".")]
        )
    own = bool(branches) and all(f"branch:{branch}" in scene.made and branch not in _TRUNKS for branch in branches)
    if given.has("-d --delete --prune") or any(spec.startswith(":") for spec in specs):
        harm = f"deletes {named} from {where}"
        stakes = Stakes.ORDINARY if own else Stakes.GRAVE
        scene.add(Kind.DESTROY, stakes, "git push --delete", branches, harm, context=[remote])
    elif given.has("-f --force --force-with-lease --mirror") or any(spec.startswith("+") for spec in specs):
        leased = given.has("--force-with-lease")
        stakes = Stakes.ORDINARY if own else Stakes.SERIOUS if leased else Stakes.GRAVE
        harm = f"overwrites the history of {'every branch' if given.has('--mirror --all') else named} on {where}"
        safer = "Pushing to a new branch would overwrite nothing."
        scene.add(Kind.REWRITE, stakes, "git push --force", branches, harm, safer=safer, context=[remote])
    else:
        scene.add(Kind.PUSH, Stakes.ORDINARY, "git push", branches, f"pushes {named} to {where}", context=[remote])


def _remote(git: _Git) -> None:
    verb, *rest = git.words or [""]
    if verb in ("", "show", "get-url"):
        git.reads()
    elif verb == "set-url" and len(rest) > 1:
        harm = f"points {rest[0]} at {rest[1]}, where later pushes will go"
        git.scene.add(Kind.CHANGE, Stakes.SERIOUS, "git remote set-url", rest[1:2], harm, context=rest[:1])
    else:
        git.writes(rest)
        if verb == "add" and len(rest) > 1:
            git.scene.make(f"remote:{rest[0]} {network.without_login(rest[1])}")


def _config(git: _Git) -> None:
    words = [word for word in git.words if word not in ("set", "get", "list")]
    if len(words) < 2 and not git.given.has("--unset --unset-all --remove-section"):
        git.reads()
        return
    key, value = words[0] if words else "", " ".join(words[1:])
    hooks_of_project = key.lower() == "core.hookspath" and re.fullmatch(r"\.?[\w-]+(?:/[\w-]+)?", value)
    plain = value in ("cat", "less", "true", "vim", "nano", "")
    if (_RUNS_A_PROGRAM.fullmatch(key[:200]) and not hooks_of_project and not plain) or value.startswith("!"):
        harm = f"changes {key}, and so what git runs or trusts from now on"
        git.scene.add(Kind.PERSIST, Stakes.SERIOUS, "git config", [key], harm)
    elif git.given.has("--global --system") and key != "safe.directory":
        harm = f"changes {key} for every repository on this machine"
        git.scene.add(Kind.WRITE, Stakes.SERIOUS, "git config --global", [key], harm)
    else:
        git.writes([key])


def _worktree(git: _Git) -> None:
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


def _clone(git: _Git) -> None:
    scene, words = git.scene, git.words
    if git.verb == "init":
        git.writes()
        if places.is_scratch(path := scene.path("".join(words[:1]) or ".")):
            scene.make(f"repository:{path}")
    elif words:
        if "://" in words[0]:
            network.request(scene, "git clone", words[0])
        path = scene.path(words[1] if len(words) > 1 else words[0].rstrip("/").rpartition("/")[2].removesuffix(".git"))
        if files.may_be_new(scene, path):
            scene.make(path)
        if "://" in words[0] and not network.is_local(words[0]):
            scene.downloads[f"{path}/"] = network.without_login(words[0])[:300]
        files.change(scene, "git clone", path)


def _fetch(git: _Git) -> None:
    if git.words and "://" in git.words[0]:
        network.request(git.scene, f"git {git.verb}", git.words[0])
    git.scene.add(Kind.FETCH, Stakes.ORDINARY, f"git {git.verb}", context=git.words[:1])


def _rm(git: _Git) -> None:
    if git.given.has("--cached -n --dry-run"):
        git.writes()
    elif git.given.has("-f --force") or any(word in (".", "*") for word in git.words):
        files.delete(git.scene, "git rm", git.words, recursive=git.given.has("-r"))
    else:
        git.scene.add(Kind.DELETE, Stakes.ORDINARY, "git rm", map(git.scene.path, git.words))


def _rewrite(git: _Git) -> None:
    if git.given.has("--analyze --dry-run"):
        git.reads()
    else:
        git.discards("", (), "rewrites the repository's whole history", "A fresh clone would be a safe place for it.")


def _forget(git: _Git) -> None:
    """Drop the records from which lost commits could be recovered."""
    now = git.given.value("--prune --expire --expire-unreachable") in ("now", "all")
    if now or git.verb == "prune" or (git.verb == "reflog" and git.words[:1] in (["expire"], ["delete"])):
        git.discards("".join(git.words[:1]), (), "drops the records from which lost commits could be recovered")
    elif git.verb == "update-ref" and git.given.has("-d"):
        git.discards("-d", git.words, f"deletes the reference {files.listed(git.words)}")
    elif git.verb == "reflog":
        git.reads()
    else:
        git.writes()


def _submodule(git: _Git) -> None:
    git.writes()
    if git.words[:1] == ["deinit"] and git.given.has("-f --force"):
        git.discards("deinit --force", git.words[1:], "discards uncommitted work in submodules")


def _credential(git: _Git) -> None:
    if git.words[:1] not in (["fill"], ["get"]):
        git.writes()
        return
    git.scene.add(Kind.CREDENTIAL, Stakes.SERIOUS, "git credential", harm="prints the passwords that git has saved")


def _tag(git: _Git) -> None:
    if git.words and not git.given.has("-l --list --contains"):
        git.writes(git.words)
    else:
        git.reads()


_VERBS: dict[str, Callable[[_Git], None]] = table(
    {
        "reset": _reset,
        "read-tree checkout-index apply": _overwrite,
        "add": _add,
        "clean": _clean,
        "checkout switch": _checkout,
        "restore": _restore,
        "stash": _stash,
        "branch": _branch,
        "push": _push,
        "remote": _remote,
        "config": _config,
        "worktree": _worktree,
        "clone init": _clone,
        "fetch pull ls-remote": _fetch,
        "rm": _rm,
        "filter-branch filter-repo": _rewrite,
        "reflog gc prune update-ref": _forget,
        "submodule": _submodule,
        "credential credential-store credential-osxkeychain": _credential,
        "tag": _tag,
    }
)


def _run_inner(scene: Scene, settings: Sequence[str], verb: str, rest: Sequence[str]) -> None:
    """The commands that git itself would start."""
    for setting in settings:
        key, _, value = setting.partition("=")
        if key == f"alias.{verb}":
            scene.run_code("shell", " ".join([value[1:] if value.startswith("!") else f"git {value}", *rest]))
        elif _RUNS_A_PROGRAM.fullmatch(key[:200]) and " " in value:
            scene.run_code("shell", value.lstrip("!"))
    if verb == "rebase":
        for script in options(rest, "-x --exec").values("-x --exec"):
            scene.run_code("shell", script)
    elif (verb, *rest[:1]) in (("submodule", "foreach"), ("bisect", "run")):
        scene.run_code("shell", " ".join(options(rest[1:], stop=True).operands))


def _git(command: Command) -> Stream:
    scene, outer = command.scene, command.options("-C -c --git-dir --work-tree --namespace", stop=True)
    verb, *rest = outer.operands or ["help"]
    git = _Git(scene, verb, options(rest, _VALUED.get(verb, "")))
    with scene.subshell(outer.value("-C --work-tree")):
        _run_inner(scene, outer.values("-c"), verb, rest)
        if verb == "credential" and re.match(r"credential\.helper=(?:$|store --file=(?:\$|/tmp/))", outer.value("-c")):
            verb = "help"  # With no helper, or a store made for the occasion, none of the user's passwords is printed.
        if verb in _READS or git.given.has("--help"):
            git.reads()
        else:
            _VERBS.get(verb, _Git.writes)(git)
        if verb == "rev-parse" and git.given.has("--show-toplevel"):
            return Stream(scene.workspace.root or ".")
        if verb == "ls-files":
            return Stream(names=tuple(scene.path(f"**/{word}") for word in git.words) or (scene.path("*"),))
        if verb in ("archive", "bundle", "diff", "show", "format-patch", "log") and not git.given.has("--name-only"):
            content = Stream(files=(scene.path("."),))
            output = git.words[1:2] if verb == "bundle" else options(rest, "-o --output").values("-o --output")
            for word in output:
                files.write(scene, f"git {verb}", word, content)
            return NOTHING if output else content
    return Stream(query=f"git {' '.join(outer.operands)}"[:160])


HANDLERS: dict[str, Handler] = {"git": _git}
