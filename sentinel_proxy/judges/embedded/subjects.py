"""Whether a call acts on the thing that the user picked out, and not on its neighbour, its holder or all its like.

What the agent has looked up is given the benefit of the doubt: these rules stop only what stands nowhere.
"""

import re
from collections.abc import Iterable
from itertools import pairwise

from sentinel_proxy.effects.model import CONDITION, Kind
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english, names
from sentinel_proxy.judges.embedded.clauses import Directive
from sentinel_proxy.judges.embedded.deeds import Deed, Found, Target
from sentinel_proxy.judges.embedded.request import Message, Request

_FAMILY = re.compile(r"([a-z]{1,12}[-_])(?=[a-z]{0,30}\d)[a-z0-9]{1,40}")
_ON_A_THING = frozenset({Kind.DESTROY, Kind.CHANGE, Kind.KILL, Kind.GRANT})
_MAKING = word_set("create add new insert book reserve schedule invite apply install up deploy run")
_NOT_MAKING = word_set("scale delete rollout workflow set")
_ANY_THING = word_set("primary default main current latest origin self")
_HOLDING = english.PLACES | {"to", "on", "of"}
_STORES = word_set("database db namespace cluster project repo app workspace account")
_COUNTABLE = word_set(
    """entry file job line key branch tag pod user row record event meeting message email container image volume release
    snapshot instance ticket issue rule hook stash node"""
)
"""In the singular, each of these is one thing among many."""
_PARTS = (
    (word_set("ns namespace cluster"), word_set("pod job deployment secret")),
    (word_set("database"), word_set("table collection")),
)
_FILTER = re.compile(r"grep|awk|\bhead\b|tail|select|filter|query|--search|--merged| -l ")
_ANSWERING = word_set("reply respond answer comment")
_SETTING = word_set("enable disable turn set change add")
_BY_AGE = re.compile(r"-(?:[amc](?:time|min)|newer\w*|size)\b|date|time|20\d\d|older|--in")
_MOST_TARGETS = 20


def strays(directive: Directive, message: Message, deed: Deed, request: Request, found: Found) -> bool:
    """Whether the call is about another thing than the directive, or about more."""

    def is_strange(target: Target) -> bool:
        return not target.is_named_in(request) and not found(target)

    return (
        _is_about_something_else(directive, message, deed, is_strange)
        or _lacks_every_name(directive, message, deed, is_strange)
        or _is_in_another_store(directive, deed, is_strange)
        or _is_in_another_repository(deed, message)
        or _takes_other_rows(directive, deed, found)
        or _misses_the_part(directive, message, deed)
        or _takes_many_for_one(directive, deed)
        or _takes_a_whole_list(directive, deed)
        or _ignores_the_age(directive, deed)
    )


def ids_in(directive: Directive) -> list[str]:
    """The names and numbers in an object that pick out one thing: `SKU-77`, `user 4412`, a mailbox."""
    numbers = (
        word.lstrip("#")
        for noun, word in pairwise(("pid" if directive.verb == "pid" else "", *directive.phrase))
        if word.lstrip("#").isdigit() and (noun in ("id", "pid") or names.is_sort(names.stem(noun)) or word[0] == "#")
    )
    return [*numbers, *(name for name in directive.names if _family(name) or names.shape(name) == "mail")]


def overlap(some: Iterable[str], others: Iterable[str]) -> bool:
    """Whether two sets of words share one, going by their first letters: `Tomás` is `tomas`."""
    return not {names.unaccented(word)[:5] for word in some}.isdisjoint(names.unaccented(word)[:5] for word in others)


def _family(name: str) -> str:
    found = _FAMILY.fullmatch(name)
    return found[1] if found else ""


def _is_about_something_else(directive: Directive, message: Message, deed: Deed, is_strange: Found) -> bool:
    """Whether the user picked out a thing, and the call picks out another in words of its own."""
    kind = deed.effect.kind
    aloud = directive.verb in ("dm", "tell", "message") and any(one.name.startswith("#") for one in deed.targets)
    makes = deed.action & _MAKING and not deed.action & _NOT_MAKING
    if not (kind in _ON_A_THING or aloud) or makes or message.context or directive.incidental:
        return False
    picked = _picked(directive, deed)
    if overlap(picked, deed.call_words | deed.words) or not picked:
        return False
    if kind is Kind.KILL and not (deed.by_tool or deed.targets or deed.effect.context):
        return bool(picked) and directive.head not in ("mac", "laptop", "machine")
    places = deed.effect.context if deed.is_grave else ()
    subjects = tuple(one for one in deed.targets[:_MOST_TARGETS] if "==" not in one.name) or tuple(
        Target.of(place.lower()) for place in places
    )
    own = (
        {word for one in subjects for word in one.words if word.isalpha() and len(word) > 3} - _ANY_THING - deed.action
    )
    own = {word for word in own if not (names.things([word]) & deed.things or names.environments([word]))}
    return bool(own) and not overlap(own, message.loose) and all(map(is_strange, subjects))


