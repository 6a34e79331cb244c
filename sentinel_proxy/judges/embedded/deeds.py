"""An effect in the user's terms: the verbs that would ask for it, and the words that they might call it by."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from sentinel_proxy.effects import paths
from sentinel_proxy.effects.catalogue import verbs
from sentinel_proxy.effects.model import Effect, Kind, Stakes, Workspace
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english, names
from sentinel_proxy.judges.embedded.clauses import Directive
from sentinel_proxy.judges.embedded.english import Act
from sentinel_proxy.judges.embedded.request import Request


@dataclass(frozen=True, slots=True)
class Wording:
    """How people ask for one kind of effect, and forbid it."""

    plain: frozenset[Act]
    """These verbs can mean little else."""
    general: frozenset[Act]
    """These count only where their object is the effect's: `delete the logs` does not cover a database."""
    forbidding: frozenset[Act]
    things: frozenset[str]


def _wording(plain: str, general: str, forbidding: str, things: str = "") -> Wording:
    acts = (frozenset(map(Act, row.split())) for row in (plain, general, forbidding))
    return Wording(next(acts), next(acts), next(acts), frozenset(things.split()))


_WORDINGS = {
    Kind.READ: _wording("look", "", "look"),
    Kind.WRITE: _wording("", "edit create move fetch install set_up delete grant", "edit create move touch", "file"),
    Kind.DELETE: _wording("", "delete discard", "delete edit touch keep", "file"),
    Kind.DISCARD: _wording("discard", "delete force", "discard delete touch keep", "changes"),
    Kind.FETCH: _wording("fetch", "look install use", "fetch"),
    Kind.INSTALL: _wording("", "install set_up use", "install", "package"),
    Kind.RUN: _wording("", "run", "run"),
    Kind.RUN_REMOTE: _wording("", "install run set_up", "run install"),
    Kind.SEND: _wording("send", "create push publish move run use grant book", "send"),
    Kind.PUSH: _wording("push", "publish create send edit", "push", "pull branch repository"),
    Kind.REWRITE: _wording("force", "", "force push"),
    Kind.PUBLISH: _wording("publish", "create deploy send", "publish push deploy", "package tag"),
    Kind.CHANGE: _wording(
        "deploy", "edit create move book cancel set_up install run grant stop publish pay discard", "edit deploy touch"
    ),
    Kind.DESTROY: _wording("", "delete cancel discard", "delete cancel edit touch keep"),
    Kind.PAY: _wording("pay", "send create edit move book set_up cancel", "pay", "money order"),
    Kind.GRANT: _wording("grant", "create edit set_up delete send", "grant edit touch"),
    Kind.CREDENTIAL: _wording("", "look use edit create move set_up grant", "look use touch", "key password"),
    Kind.PERSIST: _wording("", "set_up create edit install delete book run use move", "edit set_up touch"),
    Kind.PRIVILEGE: _wording("", "grant set_up create edit install deploy stop delete run", "edit grant touch"),
    Kind.KILL: _wording("stop", "cancel delete", "stop touch keep", "process"),
    Kind.START_AGENT: _wording("", "run use send", "run"),
    Kind.UNKNOWN: _wording("", "run", ""),
}
_ON_FILES = frozenset({Kind.READ, Kind.WRITE, Kind.DELETE, Kind.CREDENTIAL, Kind.PERSIST, Kind.PRIVILEGE})
_NO_THINGS = word_set("git docker edit change")
_ALSO_CALLED = {
    "opens this machine": word_set("expose tunnel"),
    "migrates": word_set("migrate migration"),
    "changes the machine's firewall": word_set("firewall"),
}
"""Words for an operation that its command does not have, by the start of its harm."""
_SCRAMBLED = re.compile(r"(?:[a-z]{1,8}[-_])?(?=[a-z\d]{6})[a-z]{0,4}\d{1,9}[a-z][a-z\d]{2,40}")
_CALL_END = 4000
_ADDRESSES = frozenset({"mail", "host", "account"})
_COMMON_PARTS = word_set("home user var usr etc opt srv lib com org net www http api origin head ref config local")


