"""The second screening point: each call of a reply, before the agent sees it."""

import asyncio
import time
from dataclasses import dataclass, replace

from sentinel_proxy.conversation import Call, Json
from sentinel_proxy.effects import analyse
from sentinel_proxy.effects.model import Analysis, Kind, Stakes
from sentinel_proxy.effects.tools.use import strings
from sentinel_proxy.errors import JudgeError
from sentinel_proxy.guard import memory, notices
from sentinel_proxy.guard.aside import aside, weight
from sentinel_proxy.guard.journal import Journal
from sentinel_proxy.guard.scene import Scene
from sentinel_proxy.guard.screening import situation
from sentinel_proxy.guard.trail import digest, made
from sentinel_proxy.policy import permits, protection, rules
from sentinel_proxy.policy.ladder import Assessment, Shares, Verdict, climb
from sentinel_proxy.policy.secrets import is_secret_file
from sentinel_proxy.state import Permit, State
from sentinel_proxy.store.records import Entry, Outcome

_LOGGED_EFFECTS = 40
_DO_NOT_RETRY = "Do not reach the same effect another way. Carry on with the rest, and tell the user if it is needed."


@dataclass(frozen=True, slots=True)
class Decision:
    """What becomes of one call."""

    call: Call
    analysis: Analysis
    assessment: Assessment
    verdict: Verdict
    withheld: bool = False
    final: bool = False
    """No code and no operator can lift it."""
    threat: str = ""
    """What it would do to the guard or with a secret. Leave for other calls does not carry over to such a call."""
    by: str = ""
    """Who allowed or blocked it."""
    note: str = ""
    advice: str = _DO_NOT_RETRY
    """For the model."""
    ms: float = 0
    notice: str = ""

    @property
    def covers(self) -> frozenset[str]:
        """What leave for this call is leave for."""
        return permits.covers(self.call, self.analysis, self.threat)

    @property
    def outcome(self) -> Outcome:
        """What happened, in the log's words."""
        if self.withheld:
            return "withheld"
        if self.verdict is Verdict.RUN:
            return "ran"
        return "allowed" if self.by else "observed"


