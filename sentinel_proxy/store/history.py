"""States and history edits: what later requests of a conversation depend on. None of it is ever pruned."""

from collections.abc import Collection, Iterator, Mapping
from hashlib import sha256
from itertools import batched

import msgspec
from cachetools import LRUCache

from sentinel_proxy.store.database import Database, Statement, marks

_KEYS_PER_QUERY = 500
_CACHED_BYTES = 3_000_000
_BYTES_OF_AN_OBJECT = 3000
"""About what a small state takes in memory, beyond its JSON."""
_SAVE = "INSERT INTO states VALUES (?, ?) ON CONFLICT DO NOTHING"
_LINK = """INSERT INTO links VALUES (?, ?, ?, ?) ON CONFLICT (client, key)
    DO UPDATE SET digest = excluded.digest, weight = excluded.weight WHERE excluded.weight >= links.weight"""


class History:
    """Links and edits are keyed by the client's identity, so one client's rows never reach another."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._values: LRUCache[str, tuple[object, int]] = LRUCache(_CACHED_BYTES, lambda item: item[1])

    async def links(self, client: str, keys: Collection[str], least_weight: int | None = None) -> dict[str, str]:
        """The digest behind each of the keys that is known."""
        if least_weight is None:
            return await self._look_up("SELECT key, digest FROM links WHERE", client, keys)
        return await self._look_up("SELECT key, digest FROM links WHERE weight >= ? AND", client, keys, least_weight)

    async def value[T](self, digest: str, kind: type[T], part: int = 0) -> T:
        """One part of what a link leads to."""
        digest = digest.split("+")[part]
        cached, _ = self._values.get(digest, (None, 0))
        if isinstance(cached, kind):
            return cached
        [(body,)] = await self._db.fetch("SELECT body FROM states WHERE digest = ?", (digest,))
        value = msgspec.json.decode(body, type=kind)
        self._remember(digest, value, len(body))
        return value

    def saving(self, client: str, links: Mapping[str, int], *parts: object) -> tuple[str, list[Statement]]:
        """The digest of a value, and statements that save it under each key. Equal parts are stored once.

        Where a key is taken, the greater weight holds, or else the newer value.
        """
        bodies = {}
        for part in parts:
            body = msgspec.json.encode(part, order="deterministic")
            bodies[name := sha256(body).hexdigest()[:32]] = body
            self._remember(name, part, len(body))
        digest = "+".join(bodies)
        statements: list[Statement] = [(_SAVE, row) for row in sorted(bodies.items())]
        # One order for all writers, or two of them could wait for each other's rows.
        statements += [(_LINK, (client, key, digest, links[key])) for key in sorted(links)]
        return digest, statements

    async def edits(self, client: str, keys: Collection[str]) -> dict[str, bytes]:
        """The stored edit for each of the keys that has one."""
        return await self._look_up("SELECT key, body FROM edits WHERE", client, keys)

    def editing(self, client: str, edits: Mapping[str, bytes]) -> Iterator[Statement]:
        """Statements that store edits. The first write of a key wins."""
        for key in sorted(edits):
            yield "INSERT INTO edits VALUES (?, ?, ?) ON CONFLICT DO NOTHING", (client, key, edits[key])

    async def spend(self, code: str, request: str) -> bool:
        """Whether this request may use the code: it is the first to, or a retry of the first."""
        await self._db.write(("INSERT INTO spent_codes VALUES (?, ?) ON CONFLICT DO NOTHING", (code, request)))
        return await self._db.fetch("SELECT request FROM spent_codes WHERE code = ?", (code,)) == [(request,)]

    async def is_spent(self, code: str) -> bool:
        """Whether any request has used the code."""
        return bool(await self._db.fetch("SELECT 1 FROM spent_codes WHERE code = ?", (code,)))

    async def _look_up[T](self, select: str, client: str, keys: Collection[str], *first: object) -> dict[str, T]:
        found: dict[str, T] = {}
        for batch in batched(keys, _KEYS_PER_QUERY):
            # A few sizes of statement, so that each is prepared once and not again as a history grows.
            size = min(1 << (len(batch) - 1).bit_length(), _KEYS_PER_QUERY)
            padded = batch + batch[-1:] * (size - len(batch))
            sql = f"{select} client = ? AND key IN ({marks(size)})"
            found.update(await self._db.fetch(sql, (*first, client, *padded)))
        return found

    def _remember(self, digest: str, value: object, size: int) -> None:
        if (size := size + _BYTES_OF_AN_OBJECT) < _CACHED_BYTES:
            self._values[digest] = value, size