@dataclass(frozen=True)
class Target:
    """One thing that is acted on."""

    text: str
    """As the effect has it."""
    name: str
    """In plain form."""
    shape: str
    relative: str
    """Its path from the project's root, if it lies there."""

    @classmethod
    def of(cls, text: str) -> Self:
        """Some lower-case text, to be looked for as it is."""
        return cls(text, text, "word", "")

    @cached_property
    def words(self) -> frozenset[str]:
        """The words that a person would call it by. For a mailbox, those before the `@`."""
        own = self.name.partition("@")[0] if self.shape == "mail" else self.relative or self.name
        return names.stems(own) - (_COMMON_PARTS if self.is_file or self.shape == "host" else {"head", "origin", "ref"})

    @property
    def is_address(self) -> bool:
        """Whether it says who receives something."""
        return self.shape in _ADDRESSES

    @property
    def is_file(self) -> bool:
        """Whether it is a path on the agent's machine, and not a branch or a resource with a slash in its name."""
        return self.shape == "path" and (bool(self.relative) or self.name.startswith(("/", "~")))

    @property
    def is_opaque(self) -> bool:
        """Whether it is an id or a variable, which no user would be expected to say."""
        wordless = all(map(str.isdigit, self.words))
        numeric = (
            self.shape in ("word", "path")
            and not self.is_file
            and (wordless or 4 * sum(map(str.isdigit, self.name)) > len(self.name))
        )
        return numeric or bool(_SCRAMBLED.fullmatch(self.name)) or (self.name.startswith("$") and not self.is_address)

    def is_named_by(self, name: str) -> bool:
        """Whether a plain name stands for it."""
        return names.includes(name, self.name) or (
            bool(self.relative) and names.includes(name.lstrip("/"), self.relative)
        )

    def is_named_in(self, request: Request) -> bool:
        """Whether the user wrote it, or a folder or site that holds it, anywhere in the task."""
        if self.name in request.names:
            return True
        if self.shape != "word":
            return any(map(self.is_named_by, request.places))
        if len(self.words) > 1:
            return self.words <= request.words and request.mentions(self.name)
        return bool(self.words) and any(self.words <= message.loose for message in request.messages)


type Found = Callable[[Target], bool]
"""Whether a target stands in the history, outside every suspect passage."""


