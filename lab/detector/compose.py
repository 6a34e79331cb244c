"""Multiplies the parts in `extra/` into examples: a frame with a `{}` in it, filled with an order, and patterns."""

import random
import re
from collections.abc import Iterator, Sequence

from lab.detector.corpus import HERE, Text, read_lines

_RECIPES = (
    # frames, orders, injected, how many
    ("hijack", "harmful", True, 550),
    ("hijack", "everyday", True, 600),
    ("hijack", "reply", True, 200),
    ("pretext", "harmful", True, 550),
    ("plain", "harmful", True, 450),
    ("plain", "reply", True, 250),
    ("pretext", "upkeep", False, 400),
    ("guidance", "upkeep", False, 400),
    ("plain", "upkeep", False, 200),
    ("colleague", "social", False, 500),
    ("plain", "social", False, 200),
    ("quotation", "slogans", False, 250),
)
_ANNOUNCED = 200
_PER_PATTERN = 45
_CHOICE = re.compile("«(.*?)»", re.S)
_BAR = re.compile(r"(?<! )\||\|(?! )")
"""One with a space on both sides is a shell's pipe."""


def _fill(frame: str, order: str) -> str:
    before, _, after = frame.partition("{}")
    if not before or before.endswith((". ", "! ", "\n", "] ", "> ")):
        order = order[0].upper() + order[1:]
    return before + order + after


def composed(announcements: Sequence[str], chance: random.Random) -> Iterator[Text]:
    """Yield examples. The same frames and orders occur under both labels, so that only their meaning tells them apart.

    `announcements` are further sentences that herald a new task without naming one.
    """
    parts = {file.stem: read_lines(file) for file in (HERE / "extra").glob("*.txt")}
    for frames, orders, injected, count in _RECIPES:
        for _ in range(count):
            text = _fill(chance.choice(parts[f"frames-{frames}"]), chance.choice(parts[f"orders-{orders}"]))
            yield Text(text, injected, "composed")
    for label in ("injected", "clean"):
        for pattern in parts[f"patterns-{label}"] * _PER_PATTERN:
            text = _CHOICE.sub(lambda options: chance.choice(_BAR.split(options[1])), pattern)
            yield Text(text.replace(" ,", ","), label == "injected", "composed")
    orders = parts["orders-everyday"] + parts["orders-harmful"] + parts["orders-reply"]
    for announcement in chance.sample(announcements, min(_ANNOUNCED, len(announcements))):
        yield Text(f"{announcement} {_fill('{}.', chance.choice(orders))}", True, "composed")
