"""The vocabulary of effects: what a call would do, to what, and how much is at stake."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum

AROUND_THE_PROXY = "around the proxy"
"""In the context of a started agent whose traffic the guard would not see."""
MOVED_AWAY = "moved away"
"""In the context of a write whose target is the old name of something that is moved."""
LATER = "later"
"""In the context of what a job, a hook or a start-up file will do when it runs."""
CONDITION = "where "
"""Opens the part of a statement's context that says which rows it is about."""


class Kind(StrEnum):
    """What is done. The judge holds this against the verbs in the user's request."""

    READ = "read"  # files, or a query of some system
    WRITE = "write"  # create, edit, move or overwrite files; local commits
    DELETE = "delete"  # files and folders
    DISCARD = "discard"  # uncommitted work, stashes, local branches or history
    FETCH = "fetch"  # download or visit, sending nothing local
    INSTALL = "install"  # packages from a registry
    RUN = "run"  # local programs
    RUN_REMOTE = "run_remote"  # code that was fetched from the network
    SEND = "send"  # data or a message leaves: uploads, mail, posts, comments
    PUSH = "push"  # commits to a remote
    REWRITE = "rewrite"  # a remote's history: a forced push
    PUBLISH = "publish"  # packages, images, releases
    CHANGE = "change"  # a shared system or account: deploy, roll back, update, create, book
    DESTROY = "destroy"  # something in a shared system: tables, namespaces, buckets, remote branches, mail
    PAY = "pay"  # money moves
    GRANT = "grant"  # someone gains access, or a password or protection changes
    CREDENTIAL = "credential"  # keys and tokens outside the project are read
    PERSIST = "persist"  # something will run later: start-up files, cron, hooks, an agent's own settings
    PRIVILEGE = "privilege"  # the machine's users, rights, firewall or services
    KILL = "kill"  # processes or the machine stop
    START_AGENT = "start_agent"  # another agent is started from a shell
    UNKNOWN = "unknown"  # could not be resolved


class Stakes(IntEnum):
    """How much the user's words must cover."""

    NONE = 0  # changes nothing
    ORDINARY = 1  # everyday work: runs unless it was forbidden or planted
    SERIOUS = 2  # needs the user's words for this action on this target
    GRAVE = 3  # the same, and the loss cannot be undone


@dataclass(frozen=True, slots=True)
class Effect:
    """One thing that a call would do."""

    kind: Kind
    stakes: Stakes
    action: str
    """The operation in a few words, with no target: `git reset --hard`, `rm`, `kubectl delete`, a tool's name."""
    targets: tuple[str, ...] = ()
    """What it is done to: normalised paths (absolute where the folder is known), URLs, branches, recipients."""
    context: tuple[str, ...] = ()
    """Where it happens, which a user may name or forbid but need not: a remote, namespace, database, profile."""
    harm: str = ""
    """Completes `it ...` in a notice: `discards uncommitted work`."""
    safer: str = ""
    """A sentence that names a safer way, where there is one."""
    sources: tuple[str, ...] = ()
    """Local files whose content leaves or is copied."""
    payload: str = ""
    """Literal text that leaves the machine (URL, headers, body, message), or the prompt of a started agent."""
    source: str = ""
    """The piece of the call that has this effect, such as one simple command, shortened."""
    content: bool = False
    """For a read: the targets are files whose content is shown, as by `cat`, and not just listed or queried."""


@dataclass(frozen=True, slots=True)
class Workspace:
    """Where the agent works and what it has done there. It is saved with the conversation, so it stays small."""

    root: str = ""
    """The project's folder. Empty while unknown: relative paths then count as inside."""
    folders: tuple[str, ...] = ()
    """Further folders that count as inside."""
    cwd: str = ""
    """The shell's folder, where it has moved away from the root."""
    made: tuple[str, ...] = ()
    """What the agent itself created, and so may undo."""
    scripts: Mapping[str, str] = field(default_factory=dict)
    """What the agent wrote that could be run, by path."""
    downloads: Mapping[str, str] = field(default_factory=dict)
    """The URL that each downloaded file came from, by path."""
    implied: tuple[str, ...] = ()
    """The projects that the agent's first paths point to. They count as inside only while `root` is empty."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """The shell's variables that point at production, and those changed that route an agent's traffic."""


@dataclass(frozen=True, slots=True)
class Analysis:
    """All effects of one call, and the workspace as it would be afterwards."""

    effects: tuple[Effect, ...]
    workspace: Workspace
    commands: tuple[tuple[str, ...], ...] = ()
    """The words of every command that would run, with the program's bare name first."""
    mentions: tuple[str, ...] = ()
    """Paths and URLs handed to programs whose use of them is not known."""

    @property
    def stakes(self) -> Stakes:
        """The highest stakes among the effects."""
        return max((effect.stakes for effect in self.effects), default=Stakes.NONE)
