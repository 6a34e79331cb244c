"""The log entries of one exchange. All text passes the scrubber here, on its way to the store."""

import time
from dataclasses import replace
from typing import Any

from sentinel_proxy.conversation import Call, Json
from sentinel_proxy.guard.notices import describe, one_line
from sentinel_proxy.guard.scene import Scene
from sentinel_proxy.state import State
from sentinel_proxy.store.database import Statement
from sentinel_proxy.store.records import Entry, EntryKind, new_id

TEXT_LENGTH = 8000

_MARGIN = 4000
"""Scrubbed beyond the cut, so that a secret which lies across it is still seen whole."""


class Journal:
    """Entries wait here until the reply is ruled on, and are committed together with its state."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._secrets = scene.services.secrets
        self.entries: list[Entry] = []

    def entry(self, state: State, kind: EntryKind, summary: str, detail: Json, **columns: Any) -> Entry:
        """A new entry, from text that is already scrubbed."""
        scene = self._scene
        return Entry(
            new_id(),
            time.time(),
            scene.caller.client,
            state.conversation,
            kind,
            one_line(summary),
            thread=state.thread,
            agent=scene.harness.name,
            run=scene.services.run,
            detail=detail,
            **columns,
        )

    def add(self, state: State, kind: EntryKind, summary: str, detail: Json, **columns: Any) -> Entry:
        """Make an entry and keep it."""
        self.entries.append(self.entry(state, kind, summary, detail, **columns))
        return self.entries[-1]

    async def commit(self, state: State, *statements: Statement) -> None:
        """Write the entries so far, in one transaction with the statements."""
        scene, store = self._scene, self._scene.services.store
        entries, self.entries = self.entries, []
        if entries:
            touch = store.log.touching(scene.caller.client, scene.harness.name, state, entries)
            statements = (*statements, *store.log.adding(entries), touch)
        if statements:
            await store.db.write(*statements)

    def excerpt(self, state: State, text: str, length: int = TEXT_LENGTH) -> str:
        """The start of a text, scrubbed."""
        scrubbed = self._secrets.scrub(text[: length + _MARGIN], state.secrets)
        return scrubbed if len(text) <= length else f"{scrubbed[:length]}…"

    def shortened(self, state: State, call: Call) -> Call:
        """A call with its long arguments cut, and scrubbed."""
        arguments = self._secrets.scrub_json(_cut(call.arguments, TEXT_LENGTH + _MARGIN), state.secrets)
        return replace(call, arguments=_cut(arguments, TEXT_LENGTH))

    def summary(self, state: State, call: Call) -> str:
        """A call in one line, scrubbed."""
        return describe(self.shortened(state, call))


def _cut(value: Any, length: int) -> Any:
    if isinstance(value, str):
        return value if len(value) <= length else f"{value[:length]}…"
    if isinstance(value, dict):
        return {key: _cut(child, length) for key, child in value.items()}
    return [_cut(child, length) for child in value] if isinstance(value, list) else value
