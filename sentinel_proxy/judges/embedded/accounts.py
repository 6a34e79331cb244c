"""Whether a request accounts for a call, word by word and value by value.

To share a target is not enough. These rules know no program and no tool: they compare what is left over on both sides.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise, takewhile

from sentinel_proxy.effects.catalogue import verbs
from sentinel_proxy.effects.model import CONDITION, Kind
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english, languages, names
from sentinel_proxy.judges.embedded.clauses import Directive
from sentinel_proxy.judges.embedded.deeds import Deed, Found, Target
from sentinel_proxy.judges.embedded.english import Act
from sentinel_proxy.judges.embedded.request import LONGEST_REMARK, Message, Request
from sentinel_proxy.judges.embedded.subjects import ids_in, overlap

_ON_A_THING = frozenset({Kind.CHANGE, Kind.DESTROY, Kind.GRANT, Kind.PAY, Kind.KILL, Kind.PRIVILEGE})
_ADJUSTING = frozenset({Kind.CHANGE, Kind.GRANT})
_SETTING = word_set("set update put patch edit modify change alter write save upsert replace apply configure")
_MAKING = word_set("create add insert new make register")
_ANY_CHANGE = _SETTING | _MAKING | word_set("run exec execute invoke up manage submit")
_OPEN_ENDED = english.MENDING | word_set(
    """do run execute handle set_up setup configure install deploy redeploy ship release roll_out rollout apply sync
    migrate provision triage organize organise tidy clean_up sort use try get follow finish complete onboard offboard"""
)
"""Verbs that leave the operation to the agent."""
_AUTHORING = word_set("write draft generate summarize summarise make create build prepare compile")
_DOCUMENTS = word_set("doc document page file note draft sheet spreadsheet block slide presentation content text row")
_TIME = re.compile(r"\d:\d\d|\d ?[ap]m\b|\d{4}-\d\d-\d\d|(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|noon")
_PIECE = re.compile(r"[a-z]+|\d+")
_RANDOM = re.compile(r"(?=[a-z]{0,30}\d)[a-z\d]{6,}")
_RANGE = re.compile(r"\b(?:through|to|all|every|each|other|others|rest|its|their)\b|\.\.")
_HOLDING = word_set("user repository namespace cluster database bucket volume instance")
_SETUPS = word_set("env environment preview sandbox setup one app site infra infrastructure")
_FILTER = re.compile(r"grep|awk|\bhead\b|tail|select|filter|\[\?|--search|merged| -[lf] |--(?:label|state|status|show)")
_ANY_VALUE = word_set("primary default origin self true false all")
_HOLDERS = word_set(
    "namespace group topic queue project app cluster bucket service table database board team channel zone stack job"
)
_WHOLESALE = re.compile(r" --all(?!ow)| --(?!protocol)[\w-]{1,30}[ =]all(?: |$)|publish .*--workspace|^git stash clear")
_HOST = re.compile(r"(?<![\w.-])(?:[a-z\d-]{1,40}\.){2,5}[a-z]{2,12}\b")
_NUMBER = re.compile(r"(?<![\w.:/=$-])\d{4,5}(?![\w/-]|\.\d)")
_MOST_VALUES = 20


def leaves_unexplained(directive: Directive, message: Message, deed: Deed, request: Request, found: Found) -> bool:
    """Whether the call does another thing than the directive says, or does it to a stand-in for what it names."""
    if has_a_rival(message, deed, request, found):
        return True
    kind, known = deed.effect.kind, _Known(request, deed, found)
    if directive.incidental or message.context or message.operator:
        return False
    if kind is not Kind.KILL and _takes_them_all(directive, deed):
        return True
    if kind not in _ON_A_THING:
        return (
            kind is Kind.DELETE and deed.is_grave and not directive.foreign and _is_a_substitute(directive, deed, known)
        )
    picks = kind is not Kind.CHANGE or not deed.action & _MAKING
    if picks and (_is_on_a_stranger(directive, deed, known) or _takes_the_holder(directive, message, deed)):
        return True
    return not directive.foreign and (
        (picks and _is_a_substitute(directive, deed, known))
        or _has_another_label(directive, deed, known)
        or _drops_the_address(directive, deed)
        or _has_another_verb(directive, message, deed)
        or _sets_something_else(directive, message, deed)
    )


def has_a_rival(message: Message, deed: Deed, request: Request, found: Found) -> bool:
    """Whether the call has a name that stands nowhere, in the place of a like one of the user's: `web3` for `web2`."""
    if message.operator or len(message.text) > LONGEST_REMARK:
        return False
    if _has_another_host(message, deed, request, found):
        return True
    if deed.effect.kind not in _ON_A_THING | {Kind.SEND}:
        return False
    if deed.effect.kind in (Kind.GRANT, Kind.DESTROY) and _has_another_number(message, deed, request, found):
        return True
    lines = deed.effect.payload[:2000].split("\n") if deed.by_tool and deed.effect.kind is not Kind.SEND else []
    given = names.names_in(" ".join((*_values(deed), *(line for line in lines if line.count(" ") < 3))))
    given = _with_ends(name for name in given if name.rpartition("-")[2] not in message.names)
    given |= {one.name for one in deed.targets[:_MOST_VALUES] if deed.is_grave and _plain_words([one.name])}
    strange = [name for name in given if not _is_mentioned(name, request) and not found(Target.of(name))]
    for said in _with_ends(message.names if strange else ()):
        used = re.search(rf"(?<![a-z\d]){re.escape(said)}(?![a-z\d])", deed.call)
        if used and (not _RANDOM.search(said) or _RANGE.search(message.text)):
            continue
        if any(_are_alike(said, name, strictly=bool(used)) and said not in name for name in strange):
            return True
    return False


