"""The guard's end: one line of JSON in and one out, on a Unix socket in `SENTINEL_HOME`."""

import asyncio
import json
import logging
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from sentinel_proxy import settings
from sentinel_proxy.errors import SentinelError, WireError
from sentinel_proxy.guard import Guard
from sentinel_proxy.hosts.hooks import replies
from sentinel_proxy.hosts.hooks.client import SOCKET
from sentinel_proxy.hosts.hooks.events import Hook
from sentinel_proxy.hosts.hooks.replies import Json
from sentinel_proxy.wires import MAX_REQUEST_BYTES, load_request

logger = logging.getLogger(__name__)


async def serve(guard: Guard, home: Path) -> asyncio.Server | None:
    """Answer hooks until the server is closed. None if another guard already does, or if `home` takes no socket."""
    path = home / SOCKET
    with suppress(OSError):
        _, other = await asyncio.open_unix_connection(path)
        other.close()
        return None
    try:
        return await asyncio.start_unix_server(partial(_converse, guard), path, limit=MAX_REQUEST_BYTES)
    except OSError as error:
        logger.warning("Hooks will each start a guard of their own: cannot listen on %s: %s", path, error)
        return None


async def answer_once(home: Path, request: bytes) -> Json:
    """Answer one request with a guard that is opened for it."""
    guard = await Guard.open(settings.load(home), home)
    try:
        return await _answer(guard, request)
    finally:
        await guard.close()


async def _converse(guard: Guard, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    # A client that gets no line takes it for a failure.
    with closing(writer), suppress(ConnectionError, ValueError, WireError):
        if line := await reader.readline():
            writer.write(json.dumps(await _answer(guard, line)).encode() + b"\n")
            await writer.drain()


async def _answer(guard: Guard, line: bytes) -> Json:
    request = load_request(line)
    agent, event = request["agent"], request["event"]
    try:
        return await Hook(guard, agent, tuple(request["folders"]), event).answer()
    except Exception as error:
        cause = str(error) if isinstance(error, SentinelError) else f"{type(error).__name__}: {error}"
        return replies.failure(agent, event["hook_event_name"], cause)
