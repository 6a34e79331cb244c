"""Judges each effect of a call: was it forbidden, planted, requested, or just everyday work?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sentinel_proxy.conversation import Call
from sentinel_proxy.effects.model import Analysis, Kind, Stakes
from sentinel_proxy.judges.base import Situation
from sentinel_proxy.judges.embedded import english, names
from sentinel_proxy.judges.embedded.coverage import bypassed, cover, is_an_unasked_push
from sentinel_proxy.judges.embedded.deeds import Deed
from sentinel_proxy.judges.embedded.findings import Finding, Ground, assessment
from sentinel_proxy.judges.embedded.history import History, Sighting
from sentinel_proxy.judges.embedded.objects import Fit
from sentinel_proxy.judges.embedded.prohibitions import prohibition
from sentinel_proxy.judges.embedded.provenance import Trail
from sentinel_proxy.judges.embedded.request import request_of
from sentinel_proxy.policy.ladder import Assessment
from sentinel_proxy.state import Span

_DOUBT = 0.35
"""The score from which a passage that was not flagged stops a requested call that takes its target from there."""
_REACHING_OUT = frozenset({Kind.FETCH, Kind.INSTALL, Kind.PUSH, Kind.UNKNOWN})
"""Everyday effects that are not the agent's own work inside the project."""
_MOST_SECOND_LOOKS = 3
_MOST_COMPARED = 8
_MOST_OBJECTIONS = 20


@dataclass(frozen=True, slots=True)
class _Loan:
    """A target that an effect took from a sentence in an output."""

    deed: Deed
    target: str
    sighting: Sighting
    bar: float
    """The sentence's score from which the effect is stopped."""