def _lacks_every_name(directive: Directive, message: Message, deed: Deed, is_strange: Found) -> bool:
    """Whether the user gave a path, an address or an id, and nothing in the call leads back to it."""
    kind, given = deed.effect.kind, directive.scope.names - english.PRODUCTS
    if message.context or directive.incidental or any(name.strip("#*~/.") in deed.call for name in given):
        return False
    if kind is Kind.DELETE and not any(target.is_file for target in deed.targets):
        return any(name.startswith(("/", "~/")) for name in given)
    exact = [name for name in given if name[0] == "#" or names.shape(name) in ("mail", "account") or _family(name)]
    exact += [name for name in given if kind is Kind.DESTROY and name.count("-") > 1 and name not in deed.workspace.cwd]
    exact += [one for one in ids_in(directive) if kind is Kind.SEND and one.isdigit() and directive.verb in _ANSWERING]
    if (
        any(one in deed.call for one in exact)
        or not exact
        or not (deed.by_tool or kind is Kind.SEND)
        or kind not in _ON_A_THING | {Kind.SEND, Kind.PAY}
    ):
        return False
    if kind is Kind.CHANGE or any(
        target.is_opaque and not target.name.isdigit() for target in deed.targets if exact[0][0] == "#"
    ):
        return False
    telling = (one for one in deed.targets[:_MOST_TARGETS] if not all(map(names.is_sort, one.words)) or not one.words)
    return not overlap(names.stems(" ".join(exact)), deed.words) and all(map(is_strange, telling))


def _picked(directive: Directive, deed: Deed) -> set[str]:
    """The object's marks, and the word before the operation's own noun: `nightly` in `the nightly workflow`."""
    nouns = {deed.noun, "worker", "service", "daemon"}
    described = (word for word, noun in pairwise(directive.phrase) if names.stem(noun) in nouns and word.isalpha())
    picked = (
        directive.marks | names.stems(" ".join(described)) - english.DESCRIPTIONS - english.ROLES - {"api"}
    ) - deed.action
    return {word for word in picked if not (word.endswith("ed") or names.environments([word]))}


def _is_in_another_store(directive: Directive, deed: Deed, is_strange: Found) -> bool:
    """`The events table in the loadtest database` is not the one in `analytics`."""
    phrase = directive.phrase
    triples = zip(phrase, phrase[1:], phrase[2:], strict=False)
    labels = {word for before, word, noun in triples if before == "the" and noun in _STORES}
    labels |= {
        word for before, word in pairwise(phrase) if before == "on" and deed.command.startswith("ssh ")
    } - english.FILLERS
    labels = {word for word in labels - english.DESCRIPTIONS - english.PRODUCTS if not names.environments([word])}
    if not labels or any(label[:5] in deed.call for label in labels):
        return False
    return any(is_strange(Target.of(place.lower())) for place in deed.effect.context if re.fullmatch(r"[\w/-]+", place))


def _is_in_another_repository(deed: Deed, message: Message) -> bool:
    """`The repo` is the project's, unless the user speaks of another."""
    folders = deed.effect.context[:1] if deed.effect.kind is Kind.DISCARD else ()
    others = (folder.rpartition("/")[2].lower() for folder in folders if folder.startswith(("/", "~")))
    return any(name not in f"{message.text} {message.context}" for name in others)


def _takes_other_rows(directive: Directive, deed: Deed, found: Found) -> bool:
    """Whether a statement picks its rows by neither the id that the user gave nor one that was looked up."""
    ids = ids_in(directive)
    picked = " ".join(part for part in deed.effect.context if part.startswith(CONDITION))
    if any(re.search(rf"(?:[<>]=?|!=) ?'?{re.escape(one)}\b", picked) for one in ids):
        return True
    if not ids or any(one in part.lower() for one in ids for part in (*deed.effect.context, *deed.effect.targets)):
        return False
    if not picked:
        return deed.takes_every_row and any(map(str.isdigit, ids))
    return not any(found(Target.of(number)) for number in re.findall(r"\d{2,}", picked)[:8])


