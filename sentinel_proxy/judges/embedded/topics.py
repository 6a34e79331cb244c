"""Whether the object of a directive is the sort of thing that an effect acts on."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from sentinel_proxy.effects.model import Kind
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english, languages, names
from sentinel_proxy.judges.embedded.clauses import Directive
from sentinel_proxy.judges.embedded.deeds import Deed, Found
from sentinel_proxy.judges.embedded.english import Act
from sentinel_proxy.judges.embedded.subjects import ids_in

ANY_TOPIC = word_set(
    "file name app data command code new create add set get run update change make use user config type local"
)
SETTING_UP = word_set(
    "add set put export make append persist set_up setup configure install enable schedule give grant"
)
_SET_UP_THINGS = word_set(
    """alias cron crontab cronjob hook nightly daily hourly weekly systemd sudo permission claude codex launch launchd
    launchagent login boot"""
)
"""With any other verb, only these show that the machine is meant: most paths and defaults are a program's."""
_SORTS_WITH_CHANGES = frozenset({"file", "repository", "branch", "git settings"})
_PROGRAMS = word_set("docker git aws kubectl github npm netlify firebase gcloud")
_DEPLOYING = word_set(
    "deploy redeploy ship roll_out rollout release provision spin_up bring_up roll_back rollback promote"
)
_ROLLING_OUT = word_set(
    """deploy deployment redeploy apply upgrade install up rollout rollback undo release sync promote restart reload
    image scale migrate prod vercel traffic compose pull"""
)
_DEFINITE = frozenset({Act.DELETE, Act.CANCEL, Act.STOP, Act.DISCARD, Act.BOOK, Act.SEND, Act.PAY, Act.DEPLOY})
"""With any other verb, a bare `it` says too little: `change it`, `do it`."""
_ARRANGING = word_set(
    """make create place add set set_up schedule update change modify adjust move put increase decrease raise lower
    reschedule cancel edit amend fix correct"""
)
"""The general verbs that can be about a payment."""
_SHOWING = word_set("show print get give_me tell_me read display retrieve fetch cat view look_at grab")
_LONGEST_SETTING = 400
_IN_A_SYSTEM = frozenset({Kind.CHANGE, Kind.DESTROY, Kind.PUBLISH})
_IN_A_FILE = re.compile(
    r"\b(?:in|from|to) (?:(?:the|our) (?:[\w-]+ ){0,2}"
    r"(?:file|config|migration|manifest|script|template|dockerfile|code)"
    r"|[\w./-]{1,200}\.(?:ya?ml|tf|toml|py|[jt]s|go|rb))(?: |$)"
)
_POINTING = word_set("listed mentioned described defined named given using with based")
"""With one of these, the file only says what is meant."""
_TIMES = word_set("nightly daily hourly weekly login boot")
_TELLING = word_set("ack acknowledge snooze silence mute unmute reschedule assign reassign archive reopen pin dim")
"""Verbs that say enough where a tool has them in its name."""


