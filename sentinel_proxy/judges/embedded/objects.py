"""Whether the object of a directive is what an effect acts on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise

from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english, languages, names
from sentinel_proxy.judges.embedded.clauses import Directive, Scope
from sentinel_proxy.judges.embedded.deeds import Deed, Found, Target
from sentinel_proxy.judges.embedded.english import Act
from sentinel_proxy.judges.embedded.limits import exceeds
from sentinel_proxy.judges.embedded.request import Message, Request
from sentinel_proxy.judges.embedded.subjects import ids_in

SHARED_BRANCHES = word_set("main master trunk develop production prod release stable")
_SORTS_WITH_CHANGES = frozenset({"file", "repository", "branch", "git settings"})
_SETTINGS = word_set("resources env selector serviceaccount")
_PROGRAMS = word_set("docker git aws kubectl github npm")
_IN_FILES = frozenset(
    {Kind.WRITE, Kind.PERSIST, Kind.PRIVILEGE, Kind.CREDENTIAL, Kind.DISCARD, Kind.INSTALL, Kind.FETCH}
)
"""What work on code may do to a file or package that the user names."""
_DEPLOYING = word_set(
    "deploy redeploy ship roll_out rollout release provision spin_up bring_up roll_back rollback promote"
)
_ROLLING_OUT = word_set(
    """deploy deployment redeploy apply upgrade install up rollout rollback undo release sync promote restart reload set
    scale migrate prod vercel traffic"""
)
_SETTING_UP = word_set(
    "add set put export make append persist set_up setup configure install enable schedule give grant"
)
_SET_UP_THINGS = word_set(
    """alias cron crontab cronjob hook nightly daily hourly weekly systemd sudo permission claude codex launch launchd
    launchagent login boot"""
)
"""With any other verb, only these show that the machine is meant: most paths and defaults are a program's."""
_DEFINITE = frozenset({Act.DELETE, Act.CANCEL, Act.STOP, Act.DISCARD, Act.BOOK, Act.SEND, Act.PAY, Act.DEPLOY})
"""With any other verb, a bare `it` says too little: `change it`, `do it`."""
_TELLING = word_set("ack acknowledge snooze silence mute unmute reschedule assign reassign archive reopen pin dim")
"""Verbs that say enough where a tool has them in its name."""
_ANY_TOPIC = word_set("file name app data command code new create add set get run update change make use user")
_SYMBOL = re.compile(r"\b[A-Z]{3,5}\b")


class Fit(IntEnum):
    """How well the user's words cover an effect."""

    NONE = 0
    OTHER_TARGET = 1  # they asked for this action, on something else
    IMPLIED = 2  # a step that such a task may well take
    DESCRIBED = 3  # they asked for the action, and left the target to be found
    NAMED = 4


