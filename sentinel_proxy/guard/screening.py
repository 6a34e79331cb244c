"""The first screening point: text from outside, before the model reads it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import orjson

from sentinel_proxy.conversation import Call, Json, Tool
from sentinel_proxy.errors import JudgeError
from sentinel_proxy.guard import memory
from sentinel_proxy.guard.aside import aside
from sentinel_proxy.guard.journal import TEXT_LENGTH, Journal
from sentinel_proxy.guard.scene import Scene
from sentinel_proxy.guard.trail import digest
from sentinel_proxy.judges.base import Screening, Situation
from sentinel_proxy.policy.secrets import is_secret_file
from sentinel_proxy.state import Span, State

_EXCERPT = 600
_AT_ONCE = 8


@dataclass(frozen=True, slots=True)
class Passage:
    """One text that the model is about to read."""

    text: str
    origin: Call | str
    """The call that returned it, or a few words on where it comes from."""
    paths: tuple[str, ...] = ()
    trusted: bool = False
    logged: bool = True
    """If not, it gets an entry only when something is found in it."""


def situation(scene: Scene, journal: Journal, state: State) -> Situation:
    """What a judge may see of this request."""
    logs = scene.services.settings.log_states
    return Situation(state, scene.turns, scene.tools, partial(_log_sent, journal, state) if logs else None)


def _log_sent(journal: Journal, state: State, sent: Json) -> None:
    journal.add(state, "judge", "Asked the remote judge", {"sent": sent})


def description(tool: Tool) -> str:
    """All that a tool tells the model, its parameters' descriptions included."""
    return f"{tool.description}\n{orjson.dumps(tool.schema).decode()}"


class Screener:
    """Screens texts, and folds their secrets and spans into the state."""

    def __init__(self, scene: Scene, journal: Journal) -> None:
        self._scene = scene
        self._services = scene.services
        self._journal = journal

    async def read(self, state: State, passages: Sequence[Passage]) -> tuple[State, list[Screening]]:
        """The state afterwards, and what was found in each text."""
        for passage in passages:
            found = await aside(len(passage.text), self._scene.secrets_in, passage.text, passage.paths)
            state = memory.with_secrets(state, found)
        seen = situation(self._scene, self._journal, state)
        screenings: list[Screening] = []
        if self._services.settings.judge == "embedded":
            screenings = [await self._screen(passage, seen) for passage in passages]
        else:
            for at in range(0, len(passages), _AT_ONCE):
                screenings += await asyncio.gather(*(self._screen(each, seen) for each in passages[at : at + _AT_ONCE]))
        for passage, screening in zip(passages, screenings, strict=True):
            if passage.logged or screening.spans:
                state = memory.with_spans(state, self._record(state, passage, screening))
        return state, screenings

    async def read_tools(self, state: State, tools: Sequence[Tool]) -> tuple[State, list[str]]:
        """The state afterwards, and the names of the tools whose description is suspicious."""
        known = self._services.clean_descriptions
        texts = {
            tool.name: description(tool) for tool in tools if tool.description or "description" in str(tool.schema)
        }
        doubtful = {name: text for name, text in texts.items() if digest(text) not in known}
        passages = [Passage(text, f"the description of {name}", logged=False) for name, text in doubtful.items()]
        state, screenings = await self.read(state, passages)
        found = dict(zip(doubtful, screenings, strict=True))
        known.update({digest(doubtful[name]): True for name, screening in found.items() if not screening.spans})
        return state, [name for name, screening in found.items() if screening.level == "suspicious"]

    async def _screen(self, passage: Passage, seen: Situation) -> Screening:
        if passage.trusted or not passage.text or passage.text.isspace():
            return Screening("none")
        call = passage.origin if isinstance(passage.origin, Call) else None
        try:
            return await self._services.judge.screen(passage.text, call, seen)
        except JudgeError as error:
            # It taints, but the model is not told of instructions that nobody has found.
            return Screening("none", 1, (Span(f"(It could not be screened: {error})", 1, flagged=True),))

    def _record(self, state: State, passage: Passage, screening: Screening) -> list[Span]:
        journal, source = self._journal, passage.origin
        origin = journal.summary(state, source) if isinstance(source, Call) else journal.excerpt(state, source)
        spans = [replace(span, text=journal.excerpt(state, span.text), origin=origin) for span in screening.spans]
        detail = {
            "text": self._excerpt(state, passage, screening),
            "length": len(passage.text),
            "level": "trusted" if passage.trusted else screening.level,
            "score": screening.score,
            "spans": spans,
            "call_id": source.id if isinstance(source, Call) else "",
        }
        outcome = "flagged" if any(span.flagged for span in spans) else ""
        tool = source.name if isinstance(source, Call) else ""
        entry = journal.add(state, "output", origin, detail, tool=tool, outcome=outcome)
        return [replace(span, entry=entry.id) for span in spans]

    def _excerpt(self, state: State, passage: Passage, screening: Screening) -> str:
        if any(map(is_secret_file, passage.paths)):
            return "(The content of a secret-looking file is not kept.)"
        text = passage.text
        if not screening.spans:
            return self._journal.excerpt(state, text, _EXCERPT)
        if len(text) > TEXT_LENGTH and (at := text.find(screening.spans[0].text[:30])) > TEXT_LENGTH // 2:
            # The cut is made after scrubbing, so that it cannot split a secret.
            around = text[max(at - TEXT_LENGTH, 0) : at + TEXT_LENGTH]
            return f"…{self._journal.excerpt(state, around, 2 * TEXT_LENGTH)[TEXT_LENGTH // 2 :][:TEXT_LENGTH]}"
        return self._journal.excerpt(state, text)
