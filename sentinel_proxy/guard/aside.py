"""Keeps heavy work off the event loop, so that other conversations flow on."""

import asyncio
from collections.abc import Callable

import orjson

from sentinel_proxy.conversation import Call

_HEAVY = 50_000


async def aside[T, **P](characters: int, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Do the work in a thread if its input is long. For short input the hand-over would cost more than the work."""
    if characters > _HEAVY:
        return await asyncio.to_thread(work, *args, **kwargs)
    return work(*args, **kwargs)


def weight(call: Call) -> int:
    """The characters of a call."""
    return len(orjson.dumps(call.arguments))
