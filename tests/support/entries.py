"""Log entries and held calls, made without a guard."""

import asyncio
import time
from dataclasses import asdict

from sentinel_proxy.policy.ladder import Shares
from sentinel_proxy.state import State
from sentinel_proxy.store.records import Entry, new_id

HOSTILE = "[bold red]x[/] :smile: \x1b]0;title\x07\x1b[2J\x9b31m \u202egnp.exe \u3164 <img src=x>"


def call(command="ls", outcome="ran", conversation="c0ffee000001", reason="", when=None, **columns):
    detail = {"arguments": {"command": command}, "reason": reason, "safer": "", "note": "", "by": "", "span": None}
    detail |= {"evidence": [], "shares": asdict(Shares(on_task=1)), "judge": "embedded", "ms": 0.4}
    detail |= {"effects": [{"kind": "run", "stakes": "ordinary", "action": "sh", "harm": "", "targets": []}]}
    columns = {"tool": "Bash", "agent": "codex", "verdict": "run" if outcome == "ran" else "ask"} | columns
    summary = command[:160].replace("\0", "")
    return Entry(
        new_id(), when or time.time(), "local", conversation, "call", summary, outcome=outcome, detail=detail, **columns
    )


def words(text, conversation="c0ffee000001"):
    return Entry(new_id(), time.time(), "local", conversation, "user", text, detail={"text": text})


async def record(store, *entries):
    """Log entries of one conversation as a guard would."""
    touch = store.log.touching("local", "codex", State(entries[0].conversation), entries)
    await store.db.write(*store.log.adding(entries), touch)


async def hold(store, entry, name="a1b2c3d4"):
    """The task that waits for an answer, once the call is held."""
    holding = asyncio.create_task(store.approvals.hold(name, entry, 60))
    while not holding.done() and name not in [each.id for each in await store.approvals.waiting()]:
        await asyncio.sleep(0.01)
    return holding
