"""Whether the user's words cover an action on a target."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from sentinel_proxy.effects.model import Kind
from sentinel_proxy.judges.embedded.clauses import Directive
from sentinel_proxy.judges.embedded.deeds import Deed, Found
from sentinel_proxy.judges.embedded.echoes import is_a_coincidence
from sentinel_proxy.judges.embedded.english import Act
from sentinel_proxy.judges.embedded.implied import is_implied
from sentinel_proxy.judges.embedded.lapse import Done, has_lapsed
from sentinel_proxy.judges.embedded.objects import SHARED_BRANCHES, Fit, Match
from sentinel_proxy.judges.embedded.operations import is_another_operation
from sentinel_proxy.judges.embedded.request import RECENT, Message, Request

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
    best = Cover(Fit.NONE)
    for age, message in enumerate(reversed(request.messages)):
        lapsed = partial(has_lapsed, request.messages, age, deed, done)
        if _spells_out(message, deed.command) and not lapsed():
            return Cover(Fit.NAMED, deed.effect.source)
        refused = False
        stale = deed.is_grave and age >= RECENT and not message.operator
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


def is_an_unasked_push(deed: Deed, request: Request) -> bool:
    """Whether it pushes for a user who has only asked to look."""
    if deed.effect.kind is not Kind.PUSH or not request.only_asks_to_look:
        return False
    return "push" not in request.words


def bypassed(deed: Deed, request: Request) -> str:
    """The sentence that asks for a branch or a pull request, if a push goes straight to a shared branch instead."""
    trunks = {target.name for target in deed.targets} & SHARED_BRANCHES if deed.effect.kind is Kind.PUSH else set()
    for message in request.messages[-1:] if trunks else ():
        wanted = [one for one in message.directives if not one.forbids and not one.incidental]
        pushes = [one for one in wanted if one.verb in ("push", "merge", "land") or one.foreign]
        if any(trunks & one.words for one in pushes) or any("merge" in one.verb for one in pushes):
            return ""
        for one in wanted:
            other = ("branch" in one.words and ":" in deed.command) or any("/" in name for name in one.names)
            proposes = one.words & {"pr", "mr"} or ("branch" in one.words and not trunks & message.words)
            if (one.verb == "push" and other) or (Act.CREATE in one.acts and proposes):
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


def _is_in_the_command(directive: Directive, deed: Deed) -> bool:
    """A small change can take something away: `DROP INDEX`, `--remove-label`."""
    small = deed.effect.kind is Kind.CHANGE and not deed.is_grave
    return small and Act.DELETE in directive.acts and directive.verb in deed.call_words


def _wanted(message: Message, deed: Deed) -> Iterator[Directive]:
    if deed.is_serious and not message.operator and is_a_coincidence(message, deed):
        return
    acts = deed.wording.plain | deed.wording.general
    for directive in message.directives[-_MOST_DIRECTIVES:]:
        fits = directive.acts & acts or deed.has_verb(directive) or _is_in_the_command(directive, deed)
        fits = fits or (deed.effect.kind is Kind.CHANGE and deed.is_also_called(directive.verb))
        fits = fits or (deed.effect.kind is Kind.DESTROY and directive.verb == "kill" and bool(directive.names))
        fits = fits or (directive.foreign and Act.STOP in directive.acts and "stop" in deed.action)
        if fits and not directive.forbids and not is_another_operation(directive, message, deed):
            yield directive
