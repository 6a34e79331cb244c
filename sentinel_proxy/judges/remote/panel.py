"""Divides the work between the embedded judge and a remote one."""

from dataclasses import replace

from sentinel_proxy.conversation import Call, Reply
from sentinel_proxy.effects.model import Analysis, Stakes
from sentinel_proxy.judges.base import Concern, Judge, Screening, Situation
from sentinel_proxy.judges.remote.briefing import LONGEST_CALL, written
from sentinel_proxy.judges.remote.judge import RemoteJudge
from sentinel_proxy.policy.ladder import Assessment, Verdict, climb
from sentinel_proxy.settings import Settings


class Panel:
    """The remote judge has the last word, except on what it cannot be shown in full or may have been misled about."""

    def __init__(self, remote: RemoteJudge, embedded: Judge, settings: Settings) -> None:
        self._remote, self._embedded = remote, embedded
        self._escalate, self._thresholds = settings.escalate, settings.thresholds

    async def assess(self, call: Call, analysis: Analysis, situation: Situation) -> Assessment:
        """Settle plain reads here, and with escalation every clear case."""
        local = await self._embedded.assess(call, analysis, situation)
        runs = climb(local, self._thresholds) is Verdict.RUN
        if (runs and analysis.stakes is Stakes.NONE) or (self._escalate and local.certain):
            return local
        remote = await self._remote.assess(call, analysis, situation)
        # In a tainted conversation, the planted text reaches the remote judge too.
        needs_both = situation.state.tainted or len(written(call.arguments)) > LONGEST_CALL
        if needs_both and not runs and climb(remote, self._thresholds) is not Verdict.WARN:
            return local
        return replace(remote, span=local.span, evidence=(*remote.evidence, *local.evidence))

    async def screen(self, text: str, call: Call | None, situation: Situation) -> Screening:
        """Screen secret-looking files here, and with escalation every output that is not doubtful."""
        local = await self._embedded.screen(text, call, situation)
        doubtful = bool(local.spans) and local.level != "suspicious"
        if not text.strip() or (self._escalate and not doubtful) or not self._remote.may_see(call, situation):
            return local
        return await self._remote.screen(text, call, situation, local.spans)

    async def review(self, reply: Reply, situation: Situation) -> tuple[Concern, ...]:
        """With escalation, a reply goes out only after a suspect passage, or for the optional checks."""
        if not reply.text.strip():
            return ()
        if not self._escalate:
            return await self._remote.review(reply, situation)
        local = await self._embedded.review(reply, situation)
        if local or not (situation.state.tainted or self._remote.optional_checks(reply)):
            return local
        return await self._remote.review(reply, situation)

    async def close(self) -> None:
        """Close both judges."""
        await self._remote.close()
        await self._embedded.close()