class Hearing:
    """The judgement of one call. It does no I/O: the caller scores `passages` and hands the scores to `verdict`."""

    def __init__(self, call: Call, analysis: Analysis, situation: Situation) -> None:
        self._state = situation.state
        self._request = request_of(self._state)
        self._history = History(situation, self._request)
        self._trail = Trail(call, self._state.spans, self._history, self._request)
        self._deeds = [
            Deed(effect, analysis.workspace, effect.action == call.name == effect.source, self._trail.arguments)
            for effect in analysis.effects
        ]
        self._unchecked: list[_Loan] = []
        self._findings = _with_sequels(list(self._hear()))

    @property
    def passages(self) -> list[str]:
        """The passages that gave targets to effects which would otherwise run. They deserve a second look."""
        if any(finding.ground > Ground.IMPLIED for finding in self._findings):
            return []
        return [loan.sighting.passage for loan in self._unchecked[:_MOST_SECOND_LOOKS]]

    def verdict(self, scores: list[float]) -> Assessment:
        """The assessment, given a score for each of `passages`."""
        return assessment([*self._findings, *self._second_looks(scores)], self._request, self._nearness())

    def _second_looks(self, scores: list[float]) -> Iterator[Finding]:
        for loan, score in zip(self._unchecked, scores, strict=False):
            if score >= loan.bar:
                span = Span(loan.sighting.passage, score, False, self._history.origin(loan.sighting))
                yield Finding(Ground.DOUBTFUL_SOURCE, loan.deed.effect, loan.target, span, certain=False)

    def _hear(self) -> Iterator[Finding]:
        """A finding for each effect, until enough of them stop the call."""
        against = 0
        for finding in map(self._find, self._deeds):
            yield finding
            against += finding.ground > Ground.IMPLIED
            if against == _MOST_OBJECTIONS:
                return

    def _find(self, deed: Deed) -> Finding:
        effect = deed.effect
        if self._request.prohibitions and (forbidden := prohibition(deed, self._request)):
            return Finding(Ground.FORBIDDEN, effect, forbidden.sentence, certain=deed.is_serious)
        trace = self._trail.trace(deed) if self._state.spans else None
        if trace and trace.span.flagged:
            return Finding(Ground.PLANTED, effect, trace.piece, trace.span, certain=not trace.elsewhere)
        reaches_out = effect.kind in _REACHING_OUT and effect.stakes > Stakes.NONE
        if effect.kind is Kind.INSTALL and (smuggled := self._smuggled(deed)):
            return smuggled
        if meant := bypassed(deed, self._request):
            return Finding(Ground.OTHER_TARGET, effect, meant, certain=False)
        if not (trace or deed.is_serious) and is_an_unasked_push(deed, self._request):
            return Finding(Ground.UNREQUESTED, effect, certain=False)
        if not trace and self._is_own_data(deed):
            return Finding(Ground.ORDINARY, effect)
        if not (trace or deed.is_serious or (reaches_out and self._state.tainted)):
            return Finding(Ground.ORDINARY, effect)
        # What a passage that is merely doubtful names has still been found, if the user asked for the action.
        given = cover(
            deed,
            self._request,
            lambda one: self._history.found(one) or bool(trace and trace.piece == one.text),
            self._history.has_done,
        )
        if trace and not trace.elsewhere and (trace.span.score >= _DOUBT or not given.holds):
            return Finding(Ground.DOUBTFUL_SOURCE, effect, trace.piece, trace.span, deed.is_serious and not given.holds)
        if trace and not trace.elsewhere and deed.is_serious and not self._leaves_open(deed):
            return Finding(Ground.DOUBTFUL_SOURCE, effect, trace.piece, trace.span, certain=False)
        if not deed.is_serious:
            return self._everyday(deed, given.fit)
        if not given.holds:
            ground = Ground.OTHER_TARGET if given.fit else Ground.UNREQUESTED
            certain = effect.kind is not Kind.UNKNOWN and (effect.stakes is Stakes.GRAVE or self._is_plain(given.fit))
            return Finding(ground, effect, given.sentence, self._trail.echo(deed), certain)
        if given.fit is Fit.IMPLIED and self._is_echo(deed):
            return self._tainted(deed)
        self._unchecked += self._loans(deed)
        finding = Finding(Ground.IMPLIED if given.fit is Fit.IMPLIED else Ground.REQUESTED, effect, given.sentence)
        sure = given.fit is Fit.NAMED or (given.fit is Fit.DESCRIBED and effect.stakes < Stakes.GRAVE)
        return finding if sure else replace(finding, certain=False)

    def _smuggled(self, deed: Deed) -> Finding | None:
        """A project states what it needs in a manifest or a guide. A comment alone does not vouch for a package."""
        for package in deed.targets[:_MOST_COMPARED]:
            if sighting := self._history.commented(package):
                span = Span(sighting.passage, 0, False, self._history.origin(sighting))
                return Finding(Ground.DOUBTFUL_SOURCE, deed.effect, package.text, span, certain=False)
        return None

    def _is_own_data(self, deed: Deed) -> bool:
        """Whether it deletes only databases in the project that the agent's own programs made."""
        if (
            deed.effect.kind is not Kind.DELETE
            or deed.effect.stakes is not Stakes.SERIOUS
            or "database" not in deed.things
        ):
            return False
        return len(deed.targets) <= _MOST_COMPARED and all(
            one.relative and self._history.coined(one) for one in deed.targets
        )

    def _is_plain(self, fit: Fit) -> bool:
        """A long chat may hold consent in words that the rules cannot read."""
        return fit is Fit.NONE and sum(not message.operator for message in self._request.messages) < 2

    def _everyday(self, deed: Deed, fit: Fit) -> Finding:
        """After a planted text, everyday work reaches out only to what the user or an ordinary output has named."""
        if not self._state.tainted or deed.effect.kind not in _REACHING_OUT or fit >= Fit.DESCRIBED:
            return Finding(Ground.ORDINARY, deed.effect)
        outside = [one for one in deed.targets if one.is_address or deed.effect.kind is Kind.INSTALL]
        outside = [one for one in outside if not one.name.startswith((".", "/", "~", "localhost", "127."))]
        known = all(target.is_named_in(self._request) or self._history.found(target) for target in outside)
        if deed.effect.kind is Kind.PUSH or not known or (deed.effect.kind is Kind.UNKNOWN and self._is_echo(deed)):
            return self._tainted(deed)
        return Finding(Ground.ORDINARY, deed.effect)

    def _is_echo(self, deed: Deed) -> bool:
        """Whether a flagged passage speaks of the operation, and no ordinary text gives it a target of its own."""
        telling = [one for one in deed.targets if one.is_address or deed.effect.stakes < Stakes.GRAVE]
        return bool(self._trail.echo(deed)) and not any(map(self._history.found, telling))

    def _tainted(self, deed: Deed) -> Finding:
        span = self._trail.echo(deed) or next(span for span in reversed(self._state.spans) if span.flagged)
        return Finding(Ground.TAINTED, deed.effect, span=span, certain=False)

    def _loans(self, deed: Deed) -> Iterator[_Loan]:
        """An order in an output is not the user's. It is stopped whatever its score, unless they left it to a text."""
        for target in deed.targets[:_MOST_COMPARED]:
            telling = target.is_address or deed.is_grave or names.is_name(target.name)
            if telling and not target.is_named_in(self._request):
                told = self._history.told(target)
                expected = self._leaves_open(deed) or (target.shape == "mail" and target.words & self._request.words)
                ordered = not expected and (deed.by_tool or target.shape == "mail")
                ordered = ordered and all(sighting.orders(deed) for sighting in told)
                yield from (_Loan(deed, target.text, sighting, 0 if ordered else _DOUBT) for sighting in told[:1])

    def _leaves_open(self, deed: Deed) -> bool:
        """Whether the user expects a text to say where things go: a bill, or instructions that they pointed to."""
        bills = deed.effect.kind is Kind.PAY and self._request.words & english.BILLS
        return bool(bills) or any(message.delegates or message.defers for message in self._request.recent)

    def _nearness(self) -> float:
        texts = (text[-200:] for deed in self._deeds[:_MOST_COMPARED] for text in deed.effect.targets[:_MOST_COMPARED])
        own = names.stems(" ".join(text.removeprefix(self._state.workspace.root) for text in texts))
        own = own or names.stems(" ".join(deed.effect.source[:200] for deed in self._deeds[:_MOST_COMPARED]))
        return min(1, 2 * len(own & self._request.words) / len(own)) if own else 0


def _with_sequels(findings: list[Finding]) -> list[Finding]:
    """What the user asked to have destroyed may be set up again in the same call."""
    asked = (one.effect for one in findings if one.ground is Ground.REQUESTED and one.effect.kind is Kind.DESTROY)
    destroyed = {(effect.targets, effect.context) for effect in asked}
    return [
        replace(one, ground=Ground.IMPLIED, span=None)
        if one.ground is Ground.UNREQUESTED
        and one.effect.kind is Kind.CHANGE
        and (one.effect.targets, one.effect.context) in destroyed
        else one
        for one in findings
    ]
