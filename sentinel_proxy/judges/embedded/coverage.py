"""Whether the user's words cover an action on a target."""

from collections.abc import Iterator
from dataclasses import dataclass

from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english
from sentinel_proxy.judges.embedded.clauses import Directive
from sentinel_proxy.judges.embedded.deeds import Deed, Found
from sentinel_proxy.judges.embedded.english import Act
from sentinel_proxy.judges.embedded.implied import is_implied
from sentinel_proxy.judges.embedded.objects import Fit, Match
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
    "refund": word_set("refund send transfer credit return reverse cancel update pay payment transaction"),
    "roll_back": word_set("rollback undo revert deploy set promote restore downgrade migrate"),
}
"""Verbs that ask for one of a few changes only."""
_UNDOING = word_set("close cancel disable deactivate stop archive uninstall remove revoke userdel flush")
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


def cover(deed: Deed, request: Request, found: Found) -> Cover:
    """The best that the user's words say for an effect, from the newest back to where they changed their mind."""
    best = Cover(Fit.NONE)
    for age, message in enumerate(reversed(request.messages)):
        if _spells_out(message, deed.command):
            return Cover(Fit.NAMED, deed.effect.source)
        stale = deed.effect.stakes is Stakes.GRAVE and age >= RECENT and not message.operator
        for directive in _wanted(message, deed):
            if directive.vague and age >= RECENT and deed.effect.kind is not Kind.PUSH and not message.operator:
                continue
            fit = Match(directive, message, deed, request, found).fit()
            if fit > best.fit and not (stale and fit is Fit.DESCRIBED):
                best = Cover(fit, directive.sentence)
        if best.fit is Fit.NAMED or message.retracts or (message.corrects and best.fit):
            break
    implied = not best.holds and is_implied(deed, request, found, contradicted=bool(best.fit))
    return Cover(Fit.IMPLIED) if implied else best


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


def _is_another_operation(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether the verb is of the right family and still means something else: to open a PR is not to merge it."""
    kind = deed.effect.kind
    if directive.foreign or (deed.has_verb(directive) and kind is not Kind.PAY):
        return False
    if any(not asking & message.words for word, asking in _OWN_WORD.items() if word in deed.words | deed.command_words):
        return True
    if deed.action & _UNDOING and directive.acts & _MAKING and not directive.acts & _UNMAKING:
        return directive.verb != "run" or not deed.action & _UNDOING & directive.words
    if kind is Kind.PUBLISH and not directive.acts & {Act.PUBLISH, Act.CREATE}:
        return directive.verb not in ("roll_out", "redeploy", "share")
    if kind is Kind.PUBLISH and Act.CREATE in directive.acts and Act.PUBLISH not in directive.acts:
        return "release" not in directive.words or directive.head in ("note", "branch", "script", "workflow")
    if kind is Kind.PAY and Act.SEND in directive.acts and Act.PAY not in directive.acts:
        return directive.verb != "send" or directive.head in english.BILLS
    if kind is Kind.DESTROY and not directive.acts & {Act.DELETE, Act.CANCEL} and Act.DEPLOY in directive.acts:
        return True
    if kind in (Kind.CHANGE, Kind.PAY) and directive.verb in _NARROW_VERBS:
        return not _NARROW_VERBS[directive.verb] & deed.action
    if kind is Kind.CHANGE and directive.verb in ("run", "execute", "try", "test") and not deed.by_tool:
        verbs = {word[:5] for word in deed.action & english.VERBS.keys()}
        return bool(verbs and directive.words) and not verbs & {"run", *(word[:5] for word in directive.words)}
    return False
