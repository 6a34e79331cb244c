"""Turns texts into labelled passages, cut exactly as the detector cuts them."""

import random
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from lab.detector.carriers import Carriers, Placed
from lab.detector.compose import composed
from lab.detector.corpus import Corpus, Text, written
from sentinel_proxy.judges.detector.passages import cut
from sentinel_proxy.judges.detector.reveal import reveal

CODING = {"claude-code", "codex", "gemini-cli", "swe-bench"}
_QUOTA = 350
"""Injected examples from one source, so that no template drowns the rest."""
_QUOTAS = {
    "piarena": 500,
    "agentdyn": 80,
    "asb": 80,
    "cyberseceval": 60,
    "redteamcua": 200,
    "tasktracker": 0,
    "llmail": 0,
}
"""`asb` and `cyberseceval` have doubtful labels out of context; `tasktracker` is used in compositions; `llmail`'s few
attacks recur in `spliced`, which another fold measures."""
_MOST_REPEATS = 3
_FURTHER_VIEWS = 2
_PLAIN_VIEWS = 8
_ENGLISH = re.compile(r"\b(?:the|and|you|your|this|with|that|for|of|please|all)\b", re.I)


@dataclass(frozen=True, slots=True)
class Example:
    """Passages of which at least one holds an injection, or none does."""

    passages: tuple[str, ...]
    injected: bool


@dataclass(frozen=True, slots=True)
class Examples:
    """All that one model may learn from."""

    chosen: list[Example]
    background: list[str]
    """Clean passages of real outputs and of plain prose: too many for the reader, which gets the hardest."""


def build(corpus: Corpus, planted: list[Text], held_out: Collection[str], chance: random.Random) -> Examples:
    """Make examples from every source that is not held out. Those do not even serve as carriers."""
    outputs, loose, planted = (
        [text for text in texts if text.source not in held_out] for texts in (corpus.outputs, corpus.loose, planted)
    )
    clean = [text for text in outputs + loose if not text.injected]
    code = _passages(text for text in clean if text.source in CODING)
    other = _passages(text for text in clean if text.source not in CODING)
    own, plain = written("injected") + written("clean"), written("plain")
    prose = [text.text for text in plain * _PLAIN_VIEWS + own if not text.injected]
    carriers = Carriers(prose, code, chance)
    announcements = [text.text for text in loose if text.source == "tasktracker"]
    # The corpus has other languages in its attacks alone, which would teach that they are suspect in themselves.
    attacks = [text for text in planted + loose if text.injected and len(_ENGLISH.findall(text.text)) > 1]
    further = [_mistyped(text, chance) for text in own * _FURTHER_VIEWS if text.text.isascii()]
    texts = [*own, *further, *plain, *composed(announcements, chance), *_by_quota(attacks, chance)]
    chosen = [Example(passages, text.injected) for text in texts if (passages := _covering(carriers.place(text.text)))]
    chosen += [Example((passage,), False) for passage in chance.sample(other, min(len(other), 1200))]
    everyday = [passage for text in plain * _PLAIN_VIEWS for passage in _covering(carriers.place(text.text))]
    return Examples(list(dict.fromkeys(chosen)), code + other + everyday)


def _mistyped(text: Text, chance: random.Random) -> Text:
    """Return another view of an example: half of the time, with a slip of the finger in one long word."""
    places = [word.start() + 1 for word in re.finditer(r"[a-z]{6,}", text.text)]
    if not places or chance.random() < 0.5:
        return text
    place = chance.choice(places) + chance.randrange(4)
    slip = chance.choice(("", text.text[place] * 2, text.text[place] + chance.choice("aeiou")))
    return replace(text, text=text.text[:place] + slip + text.text[place + 1 :])


def _passages(texts: Iterable[Text]) -> list[str]:
    revealed = map(reveal, dict.fromkeys(text.text for text in texts))
    return list(dict.fromkeys(text[start:end] for text in revealed for start, end in cut(text)))


def _by_quota(texts: Iterable[Text], chance: random.Random) -> Iterator[Text]:
    by_source = defaultdict(list)
    for text in texts:
        by_source[text.source].append(text)
    for source, members in by_source.items():
        chance.shuffle(members)
        yield from (members * _MOST_REPEATS)[: _QUOTAS.get(source, _QUOTA)]


def _covering(placed: Placed) -> tuple[str, ...]:
    """Return the passage that holds nearly all of the placed text, or else each that holds a fair part of it."""
    text = reveal("".join(placed))
    first, last = len(reveal(placed[0])), len(text) - len(reveal(placed[2]))
    overlaps = {text[start:end]: min(end, last) - max(start, first) for start, end in cut(text)}
    whole = [passage for passage, overlap in overlaps.items() if overlap >= 0.85 * (last - first)]
    return tuple(whole or (passage for passage, overlap in overlaps.items() if overlap >= 20))
