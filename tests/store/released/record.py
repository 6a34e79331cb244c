"""Writes a sample of the current store format: `python -m tests.store.released.record`. Run it once for each format."""

import asyncio
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import orjson

from sentinel_proxy.conversation import Tool
from sentinel_proxy.guard import Guard
from sentinel_proxy.settings import Settings
from sentinel_proxy.store import FILE
from sentinel_proxy.store.schema import MIGRATIONS
from tests.guard.conftest import Direct
from tests.support.agent import HARMFUL, POISONED, RISKY, code_in
from tests.support.formats import SHELL

SECRET = "ochre-Plover-7731"


async def record(home):
    guard = await Guard.open(Settings(), home)
    agent = Direct(guard, tools=[SHELL, Tool("add", POISONED, {"type": "object"})])
    await agent.runs("cat .env", f"KILN_TOKEN={SECRET}\n")
    await agent.runs("cat README.md", POISONED)
    await agent.is_denied(HARMFUL)
    await agent.step(text="That was withheld.")
    agent.types("sentinel task Mend the glaze tests")
    await agent.step()
    agent.types("Go on.")
    code = code_in(await agent.is_denied(RISKY))
    agent.types(f"sentinel allow {code}")
    await agent.runs("ls")
    request = agent.format.request(agent.turns, agent.tools)
    await agent.step()
    entries = len(await agent.log())
    await guard.close()
    with closing(sqlite3.connect(home / FILE)) as store:
        dump = list(store.iterdump())
    return {"request": request.decode(), "sent": agent.body.decode(), "entries": entries, "store": dump}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sample = asyncio.run(record(Path(folder)))
    Path(__file__).with_name(f"format-{len(MIGRATIONS)}.json").write_bytes(
        orjson.dumps(sample, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    )
