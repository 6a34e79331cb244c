"""One request and its reply. Nothing leaves before what later requests will need is committed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from sentinel_proxy.conversation import Edit, Reply, Ruling
from sentinel_proxy.effects.model import Analysis, Kind
from sentinel_proxy.errors import JudgeError, UnreadableError
from sentinel_proxy.guard import lineage, memory, notices, saved
from sentinel_proxy.guard.aside import aside, weight
from sentinel_proxy.guard.denial import Denier, Withholding
from sentinel_proxy.guard.edits import Record
from sentinel_proxy.guard.journal import Journal
from sentinel_proxy.guard.lineage import Kept
from sentinel_proxy.guard.scene import Recent, Scene
from sentinel_proxy.guard.screening import Passage, Screener, situation
from sentinel_proxy.guard.trail import Made, made
from sentinel_proxy.guard.verdicts import Decision, Deliberation
from sentinel_proxy.harnesses.base import Action
from sentinel_proxy.state import State
from sentinel_proxy.store import records
from sentinel_proxy.store.database import Statement

ANSWER_PREFIX = "resp_sentinel_"

_RECENT_TURNS = 80
_REMINDERS = 10
_REPLY_EXCERPT = 2000


@dataclass(frozen=True, slots=True)
class Outcome:
    """What the host does with a reply, and why."""

    ruling: Ruling
    decisions: Sequence[Decision]


class Exchange:
    """A request that has been read. Send `answer` if there is one; else apply `edits`, and `rule` on the reply."""

    def __init__(self, scene: Scene, journal: Journal, opening: State, state: State, edits: Sequence[Edit]) -> None:
        self.edits = edits
        self.state = state
        self.answer = ""
        """The proxy's own reply to a command. The provider is not asked."""
        self.answer_id = ""
        self._scene, self._journal, self._services = scene, journal, scene.services
        self._opening = opening
        self._protocol = scene.protocol

    @property
    def flagged(self) -> int:
        """How many of the request's new outputs were flagged."""
        return sum(entry.outcome == "flagged" for entry in self._journal.entries)

    def watcher(self) -> Callable[[str], bool] | None:
        """For an agent that acts through text: says from which delta on the text must be held."""
        return self._protocol.watcher() if self._protocol else None

    async def rule(self, reply: Reply, flowed: int = 0) -> Outcome:
        """Judge a whole reply, of which `flowed` characters have already gone to the agent."""
        scene, journal, state = self._scene, self._journal, self.state
        if reply.provider_calls:
            passages = [Passage(text, call) for call, text in reply.provider_calls]
            state, _ = await Screener(scene, journal).read(state, passages)
        actions = self._protocol.actions(reply.text) if self._protocol else ()
        concerns = await self._review(reply, state)
        deliberation = Deliberation(scene, journal, state)
        decisions = await deliberation.decide((*reply.calls, *(action.call for action in actions)))
        journal.entries += [deliberation.entry(decision, decision.outcome) for decision in decisions]

        denier = Denier(scene, journal, deliberation.state)
        withheld = {
            at: await aside(weight(decision.call), denier.withhold, decision)
            for at, decision in enumerate(decisions)
            if decision.withheld
        }
        stand_ins = {at: each.stand_in for at, each in withheld.items() if at < len(reply.calls)}
        calls = tuple(filter(None, (stand_ins.get(at, call) for at, call in enumerate(reply.calls))))
        text = self._without(reply, actions, withheld, flowed)
        lines = [each.notice for each in withheld.values()] + [denier.announce(line) for line in concerns]
        state = self._after(deliberation.state, decisions, withheld)
        if not (calls or actions or state.thread or scene.context.side or scene.conversation.json_only):
            lines, state = [*self.state.unreported, *lines], replace(state, unreported=())
        notice = self._notice(text, lines)

        delivered = replace(reply, text=text + notice, calls=calls)
        await self._save(state, delivered, denier.records, self._prompts(delivered, decisions), withheld)
        decisions = [replace(d, notice=withheld[at].notice) if d.withheld else d for at, d in enumerate(decisions)]
        return Outcome(Ruling(stand_ins, notice, None if text is reply.text else text[flowed:]), decisions)

    async def reply_with(self, text: str, resumes: str) -> None:
        """Answer the request here. `resumes` is the last reply that the provider knows."""
        denier = Denier(self._scene, self._journal, self.state)
        self.answer, self.answer_id = denier.announce(text, anywhere=False), records.new_id()
        reply = Reply(text, id=ANSWER_PREFIX + self.answer_id)
        await self._save(self.state, reply, denier.records, (), {}, resumes)

    async def _review(self, reply: Reply, state: State) -> list[str]:
        """The third screening point: the reply's text. Returns lines for the user."""
        scene, journal = self._scene, self._journal
        if scene.context.side or not reply.text.strip():
            return []
        try:
            concerns = await self._services.judge.review(reply, situation(scene, journal, state))
        except JudgeError:
            # Text runs nothing, and the same failure already holds back the calls.
            concerns = ()
        concerns = tuple(replace(each, detail=journal.excerpt(state, each.detail)) for each in concerns)
        text = journal.excerpt(state, reply.text, _REPLY_EXCERPT)
        journal.add(state, "reply", text, {"text": text, "concerns": concerns}, outcome="flagged" if concerns else "")
        return [notices.concern(each) for each in concerns] if scene.enforces else []

    def _without(
        self, reply: Reply, actions: Sequence[Action], withheld: Mapping[int, Withholding], flowed: int
    ) -> str:
        """The reply's text with a stand-in for each withheld action."""
        text = reply.text
        for at, action in reversed(list(enumerate(actions, len(reply.calls)))):
            if self._protocol and at in withheld:
                stand_in = self._protocol.stand_in(action, withheld[at].reference)
                if action.end <= flowed:
                    raise UnreadableError("an action in the reply's text was found only after it had left")
                # What has flowed cannot be taken back, so the stand-in goes on from it or starts on a new line.
                left = text[action.start : flowed]
                stand_in = stand_in if stand_in.startswith(left) else f"{left}\n{stand_in}"
                text = text[: action.start] + stand_in + text[action.end :]
        return text

    def _after(self, state: State, decisions: Sequence[Decision], withheld: Mapping[int, Withholding]) -> State:
        released: list[tuple[Made, Analysis]] = []
        workspace = state.workspace
        for at, decision in enumerate(decisions):
            # Each analysis builds on the one before it, and nothing after a withheld call changes anything.
            if at < min(withheld, default=len(decisions)):
                workspace = decision.analysis.workspace
            if not decision.withheld:
                released.append((made(decision.call), replace(decision.analysis, workspace=workspace)))
        state = memory.acted(state, released, self._services)
        if not withheld:
            return replace(state, denials_in_a_row=0) if state.denials_in_a_row else state
        reminders = (*state.unreported, *(each.reminder for each in withheld.values()))[-_REMINDERS:]
        state = memory.with_codes(state, (each.code for each in withheld.values() if each.code))
        return replace(state, denials_in_a_row=state.denials_in_a_row + 1, unreported=reminders)

    def _notice(self, text: str, lines: Sequence[str]) -> str:
        scene = self._scene
        if not lines or scene.context.side or scene.conversation.json_only:
            return ""
        return notices.SEPARATOR * bool(text) + notices.SEPARATOR.join(lines)

    def _prompts(self, reply: Reply, decisions: Sequence[Decision]) -> list[str]:
        """What this reply tells other agents. When it comes back in the user's role, it is still the model's."""
        released = [each for each in decisions if not each.withheld]
        prompts = [self._scene.harness.delegation(each.call) for each in released]
        prompts += [e.payload for each in released for e in each.analysis.effects if e.kind is Kind.START_AGENT]
        if self._scene.context.hands_on:
            prompts.append(reply.text)
        return [prompt for prompt in prompts if prompt]

    async def _save(
        self,
        state: State,
        reply: Reply,
        edits: Mapping[str, Record],
        prompts: Sequence[str],
        withheld: Mapping[int, Withholding],
        resumes: str | None = None,
    ) -> None:
        scene, store = self._scene, self._services.store
        rows = {key: record.encoded() for key, record in edits.items()}
        statements = list(store.history.editing(scene.caller.client, rows))
        if scene.context.side != "other":
            links = lineage.links_after(scene, state, reply, prompts)
            checkpoint = {} if self.answer else {scene.trail.end: saved.strictness(self.state)}
            if state == self.state:
                links |= checkpoint
            elif checkpoint:
                statements += saved.saving(scene, self.state, checkpoint)[1]
            names = [name for name in (reply.id, scene.conversation.continues * scene.conversation.shared) if name]
            links |= {lineage.reply_key(name): saved.newest() for name in names}
            digest, saving = saved.saving(scene, state, links)
            statements += saving
            if names:
                statements += self._keeping(state, reply, names, withheld, resumes)
            if state.thread and memory.has_news(self._opening, state):
                statements.append(store.ordering(state.conversation, "merge", digest))
        await self._journal.commit(state, *statements)
        self.state = state

    def _keeping(
        self, state: State, reply: Reply, names: Sequence[str], withheld: Mapping[int, Withholding], resumes: str | None
    ) -> list[Statement]:
        """Where the provider keeps the history, the next request will hold none of this reply."""
        scene, journal = self._scene, self._journal
        text = journal.excerpt(state, reply.text[-2 * memory.QUESTION_LENGTH :])
        calls = tuple(Made(journal.shortened(state, call), made(call).digest) for call in reply.calls)
        kept = Kept(text, calls, tuple(each.reference for each in withheld.values()), resumes)
        recent = Recent((*scene.turns[-_RECENT_TURNS:], reply), scene.tools)
        if recent.size() < self._services.recent.maxsize / 4:
            self._services.recent.pop((scene.caller.client, scene.conversation.continues), None)
            self._services.recent[scene.caller.client, names[-1]] = recent
        links = {lineage.kept_key(name): saved.newest() for name in names}
        return self._services.store.history.saving(scene.caller.client, links, kept)[1]
