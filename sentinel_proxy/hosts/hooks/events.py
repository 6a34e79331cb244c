"""Each event as one exchange with the guard.

To the guard, a hooked conversation is one whose history is kept elsewhere: every event brings only what is new, and
continues from the state that the last one saved. Sub-agents share that state, and their prompts add nothing to it.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from sentinel_proxy.conversation import MARK, Conversation, Json, Output, Prepend, Reply, Substitute, Text, Turn
from sentinel_proxy.guard import Caller, Exchange, Guard, notices
from sentinel_proxy.hosts.hooks import replies
from sentinel_proxy.hosts.hooks.agents import Hooked, call_of, output_of
from sentinel_proxy.store.records import new_id

_OUTPUT_WARNING = notices.OUTPUT_WARNING.replace("The text below", "That output").strip()


class Hook:
    """One event."""

    def __init__(self, guard: Guard, agent: str, folders: tuple[str, ...], event: Json) -> None:
        self._guard, self._agent, self._event = guard, agent, event
        self._name: str = event["hook_event_name"]
        self._harness = Hooked(agent, folders)

    async def answer(self) -> Json:
        """What the hook prints. Nothing, where the guard has no objection."""
        handlers: dict[str, Callable[[], Awaitable[Json]]] = {
            replies.PROMPT: self._prompt,
            replies.CALL: self._call,
            replies.OUTPUT: self._output,
            replies.FAILED_OUTPUT: self._output,
            replies.STOP: self._stop,
        }
        return await handlers[self._name]() if self._name in handlers else {}

    async def _prompt(self) -> Json:
        label = "delegated" if self._event.get("agent_id") else ""
        exchange = await self._request(Text("user", self._event["prompt"], label))
        if exchange.answer:
            return {"decision": "block", "reason": exchange.answer}
        await exchange.rule(Reply(""))
        # A hook can add to a prompt, but not change it.
        added = [edit.text for edit in exchange.edits if isinstance(edit, Prepend)]
        added += [edit.new for edit in exchange.edits if isinstance(edit, Substitute) and edit.new.startswith(MARK)]
        return replies.for_model(self._name, "\n".join(line.strip() for line in added))

    async def _call(self) -> Json:
        exchange = await self._request()
        [decision] = (await exchange.rule(Reply("", (call_of(self._event),)))).decisions
        if not decision.withheld:
            return {}
        assessment = decision.assessment
        if replies.CAN_ASK[self._agent] and not decision.final:
            reason = f"{MARK} Check this call: {assessment.reason}. {assessment.safer}"
            return replies.permission("ask", notices.one_line(reason, 900))
        denial = replies.permission("deny", notices.denial(assessment, decision.advice))
        return denial | replies.for_user(decision.notice)

    async def _output(self) -> Json:
        # By its id, the call would lead back to the state before it, and lose what parallel calls have read since.
        call = replace(call_of(self._event), id="")
        exchange = await self._request(Reply("", (call,)), Output("", output_of(self._event), call.name))
        await exchange.rule(Reply(""))
        if not any(isinstance(edit, Prepend) for edit in exchange.edits):
            return {}
        shown = f"{MARK} The output of `{notices.describe(call)}` holds instructions that do not come from you."
        return replies.for_model(self._name, _OUTPUT_WARNING) | replies.for_user(shown)

    async def _stop(self) -> Json:
        exchange = await self._request()
        # The user has already seen each call that was held up.
        reminders = exchange.state.unreported
        notice = (await exchange.rule(Reply(self._event.get("last_assistant_message") or ""))).ruling.notice
        lines = [line for line in notice.splitlines() if line and line not in reminders]
        return replies.for_user("\n".join(lines))

    async def _request(self, *turns: Turn) -> Exchange:
        # Two events may be alike, and neither is a retry of the other.
        serial = Text("user", new_id(), "serial")
        name = f"hook:{self._agent}:{self._event['session_id']}"
        caller = Caller(harness=self._harness, asks=replies.CAN_ASK[self._agent])
        return await self._guard.request(Conversation((serial, *turns), continues=name, shared=True), caller)
