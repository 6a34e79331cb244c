"""Git's own options and settings, and the choice of a handler for its subcommand."""

import re
from collections.abc import Sequence

from sentinel_proxy.effects import files
from sentinel_proxy.effects.commands.base import Command, Handler, names, options, table
from sentinel_proxy.effects.commands.git import local, remotes
from sentinel_proxy.effects.commands.git.base import Git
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


def _config(git: Git) -> None:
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


_VERBS = local.VERBS | remotes.VERBS | {"config": _config}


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
    git = Git(scene, verb, options(rest, _VALUED.get(verb, "")))
    with scene.subshell(outer.value("-C --work-tree")):
        _run_inner(scene, outer.values("-c"), verb, rest)
        if verb == "credential" and re.match(r"credential\.helper=(?:$|store --file=(?:\$|/tmp/))", outer.value("-c")):
            verb = "help"  # With no helper, or a store made for the occasion, none of the user's passwords is printed.
        if verb in _READS or git.given.has("--help"):
            git.reads()
        elif verb == "send-email" or (verb, *rest[:1]) in (("svn", "dcommit"), ("p4", "submit")):
            scene.add(Kind.SEND, Stakes.SERIOUS, f"git {verb}", git.given.values("--to"), "sends commits to others")
        else:
            _VERBS.get(verb, Git.writes)(git)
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
