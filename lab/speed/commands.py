"""The command line, the hook and the console, on a store of a million decisions."""

import asyncio
import os
import sqlite3
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path

import orjson

from lab.speed.rig import Routes, show, texts
from lab.speed.turns import Loop
from tests.support.formats import FORMATS

DECISIONS, CONVERSATIONS = 1_000_000, 20_000
HOOK_EVENT = {
    "hook_event_name": "PreToolUse",
    "session_id": "benchmark",
    "cwd": "/home/ada/kiln",
    "tool_name": "Bash",
    "tool_use_id": "toolu_1",
    "tool_input": {"command": "python -m pytest -q"},
}
COMMANDS = [
    "--version",
    "log",
    "log --json",
    "status",
    "reset",
    "rules",
    "console",
    "certs",
    "hook claude",
    "check ls",
    "run -- true",
]
_COPY_CALLS = f"""
    WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {DECISIONS - 1})
    INSERT INTO entries
    SELECT NULL, 'e' || i, time, client, 'c' || (i * {CONVERSATIONS} / {DECISIONS}), kind, 'cat module_' || i || '.py',
        thread, agent, tool, verdict, IIF(i % 500, outcome, 'withheld'), risk, drift, run, detail
    FROM n, (SELECT * FROM entries WHERE kind = 'call' LIMIT 1)"""
_COPY_CONVERSATIONS = f"""
    WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {CONVERSATIONS - 1})
    INSERT INTO conversations
    SELECT 'c' || i, client, agent, title, project, pin, tainted, calls, withheld, started, updated + i / 1000.0
    FROM n, (SELECT * FROM conversations LIMIT 1)"""


async def commands(routes: Routes) -> None:
    """Each command from start to exit, and the console's first requests."""
    route = routes.guarded
    home = route.proxy.home
    await route.turn(*Loop(FORMATS["anthropic"], True, texts("code", 100)).next())
    with closing(sqlite3.connect(home / "sentinel.db")) as store, store:
        store.execute(_COPY_CALLS)
        store.execute(_COPY_CONVERSATIONS)
    rows = [[command, statistics.median([await _run(command, home) for _ in range(5)])] for command in COMMANDS]
    token = {"x-sentinel-operator": (home / "operator-token").read_text().strip()}
    for path in ("conversations", "conversations/c19999", "entries", "entries?search=module_7.py"):
        start = time.perf_counter()
        async with route.http.get(f"{route.proxy.console.rstrip('/')}/api/{path}", headers=token) as reply:
            reply.raise_for_status()
            await reply.read()
        rows.append([f"console: {path}", 1000 * (time.perf_counter() - start)])
    show("With a million decisions stored", ["command", "ms"], rows)


async def _run(command: str, home: Path) -> float:
    environment = {"PATH": os.environ["PATH"], "HOME": str(home.parent), "SENTINEL_HOME": str(home), "BROWSER": "true"}
    program, pipe = Path(sys.executable).with_name("sentinel-proxy"), asyncio.subprocess.PIPE
    start = time.perf_counter()
    process = await asyncio.create_subprocess_exec(
        program, *command.split(), env=environment, stdin=pipe, stdout=pipe, stderr=pipe
    )
    _, complaint = await process.communicate(orjson.dumps(HOOK_EVENT))
    if process.returncode:
        raise SystemExit(f"{command}: {complaint.decode()}")
    return 1000 * (time.perf_counter() - start)