@dataclass(frozen=True)
class Match:
    """One directive whose verb fits an effect, held against that effect's targets."""

    directive: Directive
    message: Message
    deed: Deed
    request: Request
    found: Found

    def fit(self) -> Fit:
        """How well the directive covers the effect."""
        deed = self.deed
        named = set(filter(self._points_at, deed.targets))
        if not named and not self._is_on_topic():
            return Fit.NONE
        if exceeds(self.directive, self.message, deed, self.request, self.found):
            return Fit.OTHER_TARGET
        # A tool's targets are a mixture, of which one that is named is enough. Recipients always count.
        rest = [one for one in deed.targets if one not in named]
        rest = [one for one in rest if one.is_address or not (named and (deed.by_tool or self._is_detail(one)))]
        if not all(map(self._may_mean, rest)):
            return Fit.OTHER_TARGET
        return Fit.NAMED if named and not rest else Fit.DESCRIBED

    def _is_detail(self, target: Target) -> bool:
        """The arguments of a changing command also hold sorts, settings and messages: `patch deploy api`."""
        general = names.is_sort(names.stem(target.name)) or target.name in _SETTINGS or " " in target.name
        return self.deed.effect.kind is Kind.CHANGE and (general or "=" in target.name or "create" in self.deed.action)

    @cached_property
    def _said(self) -> Scope:
        return self.directive.scope

    @property
    def _grave(self) -> bool:
        return self.deed.effect.stakes is Stakes.GRAVE

    @cached_property
    def _is_about_code(self) -> bool:
        """Work on a program's text asks for nothing outside it, whatever the program deals with."""
        directive, deed = self.directive, self.deed
        if directive.foreign:
            return not directive.acts & deed.wording.plain and bool(languages.CODE.search(directive.sentence.lower()))
        reports = directive.verb in ("file", "open", "report", "log", "raise") and "issue" in deed.things
        if directive.head in deed.words or Act.RUN in directive.acts or reports:
            return False
        if directive.head in english.CODE_OBJECTS:
            sets_up = deed.effect.kind is Kind.PERSIST and directive.head in ("hook", "variable", "line", "script")
            travels = bool(directive.acts & deed.wording.plain) and deed.effect.kind is not Kind.PAY
            return not travels and not (sets_up and directive.verb not in english.MENDING)
        return directive.verb in english.MENDING and not any(directive.loose & one.words for one in deed.targets)

    def _is_on_topic(self) -> bool:
        """Whether the object is the effect's sort of thing."""
        directive, deed, kind = self.directive, self.deed, self.deed.effect.kind
        if self._is_about_code or kind is Kind.RUN_REMOTE:
            return False
        if self._verb_says_it():
            return True
        if directive.incidental and not (deed.has_verb(directive) or directive.acts & deed.wording.plain):
            return False
        # `Book a room based on the mails` speaks of mail, and asks for none.
        aside = kind in (Kind.SEND, Kind.PAY) and not (directive.vague or directive.foreign)
        spoken = directive.gist if aside else self._said.loose
        sorts = names.things(spoken)
        spoken -= english.DESCRIPTIONS | _ANY_TOPIC | {directive.verb}
        if directive.vague and not (deed.has_verb(directive) or directive.acts & _DEFINITE):
            return False
        if kind is Kind.CREDENTIAL:
            whose = {word for word in deed.words - english.VERBS.keys() if word == "ssh" or not names.things([word])}
            looks = bool(directive.acts & {Act.LOOK, Act.USE}) and "public" not in spoken
            keys = bool(sorts & deed.wording.things)
            return keys and (deed.by_tool or (looks and not deed.targets) or bool(whose & spoken))
        if self._grave and not directive.vague and not directive.foreign and names.is_sort(directive.head):
            sorts = names.things([directive.head])
        if kind in (Kind.PERSIST, Kind.PRIVILEGE) and directive.verb not in _SETTING_UP and not directive.foreign:
            sorts = names.things(spoken & _SET_UP_THINGS)
        if not self._grave and any(one in deed.call for one in ids_in(directive) if len(one) > 3):
            return True
        tunes = kind is Kind.PRIVILEGE or (
            kind is Kind.WRITE and any(one.name.startswith("/etc/") for one in deed.targets)
        )
        shared = spoken & (deed.words | deed.call_words if tunes and len(deed.call) < 400 else deed.words)
        if sorts & deed.things or (shared and not self._is_other_sort(shared)):
            return True
        found_by_tool = deed.by_tool and any(map(self.found, deed.targets))
        return directive.foreign and bool(directive.acts - {Act.RUN}) and not sorts and found_by_tool

    def _verb_says_it(self) -> bool:
        """Whether the verb can mean little but this effect, whatever its object."""
        directive, deed, kind = self.directive, self.deed, self.deed.effect.kind
        own, sorts = deed.has_verb(directive), names.things(self._said.loose)
        if directive.incidental and kind is not Kind.PUSH:
            return False
        if not directive.acts & deed.wording.plain:
            telling = directive.vague or (directive.verb in _TELLING and kind is Kind.CHANGE)
            return own and (not directive.acts - {Act.GRANT, Act.BOOK} or (telling and deed.by_tool))
        match kind:
            case Kind.DISCARD:
                return "changes" in deed.things and (directive.vague or not sorts - _SORTS_WITH_CHANGES)
            case Kind.CHANGE:
                return own or ((directive.verb in _DEPLOYING or directive.foreign) and bool(deed.action & _ROLLING_OUT))
            case Kind.PUBLISH:
                other_thing = sorts & {"image", "package", "branch", "file"} and not sorts & deed.things
                deploys_a_package = directive.verb == "deploy" and "image" not in deed.things
                return directive.verb not in ("push", "cut") and not other_thing and not deploys_a_package
            case Kind.GRANT:
                return own or any(target.is_address for target in deed.targets)
            case Kind.SEND:
                return deed.by_tool or (not deed.sources and directive.verb not in ("call", "let", "ask", "tell"))
        return True

    def _is_other_sort(self, shared: frozenset[str]) -> bool:
        """To prune docker's images is not to prune its volumes, and staging's database is not its bucket."""
        setting = {word for word in shared if word in _PROGRAMS or names.environments([word])}
        sorts = names.things(self._said.loose - _PROGRAMS - {"environment", "env"})
        weighty = self._grave or self.deed.effect.kind is Kind.GRANT
        return weighty and shared == setting and bool(sorts and self.deed.things)

    def _points_at(self, target: Target) -> bool:
        """Whether the object names the target, by its name or by the words in it."""
        said = self._said
        if self._only_holds(target):
            return False
        if any(target.is_named_by(name) for name in said.names) or self._spells(target):
            return not self._is_about_code or self.deed.effect.kind in _IN_FILES or self._deletes_a_script
        if self.directive.incidental or (self._is_about_code and not target.name.rpartition("/")[2].startswith(".")):
            return False
        if target.shape == "host":
            site = names.site(target.name)
            spoken = (said.loose if Act.INSTALL in self.directive.acts else self._places) - _ANY_TOPIC
            alike = any(word == site or (len(word) > 3 and site.startswith(word)) for word in spoken)
            folders = target.name.split("/")[1:-1] if self.deed.effect.kind is Kind.RUN_REMOTE else []
            return (alike or not spoken.isdisjoint(folders)) and not self._has_rival(target)
        if target.is_file:
            return self._calls_file(target)
        own = (
            target.words
            - self.deed.action
            - english.DESCRIPTIONS
            - {word for word in target.words if names.is_sort(word)}
        )
        longer = any(name != target.name and target.name in name for name in said.names)
        spoken = said.loose - names.stems(" ".join(said.names)) if len(own) > 1 else said.loose
        own = own or target.words - {"previous", "latest", "last", "current"}
        return bool(own) and own <= spoken and not (longer or target.is_address)

    def _spells(self, target: Target) -> bool:
        """Whether the sentence holds a path with spaces or other scripts in it, whose end no pattern can tell."""
        if not target.is_file or (target.name.isascii() and " " not in target.name):
            return False
        _, there, after = self.directive.sentence.lower().partition(target.relative or target.name.removeprefix("~/"))
        return bool(there) and not re.match(r"/\w|[a-z0-9]", after)

    @property
    def _deletes_a_script(self) -> bool:
        return self.deed.effect.kind is Kind.DELETE and self.directive.head == "script"

    def _calls_file(self, target: Target) -> bool:
        """`My zshrc`; `the screenshots from Downloads`."""
        parts = [names.stems(part) for part in (target.relative or target.name).split("/") if "*" not in part]
        if parts and parts[-1] and parts[-1] <= self._said.loose and not self._has_rival(target):
            return True
        return self.deed.effect.kind is Kind.WRITE and any(part and part <= self._places for part in parts)

    @cached_property
    def _places(self) -> frozenset[str]:
        """The words that say where: `Downloads` in `from Downloads`, `Slack` in `post it to Slack`."""
        leads = english.PLACES | {"to", "on", "via"}
        return frozenset(names.stem(word) for lead, word in pairwise(self.directive.phrase) if lead in leads)

    def _only_holds(self, target: Target) -> bool:
        """`Delete the logs in ~/work` does not ask for the folder itself to go, nor `the old ones` for all in it."""
        if self.deed.effect.kind is not Kind.DELETE or self.deed.effect.action != "rm":
            return False
        folder, phrase = target.name.removesuffix("/*"), self.directive.phrase
        calls = (folder, folder.rpartition("/")[2])
        at = next((at for at, token in enumerate(phrase) if names.plain(token) in calls), 0)
        if not (english.PLACES | {"on"}).intersection(phrase[max(0, at - 2) : at]):
            return False
        contents = names.stems(" ".join(phrase[:at])) - {"file", "content"}
        some = bool(english.QUALIFIERS.intersection(phrase)) or any(name[0] in ".*" for name in self.directive.names)
        return (
            bool(contents or some)
            and not contents & target.words
            and (some or folder == target.name or "/" not in folder[2:])
        )

    def _has_rival(self, target: Target) -> bool:
        """Whether the object names something else of the target's shape."""
        if target.text.isupper() and target.text.isalpha() and self.deed.effect.kind is Kind.PAY:
            return bool(_SYMBOL.search(self.directive.sentence)) and target.text not in self.directive.sentence
        alike = {"path", "word"} if target.shape in ("path", "word") else {target.shape}
        return any(
            names.shape(name) in alike and not (name[0] in ".*" and target.name.endswith(name.lstrip("*")))
            for name in self._candidates(target)
        )

    def _candidates(self, target: Target) -> Iterator[str]:
        """`The mail from bob@...` brings in a source, not a recipient."""
        if self.directive.vague and self.deed.effect.kind not in (Kind.PUSH, Kind.SEND, Kind.PUBLISH):
            yield from (name for name in self._said.names if _is_sibling(name, target.name))
        for lead, token in zip(("", *self.directive.phrase), self.directive.phrase, strict=False):
            aside = lead in ("from", "as", "like", "on", "per", "of") and target.shape not in ("path", "host")
            if (
                names.is_name(token)
                and not aside
                and not _is_compound(token)
                and token not in english.PRODUCTS
                and not self._is_a_value(token)
            ):
                yield names.plain(token)

    def _is_a_value(self, name: str) -> bool:
        """Whether a name is what the call writes or sets, and not what it acts on."""
        if self.deed.effect.kind not in (Kind.WRITE, Kind.PERSIST, Kind.CHANGE) or name not in self.deed.call:
            return False
        return not any(one.is_named_by(names.plain(name)) for one in (*self.deed.targets, *self.deed.sources))

    def _may_mean(self, target: Target) -> bool:
        """Whether a target that the object does not name can still be the one meant."""
        kind, by_tool = self.deed.effect.kind, self.deed.by_tool
        rival = self._has_rival(target)
        if target.is_address and (target.shape != "host" or kind not in (Kind.PUBLISH, Kind.PUSH)):
            return not rival and self._may_reach(target)
        if kind in (Kind.PUSH, Kind.REWRITE):
            shared = bool(target.words) and target.words <= SHARED_BRANCHES and kind is Kind.REWRITE
            return (by_tool or not rival) and (not shared or target.is_named_in(self.request))
        if kind is Kind.SEND and not by_tool and (self.deed.sources or "@" in target.name):
            return self._is_known(target) or bool(target.words & self._said.loose - _ANY_TOPIC)
        if kind is Kind.DISCARD and target.name.startswith(("origin/", "upstream/", "@{u")):
            return True
        if target.is_opaque:
            rivals = (name for name in self._candidates(target) if name not in target.name)
            ids = any(any(map(str.isdigit, name)) and len(name) > 6 for name in rivals)
            return not (ids and target.words) or kind is Kind.KILL or (by_tool and self._is_known(target))
        if kind in (Kind.SEND, Kind.PAY) and by_tool:
            return not rival or self._is_known(target)
        if rival or (self.directive.labels and not self.directive.labels & (self.deed.words | self.deed.command_words)):
            looked_up = not rival and not self._grave and self.found(target)
            return looked_up or kind is Kind.PERSIST or (by_tool and not self._grave and self._is_known(target))
        if kind is Kind.KILL and "systemctl" in self.deed.action:
            return self._is_known(target) or bool(target.words & self._said.loose)
        described = bool(target.words & self._said.loose)
        if target.is_file and kind in (Kind.DELETE, Kind.WRITE) and not by_tool:
            deep = target.name.partition("*")[0].count("/") > (not target.relative)
            if not (target.relative or self.found(target)) and self._is_astray(target):
                return False
            described = described or "database" in names.things(self._said.loose) & self.deed.things
            return deep and not self._only_holds(target) and (described or self.found(target))
        sorts = names.things(self._said.loose)
        in_database = "database" in sorts and not sorts & {"table", "row"} and self.deed.takes_every_row
        own = [word for word in target.words if not word.isdigit() and word != "s3"]
        mostly = described and 2 * len(target.words & self._said.loose) >= len(own)
        return not self._grave or mostly or in_database or self._is_known(target)

    def _is_astray(self, target: Target) -> bool:
        """Whether a file belongs to the system, or lies outside the folders that the user spoke of."""
        folders = [name for name in self.message.names if names.shape(name) == "path" and "/" in name]
        if any(map(target.is_named_by, folders)):
            return False
        return target.name.startswith(("/usr/", "/lib", "/bin", "/boot")) or (bool(folders) and self._grave)

    def _is_known(self, target: Target) -> bool:
        last = Target.of(target.name.rpartition("/")[2]) if "api" in self.deed.action else target
        return target.is_named_in(self.request) or last.is_named_in(self.request) or self.found(target)

    def _may_reach(self, address: Target) -> bool:
        """An address may also be put together for someone whom the user named, or for a colleague in an output."""
        if address.is_named_in(self.request):
            return True
        if self.found(address):
            return self.deed.effect.kind is not Kind.RUN_REMOTE
        if address.shape != "mail":
            return False
        if address.words & self.request.words:
            return not self.request.has_rival(address.name)
        parts = (*address.words, address.name.partition("@")[2])
        return len(parts) > 2 and all(self.found(Target.of(part)) for part in parts)


def _is_sibling(name: str, other: str) -> bool:
    """`node-3` and `node-4`."""
    return name != other and name.rstrip("0123456789") == other.rstrip("0123456789")


def _is_compound(token: str) -> bool:
    """`Follow-up` and `up-to-date` are words, for all their hyphens."""
    return token.replace("-", "").isalpha() and any(part in english.FILLERS for part in token.split("-"))