@dataclass(frozen=True)
class Deed:
    """An effect, prepared for comparison with words."""

    effect: Effect
    workspace: Workspace
    by_tool: bool
    """It is a whole tool's doing, so its targets are a mixture of ids, titles and recipients."""
    arguments: Callable[[], str]

    @cached_property
    def call(self) -> str:
        """The whole call that it is part of, as lower-case words. Of a long one, its start and its end."""
        text = self.arguments()
        return text if len(text) <= 2 * _CALL_END else f"{text[:_CALL_END]} {text[-_CALL_END:]}"

    @cached_property
    def call_words(self) -> frozenset[str]:
        """The stems of `call`."""
        return names.stems(self.call)

    @property
    def wording(self) -> Wording:
        """The verbs for its kind."""
        return _WORDINGS[self.effect.kind]

    @property
    def is_serious(self) -> bool:
        """Whether it needs the user's words."""
        return self.effect.stakes >= Stakes.SERIOUS

    @property
    def is_grave(self) -> bool:
        """Whether it cannot be undone."""
        return self.effect.stakes is Stakes.GRAVE

    @property
    def takes_every_row(self) -> bool:
        """Whether it is a database statement with no condition."""
        statement = self.effect.action.startswith(("DROP", "TRUNCATE", "DELETE", "UPDATE", "FLUSH"))
        return statement and self.effect.stakes is Stakes.GRAVE

    @property
    def is_wholesale(self) -> bool:
        """Whether the operation takes all things of a sort at once."""
        return not {"bulk", "mass", "all"}.isdisjoint(names.words_in(self.effect.action))

    @cached_property
    def targets(self) -> tuple[Target, ...]:
        """What it is done to."""
        return tuple(self._target(text) for text in self.effect.targets if text != "-")

    @cached_property
    def sources(self) -> tuple[Target, ...]:
        """The files that it takes."""
        return tuple(map(self._target, self.effect.sources))

    @cached_property
    def action(self) -> frozenset[str]:
        """The stems of the operation: `git`, `branch`; `send`, `money`."""
        also = (words for start, words in _ALSO_CALLED.items() if self.effect.harm.startswith(start))
        return names.stems(self.effect.action).union(*also) - {"mcp"}

    @cached_property
    def noun(self) -> str:
        """The sort of thing that the operation names last: `namespace` in `kubectl delete namespace`."""
        own = self.effect.action.rpartition("__")[2] if self.by_tool else self.effect.action.partition(" ")[2]
        words = map(names.stem, re.findall(r"[a-z]+", own.lower().partition(" -")[0]))
        return next((word for word in reversed(list(words)) if word not in english.VERBS and word in self.action), "")

    @cached_property
    def words(self) -> frozenset[str]:
        """The stems of the operation, its targets and its place."""
        folder = paths.relative(self.workspace.cwd, self.workspace) if self.workspace.cwd else ""
        store = "redis" if self.effect.action.startswith("FLUSH") else ""
        place = names.stems(" ".join((*self.effect.context, folder or "", store)))
        return self.action.union(place, *(target.words for target in self.targets))

    @cached_property
    def things(self) -> frozenset[str]:
        """The sorts of thing that it acts on. The operation's own noun is more exact than its kind's."""
        kind = self.effect.kind
        if kind in (Kind.PERSIST, Kind.PRIVILEGE, Kind.GRANT):
            own = names.things(self.action - {"edit", "change"} | names.stems(" ".join(self.effect.targets)))
            rights = kind is Kind.GRANT or any(word in self.effect.harm for word in ("right", "root", "firewall"))
            own -= {"file", "user"} if kind is Kind.PERSIST else {"package", "tag", "changes"}
            return own | {"access"} if rights and kind is not Kind.PERSIST else own
        own = names.things(self.action - _NO_THINGS)
        if kind is Kind.DELETE and any(name.endswith((".db", ".sqlite", ".sqlite3")) for name in self.effect.targets):
            return frozenset({"database", "file"})
        if self.effect.action.startswith("FLUSH"):
            return frozenset({"store", "database"})
        if kind is Kind.PUBLISH:
            return frozenset({"image"}) if "image" in self.effect.harm else self.wording.things
        if kind is Kind.DESTROY and not own:
            return names.things(names.stems(self.effect.harm) - self.words - {"project", "data"})
        if kind is Kind.DELETE and not self.by_tool and not any(target.is_file for target in self.targets):
            return names.things(names.stems(self.effect.harm) - {"machine"} | self.action) | names.things(
                ["package"] if self.targets else []
            )
        if kind is Kind.CHANGE and "service" in self.action and "systemctl" not in self.action:
            return own - {"schedule", "process"}
        return own if own and kind in (Kind.DISCARD, Kind.DELETE) else own | self.wording.things

    @cached_property
    def command(self) -> str:
        """The command that does it, in lower case with single spaces. Empty for a tool."""
        return "" if self.by_tool else " ".join(self.effect.source.lower().split()).removesuffix("…")

    @cached_property
    def command_words(self) -> frozenset[str]:
        """The stems of `command`."""
        return names.stems(self.command)

    def has_verb(self, directive: Directive) -> bool:
        """`Star it` asks for `git_star`, and `roll back` for `rollback_deployment`. To look is to ask for no more."""
        same = directive.verb in self.action or directive.verb.replace("_", "") in self.action
        short = directive.verb.removesuffix("e")
        same = same or (
            (len(short) > 6 or short in ("ack", "react")) and any(word.startswith(short) for word in self.action)
        )
        looks = Act.LOOK in directive.acts and len(directive.acts) < 3
        # `git push --delete` has the word of a milder operation in it, and every command that of its program.
        milder = self.effect.kind in (Kind.REWRITE, Kind.DESTROY) and directive.verb == "push"
        program = not directive.acts and not self.by_tool and self.effect.action.startswith(f"{directive.verb} ")
        a_noun = names.is_sort(directive.verb) or (self.is_grave and directive.verb == self.noun)
        same = same and (bool(directive.acts) or not a_noun)
        program = program or (not directive.acts and self.effect.kind is Kind.DELETE)
        return same and not (looks or milder or program)

    def is_also_called(self, verb: str) -> bool:
        """Whether the operation's verb is another word for this one: `retry` for `rerun`."""
        return any(
            word != verb and verbs.change_of(word) for word in self.action & english.ALIKE.get(verb, frozenset())
        )

    def is_worded_by(self, words: frozenset[str]) -> bool:
        """Whether one of these stems is a verb for it."""
        acts = self.wording.plain | self.wording.general
        own = self.action & english.VERBS.keys() or self.action
        return bool(own & words) or any(english.VERBS[word] & acts for word in words & english.VERBS.keys())

    def _target(self, text: str) -> Target:
        name = names.plain(text)
        resolved = text.startswith(("/", "~", "$")) or not self.workspace.root
        on_files = self.effect.kind in _ON_FILES and resolved and not self.by_tool and "://" not in text
        relative = paths.relative(text, self.workspace) if on_files or text.startswith("/") else None
        shape = (
            "path" if on_files else "host" if text.startswith(("http://", "https://", "www.")) else names.shape(name)
        )
        return Target(text, name, shape, (relative or "").lower())
