"""One response on its way to the agent: through the gate, past the guard, and out.

Whatever goes wrong here, what was held is dropped and the agent gets an error in its provider's format.
"""

import asyncio
import time
from collections.abc import Callable
from typing import Protocol

from sentinel_proxy.conversation import Reply, Ruling
from sentinel_proxy.guard import Exchange, Outcome
from sentinel_proxy.guard.aside import aside
from sentinel_proxy.wires import Gate

KEEP_ALIVE_SECONDS = 10.0


class Witness(Protocol):
    """Is told how an exchange went."""

    def ruled(self, exchange: Exchange, outcome: Outcome) -> None:
        """The reply was judged."""

    def failed(self, error: BaseException) -> str:
        """The exchange was stopped. Returns the message for the agent."""


class Relay:
    """Feed it the provider's bytes and send on what it returns. While `verdict` is set, wait for that and `poll`."""

    def __init__(self, gate: Gate, exchange: Exchange, witness: Witness, decode: Callable[[bytes], bytes]) -> None:
        self.verdict: asyncio.Task[list[bytes]] | None = None
        self.ruled = False
        self.changed = False
        """The agent gets something else than the provider sent."""
        self.failed = False
        self._gate, self._exchange, self._witness, self._decode = gate, exchange, witness, decode
        self._last_sent = time.monotonic()
        self._size = 0
        self._releasing = False

    def feed(self, data: bytes) -> list[bytes]:
        """Take in the next bytes."""
        self._size += len(data)
        return self._step(lambda: self._gate.feed(self._decode(data)))

    def end(self) -> list[bytes]:
        """The provider's body has ended cleanly."""
        return self._step(self._gate.end)

    def poll(self) -> list[bytes]:
        """What may leave by now."""
        return self._step(list)

    def keep_alive(self) -> list[bytes]:
        """Something that the client counts as activity, if it has heard nothing for a while."""
        if time.monotonic() - self._last_sent < KEEP_ALIVE_SECONDS or self._releasing or not self._gate.holding:
            return []
        return self._step(self._gate.keep_alive)

    def abandon(self) -> None:
        """Nobody is listening any more, so nobody is to be asked."""
        if self.verdict:
            self.verdict.cancel()
            self.verdict = None

    def _step(self, advance: Callable[[], list[bytes]]) -> list[bytes]:
        if self.failed:
            return []
        chunks: list[bytes] = []
        try:
            chunks += advance()
            if self.verdict is None and (reply := self._gate.reply):
                # The embedded judge on SQLite never suspends, so most verdicts are in before this line is through.
                self.verdict = asyncio.Task(self._rule(reply), loop=asyncio.get_running_loop(), eager_start=True)
            if self.verdict and self.verdict.done():
                chunks += self.verdict.result()
                self.verdict, self.ruled = None, True
        except Exception as error:
            self.failed = self.changed = True
            self.abandon()
            chunks += self._gate.abort(self._witness.failed(error))
        if chunks:
            self._last_sent = time.monotonic()
        return chunks

    async def _rule(self, reply: Reply) -> list[bytes]:
        outcome = await self._exchange.rule(reply, self._gate.flowed)
        self.changed, self._releasing = outcome.ruling != Ruling(), True
        self._witness.ruled(self._exchange, outcome)
        return await aside(self._size * self.changed, self._gate.release, outcome.ruling)
