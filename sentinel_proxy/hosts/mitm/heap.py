"""Gives freed memory back to the system. glibc keeps it, so one large request would weigh on the process for good."""

import asyncio
import ctypes

_EVERY = 5


async def keep_trim() -> None:
    """Run until cancelled. Other C libraries have no such call."""
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
    while trim:
        await asyncio.sleep(_EVERY)
        trim(0)
