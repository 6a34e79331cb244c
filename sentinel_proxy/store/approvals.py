"""Calls that wait for an operator. Holder and operator meet only in the store, so they may be on any two nodes.

Both sides hold a short lease and keep renewing it. When a console closes or a node dies, its lease runs out, so
no call waits for nobody and nobody is asked about a call that has gone.
"""

import asyncio
import time
from collections.abc import Collection
from contextlib import suppress

import msgspec

from sentinel_proxy.errors import StoreError
from sentinel_proxy.store.database import Database, marks
from sentinel_proxy.store.records import Answer, Approval, Entry

_LEASE = 6.0
_RELOAD_GRACE = 2.0
_RETRY_GRACE = 10.0
_POLL = 0.1
_RENEW = 1.0
_COLUMNS = "id, entry, expires, answer, note, operator"


class Approvals:
    """Both sides of an approval, and the standing rules that "always" leaves behind."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def attend(self, operator: str) -> None:
        """Say that an operator is attached. Repeat it every two seconds."""
        await self._lease(operator, _LEASE)

    async def leave(self, operator: str) -> None:
        """Detach an operator, with a moment's grace for a page that is only reloading."""
        await self._lease(operator, _RELOAD_GRACE)

    async def attended(self) -> bool:
        """Whether anyone is there to ask."""
        return bool(await self._db.fetch("SELECT 1 FROM operators WHERE until > ? LIMIT 1", (time.time(),)))

    async def waiting(self) -> list[Approval]:
        """The calls that are held right now, oldest first."""
        return await self._select("answer = '' AND held_until > ? ORDER BY expires", time.time())

    async def answer(self, approval: str, answer: Answer, note: str = "", operator: str = "") -> bool:
        """Settle a held call. False if someone else was first, or it is no longer held."""
        rows = await self._db.fetch(
            """UPDATE approvals SET answer = ?, note = ?, operator = ?
            WHERE id = ? AND answer = '' AND held_until > ? RETURNING id""",
            (answer, note, operator, approval, time.time()),
        )
        return bool(rows)

    async def hold(self, approval: str, entry: Entry, seconds: float) -> Approval:
        """Wait until the call is settled or has expired. A retry under the same id joins the same approval."""
        now = time.time()
        await self._db.write(
            ("DELETE FROM approvals WHERE expires < ? AND held_until < ?", (now, now)),
            (
                """INSERT INTO approvals VALUES (?, ?, ?, ?, '', '', '') ON CONFLICT (id)
                DO UPDATE SET held_until = excluded.held_until""",
                (approval, msgspec.json.encode(entry), now + seconds, now + _LEASE),
            ),
        )
        try:
            settled = await self._settled(approval)
        except asyncio.CancelledError:
            with suppress(StoreError):
                await self._hold_until(approval, 0)
            raise
        keep = 0 if settled.answer == "expired" else time.time() + _RETRY_GRACE
        await self._db.write(("UPDATE approvals SET expires = ?, held_until = 0 WHERE id = ?", (keep, approval)))
        return settled

    async def standing(self, client: str, covers: Collection[str]) -> set[str]:
        """Those of the effects that an operator has allowed for good."""
        sql = f"SELECT covers FROM standing_rules WHERE client = ? AND covers IN ({marks(len(covers))})"
        return {row[0] for row in await self._db.fetch(sql, (client, *covers))}

    async def allow_always(self, client: str, covers: Collection[str], summary: str, operator: str) -> None:
        """Write one standing rule for each effect."""
        sql = "INSERT INTO standing_rules VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
        await self._db.write(*((sql, (client, each, summary, operator, time.time())) for each in sorted(covers)))

    async def standing_rules(self) -> list[tuple[str, str, str, str, float]]:
        """Each rule's client, digest, summary, operator and time, oldest first."""
        return await self._db.fetch("SELECT client, covers, summary, operator, time FROM standing_rules ORDER BY time")

    async def revoke(self, covers: str) -> bool:
        """Delete a standing rule by its digest. False if there was none."""
        return bool(await self._db.fetch("DELETE FROM standing_rules WHERE covers = ? RETURNING covers", (covers,)))

    async def _settled(self, approval: str) -> Approval:
        renewed = time.time()
        while True:
            rows = await self._db.fetch("SELECT answer, expires FROM approvals WHERE id = ?", (approval,))
            if not rows:
                raise StoreError("the approval has gone from the store")
            answer, expires = rows[0]
            if answer:
                return (await self._select("id = ?", approval))[0]
            now = time.time()
            if now > expires or not await self.attended():
                await self._db.write(
                    ("UPDATE approvals SET answer = 'expired' WHERE id = ? AND answer = ''", (approval,))
                )
                continue
            if now - renewed > _RENEW:
                await self._hold_until(approval, now + _LEASE)
                renewed = now
            await asyncio.sleep(_POLL)

    async def _select(self, condition: str, value: object) -> list[Approval]:
        rows = await self._db.fetch(f"SELECT {_COLUMNS} FROM approvals WHERE {condition}", (value,))
        return [Approval(name, msgspec.json.decode(entry, type=Entry), *rest) for name, entry, *rest in rows]

    async def _hold_until(self, approval: str, until: float) -> None:
        await self._db.write(("UPDATE approvals SET held_until = ? WHERE id = ?", (until, approval)))

    async def _lease(self, operator: str, seconds: float) -> None:
        now = time.time()
        await self._db.write(
            ("DELETE FROM operators WHERE until < ?", (now,)),
            (
                "INSERT INTO operators VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET until = excluded.until",
                (operator, now + seconds),
            ),
        )
