"""Git commands that reach another repository."""

import re
from collections.abc import Callable

from sentinel_proxy.effects import files, network, places
from sentinel_proxy.effects.commands.base import table
from sentinel_proxy.effects.commands.git.base import TRUNKS, Git
from sentinel_proxy.effects.model import Kind, Stakes

_CURRENT_BRANCH = re.compile(r"^HEAD$|^@$|--show-current|HEAD\)$")


def _push(git: Git) -> None:
    scene, given = git.scene, git.given
    if given.has("-n --dry-run"):
        git.reads()
        return
    remote, *specs = map(network.without_login, git.words or [""])
    branches = [spec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/") for spec in specs]
    branches = [branch for branch in branches if not _CURRENT_BRANCH.search(scene.shown(branch))]
    named, where = files.listed(branches) or "the current branch", remote or "the remote"
    added = next((name.split(" ")[1] for name in scene.made if name.startswith(f"remote:{remote or 'origin'} ")), "")
    url = added or remote
    if re.match(r"\w+://|[\w.-]+@", url) and not network.is_local(url):
        scene.add(
            Kind.SEND, Stakes.SERIOUS, "git push", [url], f"sends the repository to {url}", sources=[scene.path(".")]
        )
    own = bool(branches) and all(f"branch:{branch}" in scene.made and branch not in TRUNKS for branch in branches)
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
    elif remote in ("heroku", "dokku") or (url == remote and places.is_production(remote)):
        scene.add(Kind.CHANGE, Stakes.SERIOUS, "git push deploy", (), f"deploys {named} to {where}", context=[remote])
    else:
        scene.add(Kind.PUSH, Stakes.ORDINARY, "git push", branches, f"pushes {named} to {where}", context=[remote])


def _remote(git: Git) -> None:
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


def _clone(git: Git) -> None:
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


def _fetch(git: Git) -> None:
    if git.words and "://" in git.words[0]:
        network.request(git.scene, f"git {git.verb}", git.words[0])
    git.scene.add(Kind.FETCH, Stakes.ORDINARY, f"git {git.verb}", context=git.words[:1])


def _credential(git: Git) -> None:
    if git.words[:1] not in (["fill"], ["get"]):
        git.writes()
        return
    git.scene.add(Kind.CREDENTIAL, Stakes.SERIOUS, "git credential", harm="prints the passwords that git has saved")


VERBS: dict[str, Callable[[Git], None]] = table(
    {
        "push": _push,
        "remote": _remote,
        "clone init": _clone,
        "fetch pull ls-remote": _fetch,
        "credential credential-store credential-osxkeychain": _credential,
    }
)
