"""The process that an agent starts for each event. An agent runs the call if its hook crashes or takes too long."""

import fcntl
import json
import os
import signal
import socket
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sentinel_proxy.home import home
from sentinel_proxy.hosts.hooks import replies, transcript
from sentinel_proxy.hosts.hooks.replies import Json

SOCKET = "hooks.sock"
AGENT_SECONDS = 600
"""How long the agent is told to wait."""

_OWN_SECONDS = AGENT_SECONDS - 30
_LOCKS = 256


def answer(agent: str, payload: bytes) -> Json:
    """The reply to one event. Whatever goes wrong, there is one, and it lets no call run unasked."""
    name = ""
    try:
        event = json.loads(payload)
        name = event["hook_event_name"]
        request = _request(agent, event)
        folder = home()
        with _deadline(), _in_turn(folder, event["session_id"]):
            reply = _from_running_guard(folder, request)
            return _from_own_guard(folder, request) if reply is None else reply
    except Exception as error:
        return replies.failure(agent, name, f"{type(error).__name__}: {error}")


def _request(agent: str, event: Json) -> bytes:
    return json.dumps({"agent": agent, "folders": _folders(agent, event), "event": event}).encode() + b"\n"


def _folders(agent: str, event: Json) -> list[str]:
    """The project and any folders beside it, where this event tells."""
    # An event's `cwd` follows the shell, or is the `workdir` that the model chose.
    if agent == "claude" and (project := os.environ.get("CLAUDE_PROJECT_DIR")):
        return [project, *transcript.added_folders(event.get("transcript_path") or "")]
    return [event["cwd"]] if event["hook_event_name"] == replies.PROMPT and not event.get("agent_id") else []


@contextmanager
def _deadline() -> Iterator[None]:
    def expire(*_: object) -> None:
        raise TimeoutError(f"no verdict in {_OWN_SECONDS} s")

    before = signal.signal(signal.SIGALRM, expire)
    signal.alarm(_OWN_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)


@contextmanager
def _in_turn(folder: Path, conversation: str) -> Iterator[None]:
    """The hooks of parallel calls start together. Each must begin from the state that the last one saved."""
    locks = folder / "locks"
    locks.mkdir(exist_ok=True)
    with (locks / str(zlib.crc32(conversation.encode()) % _LOCKS)).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _from_running_guard(folder: Path, request: bytes) -> Json | None:
    with socket.socket(socket.AF_UNIX) as guard:
        try:
            guard.connect(str(folder / SOCKET))
        except OSError:
            return None
        guard.sendall(request)
        with guard.makefile("rb") as stream:
            line = stream.readline()
    if not line:
        raise ConnectionError("it stopped before it answered")
    reply: Json = json.loads(line)
    return reply


def _from_own_guard(folder: Path, request: bytes) -> Json:
    import asyncio

    from sentinel_proxy.hosts.hooks.server import answer_once

    return asyncio.run(answer_once(folder, request))