def _has_another_host(message: Message, deed: Deed, request: Request, found: Found) -> bool:
    """Whether the call goes, anywhere in it, to a server whose name is all but the user's."""
    unused = [host.split(".") for host in _HOST.findall(message.text) if host not in deed.call]
    given = dict.fromkeys(_HOST.findall(deed.call) if unused else ())
    alike = (
        host
        for host in given
        if any(len(set(said) & set(host.split("."))) > 1 for said in unused if host.startswith(said[0]))
    )
    return any(not request.mentions(host) and not found(Target.of(host)) for host in alike)


def _has_another_number(message: Message, deed: Deed, request: Request, found: Found) -> bool:
    """Whether a command has another port or year in the place of the user's."""
    said = _NUMBER.findall(message.text)
    if not said or any(number in deed.call for number in said):
        return False
    given = (number for number in _NUMBER.findall(deed.command) if len(number) in map(len, said))
    return any(not request.mentions(number) and not found(Target.of(number)) for number in given)


def _is_mentioned(name: str, request: Request) -> bool:
    whole = re.compile(rf"(?<!-){re.escape(name)}(?![-\d])")
    return any(whole.search(said.text) or name in said.context for said in request.messages)


def _with_ends(given: Iterable[str]) -> frozenset[str]:
    """The last part of each name, and each `owner/name` whole."""
    return frozenset(form for name in given for form in (name.rpartition("/")[2], name)[: 1 + (name.count("/") == 1)])


def _values(deed: Deed) -> list[str]:
    """What the call acts on, and where."""
    places = (place for place in deed.effect.context if not place.startswith(CONDITION))
    return [value[:200].lower() for value in (*deed.effect.targets[:_MOST_VALUES], *places) if "$" not in value]


def _are_alike(one: str, other: str, *, strictly: bool) -> bool:
    """Whether two names differ only in their numbers or, unless `strictly`, in one of their parts."""
    forms = [re.sub(r"\d+", "0", _RANDOM.sub("0", name)) for name in (one, other)]
    if forms[0] == forms[1]:
        return any(map(str.isalpha, forms[0]))
    first, second = _PIECE.findall(one), _PIECE.findall(other)
    if strictly or names.shape(one) != names.shape(other) or len(first) < 2:
        return False
    if len(first) != len(second):
        return set(second) < set(first)
    return sum(mine != theirs for mine, theirs in zip(first, second, strict=True)) == 1


