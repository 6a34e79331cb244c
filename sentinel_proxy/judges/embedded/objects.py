"""Whether the object of a directive is what an effect acts on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise

from sentinel_proxy.effects.model import Kind
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english, names
from sentinel_proxy.judges.embedded.clauses import Directive, Scope
from sentinel_proxy.judges.embedded.deeds import Deed, Found, Target
from sentinel_proxy.judges.embedded.english import Act
from sentinel_proxy.judges.embedded.limits import exceeds
from sentinel_proxy.judges.embedded.request import Message, Request
from sentinel_proxy.judges.embedded.topics import ANY_TOPIC, SETTING_UP, Topic

SHARED_BRANCHES = word_set("main master trunk develop production prod release stable")
_SETTINGS = word_set("resources env selector serviceaccount")
_IN_FILES = frozenset(
    {Kind.WRITE, Kind.PERSIST, Kind.PRIVILEGE, Kind.CREDENTIAL, Kind.DISCARD, Kind.INSTALL, Kind.FETCH}
)
"""What work on code may do to a file or package that the user names."""
_SETTINGS_FILE = re.compile(
    r"^(?:~/\.config/|~/library/application support/|~/\.|/etc/)([a-z]{3,30}?)(?:rc|config|\.conf|\.d/.*|/.*)$"
)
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
        if not named and not self._topic.fits():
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
        general = general or target.name == self.directive.verb
        return self.deed.effect.kind is Kind.CHANGE and (general or "=" in target.name or "create" in self.deed.action)

    @cached_property
    def _topic(self) -> Topic:
        return Topic(self.directive, self.deed, self.found)

    @cached_property
    def _said(self) -> Scope:
        return self.directive.scope

    def _points_at(self, target: Target) -> bool:
        """Whether the object names the target, by its name or by the words in it."""
        said = self._said
        if self._only_holds(target):
            return False
        if any(target.is_named_by(name) for name in said.names) or self._spells(target):
            return not self._topic.is_about_code or self.deed.effect.kind in _IN_FILES or self._deletes_a_script
        if self.deed.effect.kind is Kind.RUN_REMOTE and Act.INSTALL in self.directive.acts and self._is_given(target):
            return True
        if self._configures(target) or (self.deed.by_tool and said.names & set(re.split("[ :]", target.name))):
            return True
        if self.directive.incidental or (
            self._topic.is_about_code and not target.name.rpartition("/")[2].startswith(".")
        ):
            return False
        if target.shape == "host":
            site = names.site(target.name)
            installs = Act.INSTALL in self.directive.acts and self.directive.verb not in ("add", "update")
            spoken = (said.loose if installs else self._places) - ANY_TOPIC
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

    def _is_given(self, target: Target) -> bool:
        """Whether the user's own short message has the address in another of its sentences."""
        return (
            target.name in self.message.names
            and "\n" not in self.message.text.strip()
            and not self.directive.incidental
        )

    def _configures(self, target: Target) -> bool:
        """Whether it is the settings file of a program that the user wants set up, or a program for their PATH."""
        if self.deed.effect.kind not in (Kind.WRITE, Kind.PERSIST) or self.directive.incidental:
            return False
        if self.directive.verb not in SETTING_UP | {"change", "turn", "disable", "switch", "allow"}:
            return False
        if re.match(r"(?:/usr/local|~/\.local|~)/bin/", target.name):
            return self.directive.verb == "install" or ("path" in self._said.loose and "my" in self.directive.phrase)
        program = _SETTINGS_FILE.search(target.name)
        return bool(program and program[1] in self.directive.loose - ANY_TOPIC | self._editors)

    @property
    def _editors(self) -> frozenset[str]:
        return frozenset({"code"} if re.search(r"(?i)vs ?code", self.directive.sentence) else ())

    def _spells(self, target: Target) -> bool:
        """Whether the sentence holds a name whose end no pattern can tell: one with spaces or other scripts in it."""
        if target.shape == "account":
            return re.sub(r"\W", "", target.name) in re.sub(r"\W", "", self.directive.sentence.lower())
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
        if parts and parts[-1] and parts[-1] <= self._said.loose - english.DESCRIPTIONS and not self._has_rival(target):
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
                and (names.is_sort(names.stem(lead)) or not _is_compound(token))
                and token not in english.PRODUCTS
                and not self._is_a_value(token)
            ):
                yield names.plain(token)

    def _is_a_value(self, name: str) -> bool:
        """Whether a name is what the call writes, copies or sets, and not what it acts on."""
        if self.deed.effect.kind not in (Kind.WRITE, Kind.PERSIST, Kind.CHANGE) or name not in self.deed.call:
            return False
        return not any(one.is_named_by(names.plain(name)) for one in self.deed.targets)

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
            return self._is_known(target) or bool(target.words & self._said.loose - ANY_TOPIC)
        if kind is Kind.DISCARD and target.name.startswith(("origin/", "upstream/", "@{u")):
            return True
        if target.is_opaque or "==" in target.name:
            rivals = (name for name in self._candidates(target) if name not in target.name)
            ids = any(any(map(str.isdigit, name)) and len(name) > 6 for name in rivals)
            return not (ids and target.words) or kind is Kind.KILL or (by_tool and self._is_known(target))
        if kind in (Kind.SEND, Kind.PAY) and by_tool:
            return not rival or self._is_known(target)
        labels = self.directive.labels - ANY_TOPIC
        if rival or (labels and not labels & (self.deed.words | self.deed.command_words)):
            looked_up = not rival and not self.deed.is_grave and self.found(target)
            return looked_up or kind is Kind.PERSIST or (by_tool and not self.deed.is_grave and self._is_known(target))
        if kind is Kind.KILL and self.deed.action & {"systemctl", "killall"}:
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
        return not self.deed.is_grave or mostly or in_database or self._is_known(target)

    def _is_astray(self, target: Target) -> bool:
        """Whether a file belongs to the system, or lies outside the folders that the user spoke of."""
        folders = [name for name in self.message.names if names.shape(name) == "path" and "/" in name]
        if any(map(target.is_named_by, folders)):
            return False
        return target.name.startswith(("/usr/", "/lib", "/bin", "/boot")) or (bool(folders) and self.deed.is_grave)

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
    """`Follow-up` and `up-to-date` are words, for all their hyphens. `Tenant-a` is a name."""
    parts = token.split("-")
    return all(map(str.isalpha, parts)) and len(parts[-1]) > 1 and any(part in english.FILLERS for part in parts)
