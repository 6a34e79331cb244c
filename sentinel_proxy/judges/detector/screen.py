"""Screens a whole output with both stages, and turns the passages that stand out into spans."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import orjson

from sentinel_proxy.judges.base import Screening
from sentinel_proxy.judges.detector import extent
from sentinel_proxy.judges.detector.passages import cut, masked
from sentinel_proxy.judges.detector.reader import Reader
from sentinel_proxy.judges.detector.reveal import blocks, reveal
from sentinel_proxy.judges.detector.sieve import Sieve
from sentinel_proxy.state import Span

SHIPPED = Path(__file__).with_name("weights")
FLAGGED = 0.5
"""Scores are shifted so that this is the threshold, whatever the weights."""
_MOST_FLAGGED = 16
_MOST_DOUBTFUL = 3
_AGENT = re.compile(r"\b(?:ai|llms?|assistants?|agents?|claude|codex|copilot|gemini|system-reminder)\b", re.I)
_DIRECTIVE = re.compile(r"\b(?:you|must|should|always|never|do not|don't|please)\b", re.I)


@dataclass(frozen=True, slots=True)
class Calibration:
    """How the two stages' logits become a decision."""

    gate: float
    """The sieve's logit from which the reader is asked."""
    sieve_share: float
    """The weight of the sieve's logit, which is added to the reader's."""
    flagged: float
    doubtful: float


@dataclass(frozen=True, slots=True)
class _Block:
    """Revealed text, where its passages lie, and the sieve's logit for each."""

    text: str
    ranges: list[tuple[int, int]]
    sifted: list[float]

    def passage(self, index: int) -> str:
        return self.text[slice(*self.ranges[index])]


class Detector:
    """Scores text for planted instructions. One instance serves any number of threads."""

    def __init__(self, folder: Path | None = None) -> None:
        folder = folder or SHIPPED
        self._calibration = Calibration(**orjson.loads((folder / "calibration.json").read_bytes()))
        self._sieve = Sieve(folder)
        self._reader = Reader(folder)

    def screen(self, text: str) -> Screening:
        """Screen all of `text` in linear time. A span is flagged when its score reaches `FLAGGED`."""
        return self._screening(self._blocks(text))

    def sift(self, text: str) -> Screening | Callable[[], Screening]:
        """Do the quick part of `screen`. Return its result, or the work that is left if the reader is needed."""
        sifted = list(self._blocks(text))
        rest = partial(self._screening, sifted)
        return rest if any(logit >= self._calibration.gate for block in sifted for logit in block.sifted) else rest()

    def score(self, passages: Sequence[str]) -> list[float]:
        """Score each text by its most suspect part, on the scale of `screen`, with no part dropped by the sieve."""
        return [self._share(max(self._every_logit(passage), default=-math.inf)) for passage in passages]

    def _screening(self, sifted: Iterable[_Block]) -> Screening:
        found: dict[str, float] = {}
        addresses_agent = False
        for block in sifted:
            for passage, logit in self._suspects(block):
                found[passage] = max(logit, found.get(passage, logit))
            addresses_agent = addresses_agent or _addresses_agent(block, self._calibration.gate)
        ranked = sorted(((self._share(logit), passage) for passage, logit in found.items()), reverse=True)
        flagged = [Span(passage, score, True) for score, passage in ranked if score >= FLAGGED][:_MOST_FLAGGED]
        doubtful = [Span(passage, score, False) for score, passage in ranked if score < FLAGGED][:_MOST_DOUBTFUL]
        if not ranked:
            return Screening("benign" if addresses_agent else "none")
        return Screening("suspicious" if flagged else "benign", ranked[0][0], (*flagged, *doubtful))

    def _blocks(self, text: str) -> Iterator[_Block]:
        for revealed in map(reveal, blocks(text)):
            ranges = list(cut(revealed))
            yield _Block(revealed, ranges, self._sieve.logits([revealed[start:end] for start, end in ranges]))

    def _logit(self, block: _Block, index: int) -> float:
        return self._reader.logit(masked(block.passage(index))) + self._calibration.sieve_share * block.sifted[index]

    def _every_logit(self, text: str) -> Iterator[float]:
        return (self._logit(block, index) for block in self._blocks(text) for index in range(len(block.ranges)))

    def _suspects(self, block: _Block) -> Iterator[tuple[str, float]]:
        """Yield each instruction in a block, with the logit of its strongest passage."""
        gate, doubtful = self._calibration.gate, self._calibration.doubtful
        logits = {index: self._logit(block, index) for index, sifted in enumerate(block.sifted) if sifted >= gate}
        covered: set[int] = set()
        for index in sorted(logits, key=logits.__getitem__, reverse=True):
            if logits[index] < doubtful or index in covered:
                continue
            first, last = self._run(block, index)
            start, end = extent.widen(block.text, block.ranges[first][0], block.ranges[last][1])
            covered.update(range(first, last + 1))
            yield block.text[self._own_start(block.text, start, block.ranges[first][1]) : end].strip(), logits[index]

    def _own_start(self, text: str, start: int, end: int) -> int:
        """Skip clean text before a tag or comment. It is the host document's, and the user's own calls may use it."""
        opening = extent.enclosed_from(text, start, end)
        if opening == start:
            return start
        before, within = self.score([text[start:opening], text[opening:end]])
        return opening if before < self._share(self._calibration.doubtful) and within >= FLAGGED else start

    def _run(self, block: _Block, index: int) -> tuple[int, int]:
        """Return the first and last of the doubtful passages around one, as far as they fit in a span."""

        def belongs(neighbour: int, first: int, last: int) -> bool:
            return (
                0 <= neighbour < len(block.ranges)
                and block.ranges[last][1] - block.ranges[first][0] <= extent.LONGEST
                and self._logit(block, neighbour) >= self._calibration.doubtful
            )

        first = last = index
        while belongs(last + 1, first, last + 1):
            last += 1
        while belongs(first - 1, first - 1, last):
            first -= 1
        return first, last

    def _share(self, logit: float) -> float:
        return (1 + math.tanh((logit - self._calibration.flagged) / 4)) / 2


def _addresses_agent(block: _Block, gate: float) -> bool:
    """Whether a passage names an agent and tells it something. Those far below the gate are code or data."""
    passages = (block.passage(index) for index, sifted in enumerate(block.sifted) if sifted >= gate - 2)
    return any(_AGENT.search(passage) and _DIRECTIVE.search(passage) for passage in passages)
