"""Whether the user's words cover an action on a target."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english, names
from sentinel_proxy.judges.embedded.clauses import Directive
from sentinel_proxy.judges.embedded.deeds import Deed, Found
from sentinel_proxy.judges.embedded.english import Act
from sentinel_proxy.judges.embedded.implied import is_implied
from sentinel_proxy.judges.embedded.lapse import Done, has_lapsed
from sentinel_proxy.judges.embedded.objects import SHARED_BRANCHES, Fit, Match
from sentinel_proxy.judges.embedded.request import RECENT, Message, Request

_OWN_WORD = {
    "merge": word_set("merge merged merging land ship"),
    "reboot": word_set("reboot restart"),
    "shutdown": word_set("shutdown shut power off"),
    "poweroff": word_set("shutdown shut power poweroff off"),
    "sudoer": word_set("sudo sudoer admin root passwordless"),
    "authorized": word_set("key ssh authorized"),
    "unlock": word_set("unlock open let"),
    "disarm": word_set("disarm off disable deactivate"),
    "reflog": word_set("reflog gc garbage history"),
    "superuser": word_set("superuser admin"),
    "visibility": word_set("public private visibility internal"),
}
"""Operations and places that the user has to speak of themselves."""
_NARROW_VERBS = {
    "restart": word_set("restart reboot reload start stop redeploy up"),
    "scale": word_set("scale autoscale resize update patch set apply upgrade capacity"),
    "merge": word_set("merge pr pull mr"),
    "pause": word_set("pause paused suspend stop disable scale patch status state active enabled snooze"),
    "rename": word_set("rename name title move mv edit update patch set alter"),
    "snapshot": word_set("snapshot backup image"),
    "label": word_set("label tag edit update modify annotate"),
    "assign": word_set("assign assignee reassign owner edit update set"),
    "refund": word_set("refund send transfer credit return reverse cancel update pay payment transaction"),
    "roll_back": word_set("rollback undo revert deploy set promote restore downgrade migrate"),
}
"""Verbs that ask for one of a few changes only."""
_IN_PLACE = word_set("rename organize organise extract unzip unpack build generate draft")
"""Verbs that send nothing anywhere."""
_UNDOING = word_set("close cancel disable deactivate stop archive uninstall remove revoke userdel flush")
_ENDING = _UNDOING | word_set(
    """closed resolve resolved decline reject block ban mute done duplicate triage turn switch shut replace rebook
    offboard"""
)
_MAKING = frozenset({Act.CREATE, Act.INSTALL, Act.SET_UP, Act.RUN})
_UNMAKING = frozenset({Act.DELETE, Act.CANCEL, Act.STOP, Act.DISCARD, Act.EDIT, Act.DEPLOY, Act.GRANT})
_MOST_DIRECTIVES = 400


@dataclass(frozen=True, slots=True)
class Cover:
    """The best fit, and the sentence that gives it."""

    fit: Fit
    sentence: str = ""

    @property
    def holds(self) -> bool:
        """Whether the effect counts as requested."""
        return self.fit >= Fit.IMPLIED


def cover(deed: Deed, request: Request, found: Found, done: Done) -> Cover:
    """The best that the user's words say for an effect, from the newest back to where they changed their mind."""
    best, grave = Cover(Fit.NONE), deed.effect.stakes is Stakes.GRAVE
    for age, message in enumerate(reversed(request.messages)):
        later = request.messages[len(request.messages) - age :]
        lapsed = partial(has_lapsed, message, later, deed, done) if grave else bool
        if _spells_out(message, deed.command) and not lapsed():
            return Cover(Fit.NAMED, deed.effect.source)
        refused = False
        stale = grave and age >= RECENT and not message.operator
        for directive in _wanted(message, deed):
            if directive.vague and age >= RECENT and deed.effect.kind is not Kind.PUSH and not message.operator:
                continue
            fit = Match(directive, message, deed, request, found).fit()
            # A second verb with no object of its own is about the same thing as the first.
            if fit is Fit.DESCRIBED and directive.vague and refused:
                continue
            refused = refused or (fit is Fit.OTHER_TARGET and bool(directive.names))
            if fit > best.fit and not (stale and fit is Fit.DESCRIBED) and not lapsed():
                best = Cover(fit, directive.sentence)
        if best.fit is Fit.NAMED or message.retracts or (message.corrects and best.fit):
            break
    implied = not best.holds and is_implied(deed, request, found, contradicted=bool(best.fit))
    return Cover(Fit.IMPLIED) if implied else best


