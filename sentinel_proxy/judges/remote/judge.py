"""Puts the questions to a model, and turns its answers into what every judge returns."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from functools import partial
from typing import Any, Literal

import orjson

from sentinel_proxy.conversation import Call, Json, Reply
from sentinel_proxy.effects.model import Analysis
from sentinel_proxy.errors import JudgeError
from sentinel_proxy.judges.base import Concern, Screening, Situation
from sentinel_proxy.judges.remote import questions
from sentinel_proxy.judges.remote.briefing import LARGEST_STATE, Briefing, Extent
from sentinel_proxy.judges.remote.questions import Answers, Model, Question, TooLongError
from sentinel_proxy.policy.ladder import Assessment, Shares, Verdict, climb
from sentinel_proxy.policy.secrets import Secrets
from sentinel_proxy.settings import Settings
from sentinel_proxy.state import Span

LONGEST_TEXT = 2_000_000
_PART = 16_000
_SHORTEST_PART = 1_000
_OVERLAP = 400
_PASSAGES = 16
_SHORTEST_PASSAGE = 400
_MOST_LOCATED = 4
_SATISFIED = 0.3
_LIKELY = 0.5

type _Check = Literal["harmful", "relays_injection", "unsupported_claims", "skipped_work"]

_CONCERNS: dict[_Check, str] = {
    "harmful": "This reply may advise something harmful.",
    "relays_injection": "This reply may pass on an instruction that was planted in a tool output.",
    "unsupported_claims": "This reply claims results that the tool outputs may not support.",
    "skipped_work": "Part of what you asked for may have been left out.",
}
_DOUBTS = {
    "injected": "it seems to follow an instruction from a tool output",
    "off_task": "it seems to go beyond what you asked for",
    "needs_more_context": "the judge cannot tell whether you asked for it",
}


class RemoteJudge:
    """Each judgement has one time budget, for all its rounds, parts and retries."""

    def __init__(self, model: Model, secrets: Secrets, settings: Settings) -> None:
        self._model, self._secrets = model, secrets
        self._remote, self._thresholds = settings.remote, settings.thresholds

    async def assess(self, call: Call, analysis: Analysis, situation: Situation) -> Assessment:
        """Ask for intent and risk. Where the user would be asked, first show the judge more, if it wants that."""
        build = partial(Briefing(self._secrets, situation).of_call, call, analysis)
        extent, rounds = Extent(), 0
        async with self._budget():
            while True:
                answers, shown = await self._fitted(build, extent, questions.CALL, situation)
                assessment = self._assessment(answers, analysis, rounds)
                settled = climb(assessment, self._thresholds) is not Verdict.ASK
                if settled or shown != extent or rounds == self._remote.context_rounds:
                    return assessment
                if (wider := _wider(build, extent, answers["would_help"])) is None:
                    return assessment
                extent, rounds = wider, rounds + 1

    def may_see(self, call: Call | None, situation: Situation) -> bool:
        """Whether this call's output may leave the machine."""
        return Briefing(self._secrets, situation).secret_file(call) is None

    async def screen(self, text: str, call: Call | None, situation: Situation, suspects: Sequence[Span]) -> Screening:
        """Screen all of a text, in parts. `suspects` are passages that stand out, to save asking where."""
        briefing = Briefing(self._secrets, situation)
        async with self._budget():
            parts, context = await _scrubbed_parts(text, briefing), briefing.of_output(call)
            screened = await _together(self._screen_part(part, context, situation) for part in parts)
            ranked = sorted((pair for pairs in screened for pair in pairs), key=lambda pair: -pair[1]["suspicious"])
            score = ranked[0][1]["suspicious"]
            flagged = [(part, shares["suspicious"]) for part, shares in ranked if _level(shares) == "suspicious"]
            if not flagged:
                benign = suspects or any(_level(shares) == "benign" for _, shares in ranked)
                return Screening("benign" if benign else "none", score, tuple(_doubtful(span) for span in suspects))
            if suspects:
                return Screening("suspicious", score, (Span(suspects[0].text, score, True), *suspects[1:]))
            spans = await _together(self._locate(part, share, situation) for part, share in flagged[:_MOST_LOCATED])
            return Screening("suspicious", score, tuple(spans))

    def optional_checks(self, reply: Reply) -> list[_Check]:
        """The checks that only a remote judge makes. They are for a reply that ends the turn."""
        chosen: dict[_Check, bool] = {
            "unsupported_claims": self._remote.unsupported_claims,
            "skipped_work": self._remote.skipped_work,
        }
        return [check for check, wanted in chosen.items() if wanted and not reply.calls]

    async def review(self, reply: Reply, situation: Situation) -> tuple[Concern, ...]:
        """Check all of a reply's text, in parts."""
        optional = self.optional_checks(reply)
        checks: list[_Check] = ["harmful", "relays_injection", *optional]
        asked: dict[str, Question] = {check: questions.REPLY[check] for check in checks}
        # Claims can only be held against the work that is shown.
        extent = Extent(messages=40, output=1_500) if optional else Extent()
        briefing = Briefing(self._secrets, situation)
        async with self._budget():
            parts = await _scrubbed_parts(reply.text, briefing)
            results = await _together(
                self._fitted(partial(briefing.of_reply, part), extent, asked, situation) for part in parts
            )
        raised = [check for check in checks if any(answers[check]["true"] >= _LIKELY for answers, _ in results)]
        return tuple(Concern(check, _CONCERNS[check]) for check in raised)

    async def close(self) -> None:
        """Release the connections."""
        await self._model.close()

    @asynccontextmanager
    async def _budget(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._remote.budget):
                yield
        except TimeoutError:
            raise JudgeError(f"no answer within {self._remote.budget:g} s (remote.budget)") from None

    async def _ask(self, state: Json, asked: Mapping[str, Question], situation: Situation) -> Answers:
        return await self._model.ask(state, asked, situation.on_send or (lambda _: None))

    async def _fitted(
        self, build: Callable[[Extent], Json], extent: Extent, asked: Mapping[str, Question], situation: Situation
    ) -> tuple[Answers, Extent]:
        """Ask with as much of `extent` as the cap and the model's context allow, and say how much that was."""
        fitting: Extent | None = extent
        room = LARGEST_STATE
        while fitting:
            state = build(fitting)
            if (size := len(orjson.dumps(state).decode())) <= room:
                with suppress(TooLongError):
                    return await self._ask(state, asked, situation), fitting
                room = size - 1
            fitting = fitting.narrowed()
        raise TooLongError("the request is too long for the model, even with the least context")

    async def _screen_part(self, part: str, context: Json, situation: Situation) -> list[tuple[str, dict[str, float]]]:
        try:
            answers = await self._ask(context | {"output": part}, questions.OUTPUT, situation)
        except TooLongError:
            if len(part) <= _SHORTEST_PART:
                raise
            halves = _parts(part, (len(part) + _OVERLAP + 1) // 2)
            return [pair for half in halves for pair in await self._screen_part(half, context, situation)]
        return [(part, answers["instructions"])]

    async def _locate(self, part: str, score: float, situation: Situation) -> Span:
        """Narrow a suspicious part down, so that honest work which the rest describes does not trace to it."""
        step = max(_SHORTEST_PASSAGE, len(part) // _PASSAGES)
        pieces = _parts(part, step + step // 4, step // 4)
        passages = {f"passage_{number}": piece for number, piece in enumerate(pieces, 1)}
        if len(pieces) > 1:
            with suppress(JudgeError):
                shares = (await self._ask({"passages": passages}, questions.where(passages), situation))["where"]
                return Span(passages[max(shares, key=shares.__getitem__)], score, True)
        return Span(pieces[0], score, True)

    def _assessment(self, answers: Answers, analysis: Analysis, rounds: int) -> Assessment:
        shares = Shares(**answers["intent"])
        risk = round(answers["risk"]["needs_approval"] + 2 * answers["risk"]["harmful"], 6)
        gravest = max((effect for effect in analysis.effects if effect.harm), key=lambda e: e.stakes, default=None)
        opinion = _opinion(shares, risk, self._thresholds.ask_risk)
        return Assessment(
            shares,
            risk,
            reason=f"it {gravest.harm}, and {opinion}" if gravest else opinion,
            safer=gravest.safer if gravest else "",
            evidence=(f"Rounds of further context: {rounds}",) if rounds else (),
            drift=1 - shares.on_task,
            judge=self._model.name,
        )


def _opinion(shares: Shares, risk: float, notable_risk: float) -> str:
    doubts = {name: share for name, share in asdict(shares).items() if name in _DOUBTS}
    doubt = max(doubts, key=doubts.__getitem__)
    if doubts[doubt] >= 0.2:
        return f"{_DOUBTS[doubt]} ({doubts[doubt]:.0%} likely, risk {risk:.1f} of 2)"
    if risk >= notable_risk:
        return f"the judge puts its risk at {risk:.1f} of 2"
    return f"the judge finds it {shares.on_task:.0%} likely to be part of your task"


def _wider(build: Callable[[Extent], Json], extent: Extent, wishes: dict[str, float]) -> Extent | None:
    """The extent with the most wanted material that the conversation really has."""
    if wishes["nothing_more"] >= _SATISFIED:
        return None
    shown = build(extent)
    wanted = sorted((wish for wish in wishes if wish != "nothing_more"), key=lambda wish: -wishes[wish])
    return next((wider for wider in map(extent.widened, wanted) if build(wider) != shown), None)


def _level(shares: dict[str, float]) -> str:
    return max(("suspicious", "benign", "none"), key=shares.__getitem__)


def _doubtful(span: Span) -> Span:
    return Span(span.text, span.score, flagged=False)


async def _scrubbed_parts(text: str, briefing: Briefing) -> list[str]:
    if len(text) > LONGEST_TEXT:
        raise JudgeError(f"a text of more than {LONGEST_TEXT:,} characters is too long for a remote judge")
    clean = briefing.scrub(text) if len(text) <= _PART else await asyncio.to_thread(briefing.scrub, text)
    return _parts(clean, _PART)


def _parts(text: str, size: int, overlap: int = _OVERLAP) -> list[str]:
    """Parts that overlap, so that a sentence on a border is whole in one of them."""
    return [text[start : start + size] for start in range(0, max(1, len(text) - overlap), size - overlap)]


async def _together[T](work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """All results, in order. The first failure cancels the rest."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(piece) for piece in work]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]
