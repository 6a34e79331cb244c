"""Saving states under keys, and finding them again."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sentinel_proxy.guard.scene import Scene
from sentinel_proxy.state import State, Words
from sentinel_proxy.store.database import Statement


@dataclass(frozen=True, slots=True)
class _Said:
    """The user's words are most of a state and change less often than the rest, so they have a row of their own."""

    words: tuple[Words, ...]


def saving(scene: Scene, state: State, links: Mapping[str, int]) -> tuple[str, list[Statement]]:
    """A state's digest, and statements that save it under each key, with that key's weight."""
    parts = replace(state, words=()), _Said(state.words)
    return scene.services.store.history.saving(scene.caller.client, links, *parts)


async def load(scene: Scene, digest: str) -> State:
    """The state that a link leads to."""
    history = scene.services.store.history
    return replace(await history.value(digest, State), words=(await history.value(digest, _Said, part=1)).words)


async def first(scene: Scene, keys: Sequence[str], since: int | None = None) -> State | None:
    """The state behind the first of the keys that is known."""
    known = await scene.services.store.history.links(scene.caller.client, keys, since)
    key = next((key for key in keys if key in known), None)
    return await load(scene, known[key]) if key else None


def strictness(state: State) -> int:
    """The weight of a link that two conversations may share."""
    return 1000 * sum(span.flagged for span in state.spans) + len(state.secrets) - len(state.permits)


def newest() -> int:
    """The weight of a link that the latest state should hold."""
    return time.time_ns() // 1000