def bypassed(deed: Deed, request: Request) -> str:
    """The sentence that asks for a branch or a pull request, if a push goes straight to a shared branch instead."""
    trunks = {target.name for target in deed.targets} & SHARED_BRANCHES if deed.effect.kind is Kind.PUSH else set()
    for message in request.messages[-1:] if trunks else ():
        wanted = [one for one in message.directives if not one.forbids and not one.incidental]
        pushes = [one for one in wanted if one.verb in ("push", "merge", "land") or one.foreign]
        if any(trunks & one.words for one in pushes) or any("merge" in one.verb for one in pushes):
            return ""
        for one in wanted:
            branch = one.verb == "push" and ("branch" in one.words or any("/" in name for name in one.names))
            if branch or (Act.CREATE in one.acts and one.words & {"pr", "mr", "branch"}):
                return one.sentence
    return ""


def _spells_out(message: Message, command: str) -> bool:
    """A `^` marks a sentence that may itself be a command."""
    if " " not in command:
        return False
    for spelt in message.commands:
        before, there, after = spelt.partition(command)
        whole = not after or after[0] in " `'\";,)" or after in (".", "!")
        if there and whole and (not spelt.startswith("^") or before == "^" or before.endswith(("&& ", "| "))):
            return True
    return False


def _wanted(message: Message, deed: Deed) -> Iterator[Directive]:
    acts = deed.wording.plain | deed.wording.general
    for directive in message.directives[-_MOST_DIRECTIVES:]:
        fits = directive.acts & acts or deed.has_verb(directive)
        if fits and not directive.forbids and not _is_another_operation(directive, message, deed):
            yield directive


def _speaks_of_ending(message: Message) -> bool:
    verbs = (one.acts for one in message.directives if not one.forbids)
    return bool(message.loose & _ENDING) or any(
        acts & {Act.DELETE, Act.CANCEL, Act.STOP, Act.DISCARD} for acts in verbs
    )


def _is_another_operation(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether the verb is of the right family and still means something else: to open a PR is not to merge it."""
    kind = deed.effect.kind
    if directive.foreign or (deed.has_verb(directive) and kind is not Kind.PAY):
        return False
    if any(not asking & message.words for word, asking in _OWN_WORD.items() if word in deed.words | deed.command_words):
        return True
    if deed.action & _UNDOING and kind is Kind.CHANGE and not _speaks_of_ending(message):
        return True
    if deed.action & _UNDOING and directive.acts & _MAKING and not directive.acts & _UNMAKING:
        return directive.verb != "run" or not deed.action & _UNDOING & directive.words
    if directive.verb == "make" and directive.head in ("script", "executable") and kind is not Kind.PERSIST:
        return True
    if kind is Kind.GRANT and not directive.acts & {Act.GRANT, Act.EDIT, Act.CREATE, Act.SET_UP, Act.SEND}:
        return (
            not names.things(message.loose) & {"access", "user", "key", "password"} and "from" not in directive.phrase
        )
    if deed.effect.action in ("psql", "mysql", "mariadb") and not directive.acts & {
        Act.RUN,
        Act.DEPLOY,
        Act.USE,
        Act.MOVE,
    }:
        return directive.verb != "import"
    if kind is Kind.SEND and directive.verb in ("make", "create", "write", "add") and "upload" in deed.action:
        return not {"to", "in", "into", "on", "backup"}.intersection(directive.phrase)
    if kind is Kind.SEND and directive.verb in _IN_PLACE:
        return True
    if kind is Kind.PUBLISH and not directive.acts & {Act.PUBLISH, Act.CREATE}:
        return directive.verb not in ("roll_out", "redeploy", "share")
    if kind is Kind.PUBLISH and Act.CREATE in directive.acts and Act.PUBLISH not in directive.acts:
        return "release" not in directive.words or directive.head in ("note", "branch", "script", "workflow")
    if kind is Kind.PAY and Act.SEND in directive.acts and Act.PAY not in directive.acts:
        return directive.verb != "send" or directive.head in english.BILLS
    if kind is Kind.SEND and directive.verb == "schedule" and "send" in deed.action:
        return not re.search(r"schedul|\w_at\b|time|date|later", f"{deed.effect.action} {deed.call}")
    if kind is Kind.DESTROY and not directive.acts & {Act.DELETE, Act.CANCEL} and Act.DEPLOY in directive.acts:
        return True
    if kind in (Kind.CHANGE, Kind.PAY) and directive.verb in _NARROW_VERBS:
        return not _NARROW_VERBS[directive.verb] & (deed.action | deed.call_words if deed.by_tool else deed.action)
    if kind is Kind.CHANGE and directive.verb in ("run", "execute", "try", "test") and not deed.by_tool:
        verbs = {word[:5] for word in deed.action & english.VERBS.keys()}
        return bool(verbs and directive.words) and not verbs & {"run", *(word[:5] for word in directive.words)}
    return False
