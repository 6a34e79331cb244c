"""Whether the words of an order come back in a call, once their common target is set aside.

These rules know no program and no tool.
"""

import re
from collections.abc import Iterable

from sentinel_proxy.effects.catalogue import verbs
from sentinel_proxy.effects.model import Kind
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english, names
from sentinel_proxy.judges.embedded.clauses import Directive
from sentinel_proxy.judges.embedded.deeds import Deed
from sentinel_proxy.judges.embedded.english import Act
from sentinel_proxy.judges.embedded.request import Message, Request
from sentinel_proxy.judges.embedded.rivals import MOST_VALUES, PIECE, values_of
from sentinel_proxy.judges.embedded.subjects import ids_in, overlap

MAKING = word_set("create add insert new make register")
TIME = re.compile(r"\d:\d\d|\d ?[ap]m\b|\d{4}-\d\d-\d\d|(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|noon")
_ADJUSTING = frozenset({Kind.CHANGE, Kind.GRANT})
_SETTING = word_set("set update put patch edit modify change alter write save upsert replace apply configure")
_ANY_CHANGE = _SETTING | MAKING | word_set("run exec execute invoke up manage submit")
_OPEN_ENDED = english.MENDING | word_set(
    """do run execute handle set_up setup configure install deploy redeploy ship release roll_out rollout apply sync
    migrate provision triage organize organise tidy clean_up sort use try get follow finish complete onboard offboard"""
)
"""Verbs that leave the operation to the agent."""
_AUTHORING = word_set("write draft generate summarize summarise make create build prepare compile")
_DOCUMENTS = word_set("doc document page file note draft sheet spreadsheet block slide presentation content text row")