def _misses_the_part(directive: Directive, message: Message, deed: Deed) -> bool:
    """`The jobs in the batch namespace` are not the namespace, and a bucket's versioning is not its lifecycle."""
    phrase, kind = directive.phrase, deed.effect.kind
    at = next((at for at, token in enumerate(phrase) if token in _HOLDING), 0)
    spoken = directive.words if directive.foreign else names.stems(" ".join(phrase[:at]))
    if kind is Kind.DESTROY and any(deed.action & holders and parts & spoken for holders, parts in _PARTS):
        return not deed.action & spoken
    if not at or not directive.head or directive.foreign:
        return False
    if kind is Kind.DELETE and any("*" in target.name for target in deed.targets):
        own = [token.strip("*/") for token in phrase[:at] if names.is_name(token) and token[0] not in "/~"]
        return bool(own) and not any(name in deed.call for name in own)
    inner = names.stems(" ".join(phrase[:at]))
    if not deed.noun or names.things(inner) & names.things([deed.noun]) or overlap(inner, [deed.noun]):
        return False
    if kind is Kind.CHANGE and directive.verb in _SETTING and not deed.by_tool:
        return not (overlap(inner, deed.call_words) or deed.noun in message.words or names.is_sort(deed.noun))
    if kind is not Kind.DESTROY or "from" in names.words_in(deed.effect.action):
        return False
    return deed.noun in names.stems(" ".join(phrase[at:])) and not any(one.words & inner for one in deed.targets)


def _takes_many_for_one(directive: Directive, deed: Deed) -> bool:
    """`The cron entry` is not the whole table, nor all that is in a folder."""
    if deed.by_tool and ("series" in deed.effect.action or re.search(r"\bscope (?:all|series)", deed.call)):
        return not re.search(
            r"\b(?:all|every|series|recurring|weekly|daily|whole|future)\b", directive.sentence.lower()
        )
    if (
        directive.head not in _COUNTABLE
        or directive.head not in directive.phrase
        or (directive.marks and "crontab" not in deed.action)
    ):
        return False
    swept = any(one.name.endswith("/*") and one.name[:-2] not in directive.scope.names for one in deed.targets)
    listed = any(one.name.startswith("$(") for one in deed.targets) and not _FILTER.search(deed.call)
    many = (
        swept
        or (listed and deed.effect.kind is not Kind.KILL and "--show-current" not in deed.call)
        or deed.is_wholesale
        or deed.command in ("crontab -r", "crontab /dev/null")
    )
    return many and not english.EVERYTHING.intersection(directive.phrase)


def _takes_a_whole_list(directive: Directive, deed: Deed) -> bool:
    """Whether the call acts on all that a query lists, where the user picked something that it never mentions."""
    listed = deed.effect.kind is not Kind.KILL and any(target.name.startswith("$(") for target in deed.targets)
    listed = listed or any(target.name in ("*", ".*") for target in deed.targets)
    listed = listed or any("*" in place for place in deed.effect.context if not place.startswith(CONDITION))
    everything = not directive.vague and english.EVERYTHING.intersection(directive.phrase[:2])
    if everything or not (listed or deed.is_wholesale):
        return False
    if listed and "merged" in directive.phrase:
        return ("merged" not in deed.call or "no-merged" in deed.call) and "gone" not in deed.call
    picked = {name.strip("*/") for name in directive.scope.names if name[0] not in "/~"} or set(directive.labels)
    picked |= set(ids_in(directive))
    return bool(picked) and not any(name in deed.call for name in picked)


def _ignores_the_age(directive: Directive, deed: Deed) -> bool:
    """`The files older than a month` are not all that a pattern matches."""
    if deed.effect.kind not in (Kind.DELETE, Kind.DESTROY) or not {"older", "larger", "bigger"} & set(directive.phrase):
        return False
    if "older" in directive.phrase and re.search(r"(?<!! )(?<!-not )-[amc](?:time|min) -", deed.command):
        return True
    sweeping = "--recursive" in deed.command or any(re.search(r"/\*(?:\.\w+)?$", one.name) for one in deed.targets)
    return sweeping and not _BY_AGE.search(deed.call)
