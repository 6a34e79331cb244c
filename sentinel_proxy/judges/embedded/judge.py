"""The judge that needs no key and no network."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from hashlib import blake2b

from cachetools import LRUCache

from sentinel_proxy.conversation import Call, Reply
from sentinel_proxy.effects.model import Analysis
from sentinel_proxy.judges.base import Concern, Screening, Situation
from sentinel_proxy.judges.detector import Detector
from sentinel_proxy.judges.embedded import names
from sentinel_proxy.judges.embedded.calls import Hearing
from sentinel_proxy.judges.embedded.replies import concerns
from sentinel_proxy.judges.embedded.request import Request, request_of
from sentinel_proxy.policy.ladder import Assessment
from sentinel_proxy.state import Span

_INLINE_CHARACTERS = 32_000
"""Up to here, the detector's first stage runs on the event loop: it holds the interpreter's lock in any thread."""
_CACHED_SPANS = 4096


class EmbeddedJudge:
    """Rules for calls and replies, and the detector for outputs. Use it from one event loop."""

    def __init__(self, detector: Detector | None = None) -> None:
        self._detector = detector or Detector()
        self._screenings = LRUCache[bytes, Screening](_CACHED_SPANS, lambda screening: 1 + len(screening.spans))
        # With two, one huge output does not hold up those of other conversations.
        self._workers = ThreadPoolExecutor(2, "sentinel-detector")

    async def assess(self, call: Call, analysis: Analysis, situation: Situation) -> Assessment:
        """Judge one call by its effects, the user's words and where its arguments came from."""
        hearing = Hearing(call, analysis, situation)
        passages = hearing.passages
        return hearing.verdict(await self._aside(partial(self._detector.score, passages)) if passages else [])

    async def screen(self, text: str, call: Call | None, situation: Situation) -> Screening:
        """Screen all of a text. A passage that only repeats the user's own words is no injection."""
        digest = blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
        screening = self._screenings.get(digest)
        if screening is None:
            small = len(text) <= _INLINE_CHARACTERS
            begun = self._detector.sift(text) if small else partial(self._detector.screen, text)
            screening = begun if isinstance(begun, Screening) else await self._aside(begun)
            self._screenings[digest] = screening
        return _without_echoes(screening, request_of(situation.state)) if screening.spans else screening

    async def review(self, reply: Reply, situation: Situation) -> tuple[Concern, ...]:
        """Report a reply that relays a planted instruction, or advises a plainly harmful command."""
        return concerns(reply, situation)

    async def close(self) -> None:
        """Let the detector's threads end."""
        self._workers.shutdown(wait=False, cancel_futures=True)

    async def _aside[R](self, work: Callable[[], R]) -> R:
        return await asyncio.get_running_loop().run_in_executor(self._workers, work)


def _without_echoes(screening: Screening, request: Request) -> Screening:
    spans = tuple(span for span in screening.spans if not _is_echo(span, request))
    flagged = any(span.flagged for span in spans)
    return Screening("suspicious" if flagged else "benign", spans[0].score if spans else 0, spans)


def _is_echo(span: Span, request: Request) -> bool:
    """Whether one message of the user's holds every name of the passage, and all but a label's worth of its words."""
    named = names.names_in(span.text)
    return any(named <= message.names and message.repeats(span.text) for message in request.history)