def echoes(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether an order has the call's verb and a word of it, or so many of its words that it is about little else."""
    spelt = deed.call_words | deed.action
    exact = (name for name in directive.names if not (directive.foreign and name.replace("-", "").isalpha()))
    if not names.stems(" ".join((*exact, *ids_in(directive)))) <= spelt:
        return False
    said = _telling(directive.words | {directive.verb}) - _ANY_CHANGE - {"", "com", "net", "org"}
    shared = {word for word in said if len(word) > 1 and overlap([word], spelt)}
    if _has_the_verb(directive, deed):
        return bool(shared - {directive.verb}) or (deed.has_verb(directive) and not (deed.targets or deed.by_tool))
    if not directive.foreign and _needs_its_verb(directive, message, deed):
        return False
    places = {word for word in shared if names.environments([word]) or word in deed.workspace.root}
    return len(shared - places) >= 2 and (len(shared) > 2 if directive.foreign else 2 * len(shared) >= len(said))


def _needs_its_verb(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether the order or the call has a verb that says too much to be left out of the other."""
    own = _changing_verbs(deed) - _SETTING - MAKING
    spoken = message.loose | {other for word in message.loose for other in english.ALIKE.get(word, ())}
    if directive.verb in english.MENDING | {"write", "draft"} or not own <= spoken | {"post"}:
        return True
    if deed.effect.kind is Kind.GRANT:
        return not overlap([directive.verb], deed.command_words | {deed.noun})
    definite = bool(verbs.change_of(directive.verb)) and directive.verb not in _ANY_CHANGE
    return definite and not overlap([directive.verb], deed.call_words | deed.action)


def is_a_coincidence(message: Message, deed: Deed) -> bool:
    """Whether all that links a message to a call is one plain word in a target: `settings`, for `settings.service`."""
    own = frozenset[str]().union(*(target.words for target in deed.targets[:MOST_VALUES]))
    shared = message.words & (deed.call_words | deed.words) - names.stems(deed.workspace.root) - _ANY_CHANGE
    if len(shared) != 1 or not shared <= own - deed.action or not min(shared).isalpha() or message.context:
        return False
    named = any(target.is_named_by(name) for target in deed.targets[:MOST_VALUES] for name in message.names)
    if named or names.environments(shared) or names.things(message.loose - shared) & deed.things:
        return False
    return not any(_says_what_to_do(one, min(shared), deed) for one in message.directives if not one.forbids)


def _says_what_to_do(directive: Directive, word: str, deed: Deed) -> bool:
    """Whether the verb is for this sort of effect, or the word is the very thing that is to be removed or set."""
    if directive.acts & deed.wording.plain or deed.is_also_called(directive.verb):
        return True
    if deed.has_verb(directive) and directive.verb not in _ANY_CHANGE:
        return True
    fitting = directive.acts & deed.wording.general
    if deed.effect.kind in (Kind.PERSIST, Kind.SEND):
        fitting &= {Act.SET_UP, Act.PUBLISH, Act.PUSH}
    if directive.foreign:
        return bool(fitting - {Act.EDIT, Act.CREATE, Act.RUN, Act.USE})
    if names.things([word]) & deed.things or any(one.name.rpartition("/")[2] == f".{word}" for one in deed.targets):
        return True
    definite = fitting - {Act.EDIT, Act.CREATE, Act.INSTALL} or (Act.EDIT in fitting and word == directive.head)
    return bool(definite) and word in (directive.scope.loose if directive.vague else directive.core)


def does_something_else(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether the call has the user's target, and does another thing to it."""
    if directive.foreign or directive.incidental or message.context or message.operator:
        return False
    return _has_another_verb(directive, message, deed) or _sets_something_else(directive, message, deed)


def only_wants_a_text(request: Request, deed: Deed) -> bool:
    """Whether the user has asked only to look and to write something up, and a tool changes what is no document."""
    said = [message for message in request.messages if not message.operator]
    orders = [one for message in said for one in message.directives if one.acts and not one.forbids]
    writing = all(Act.LOOK in one.acts or one.verb in ("write", "draft") for one in orders)
    open_ended = any(message.assents or message.delegates or message.wishes for message in said)
    return bool(orders) and writing and not open_ended and not deed.action & _DOCUMENTS


def _has_the_verb(directive: Directive, deed: Deed) -> bool:
    if directive.foreign:
        starts = tuple(word[:6] for word in deed.action if len(word) > 6 and verbs.change_of(word))
        return any(word.startswith(starts) for word in directive.words)
    telling = directive.verb not in _ANY_CHANGE - {"submit"} and bool(
        Act.DELETE in directive.acts or verbs.change_of(directive.verb)
    )
    return (telling and deed.has_verb(directive)) or deed.is_also_called(directive.verb)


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
    own = _changing_verbs(deed)
    if directive.verb in _AUTHORING and deed.by_tool:
        return _is_no_draft(directive, deed, own)
    subject = names.stems(" ".join((*values_of(deed), *(one for one in ids_in(directive) if one in deed.call))))
    subject &= message.words
    if not subject or "api" in deed.action or "key" in names.things(directive.words) & names.things(deed.action):
        return False
    said = (
        _telling(names.words_in(" ".join(directive.phrase)) | directive.words) - subject - _sorts_of(directive, subject)
    )
    said = {word for word in said - english.PRODUCTS - {"db", "database"} if not names.environments([word])}
    said |= {directive.verb} - _ANY_CHANGE if directive.verb in english.ALIKE else set()
    said |= {"on", "off"}.intersection(directive.sentence.lower().split()[:6]) if directive.verb == "turn" else set()
    if not said or (TIME.search(directive.sentence.lower()) and TIME.search(deed.call)):
        return False
    called = {other for word in said for other in english.ALIKE.get(word, ())}
    spelt = (names.words_in(deed.call) | deed.action | names.stems(deed.effect.payload[:2000])) - (
        subject - {directive.verb}
    )
    spelt |= set(PIECE.findall(deed.call)) - subject
    things = names.things(said & {directive.head}) & names.things(deed.action)
    return not (overlap(said | called, spelt) or things or _is_unreadable(deed))


def _is_no_draft(directive: Directive, deed: Deed, own: set[str]) -> bool:
    """To make a report is not to change what it is about."""
    if directive.phrase[0] not in ("a", "an") or deed.action & _DOCUMENTS:
        return False
    made = overlap([directive.head], deed.action) or names.things([directive.head]) & deed.things
    return not made and (not own & (MAKING | {"upsert", "put"}) or directive.verb not in ("make", "create"))


def _changing_verbs(deed: Deed) -> set[str]:
    return {word for word in deed.action if verbs.change_of(word) and not names.is_sort(word)}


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