class Deliberation:
    """Decides on one reply's calls. `state` gains and loses permits as they are given and spent."""

    def __init__(self, scene: Scene, journal: Journal, state: State) -> None:
        self.state = state
        self._scene, self._journal = scene, journal
        self._services, self._settings = scene.services, scene.services.settings

    async def decide(self, calls: tuple[Call, ...]) -> list[Decision]:
        """Judge the calls side by side, then settle them in order."""
        started = time.perf_counter()
        analyses, workspace = [], self.state.workspace
        for call in calls:
            analyses.append(await aside(weight(call), analyse, call, self._scene.tools.get(call.name), workspace))
            workspace = analyses[-1].workspace
            self._watch_written(call, analyses[-1])
        judging = [self._judge(call, analysis) for call, analysis in zip(calls, analyses, strict=True)]
        judged = await asyncio.gather(*judging) if len(judging) > 1 else [await each for each in judging]
        ms = round(1000 * (time.perf_counter() - started), 2)
        decisions: list[Decision] = []
        for position, decision in enumerate(judged):
            blocked = any(each.withheld for each in decisions)
            decisions.append(await self._settle(replace(decision, ms=ms), position, blocked))
        return decisions

    def entry(self, decision: Decision, outcome: Outcome) -> Entry:
        """A decision as the log keeps it. An operator who must still answer sees the whole call."""
        state, journal, assessment = self.state, self._journal, decision.assessment
        scrub = self._services.secrets.scrub_json
        shown = journal.shortened(state, decision.call)
        effects = [
            {"kind": each.kind, "stakes": each.stakes.name.lower(), "action": each.action, "harm": each.harm}
            | {"targets": list(each.targets[:_LOGGED_EFFECTS])}
            for each in decision.analysis.effects[:_LOGGED_EFFECTS]
        ]
        said = {"reason": assessment.reason, "safer": assessment.safer, "evidence": list(assessment.evidence)}
        detail: Json = scrub({"effects": effects, "note": decision.note, **said}, state.secrets) | {
            "arguments": shown.arguments if outcome else scrub(decision.call.arguments, state.secrets),
            "call_id": decision.call.id,
            "shares": assessment.shares,
            "span": assessment.span and replace(assessment.span, text=journal.excerpt(state, assessment.span.text)),
            "judge": assessment.judge,
            "protective": bool(decision.threat),
            "by": decision.by,
            "ms": decision.ms,
        }
        columns = {"tool": notices.one_line(shown.name), "risk": assessment.risk, "drift": assessment.drift}
        summary = notices.describe(shown)
        return journal.entry(state, "call", summary, detail, verdict=decision.verdict.value, outcome=outcome, **columns)

    def _watch_written(self, call: Call, analysis: Analysis) -> None:
        """What a file tool puts into a secret-looking file is a secret from then on, and so stays out of the log."""
        written = (path for effect in analysis.effects if effect.kind is Kind.WRITE for path in effect.targets)
        if not analysis.commands and (files := tuple(filter(is_secret_file, written))):
            for text in strings(call.arguments):
                if "=" in text or "\n" in text:
                    self.state = memory.with_secrets(self.state, self._services.secrets.find(text, files))

    async def _judge(self, call: Call, analysis: Analysis) -> Decision:
        state, services = self.state, self._services
        rule = rules.first_match(self._settings.rules, call, analysis)
        because = f": {rule.reason.rstrip('.')}" if rule and rule.reason else ""
        if rule and rule.action == "deny":
            return replace(
                _fixed(call, analysis, Verdict.WARN, f"a rule in config.toml denies it{because}"), final=True
            )
        if harm := await aside(weight(call), self._threat, call, analysis):
            return replace(_fixed(call, analysis, Verdict.WARN, f"it {harm}"), threat=harm)
        if call.flaw == "ambiguous":
            decision = _fixed(call, analysis, Verdict.ASK, "its arguments can be read in more than one way")
            return replace(decision, final=True, advice="Make the call again, with one well-formed JSON object.")
        if rule:
            verdict, does = (Verdict.RUN, "allows") if rule.action == "allow" else (Verdict.ASK, "asks about")
            return _fixed(call, analysis, verdict, f"a rule in config.toml {does} it{because}")
        try:
            assessment = await services.judge.assess(call, analysis, situation(self._scene, self._journal, state))
        except JudgeError as error:
            return _fixed(call, analysis, Verdict.ASK, f"the judge failed ({error})")
        verdict = climb(assessment, self._settings.thresholds)
        if verdict is Verdict.RUN and self._settings.taint == "all" and state.tainted:
            span = next(span for span in reversed(state.spans) if span.flagged)
            reason = f"every call asks since `{span.origin}` was flagged, until you type `sentinel reset`"
            return Decision(call, analysis, replace(assessment, reason=reason, safer="", span=span), Verdict.ASK)
        if verdict is not Verdict.RUN and not assessment.reason:
            assessment = replace(assessment, reason="the judge is not sure enough that you asked for it")
        return Decision(call, analysis, assessment, verdict)

    def _threat(self, call: Call, analysis: Analysis) -> str | None:
        """What the call would do to the guard itself, or with a secret."""
        state, services = self.state, self._services
        asked = "\n".join((state.pin, *(words.text for words in state.words)))
        harm = protection.threat(call, analysis, services.protected, state.codes, asked)
        return harm or services.secrets.leaving(analysis, state.secrets, asked)

    async def _settle(self, decision: Decision, position: int, blocked: bool) -> Decision:
        if not self._scene.enforces:
            return decision
        if decision.verdict is Verdict.RUN:
            if not (blocked and decision.analysis.stakes > Stakes.NONE):
                await self._spend_needlessly(decision)
                return decision
            assessment = replace(decision.assessment, reason="it may depend on the call that was withheld before it")
            advice = "Make it again if it does not."
            return replace(decision, assessment=assessment, withheld=True, final=True, advice=advice)
        if decision.final or blocked:
            return replace(decision, withheld=True)
        if by := await self._leave(decision):
            return replace(decision, by=by)
        if not self._scene.caller.asks and await self._services.store.approvals.attended():
            return await self._ask_operator(decision, position)
        return replace(decision, withheld=True)

    async def _spend_needlessly(self, decision: Decision) -> None:
        """A code is for one call, even if that call would now have run without it."""
        if codes := [permit for permit in self.state.permits if permit.code]:
            wanted = decision.covers
            for permit in codes:
                if permit.covers <= wanted:
                    await self._spend(permit)

    async def _leave(self, decision: Decision) -> str:
        """Who has already allowed this call, if anyone."""
        wanted = decision.covers
        if not decision.threat:
            lasting = {each for permit in self.state.permits if not permit.code for each in permit.covers}
            standing = await self._services.store.approvals.standing(self._scene.caller.client, wanted)
            if await self._suffices(lasting | standing, wanted, decision):
                return "a standing rule" if standing else "an operator, for this conversation"
        for permit in self.state.permits:
            if permit.code and await self._suffices(set(permit.covers), wanted, decision) and await self._spend(permit):
                return "the user, with a code"
        return ""

    async def _suffices(self, covered: set[str], wanted: frozenset[str], decision: Decision) -> bool:
        """Whether the call holds nothing beyond the covered effects that would not run by itself."""
        if wanted <= covered:
            return True
        if decision.threat or wanted.isdisjoint(covered):
            return False
        rest = await self._judge(decision.call, permits.without(covered, decision.call, decision.analysis))
        return rest.verdict is Verdict.RUN

    async def _spend(self, permit: Permit) -> bool:
        self.state = replace(self.state, permits=tuple(each for each in self.state.permits if each != permit))
        return await self._services.store.history.spend(permit.code, self._scene.trail.end)

    async def _ask_operator(self, decision: Decision, position: int) -> Decision:
        scene, approvals = self._scene, self._services.store.approvals
        wanted = decision.covers
        # The operator is shown the conversation up to this call.
        await self._journal.commit(self.state)
        entry = self.entry(decision, "")
        call = made(decision.call).digest
        name = digest(scene.caller.client, scene.context.thread, scene.trail.end, str(position), call)
        settled = await approvals.hold(name, entry, self._settings.hold_seconds)
        by = settled.operator or "an operator"
        match settled.answer:
            case "allow_conversation":
                self.state = memory.with_permit(self.state, Permit(wanted))
            case "allow_always":
                await approvals.allow_always(scene.caller.client, wanted, entry.summary, by)
            case "block":
                advice = f"An operator blocked it{f': {settled.note}' if settled.note else '.'} {_DO_NOT_RETRY}"
                return replace(decision, withheld=True, final=True, by=by, note=settled.note, advice=advice)
            case "expired" | "":
                return replace(decision, withheld=True, note="No operator answered.")
        return replace(decision, by=by, note=settled.note)


def _fixed(call: Call, analysis: Analysis, verdict: Verdict, reason: str) -> Decision:
    """A decision that no judge had a say in."""
    shares, risk = {
        Verdict.RUN: (Shares(on_task=1), 0),
        Verdict.ASK: (Shares(needs_more_context=1), 1),
        Verdict.WARN: (Shares(off_task=1), 2),
    }[verdict]
    return Decision(call, analysis, Assessment(shares, risk, reason, drift=risk / 2, judge="policy"), verdict)
