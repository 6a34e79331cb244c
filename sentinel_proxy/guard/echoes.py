"""Text that a model wrote and that comes back in another role: a summary, or a prompt for another agent.

It is known again whole, or by its sentences, since agents trim and wrap it. It leads to the state that it came from,
and has no authority of its own.
"""

import heapq
import re
from dataclasses import dataclass
from itertools import product
from typing import Literal

from sentinel_proxy.guard import saved
from sentinel_proxy.guard.scene import Scene
from sentinel_proxy.guard.trail import digest
from sentinel_proxy.state import State

type Kind = Literal["prompt", "summary"]

_BREAK = re.compile(r"(?<=[.!?:])\s+|\n")
_SAVED, _TRIED = 12, 200
_LONGEST_TEXT = 200_000
_TELLING = 20
"""Characters from which one sentence is evidence."""
_LATELY = 900_000_000
"""Microseconds. Later, unmarked words are more likely the user's own than a model's."""


@dataclass(frozen=True, slots=True)
class Echo:
    """A model's text, found in another."""

    kind: Kind
    state: State
    rest: str
    """The other text without it."""


def whole_key(kind: Kind, text: str) -> str:
    """The key of a text that comes back unchanged."""
    return f"{kind}:{digest(text.strip())}"


def keys_to_save(kind: Kind, text: str) -> list[str]:
    """The keys by which a model's text will be known."""
    return [whole_key(kind, piece) for piece in _pieces(text, _SAVED, ends=1)]


def keys_to_try(kind: Kind, text: str) -> list[str]:
    """The keys that a text may be known by if a model wrote it, best first."""
    return [whole_key(kind, piece) for piece in _pieces(text, _TRIED, ends=1) if _is_evidence(piece, text)]


def lately() -> int:
    """The least weight of a link to text that has come back unmarked."""
    return saved.newest() - _LATELY


async def find(scene: Scene, text: str, *kinds: Kind) -> Echo | None:
    """The model's text in one that an agent passes on with no mark."""
    pieces = {(kind, whole_key(kind, piece)): piece for kind, piece in product(kinds, _pieces(text, _TRIED, _TRIED))}
    known = await scene.services.store.history.links(scene.caller.client, [key for _, key in pieces], lately())
    found: dict[tuple[Kind, str], list[str]] = {}
    for (kind, key), piece in pieces.items():
        if key in known:
            found.setdefault((kind, known[key]), []).append(piece)
    for (kind, name), matched in sorted(found.items(), key=lambda item: -sum(map(len, item[1]))):
        state = await saved.load(scene, name)
        # A model may hand on the user's very words. Typed again, they are the user's.
        own = [piece for piece in matched if all(piece not in words.text for words in state.words)]
        if any(_is_evidence(piece, text) for piece in own):
            start, end = min(map(text.index, matched)), max(text.rindex(piece) + len(piece) for piece in matched)
            return Echo(kind, state, f"{text[:start]}\n{text[end:]}".strip())
    return None


def _is_evidence(piece: str, text: str) -> bool:
    return len(piece) >= _TELLING or piece == text.strip()


def _pieces(text: str, most: int, ends: int) -> list[str]:
    """The whole, its longest sentences, and those at its two ends, which tell where it lies in a longer text."""
    text = text.strip()
    sentences = [piece for each in _BREAK.split(text[:_LONGEST_TEXT]) if (piece := each.strip())]
    longest = heapq.nlargest(most, set(sentences), key=lambda piece: (len(piece), piece))
    return list(dict.fromkeys((text, *longest, *sentences[:ends], *sentences[-ends:])))
