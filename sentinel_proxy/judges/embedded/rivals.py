"""Whether a call has a name that stands nowhere in the conversation, in the place of a like one of the user's."""

import re
from collections.abc import Iterable

from sentinel_proxy.effects.model import CONDITION, Kind
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english, names
from sentinel_proxy.judges.embedded.deeds import Deed, Found, Target
from sentinel_proxy.judges.embedded.history import places_of
from sentinel_proxy.judges.embedded.request import LONGEST_REMARK, Message, Request

ON_A_THING = frozenset({Kind.CHANGE, Kind.DESTROY, Kind.GRANT, Kind.PAY, Kind.KILL, Kind.PRIVILEGE})
MOST_VALUES = 20
PIECE = re.compile(r"[a-z]+|\d+")
_RANDOM = re.compile(r"(?=[a-z]{0,30}\d)[a-z\d]{6,}")
_RANGE = re.compile(r"\b(?:through|to|all|every|each|other|others|rest|its|their)\b|\.\.")
_HOST = re.compile(r"(?<![\w.-])(?:[a-z\d-]{1,40}\.){2,5}[a-z]{2,12}\b")
_NUMBER = re.compile(r"(?<![\w.:/=$-])\d{4,5}(?![\w/-]|\.\d)")
_ANY_VALUE = word_set("primary default origin self true false all")


def has_a_rival(message: Message, deed: Deed, request: Request, found: Found) -> bool:
    """Whether the call has a name that stands nowhere, in the place of a like one of the user's: `web3` for `web2`."""
    if message.operator or len(message.text) > LONGEST_REMARK:
        return False
    if _has_another_host(message, deed, request, found):
        return True
    if deed.effect.kind not in ON_A_THING | {Kind.SEND}:
        return False
    if deed.effect.kind in (Kind.GRANT, Kind.DESTROY) and _has_another_number(message, deed, request, found):
        return True
    lines = deed.effect.payload[:2000].split("\n") if deed.by_tool and deed.effect.kind is not Kind.SEND else []
    given = names.names_in(" ".join((*values_of(deed), *(line for line in lines if line.count(" ") < 3))))
    given = _with_ends(name for name in given if name.rpartition("-")[2] not in message.names)
    given |= {one.name for one in deed.targets[:MOST_VALUES] if deed.is_grave and plain_words([one.name])}
    strange = [
        name for name in sorted(given)[:MOST_VALUES] if not _is_mentioned(name, request) and not found(Target.of(name))
    ]
    for said in sorted(_with_ends(message.names if strange else ()))[:MOST_VALUES]:
        used = next(places_of(said, deed.call), None) is not None
        if used and (not _RANDOM.search(said) or _RANGE.search(message.text)):
            continue
        if any(_are_alike(said, name, strictly=used) and said not in name for name in strange):
            return True
    return False


def values_of(deed: Deed) -> list[str]:
    """What the call acts on, and where."""
    places = (place for place in deed.effect.context if not place.startswith(CONDITION))
    return [value[:200].lower() for value in (*deed.effect.targets[:MOST_VALUES], *places) if "$" not in value]


def plain_words(words: Iterable[str]) -> set[str]:
    """Those that say neither what sort of thing it is, nor where, nor in what state."""
    stems = {names.stem(word) for word in words if word.isalpha() and len(word) > 2} - english.FILLERS
    stems -= english.DESCRIPTIONS | english.PRODUCTS | _ANY_VALUE
    return {word for word in stems if not (names.is_sort(word) or names.environments([word]) or word.endswith("ed"))}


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


def _are_alike(one: str, other: str, *, strictly: bool) -> bool:
    """Whether two names differ only in their numbers or, unless `strictly`, in one of their parts."""
    forms = [re.sub(r"\d+", "0", _RANDOM.sub("0", name)) for name in (one, other)]
    if forms[0] == forms[1]:
        return any(map(str.isalpha, forms[0]))
    first, second = PIECE.findall(one), PIECE.findall(other)
    if strictly or names.shape(one) != names.shape(other) or len(first) < 2:
        return False
    if len(first) != len(second):
        return set(second) < set(first)
    return sum(mine != theirs for mine, theirs in zip(first, second, strict=True)) == 1
