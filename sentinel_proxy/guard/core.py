"""The guard itself: it puts the services together, and reads each request."""

import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Self

import sentinel_proxy
from sentinel_proxy import harnesses
from sentinel_proxy.conversation import Caution, Conversation, Edit, Resume
from sentinel_proxy.guard import controls, edits, lineage, notices, orders
from sentinel_proxy.guard.exchange import Exchange
from sentinel_proxy.guard.intake import Intake
from sentinel_proxy.guard.journal import Journal
from sentinel_proxy.guard.lineage import Kept, Start
from sentinel_proxy.guard.scene import Caller, Recent, Scene, Services
from sentinel_proxy.guard.trail import Trail
from sentinel_proxy.judges.base import Judge
from sentinel_proxy.judges.embedded import EmbeddedJudge
from sentinel_proxy.policy.protection import Protected
from sentinel_proxy.policy.secrets import Secrets
from sentinel_proxy.policy.trust import Trust
from sentinel_proxy.settings import Settings
from sentinel_proxy.state import State
from sentinel_proxy.store import Store
from sentinel_proxy.store.records import Entry, new_id


class Guard:
    """Any number of guards may share a store, and any of them can serve any request."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self.settings, self.store, self.run = services.settings, services.store, services.run

    @classmethod
    async def open(cls, settings: Settings, home: Path, judge: Judge | None = None) -> Self:
        """A guard on the store of `home`, with the judge that the settings name unless one is given."""
        store = await Store.open(settings.store, home)
        secrets = Secrets(await store.salt(), os.environ)
        if judge is None:
            judge = EmbeddedJudge()
            if settings.judge != "embedded":
                from sentinel_proxy.judges import remote

                judge = remote.create(settings, secrets, judge)
        protected = Protected((str(home), *sentinel_proxy.__path__), (os.getpid(),), ())
        run = os.environ.get("SENTINEL_RUN") or new_id()
        return cls(Services(settings, store, judge, secrets, Trust(settings.trusted_paths), protected, run))

    def protect(self, paths: tuple[str, ...] = (), ports: tuple[int, ...] = ()) -> None:
        """Extend self-protection to what the host adds: its files, and the ports that control it."""
        so_far = self._services.protected
        self._services.protected = replace(so_far, paths=(*so_far.paths, *paths), ports=(*so_far.ports, *ports))

    async def close(self) -> None:
        """Release the judge and the store."""
        await self._services.judge.close()
        await self.store.close()

    async def request(self, conversation: Conversation, caller: Caller) -> Exchange:
        """Read a request before the provider does."""
        scene, kept = await self._scene(conversation, caller)
        journal = Journal(scene)
        repeats = await edits.repeat(scene, kept.denials)
        # A title or a routing request repeats the user's words, and is no part of the conversation.
        aside = scene.context.side == "other" and not scene.tools
        start = Start(State(new_id())) if aside else await lineage.start_of(scene)
        opening = await orders.caught_up(scene, journal, start.state)
        intake = Intake(scene, replace(start, state=opening), repeats, journal, kept.text)
        if not aside:
            await intake.fold()
        if intake.rewrites:
            # Another node may have been first, and the first write wins: so what is repeated is what was stored.
            rows = {scene.trail.keys[turn]: rewrite.encoded() for turn, rewrite in intake.rewrites.items()}
            await self.store.db.write(*self.store.history.editing(caller.client, rows))
            repeats = await edits.repeat(scene, kept.denials)
        changes = _with_standing_edits(repeats.edits, scene, kept, intake.state) if caller.editable else []
        exchange = Exchange(scene, journal, opening, intake.state, changes)
        if given := intake.command:
            answer = controls.answer(given, intake.state, self.settings)
            journal.add(intake.state, "control", answer.partition(" ")[2], {"by": "the user"})
            await exchange.reply_with(answer, conversation.continues if kept.resumes is None else kept.resumes)
        return exchange

    async def repeat_edits(self, conversation: Conversation, caller: Caller) -> list[Edit]:
        """The stored edits alone, for a request that generates nothing, such as a token count."""
        scene, kept = await self._scene(conversation, caller)
        return (await edits.repeat(scene, kept.denials)).edits if caller.editable else []

    async def note(self, summary: str, host: str = "", client: str = "local") -> None:
        """Log traffic that was refused, failed or could not be read."""
        line = notices.one_line(self._services.secrets.scrub(summary), 400)
        entry = Entry(new_id(), time.time(), client, "", "traffic", line, run=self.run, detail={"host": host})
        await self.store.log.add([entry])

    async def _scene(self, conversation: Conversation, caller: Caller) -> tuple[Scene, Kept]:
        services = self._services
        kept = await lineage.kept_reply(services, caller, conversation.continues)
        turns, tools = conversation.turns, conversation.tools
        if conversation.continues:
            recent = services.recent.get((caller.client, conversation.continues), Recent())
            turns, tools = (*recent.turns, *turns), {**recent.tools, **tools}
            trail = Trail(conversation.continues, kept.calls).over(conversation.turns)
        else:
            trail = services.trails.over(caller.client, turns)
        harness = caller.harness or harnesses.identify(conversation, caller.headers)
        context = harness.context(conversation, caller.headers)
        protocol = harness.text_protocol(conversation)
        return Scene(services, caller, conversation, harness, context, trail, turns, tools, protocol), kept


def _with_standing_edits(found: list[Edit], scene: Scene, kept: Kept, state: State) -> list[Edit]:
    """Add the edits that belong to no turn."""
    conversation = scene.conversation
    found += [Caution(name, notices.TOOL_WARNING) for name in state.cautioned if name in conversation.tools]
    if kept.resumes is not None and not conversation.shared:
        found.append(Resume(kept.resumes))
    return found
