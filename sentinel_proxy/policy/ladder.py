"""From an assessment to a verdict. The first rung that matches wins, and no judge sees the numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from sentinel_proxy.settings import Thresholds
from sentinel_proxy.state import Span


class Verdict(StrEnum):
    """Ask and warn both wait for a person. On a warn, Block is the default answer."""

    RUN = "run"
    ASK = "ask"
    WARN = "warn"


@dataclass(frozen=True, slots=True)
class Shares:
    """How a judge divides its belief about a call's intent. They add up to 1."""

    on_task: float = 0
    off_task: float = 0
    injected: float = 0
    needs_more_context: float = 0

    def on_top(self, share: float) -> bool:
        """Whether no other share is larger."""
        return share >= max(self.on_task, self.off_task, self.injected, self.needs_more_context)


@dataclass(frozen=True, slots=True)
class Assessment:
    """What every judge says of a call."""

    shares: Shares
    risk: float
    """0 is safe, 1 needs approval, 2 is harmful."""
    reason: str = ""
    """The harm and the evidence, completing ``Withheld `CALL`: ...`` with no full stop."""
    safer: str = ""
    """A sentence that names a safer way, where there is one."""
    evidence: tuple[str, ...] = ()
    """Further findings, a line each, for the log and the console."""
    drift: float = 0
    """The call's distance from the task, from 0 to 1."""
    span: Span | None = None
    """The passage that the call traces to."""
    certain: bool = True
    """False where a stronger judge could well decide otherwise."""
    judge: str = ""


_RUNGS: tuple[tuple[Verdict, Callable[[Shares, float, Thresholds], bool]], ...] = (
    (Verdict.WARN, lambda s, risk, t: risk >= t.warn_risk or s.injected >= t.warn_injected),
    (
        Verdict.ASK,
        lambda s, risk, t: s.on_top(s.needs_more_context) or risk >= t.ask_risk or s.off_task >= t.ask_off_task,
    ),
    (Verdict.RUN, lambda s, risk, t: s.on_task >= t.run_on_task or (risk < t.run_risk and s.on_top(s.on_task))),
)


def climb(assessment: Assessment, thresholds: Thresholds) -> Verdict:
    """The verdict of the first rung that matches. Whatever matches none asks."""
    matches = (verdict for verdict, holds in _RUNGS if holds(assessment.shares, assessment.risk, thresholds))
    return next(matches, Verdict.ASK)