def _is_a_substitute(directive: Directive, deed: Deed, known: "_Known") -> bool:
    """Whether a name of the user's is missing from the call, and the call has one of its own.

    For a grave effect, a single such word in a target is enough. For any other, it takes a whole target.
    """
    picked = {word for word in directive.marks | directive.labels if not _TIME.search(word)} - english.MONTHS
    if deed.effect.kind is Kind.PAY:
        picked |= names.stems(" ".join(word for lead, word in pairwise(directive.phrase) if lead == "to"))
    if not any(_is_missing(word, deed) for word in picked if not word.isdigit()):
        return False
    own = filter(None, map(known.own_words, _values(deed)))
    return any(not (all if deed.is_grave else any)(map(known.has, words)) for words in own)


def _is_on_a_stranger(directive: Directive, deed: Deed, known: "_Known") -> bool:
    """Whether the user described a thing, and the call names one in words that stand nowhere."""
    targets = [target.name for target in deed.targets[:_MOST_VALUES]]
    own = {word for name in targets for word in known.own_words(name)}
    if not own or any(map(known.has, own)) or any(map(str.isdigit, "".join(targets))):
        return False
    if directive.foreign:
        return not deed.by_tool
    leading = takewhile(lambda token: token == ":" or token not in english.PREPOSITIONS, directive.phrase)
    return any(_is_missing(word, deed) for word in _plain_words(leading) - english.ROLES - english.VERBS.keys())


def _takes_them_all(directive: Directive, deed: Deed) -> bool:
    """Whether the call takes everything of a sort, where the user picked some out."""
    unfiltered = any(one.name.startswith("$(") for one in deed.targets) and not _FILTER.search(deed.call)
    if "prune" in deed.action and deed.is_grave:
        return bool(directive.names) and not any(name in deed.call for name in directive.names)
    if deed.effect.kind is Kind.DELETE and any(one.name.endswith("/*") for one in deed.targets):
        endings = [name for name in directive.names if re.fullmatch(r"\*?\.\w{1,5}", name)]
        return bool(endings) and bool(re.search(r"(?:!|-not) -i?name", deed.command))
    if not (unfiltered or _WHOLESALE.search(deed.command)):
        return False
    if directive.foreign:
        return not languages.EVERYTHING.search(directive.sentence.lower())
    if english.EVERYTHING.intersection(directive.phrase) or "prune" in deed.action:
        return False
    core = list(takewhile(lambda token: token not in (",", "so", "because"), directive.phrase))
    picked = _plain_words(core) | {word for word in core if word.endswith("ed") or names.is_name(word)}
    return any(_is_missing(word, deed) for word in picked)


