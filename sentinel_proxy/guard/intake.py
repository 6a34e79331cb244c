"""Folding a request's new turns into the state: the user's words, the agent's calls, and what came back."""

from collections.abc import Iterator
from dataclasses import replace

from sentinel_proxy.conversation import Call, Output, Reply, Text
from sentinel_proxy.effects import analyse, paths
from sentinel_proxy.effects.model import Analysis
from sentinel_proxy.guard import controls, echoes, memory, notices, orders, saved
from sentinel_proxy.guard.aside import aside
from sentinel_proxy.guard.edits import Offer, Repeats, Rewrite, look_up
from sentinel_proxy.guard.journal import Journal
from sentinel_proxy.guard.lineage import Start
from sentinel_proxy.guard.scene import Scene
from sentinel_proxy.guard.screening import Passage, Screener, description
from sentinel_proxy.guard.trail import Made, digest, made
from sentinel_proxy.harnesses.base import Part
from sentinel_proxy.state import Permit, Words


class Intake:
    """One pass over the turns that the state has not seen. Afterwards its public attributes hold the result."""

    def __init__(self, scene: Scene, start: Start, repeats: Repeats, journal: Journal, last_text: str) -> None:
        self.state = start.state
        self.rewrites: dict[int, Rewrite] = {}
        """New edits, by turn."""
        self.command: controls.Command | None = None
        """The command that the request ends in, which the proxy answers itself."""
        self._scene, self._start, self._repeats, self._journal = scene, start, repeats, journal
        self._services, self._settings = scene.services, scene.services.settings
        self._screener = Screener(scene, journal)
        self._last_text = last_text
        self._passages: list[tuple[int, Passage]] = []

    async def fold(self) -> None:
        """Read the new turns."""
        turns = self._scene.conversation.turns
        first = self._start.turn
        await self._read_preamble()
        if first and isinstance(reply := turns[first - 1], Reply):
            self._last_text = self._as_read(first - 1, reply.text)
        for index in range(first, len(turns)):
            match turn := turns[index]:
                case Output() if index not in self._repeats.replaced:
                    await self._output(index, turn)
                case Reply():
                    self._reply(index, turn)
                case Text(role="user"):
                    await self._text(index, turn)
        await self._screen()

    async def _read_preamble(self) -> None:
        scene = self._scene
        conversation = scene.conversation
        prompts = [
            part.text
            for index, turn in _system_texts(scene)
            for part in scene.harness.parts(turn, conversation, index)
            if part.author == "operator"
        ]
        tools = [tool for tool in conversation.tools.values() if not scene.harness.owns(tool)]
        preamble = digest(*prompts, *map(description, tools))
        if preamble == self.state.preamble or not (prompts or tools):
            return
        if prompts and self._people_speak():
            prompt = "\n\n".join(prompts)
            echo = await echoes.find(scene, prompt, "prompt", "summary")
            await self._hear(Words(echo.rest if echo else prompt, operator=True))
        # A conversation that began without the guard keeps the descriptions that it began with.
        may_warn = scene.enforces and bool(self.state.preamble or not scene.trail.landmarks)
        state, suspicious = await self._screener.read_tools(self.state, tools)
        cautioned = tuple(dict.fromkeys((*state.cautioned, *suspicious))) if may_warn else state.cautioned
        self.state = replace(state, preamble=preamble, cautioned=cautioned)

    def _reply(self, index: int, reply: Reply) -> None:
        """A reply that the proxy did not see. Its calls have run."""
        self._last_text = self._as_read(index, reply.text)
        self.command = None
        self.state = memory.acted(self.state, self._analysed(reply.calls), self._services)
        self._passages += [(index, Passage(text, call, logged=False)) for call, text in reply.provider_calls]

    def _analysed(self, calls: tuple[Call, ...]) -> Iterator[tuple[Made, Analysis]]:
        workspace = self.state.workspace
        for call in calls:
            analysis = analyse(call, self._scene.tools.get(call.name), workspace)
            workspace = analysis.workspace
            yield made(call), analysis

    async def _output(self, index: int, output: Output) -> None:
        cause = self._scene.trail.causes.get(index)
        text = self._scene.harness.readable(self._as_read(index, output.text), self._scene.conversation)
        fresh = index >= self._scene.trail.fresh
        if cause is None:
            self._passages.append((index, Passage(text, output.name or "a tool's output", logged=fresh)))
            return
        answers = list(self._scene.harness.answers(cause.call, output)) if self._user_speaks() else []
        for question, answer in answers:
            await self._hear(Words(answer, question))
        if not answers:
            known = next((each for each in self.state.readings if each.call in (cause.key, cause.digest)), None)
            shown, trusted = (known.paths, known.trusted) if known else ((), False)
            self._passages.append((index, Passage(text, cause.call, shown, trusted, fresh)))

    async def _text(self, index: int, turn: Text) -> None:
        scene = self._scene
        parts = list(scene.harness.parts(await self._without_echo(index, turn), scene.conversation, index))
        for part in parts:
            words = part.text.strip()
            if part.author in ("file", "output") or (part.author == "user" and self._settings.user_role != "trusted"):
                self._passages.append((index, self._passage(index, part)))
            elif part.author == "user" and words and self._user_speaks():
                await self._words(index, turn, words, alone=len(parts) == 1)

    async def _without_echo(self, index: int, turn: Text) -> Text:
        """A text less any summary or prompt that a model of this conversation wrote."""
        scene = self._scene
        if not scene.harness.leaves_unmarked or scene.context.side:
            return turn
        # Later on, a line of a summary is one that the user has copied, and means.
        opens = scene.trail.reply_before(index) is None
        echo = await echoes.find(scene, turn.text, "prompt", *(("summary",) if opens else ()))
        if not echo or echo.state.conversation != self.state.conversation:
            return turn
        return replace(turn, text=echo.rest if echo.kind == "summary" else "")

    async def _is_the_models(self, words: str) -> bool:
        """Whether a known agent hands back, with no mark, a prompt that the model left for itself or its summary."""
        if self._scene.harness.leaves_unmarked:
            return False
        origin = await saved.first(self._scene, [echoes.whole_key("prompt", words), echoes.whole_key("summary", words)])
        return origin is not None and origin.conversation == self.state.conversation

    def _passage(self, index: int, part: Part) -> Passage:
        shown = (paths.resolve(part.path, self.state.workspace),) if part.path else ()
        trusted = any(self._services.trust.covers(path, self.state) for path in shown)
        unnamed = "a message in the user's role" if part.author == "user" else "attached text"
        origin = Call("", "Read", {"file_path": part.path}) if part.path else unnamed
        return Passage(self._as_read(index, part.text), origin, shown, trusted, index >= self._scene.trail.fresh)

    async def _words(self, index: int, turn: Text, words: str, alone: bool) -> None:
        # After a cut, the request repeats old messages as if they were new.
        repeated = self._start.inherited and index < len(self._scene.conversation.turns) - 1
        self.command = None
        if await self._is_the_models(words):
            return
        if given := controls.command(words):
            if index >= self._scene.trail.fresh and not repeated and not self._scene.context.side:
                self.command = given
                self._obey(given)
                self._rewrite(index, Rewrite(drop=True) if alone else Rewrite(swaps=_swap(turn, words, "")))
            elif index in self._repeats.rewritten:
                self._obey_again(given)
            return
        if repeated and any(each.text == words for each in self.state.words):
            return
        for typed, code in controls.typed_codes(words):
            offer = (await look_up(self._scene, [code])).get(code)
            if isinstance(offer, Offer) and offer.conversation == self.state.conversation:
                self._rewrite(index, Rewrite(swaps=_swap(turn, typed, await self._redeem(index, code, offer))))
            words = words.replace(typed, "").strip()
        if not words:
            self.state = replace(self.state, unreported=(), denials_in_a_row=0)
            return
        await self._hear(Words(words, self._last_text))
        if pin := controls.pinned(self.state.words[-1].text, self._settings.pin_symbol):
            self._obey(controls.Command("task", pin))
        elif self._settings.restate_pin and self._scene.enforces and self.state.pin:
            for landmark in self._scene.trail.landmarks[-1:]:
                self._rewrite(index, Rewrite(top=notices.restated(self.state.pin), below=landmark.loose))

    async def _redeem(self, index: int, code: str, offer: Offer) -> str:
        """Take a code, and return what the model reads in its place. A retry finds its own code spent."""
        if index not in self._repeats.rewritten and await self._services.store.history.is_spent(code):
            return notices.spent(offer.summary)
        self.state = memory.with_permit(self.state, Permit(offer.covers, code))
        self._journal.add(self.state, "control", f"Allowed once: {offer.summary}", {"by": "the user"})
        return notices.allowed(offer.summary)

    def _obey(self, given: controls.Command) -> None:
        if given.action != "status":
            self.state = orders.obeyed(self._scene, self._journal, self.state, given.action, given.text)

    def _obey_again(self, given: controls.Command) -> None:
        """A control that was answered before, in turns that are read anew because older ones have gone."""
        if given.action == "reset":
            self._passages.clear()
        if not self._start.inherited:
            self._obey(given)

    async def _hear(self, words: Words) -> None:
        secrets, size = self._services.secrets, len(words.text)
        state = memory.with_secrets(self.state, await aside(size, self._scene.secrets_in, words.text))
        text = await aside(size, secrets.scrub, words.text, state.secrets)
        after = secrets.scrub(words.after[-2 * memory.QUESTION_LENGTH :], state.secrets)
        self.state = memory.heard(state, replace(words, text=text, after=after))
        if not words.operator:
            self._journal.add(self.state, "user", text, {"text": self.state.words[-1].text})

    async def _screen(self) -> None:
        if not self._passages:
            return
        self.state, screenings = await self._screener.read(self.state, [passage for _, passage in self._passages])
        if not self._scene.enforces:
            return
        turns = self._scene.conversation.turns
        for (index, _), screening in zip(self._passages, screenings, strict=True):
            if screening.level == "suspicious":
                self._rewrite(index, Rewrite(top=notices.OUTPUT_WARNING))
        for index in {index for index, _ in self._passages} if self._settings.scrub_provider else ():
            if swaps := self._scrubbed_lines(turns[index].text):
                self._rewrite(index, Rewrite(swaps=swaps))

    def _scrubbed_lines(self, text: str) -> tuple[tuple[int, int, str], ...]:
        """Line by line, because an output may come in several parts."""
        scrub, watched = self._services.secrets.scrub, self.state.secrets
        left = set(scrub(text, watched).split("\n"))
        swaps, start = [], 0
        for line in text.split("\n"):
            if line not in left and line.strip():
                new = scrub(line, watched)
                swaps.append((start, start + len(line), new if new != line else "…"))
            start += len(line) + 1
        return tuple(swaps)

    def _rewrite(self, index: int, change: Rewrite) -> None:
        """A new edit goes only after the last reply, and only under a key that no earlier turn has."""
        trail = self._scene.trail
        if index < trail.fresh or index in self._repeats.rewritten or not self._scene.caller.editable:
            return
        if any(key == trail.keys[index] for turn, key in trail.keys.items() if turn < trail.fresh):
            return
        so_far = self.rewrites.get(index, Rewrite())
        topmost = change if change.top else so_far
        self.rewrites[index] = Rewrite(topmost.top, so_far.swaps + change.swaps, change.drop, topmost.below)

    def _user_speaks(self) -> bool:
        return self._people_speak() and self._settings.user_role == "trusted"

    def _people_speak(self) -> bool:
        """A known agent's sub-agent hears only from models. An unknown one's was guessed, and loses only its echoes."""
        return not self.state.thread or self._scene.harness.leaves_unmarked

    def _as_read(self, index: int, text: str) -> str:
        """Without the proxy's own notices. A retry reads what its first attempt read, before any rewrite."""
        marked = "sentinel" in text and index not in self._repeats.rewritten
        return self._repeats.as_read(index, text) if marked else text


def _system_texts(scene: Scene) -> Iterator[tuple[int, Text]]:
    for index, turn in enumerate(scene.conversation.turns):
        if not isinstance(turn, Text) or turn.role != "system":
            return
        yield index, turn


def _swap(turn: Text, old: str, new: str) -> tuple[tuple[int, int, str], ...]:
    start = turn.text.find(old)
    return ((start, start + len(old), new),) if start >= 0 else ()