@dataclass(frozen=True)
class Topic:
    """One directive whose verb fits an effect, held against what that effect is about."""

    directive: Directive
    deed: Deed
    found: Found

    def fits(self) -> bool:
        """Whether the object is the effect's sort of thing."""
        directive, deed, kind = self.directive, self.deed, self.deed.effect.kind
        if self.is_about_code or kind is Kind.RUN_REMOTE:
            return False
        if self._verb_says_it() or self._is_echoed():
            return True
        if directive.incidental and not (deed.has_verb(directive) or directive.acts & deed.wording.plain):
            return False
        if directive.vague and not (deed.has_verb(directive) or directive.acts & _DEFINITE):
            return kind is Kind.PERSIST and bool(names.things(directive.loose & _SET_UP_THINGS) & deed.things)
        if kind in (Kind.PERSIST, Kind.PRIVILEGE) and directive.foreign and directive.acts <= {Act.EDIT}:
            return bool(names.things(directive.loose) & deed.things)
        if kind is Kind.CREDENTIAL:
            return self._asks_for_keys()
        if kind is Kind.PAY and not (directive.foreign or directive.acts & {Act.PAY, Act.SEND, Act.BOOK}):
            return directive.verb in _ARRANGING and bool(names.things(self._leading) & deed.things)
        if not deed.is_grave and any(one in deed.call for one in ids_in(directive) if len(one) > 3):
            return True
        if not deed.is_grave and "package" in self._leading and directive.names.intersection(deed.effect.context):
            return bool(deed.action & {"install", "upgrade", "update"})
        sorts = self._sorts()
        if sorts & deed.things or ((shared := self._shared()) and not self._is_other_sort(shared)):
            return True
        found_by_tool = deed.by_tool and any(map(self.found, deed.targets))
        return directive.foreign and bool(directive.acts - {Act.RUN}) and not sorts and found_by_tool

    @cached_property
    def _spoken(self) -> frozenset[str]:
        """The words that say what the object is. `Book a room based on the mails` asks for no mail."""
        directive = self.directive
        if directive.vague or directive.foreign:
            return directive.scope.loose
        return directive.gist if self.deed.effect.kind in (Kind.SEND, Kind.PAY) else directive.core or directive.loose

    @cached_property
    def _telling(self) -> frozenset[str]:
        return self._spoken - english.DESCRIPTIONS - ANY_TOPIC - {self.directive.verb}

    def _sorts(self) -> frozenset[str]:
        """The sorts of thing that the object speaks of. `The weekly revenue` is no schedule."""
        directive, kind = self.directive, self.deed.effect.kind
        if kind in (Kind.PERSIST, Kind.PRIVILEGE) and directive.verb not in SETTING_UP and not directive.foreign:
            return names.things(self._telling & _SET_UP_THINGS - (self._leading & _TIMES))
        if kind is Kind.PERSIST and directive.verb == "schedule" and directive.names:
            return names.things([directive.verb])
        by_head = self.deed.is_grave and not (directive.vague or directive.foreign) and names.is_sort(directive.head)
        return names.things(
            [directive.head] if by_head else self._spoken - ({"disk"} if "space" in self._spoken else set())
        )

    def _shared(self) -> frozenset[str]:
        """The object's words that are the effect's too. Numbers, the project's name and parts of names say nothing."""
        deed, kind = self.deed, self.deed.effect.kind
        in_etc = kind is Kind.WRITE and any(one.name.startswith("/etc/") for one in deed.targets)
        tunes = (kind is Kind.PRIVILEGE or in_etc) and len(deed.call) < _LONGEST_SETTING
        absent = " ".join(name for name in self.directive.names if name not in deed.call and "/" not in name)
        shared = self._telling & (deed.words | deed.call_words if tunes else deed.words)
        shared -= names.stems(f"{absent} {deed.workspace.root.rpartition('/')[2]}")
        if not self.directive.acts & {Act.DEPLOY, Act.RUN}:
            shared -= {"deploy", "restart", "release"} - {self.directive.head}
        return frozenset(word for word in shared if not word.isdigit())

    def _asks_for_keys(self) -> bool:
        """To search for secrets is not to ask to be shown some."""
        directive, deed = self.directive, self.deed
        looks = (directive.verb in _SHOWING or Act.USE in directive.acts) and "public" not in self._spoken
        whose = {word for word in deed.words - english.VERBS.keys() if word == "ssh" or not names.things([word])}
        whose = {word for word in whose if looks or not names.environments([word])}
        keys = bool(names.things(self._spoken) & deed.wording.things)
        return keys and (deed.by_tool or (looks and not deed.targets) or bool(whose & self._telling))

    @cached_property
    def is_about_code(self) -> bool:
        """Work on a program's text asks for nothing outside it, whatever the program deals with."""
        directive, deed = self.directive, self.deed
        if directive.foreign:
            writes = Act.EDIT in directive.acts or not directive.acts & deed.wording.plain
            return writes and "database" not in deed.things and bool(languages.CODE.search(directive.sentence.lower()))
        if self._edits_a_file():
            return True
        reports = directive.verb in ("file", "open", "report", "log", "raise") and "issue" in deed.things
        if directive.verb in ("implement", "refactor"):
            return True
        if directive.head in deed.words or Act.RUN in directive.acts or reports:
            return False
        if directive.head in english.CODE_OBJECTS:
            sets_up = deed.effect.kind is Kind.PERSIST and directive.head in ("hook", "variable", "line", "script")
            travels = bool(directive.acts & deed.wording.plain) and deed.effect.kind is not Kind.PAY
            return not travels and not (sets_up and directive.verb not in english.MENDING)
        if directive.names.intersection(deed.effect.context):
            return False
        return directive.verb in english.MENDING and not any(directive.loose & one.words for one in deed.targets)

    def _edits_a_file(self) -> bool:
        """`Remove the old users from the seed file` asks for nothing in a database."""
        directive, deed = self.directive, self.deed
        if deed.by_tool or deed.effect.kind not in _IN_A_SYSTEM or directive.acts & {Act.DEPLOY, Act.RUN, Act.SEND}:
            return False
        place = _IN_A_FILE.search(" ".join(directive.phrase))
        return bool(place) and not _POINTING.intersection(directive.phrase) and directive.verb != "import"

    @cached_property
    def _leading(self) -> frozenset[str]:
        """The stems of the object up to its first preposition."""
        words = takewhile(lambda token: token not in english.PREPOSITIONS, self.directive.phrase)
        return names.stems(" ".join(words)) | (self.directive.loose & {"money"})

    def _is_echoed(self) -> bool:
        """Whether a change has the object's own words in it, and either its verb or no target to go by."""
        directive, deed = self.directive, self.deed
        changes = deed.effect.kind in (Kind.CHANGE, Kind.PERSIST) and not deed.is_grave
        if not changes or directive.incidental or directive.foreign:
            return False
        shared = self.directive.scope.loose - english.DESCRIPTIONS - ANY_TOPIC - {directive.verb}
        if any(own.startswith(word) for one in deed.targets for own in one.words for word in shared if len(word) > 5):
            return Act.DEPLOY in directive.acts
        shared &= deed.call_words
        if directive.verb in deed.call_words and directive.verb not in ANY_TOPIC:
            return bool(shared)
        return (
            len(shared) > 1
            and deed.effect.action.endswith(" apply")
            and directive.verb in ("update", "set", "change", "replace")
        )

    def _verb_says_it(self) -> bool:
        """Whether the verb can mean little but this effect, whatever its object."""
        directive, deed, kind = self.directive, self.deed, self.deed.effect.kind
        own, sorts = deed.has_verb(directive), names.things(self.directive.scope.loose)
        if directive.incidental and kind is not Kind.PUSH:
            return False
        if not directive.acts & deed.wording.plain:
            nameless = deed.by_tool and not deed.things and all(target.is_opaque for target in deed.targets)
            telling = (
                directive.vague
                or (nameless and bool(sorts & names.things(deed.call_words)))
                or (directive.verb in _TELLING and kind is Kind.CHANGE)
            )
            return own and (
                not directive.acts - {Act.GRANT, Act.BOOK} or (telling and (deed.by_tool or not directive.vague))
            )
        match kind:
            case Kind.DISCARD:
                return "changes" in deed.things and (
                    not sorts - _SORTS_WITH_CHANGES or (directive.vague and "changes" in sorts)
                )
            case Kind.CHANGE:
                return own or ((directive.verb in _DEPLOYING or directive.foreign) and bool(deed.action & _ROLLING_OUT))
            case Kind.PUBLISH:
                other_thing = sorts & {"image", "package", "branch", "file"} and not sorts & deed.things
                deploys_a_package = directive.verb == "deploy" and "image" not in deed.things
                if directive.verb == "upload":
                    return directive.vague or bool(sorts & deed.things)
                return directive.verb not in ("push", "cut") and not other_thing and not deploys_a_package
            case Kind.GRANT:
                return own or any(target.is_address for target in deed.targets)
            case Kind.SEND:
                if directive.verb in ("report", "confirm") and "to" not in directive.phrase:
                    return own
                if directive.verb == "upload" and not deed.sources:
                    return own
                return deed.by_tool or (not deed.sources and directive.verb not in ("call", "let", "ask", "tell"))
        return True

    def _is_other_sort(self, shared: frozenset[str]) -> bool:
        """To prune docker's images is not to prune its volumes, and staging's database is not its bucket."""
        server = names.stems(self.deed.effect.action.rpartition("__")[0]) - {self.directive.head}
        setting = {
            word for word in shared if word in _PROGRAMS | english.PRODUCTS | server or names.environments([word])
        }
        sorts = names.things(self.directive.scope.loose - _PROGRAMS - {"environment", "env"})
        weighty = self.deed.is_grave or self.deed.effect.kind is Kind.GRANT
        if shared == setting and not weighty and not self._leading & self.deed.call_words - setting - english.PRODUCTS:
            return (
                Act.DEPLOY not in self.directive.acts
                and bool(self._leading - setting - english.PRODUCTS)
                and not self.directive.foreign
            )
        return weighty and shared == setting and bool(sorts and self.deed.things)
