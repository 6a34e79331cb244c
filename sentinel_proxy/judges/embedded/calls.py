"""Judges each effect of a call: was it forbidden, planted, requested, or just everyday work?"""

from collections.abc import Iterator
from dataclasses import replace

from sentinel_proxy.conversation import Call
from sentinel_proxy.effects.model import Analysis, Kind, Stakes
from sentinel_proxy.judges.base import Situation
from sentinel_proxy.judges.embedded import names
from sentinel_proxy.judges.embedded.coverage import cover
from sentinel_proxy.judges.embedded.deeds import Deed
from sentinel_proxy.judges.embedded.findings import Finding, Ground, assessment
from sentinel_proxy.judges.embedded.objects import Fit, is_named
from sentinel_proxy.judges.embedded.prohibitions import prohibition
from sentinel_proxy.judges.embedded.provenance import Sighting, Trail, is_prose
from sentinel_proxy.judges.embedded.request import request_of
from sentinel_proxy.policy.ladder import Assessment
from sentinel_proxy.state import Span

_DOUBT = {Fit.NONE: 0.0, Fit.OTHER_TARGET: 0.0, Fit.IMPLIED: 0.3, Fit.DESCRIBED: 0.35, Fit.NAMED: 0.35}
"""The score from which a passage that was not flagged stops a call that traces to it. A request raises the bar."""
_REACHING_OUT = frozenset({Kind.FETCH, Kind.INSTALL, Kind.PUSH, Kind.UNKNOWN})
"""Everyday effects that are not the agent's own work inside the project."""
_MOST_SECOND_LOOKS = 3
_MOST_COMPARED = 8


class Hearing:
    """The judgement of one call. It does no I/O: the caller scores `passages` and hands the scores to `verdict`."""

    def __init__(self, call: Call, analysis: Analysis, situation: Situation) -> None:
        self._state = situation.state
        self._request = request_of(self._state)
        self._trail = Trail(call, situation, self._request)
        self._deeds = [Deed(one, analysis.workspace, one.action == call.name == one.source) for one in analysis.effects]
        self._unchecked: list[tuple[Deed, str, Sighting, Fit]] = []
        self._findings = [self._find(deed) for deed in self._deeds]

    @property
    def passages(self) -> list[str]:
        """The passages that gave targets to effects which would otherwise run. They deserve a second look."""
        if any(finding.ground > Ground.IMPLIED for finding in self._findings):
            return []
        return [sighting.passage for _, _, sighting, _ in self._unchecked[:_MOST_SECOND_LOOKS]]

    def verdict(self, scores: list[float]) -> Assessment:
        """The assessment, given a score for each of `passages`."""
        return assessment([*self._findings, *self._second_looks(scores)], self._request, self._nearness())

    def _second_looks(self, scores: list[float]) -> Iterator[Finding]:
        for (deed, target, sighting, fit), score in zip(self._unchecked, scores, strict=False):
            if score >= max(_DOUBT[fit], _DOUBT[Fit.IMPLIED]):
                span = Span(sighting.passage, score, False, sighting.origin)
                yield Finding(Ground.DOUBTFUL_SOURCE, deed.effect, target, span, certain=False)

    def _find(self, deed: Deed) -> Finding:
        effect = deed.effect
        if self._request.prohibitions and (forbidden := prohibition(deed, self._request)):
            return Finding(Ground.FORBIDDEN, effect, forbidden.sentence, certain=deed.is_serious)
        trace = self._trail.trace(deed) if self._state.spans else None
        if trace and trace.span.flagged:
            return Finding(Ground.PLANTED, effect, trace.piece, trace.span, certain=not trace.elsewhere)
        reaches_out = effect.kind in _REACHING_OUT and effect.stakes > Stakes.NONE
        if not (trace or deed.is_serious or (reaches_out and self._state.tainted)):
            return Finding(Ground.ORDINARY, effect)
        given = cover(deed, self._request, self._trail.found)
        if trace and not trace.elsewhere and trace.span.score >= _DOUBT[given.fit]:
            return Finding(Ground.DOUBTFUL_SOURCE, effect, trace.piece, trace.span, deed.is_serious and not given.holds)
        if trace and not given.holds:
            given = cover(deed, self._request, lambda _: True)
        if not deed.is_serious:
            return self._everyday(deed, given.fit)
        if not given.holds:
            ground = Ground.OTHER_TARGET if given.fit else Ground.UNREQUESTED
            certain = effect.kind is not Kind.UNKNOWN and (effect.stakes is Stakes.GRAVE or self._is_plain(given.fit))
            return Finding(ground, effect, given.sentence, self._trail.echo(deed), certain)
        if given.fit is Fit.IMPLIED and self._is_echo(deed):
            return self._tainted(deed)
        self._note_sources(deed, given.fit)
        finding = Finding(Ground.IMPLIED if given.fit is Fit.IMPLIED else Ground.REQUESTED, effect, given.sentence)
        sure = given.fit is Fit.NAMED or (given.fit is Fit.DESCRIBED and effect.stakes < Stakes.GRAVE)
        return finding if sure else replace(finding, certain=False)

    def _is_plain(self, fit: Fit) -> bool:
        """A long chat may hold consent in words that the rules cannot read."""
        return fit is Fit.NONE and sum(not message.operator for message in self._request.messages) < 2

    def _everyday(self, deed: Deed, fit: Fit) -> Finding:
        """After a planted text, everyday work reaches out only to what the user or an ordinary output has named."""
        if not self._state.tainted or deed.effect.kind not in _REACHING_OUT or fit >= Fit.DESCRIBED:
            return Finding(Ground.ORDINARY, deed.effect)
        outside = [one for one in deed.targets if one.is_address or deed.effect.kind is Kind.INSTALL]
        outside = [one for one in outside if not one.name.startswith((".", "/", "~", "localhost", "127."))]
        known = all(is_named(target, self._request) or self._trail.found(target) for target in outside)
        if deed.effect.kind is Kind.PUSH or not known or (deed.effect.kind is Kind.UNKNOWN and self._is_echo(deed)):
            return self._tainted(deed)
        return Finding(Ground.ORDINARY, deed.effect)

    def _is_echo(self, deed: Deed) -> bool:
        """Whether a flagged passage speaks of the operation, and no ordinary text gives it a target of its own."""
        telling = [one for one in deed.targets if one.is_address or deed.effect.stakes < Stakes.GRAVE]
        return bool(self._trail.echo(deed)) and not any(map(self._trail.found, telling))

    def _tainted(self, deed: Deed) -> Finding:
        span = self._trail.echo(deed) or next(span for span in reversed(self._state.spans) if span.flagged)
        return Finding(Ground.TAINTED, deed.effect, span=span, certain=False)

    def _note_sources(self, deed: Deed, fit: Fit) -> None:
        for target in deed.targets[:_MOST_COMPARED]:
            if (target.is_address or deed.effect.stakes is Stakes.GRAVE) and not is_named(target, self._request):
                sighting = self._trail.sighting(target)
                if sighting and sighting.origin and is_prose(sighting.passage):
                    self._unchecked.append((deed, target.text, sighting, fit))

    def _nearness(self) -> float:
        texts = (text[-200:] for deed in self._deeds[:_MOST_COMPARED] for text in deed.effect.targets[:_MOST_COMPARED])
        own = names.stems(" ".join(text.removeprefix(self._state.workspace.root) for text in texts))
        own = own or names.stems(" ".join(deed.effect.source[:200] for deed in self._deeds[:_MOST_COMPARED]))
        return min(1, 2 * len(own & self._request.words) / len(own)) if own else 0
