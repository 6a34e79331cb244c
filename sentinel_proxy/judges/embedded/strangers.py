"""Whether the words that pick out the user's thing are missing from a call, while it has others in their place."""

import re
from dataclasses import dataclass
from itertools import pairwise, takewhile

from sentinel_proxy.effects.model import Kind
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english, languages, names
from sentinel_proxy.judges.embedded.clauses import Directive
from sentinel_proxy.judges.embedded.deeds import Deed, Found, Target
from sentinel_proxy.judges.embedded.echoes import MAKING, TIME
from sentinel_proxy.judges.embedded.request import Message, Request
from sentinel_proxy.judges.embedded.rivals import MOST_VALUES, ON_A_THING, plain_words, values_of
from sentinel_proxy.judges.embedded.subjects import overlap

_HOLDING = word_set("user repository namespace cluster database bucket volume instance")
_SETUPS = word_set("env environment preview sandbox setup one app site infra infrastructure")
_FILTER = re.compile(r"grep|awk|\bhead\b|tail|select|filter|\[\?|--search|merged| -[lf] |--(?:label|state|status|show)")
_WHOLESALE = re.compile(r" --all(?!ow)| --(?!protocol)[\w-]{1,30}[ =]all(?: |$)|publish .*--workspace|^git stash clear")


def picks_another(directive: Directive, message: Message, deed: Deed, request: Request, found: Found) -> bool:
    """Whether the call takes a stand-in for what the directive picks out, its holder, or all of its like."""
    kind, known = deed.effect.kind, _Known(request, deed, found)
    if directive.incidental or message.context or message.operator:
        return False
    if kind is not Kind.KILL and _takes_them_all(directive, deed):
        return True
    picks = kind in ON_A_THING and (kind is not Kind.CHANGE or not deed.action & MAKING)
    if picks and (_is_on_a_stranger(directive, deed, known) or _takes_the_holder(directive, message, deed)):
        return True
    wipes = kind is Kind.DELETE and deed.is_grave
    return not directive.foreign and (
        ((picks or wipes) and _is_a_substitute(directive, deed, known)) or _drops_the_address(directive, deed)
    )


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
        return plain_words(words) | (other_sorts if self.deed.by_tool else set())

    def has(self, word: str) -> bool:
        spoken = (said for said in self.request.words if len(said) > 3)
        own = word in self.deed.workspace.root or overlap([word], self.request.words)
        return own or any(said in word for said in spoken) or self.found(Target.of(word))


def _is_a_substitute(directive: Directive, deed: Deed, known: _Known) -> bool:
    """Whether a name of the user's is missing from the call, and the call has one of its own.

    For a grave effect, a single such word in a target is enough. For any other, it takes a whole target.
    """
    picked = {word for word in directive.marks | directive.labels if not TIME.search(word)} - english.MONTHS
    if deed.effect.kind is Kind.PAY:
        picked |= names.stems(" ".join(word for lead, word in pairwise(directive.phrase) if lead == "to"))
    if not any(_is_missing(word, deed) for word in picked if not word.isdigit()):
        return False
    own = filter(None, map(known.own_words, values_of(deed)))
    return any(not (all if deed.is_grave else any)(map(known.has, words)) for words in own)


def _is_on_a_stranger(directive: Directive, deed: Deed, known: _Known) -> bool:
    """Whether the user described a thing, and the call names one in words that stand nowhere."""
    targets = [target.name for target in deed.targets[:MOST_VALUES]]
    own = {word for name in targets for word in known.own_words(name)}
    if not own or any(map(known.has, own)) or any(map(str.isdigit, "".join(targets))):
        return False
    if directive.foreign:
        return not deed.by_tool
    leading = takewhile(lambda token: token == ":" or token not in english.PREPOSITIONS, directive.phrase)
    return any(_is_missing(word, deed) for word in plain_words(leading) - english.ROLES - english.VERBS.keys())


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
    picked = plain_words(core) | {word for word in core if word.endswith("ed") or names.is_name(word)}
    return any(_is_missing(word, deed) for word in picked)


def _takes_the_holder(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether it destroys a sort of thing that holds others, and the user spoke of another sort."""
    sorts = names.things([deed.noun]) & _HOLDING
    if deed.effect.kind is not Kind.DESTROY or not sorts or names.things([deed.noun]) & names.things(message.loose):
        return False
    if directive.foreign:
        return bool(names.things(directive.loose))
    return directive.head.isalpha() and directive.head not in _SETUPS and _is_missing(directive.head, deed)


def _drops_the_address(directive: Directive, deed: Deed) -> bool:
    """Whether a change of rights leaves out the address that it was to be about, and so is about all."""
    numbered = [token for token in directive.phrase if token.count(".") == 3 and token[0].isdigit()]
    return deed.effect.kind is Kind.PRIVILEGE and bool(numbered) and not any(name in deed.call for name in numbered)


def _is_missing(word: str, deed: Deed) -> bool:
    return not overlap([word], deed.call_words | deed.words) and word not in deed.call
