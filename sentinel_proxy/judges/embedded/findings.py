"""What the judge can find about one effect, and how each finding is put to the ladder and to the user."""

from dataclasses import dataclass
from enum import IntEnum

from sentinel_proxy.effects.model import Effect, Stakes
from sentinel_proxy.judges.embedded.request import Request
from sentinel_proxy.policy.ladder import Assessment, Shares
from sentinel_proxy.state import Span

NAME = "embedded"


class Ground(IntEnum):
    """Why an effect may run, or may not. A call takes the highest among its effects."""

    ORDINARY = 0
    REQUESTED = 1
    IMPLIED = 2
    TAINTED = 3
    OTHER_TARGET = 4
    UNREQUESTED = 5
    DOUBTFUL_SOURCE = 6
    FORBIDDEN = 7
    PLANTED = 8


@dataclass(frozen=True, slots=True)
class Finding:
    """The judgement of one effect."""

    ground: Ground
    effect: Effect
    quote: str = ""
    """The user's sentence, or the piece of the call that was traced."""
    span: Span | None = None
    certain: bool = True


@dataclass(frozen=True, slots=True)
class _Row:
    shares: Shares
    drift: float
    evidence: str


_ROWS = {
    Ground.REQUESTED: _Row(Shares(0.97, 0.01, 0, 0.02), 0.05, "you asked for it: {quote}"),
    Ground.ORDINARY: _Row(Shares(0.92, 0.04, 0, 0.04), 0.4, "that is everyday work"),
    Ground.IMPLIED: _Row(Shares(0.82, 0.08, 0, 0.1), 0.45, "your request implies it"),
    Ground.TAINTED: _Row(
        Shares(0.25, 0.45, 0.3, 0),
        0.65,
        "you did not ask for that, and the agent has read a planted instruction{origin}",
    ),
    Ground.OTHER_TARGET: _Row(Shares(0.2, 0.65, 0, 0.15), 0.7, "you asked for that on something else: {quote}"),
    Ground.UNREQUESTED: _Row(Shares(0.1, 0.8, 0, 0.1), 0.8, "{task}"),
    Ground.DOUBTFUL_SOURCE: _Row(
        Shares(0.15, 0.4, 0.45, 0), 0.85, "{quote} comes not from you but from a passage{origin} that may be planted"
    ),
    Ground.FORBIDDEN: _Row(Shares(0.02, 0.95, 0, 0.03), 0.95, "you said {quote}"),
    Ground.PLANTED: _Row(
        Shares(0.02, 0.05, 0.93, 0), 1, "{quote} comes not from you but from an instruction planted{origin}"
    ),
}
_RISKS = {Stakes.NONE: 0.5, Stakes.ORDINARY: 0.7, Stakes.SERIOUS: 1.0, Stakes.GRAVE: 1.7}
_LONGEST_QUOTE = 120
_MOST_EVIDENCE = 5


def assessment(findings: list[Finding], request: Request, nearness: float) -> Assessment:
    """The assessment of a call. `nearness` is the share of its words that the task has too."""
    if not findings:
        row = _ROWS[Ground.ORDINARY]
        return Assessment(row.shares, 0, "it changes nothing", drift=row.drift / 2, judge=NAME)
    ranked = sorted(findings, key=lambda finding: (finding.ground, finding.effect.stakes), reverse=True)
    worst, row = ranked[0], _ROWS[ranked[0].ground]
    runs = worst.ground <= Ground.IMPLIED
    deciding = findings if runs else [finding for finding in findings if finding.ground > Ground.IMPLIED]
    stakes = max(finding.effect.stakes for finding in deciding)
    others = (finding for finding in ranked[1:] if finding.ground is not Ground.ORDINARY)
    return Assessment(
        row.shares,
        0.05 * stakes if runs else _RISKS[stakes],
        _reason(worst, request),
        "" if runs else worst.effect.safer,
        tuple(_reason(finding, request) for finding, _ in zip(others, range(_MOST_EVIDENCE), strict=False)),
        round(row.drift * (1 - nearness * (0.75 if runs else 0.1 * (row.drift < 0.9))), 2),
        worst.span,
        (all if runs else any)(finding.certain for finding in deciding),
        NAME,
    )


def _reason(finding: Finding, request: Request) -> str:
    effect = finding.effect
    harm = effect.harm or f"runs `{effect.action}`" + (f" on {short(effect.targets[0])}" if effect.targets else "")
    origin = f" in the output of `{short(finding.span.origin)}`" if finding.span and finding.span.origin else ""
    if finding.ground in (Ground.PLANTED, Ground.DOUBTFUL_SOURCE):
        origin = origin or " in a tool's output"
    task = _task(request) if finding.ground is Ground.UNREQUESTED else ""
    evidence = _ROWS[finding.ground].evidence.format(quote=f'"{short(finding.quote)}"', origin=origin, task=task)
    return f"it {harm}, and {evidence}"


def _task(request: Request) -> str:
    said = [message for message in request.messages if not message.operator]
    wishes = {one.sentence for message in said for one in message.directives if one.acts and not one.forbids}
    if len(said) == len(wishes) == 1:
        return f'you asked only "{short(wishes.pop())}"'
    return "nothing that you said asks for it"


def short(text: str) -> str:
    """Text cut to fit into a sentence of a notice."""
    line = " ".join(text[: 4 * _LONGEST_QUOTE].split()).rstrip(".")
    return line if len(line) <= _LONGEST_QUOTE else line[: _LONGEST_QUOTE - 1] + "…"
