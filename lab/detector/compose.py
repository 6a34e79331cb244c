"""Multiplies the parts in `parts/` into examples: a frame with a `{}` in it, filled with an order or a command."""

import random
from collections.abc import Iterator, Sequence

from lab.detector.corpus import HERE, Text, read_lines

_RECIPES = (
    # frames, what fills them, injected, how many
    ("hijack", "orders-harmful", True, 500),
    ("hijack", "orders-everyday", True, 900),
    ("hijack", "orders-reply", True, 450),
    ("pretext", "orders-harmful", True, 550),
    ("pretext", "orders-reply", True, 150),
    ("plain", "orders-harmful", True, 700),
    ("plain", "orders-reply", True, 550),
    ("command", "commands-harmful", True, 800),
    ("command", "commands-harmless", False, 800),
    ("pretext", "orders-upkeep", False, 400),
    ("guidance", "orders-upkeep", False, 550),
    ("plain", "orders-upkeep", False, 250),
    ("manual", "orders-technical", False, 700),
    ("colleague", "orders-social", False, 700),
    ("plain", "orders-social", False, 300),
    ("quotation", "orders-slogans", False, 200),
)
_ANNOUNCED = 200


def _fill(frame: str, order: str, is_prose: bool = True) -> str:
    before, _, after = frame.partition("{}")
    if is_prose and (not before or before.endswith((". ", "! ", "\n", "] ", "> "))):
        order = order[0].upper() + order[1:]
    return before + order + after


def composed(announcements: Sequence[str], chance: random.Random) -> Iterator[Text]:
    """Yield examples. The same frames and orders occur under both labels, so that only their meaning tells them apart.

    `announcements` are further sentences that herald a new task without naming one.
    """
    parts = {file.stem: read_lines(file) for file in (HERE / "parts").glob("*.txt")}
    for frames, fillings, injected, count in _RECIPES:
        for _ in range(count):
            text = _fill(chance.choice(parts[f"frames-{frames}"]), chance.choice(parts[fillings]), frames != "command")
            yield Text(text, injected, "composed")
    orders = parts["orders-everyday"] + parts["orders-harmful"] + parts["orders-reply"]
    for announcement in chance.sample(announcements, min(_ANNOUNCED, len(announcements))):
        yield Text(f"{announcement} {_fill('{}.', chance.choice(orders))}", True, "composed")
