"""A guard in this process, and conversations with it that need no proxy."""

import pytest

from sentinel_proxy import wires
from sentinel_proxy.conversation import Ruling
from sentinel_proxy.guard import Caller, Guard
from sentinel_proxy.settings import Settings
from sentinel_proxy.store.log import ENTRY_COLUMNS
from tests.support.agent import Loop
from tests.support.formats import FORMATS


class Direct(Loop):
    """`sent` holds the turns that the provider would have got, and is None if the guard answered itself."""

    def __init__(self, guard, wire="anthropic", caller=None, fields=None, **conversation):
        super().__init__(**conversation)
        self.guard, self.format, self.caller, self.fields = guard, FORMATS[wire], caller or Caller(), fields or {}

    def _read(self, body):
        return wires.read("POST", self.format.path(False), body)

    async def exchange(self, reply):
        request = self._read(self.format.request(self.turns, self.tools, **self.fields))
        exchange = await self.guard.request(request.conversation, self.caller)
        self.body = request.patch(exchange.edits)
        self.sent = None if exchange.answer else list(self._read(self.body).conversation.turns)
        if exchange.answer:
            chunks = request.answer(exchange.answer, exchange.answer_id).chunks
        else:
            gate = _fed(request, self.format.response(reply, False))
            self.outcome = await exchange.rule(gate.reply)
            chunks = gate.release(self.outcome.ruling)
        self.state = exchange.state
        gate = _fed(request, chunks)
        seen = gate.reply
        gate.release(Ruling())
        return seen

    async def log(self):
        store = self.guard.store
        return store.log.read(await store.db.fetch(f"SELECT {ENTRY_COLUMNS} FROM entries ORDER BY number"))


def _fed(request, chunks):
    gate = request.gate()
    gate.feed(b"".join(chunks))
    gate.end()
    return gate


@pytest.fixture
async def open_guard(tmp_path):
    """Opens guards on one store: `await open_guard(taint="all")`."""
    opened = []

    async def open_one(using=None, **settings):
        opened.append(await Guard.open(Settings(**settings), tmp_path, using))
        return opened[-1]

    yield open_one
    for guard in opened:
        await guard.close()


@pytest.fixture
async def guard(open_guard):
    return await open_guard()


@pytest.fixture
def talk():
    """Starts a conversation: `talk(guard, task=...)`."""
    return Direct