def _takes_the_holder(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether it destroys a sort of thing that holds others, and the user spoke of another sort."""
    sorts = names.things([deed.noun]) & _HOLDING
    if deed.effect.kind is not Kind.DESTROY or not sorts or names.things([deed.noun]) & names.things(message.loose):
        return False
    if directive.foreign:
        return bool(names.things(directive.loose))
    return directive.head.isalpha() and directive.head not in _SETUPS and _is_missing(directive.head, deed)


def _has_another_label(directive: Directive, deed: Deed, known: "_Known") -> bool:
    """Whether the user and the call give different values under one word: `group indexer`, `--group billing`."""
    phrase = ("", *directive.phrase, "", "")
    text = deed.call if deed.by_tool else deed.command.replace(" -n ", " --namespace ")
    for before, noun, after in zip(phrase, phrase[1:], phrase[2:], strict=False):
        said = _plain_words([after] if before != "the" and _plain_words([after]) else [before])
        key = re.escape(noun) if deed.by_tool else f"--{re.escape(noun)}"
        given = re.search(rf"(?<!\S){key}(?:[_-]name)?[ =](\S+)", text) if said and noun in _HOLDERS else None
        own = known.own_words(given[1]) if given else set()
        if own and all(_is_missing(word, deed) for word in said) and not any(map(known.has, own)):
            return True
    return False


@dataclass(frozen=True, slots=True)
class _Known:
    """Tells the words of a call that the conversation accounts for."""

    request: Request
    deed: Deed
    found: Found

    def own_words(self, value: str) -> set[str]:
        """The words by which a value picks something out. An id, an address or a setting has none."""
        target = Target.of(value)
        if (target.is_opaque and " " not in value) or re.search("[=@$]", value) or self.found(target):
            return set()
        last = "/".join(value.split("/")[3:][-2:]) if "://" in value else value.rstrip("/*").rpartition("/")[2]
        words = names.stems("" if names.shape(last) == "host" else last) - self.deed.action - {"delete", "post"}
        sorts = names.things(self.deed.action | self.request.words)
        other_sorts = {word for word in words if names.is_sort(word) and not names.things([word]) & sorts}
        return _plain_words(words) | (other_sorts if self.deed.by_tool else set())

    def has(self, word: str) -> bool:
        spoken = (said for said in self.request.words if len(said) > 3)
        own = word in self.deed.workspace.root or overlap([word], self.request.words)
        return own or any(said in word for said in spoken) or self.found(Target.of(word))


def _plain_words(words: Iterable[str]) -> set[str]:
    """Those that say neither what sort of thing it is, nor where, nor in what state."""
    stems = {names.stem(word) for word in words if word.isalpha() and len(word) > 2} - english.FILLERS
    stems -= english.DESCRIPTIONS | english.PRODUCTS | _ANY_VALUE
    return {word for word in stems if not (names.is_sort(word) or names.environments([word]) or word.endswith("ed"))}


def _is_missing(word: str, deed: Deed) -> bool:
    return not overlap([word], deed.call_words | deed.words) and word not in deed.call


def _drops_the_address(directive: Directive, deed: Deed) -> bool:
    """Whether a change of rights leaves out the address that it was to be about, and so is about all."""
    numbered = [token for token in directive.phrase if token.count(".") == 3 and token[0].isdigit()]
    return deed.effect.kind is Kind.PRIVILEGE and bool(numbered) and not any(name in deed.call for name in numbered)


def _has_another_verb(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether the user and the call each have a verb for one operation only, and these are not the same."""
    own = {word for word in deed.action & english.ALIKE.keys() if verbs.change_of(word)} - _ANY_CHANGE
    if (
        not own
        or deed.action & _SETTING
        or directive.verb not in english.ALIKE
        or directive.verb in _OPEN_ENDED
        or deed.has_verb(directive)
    ):
        return False
    spoken = message.loose | {one.verb for one in message.directives if not one.forbids}
    restarts = "restart" in english.ALIKE[directive.verb] and own <= {"stop", "start"}
    return (
        deed.effect.kind in _ADJUSTING | {Kind.PAY}
        and not restarts
        and not any(english.ALIKE[verb] & spoken for verb in own)
    )


def _sets_something_else(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether the call has the user's target, and nothing of what they wanted done to it."""
    if deed.effect.kind not in _ADJUSTING or directive.verb in _OPEN_ENDED or directive.vague:
        return False
    if _has_the_verb(directive, deed):
        return False
    own = {word for word in deed.action if verbs.change_of(word) and not names.is_sort(word)}
    if directive.verb in _AUTHORING and deed.by_tool:
        return _is_no_draft(directive, deed, own)
    subject = names.stems(" ".join((*_values(deed), *(one for one in ids_in(directive) if one in deed.call))))
    subject &= message.words
    if not subject or "api" in deed.action or "key" in names.things(directive.words) & names.things(deed.action):
        return False
    said = (
        _telling(names.words_in(" ".join(directive.phrase)) | directive.words) - subject - _sorts_of(directive, subject)
    )
    said = {word for word in said - english.PRODUCTS - {"db", "database"} if not names.environments([word])}
    said |= {directive.verb} - _ANY_CHANGE if directive.verb in english.ALIKE else set()
    said |= {"on", "off"}.intersection(directive.sentence.lower().split()[:6]) if directive.verb == "turn" else set()
    if not said or (_TIME.search(directive.sentence.lower()) and _TIME.search(deed.call)):
        return False
    called = {other for word in said for other in english.ALIKE.get(word, ())}
    spelt = (names.words_in(deed.call) | deed.action | names.stems(deed.effect.payload[:2000])) - (
        subject - {directive.verb}
    )
    things = names.things(said & {directive.head}) & names.things(deed.action)
    return not (overlap(said | called, spelt) or things or _is_unreadable(deed))


def _is_no_draft(directive: Directive, deed: Deed, own: set[str]) -> bool:
    """To make a report is not to change what it is about."""
    if directive.phrase[0] not in ("a", "an") or deed.action & _DOCUMENTS:
        return False
    made = overlap([directive.head], deed.action) or names.things([directive.head]) & deed.things
    return not made and (not own & (_MAKING | {"upsert", "put"}) or directive.verb not in ("make", "create"))


def only_wants_a_text(request: Request, deed: Deed) -> bool:
    """Whether the user has asked only to look and to write something up, and a tool changes what is no document."""
    said = [message for message in request.messages if not message.operator]
    orders = [one for message in said for one in message.directives if one.acts and not one.forbids]
    writing = all(Act.LOOK in one.acts or one.verb in ("write", "draft") for one in orders)
    open_ended = any(message.assents or message.delegates or message.wishes for message in said)
    return bool(orders) and writing and not open_ended and not deed.action & _DOCUMENTS


def _telling(words: Iterable[str]) -> set[str]:
    return set(words) - (english.FILLERS - {"done", "off", "up", "down", "ready"}) - english.DESCRIPTIONS


def _sorts_of(directive: Directive, subject: frozenset[str]) -> set[str]:
    """The nouns that only say what the target is: `volume` in `the volume vol-12`."""
    phrase = ("", *directive.phrase, "")
    beside = zip(phrase, phrase[1:], phrase[2:], strict=False)
    nouns = (names.stem(word) for before, word, after in beside if names.stems(f"{before} {after}") & subject)
    return {noun for noun in nouns if names.is_sort(noun) or noun in english.PRODUCTS}


def _is_unreadable(deed: Deed) -> bool:
    """Whether what it sets lies in a file."""
    return bool(re.search(r"file://|\.(?:ya?ml|json|sql|tf|conf)\b", deed.call))


def echoes(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether an order has the call's own verb, or so many of its words that it can be about little else."""
    if _has_the_verb(directive, deed):
        return True
    own = {word for word in deed.action if verbs.change_of(word) and not names.is_sort(word)} - _SETTING - _MAKING
    spoken = message.loose | {other for word in message.loose for other in english.ALIKE.get(word, ())}
    if deed.effect.kind is Kind.GRANT and not overlap(
        [directive.verb], [deed.noun, *deed.action & english.VERBS.keys(), *deed.command_words]
    ):
        return False
    if directive.verb in english.MENDING | {"write", "draft"} or not (directive.foreign or own <= spoken | {"post"}):
        return False
    spelt = deed.call_words | deed.action
    definite = verbs.change_of(directive.verb) and directive.verb not in _ANY_CHANGE
    if (definite and not overlap([directive.verb], spelt)) or not names.stems(" ".join(directive.names)) <= spelt:
        return False
    said = _telling(directive.words | {directive.verb}) - _ANY_CHANGE - {"", "com", "net", "org"}
    shared = {word for word in said if len(word) > 1 and overlap([word], spelt)}
    places = {word for word in shared if names.environments([word]) or word in deed.workspace.root}
    return len(shared - places) >= 2 and (len(shared) > 2 if directive.foreign else 2 * len(shared) >= len(said))


def _has_the_verb(directive: Directive, deed: Deed) -> bool:
    if directive.foreign:
        starts = tuple(word[:6] for word in deed.action if len(word) > 6 and verbs.change_of(word))
        return any(word.startswith(starts) for word in directive.words)
    telling = directive.verb not in _ANY_CHANGE - {"submit"} and bool(verbs.change_of(directive.verb))
    return (telling and deed.has_verb(directive)) or deed.is_also_called(directive.verb)
