"""What takes a withheld call's place.

A reply with no call ends an unattended run in silence. So where it can, the guard leaves a stand-in that does
nothing. A stand-in holds no text from the original, only a reference that differs each time: Gemini CLI stops when
the same call keeps coming.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import get_args

from sentinel_proxy.conversation import MARK, STAND_IN_TOOL, Call, Json, Tool
from sentinel_proxy.effects import shell_argument
from sentinel_proxy.guard import notices
from sentinel_proxy.guard.edits import Denial, Notice, Offer, Record, notice_key
from sentinel_proxy.guard.journal import Journal
from sentinel_proxy.guard.scene import Scene
from sentinel_proxy.guard.trail import REFERENCE_PREFIX
from sentinel_proxy.guard.verdicts import Decision
from sentinel_proxy.settings import StandIn
from sentinel_proxy.state import State

HEADER = "x-sentinel-stand-in"

_MOST_IN_A_ROW = 3


@dataclass(frozen=True, slots=True)
class Withholding:
    """One withheld call, as the agent and the user get it."""

    reference: str
    stand_in: Call | None
    notice: str
    reminder: str
    code: str


@dataclass(slots=True)
class Denier:
    """Makes the stand-ins and notices of one reply, and the records by which they are undone later."""

    scene: Scene
    journal: Journal
    state: State
    records: dict[str, Record] = field(default_factory=dict)

    def withhold(self, decision: Decision) -> Withholding:
        """Replace one call."""
        scene, state, call = self.scene, self.state, decision.call
        scrubber = scene.services.secrets
        reference = REFERENCE_PREFIX + secrets.token_hex(8)
        # Where the history cannot be edited, the model would read the code.
        typable = scene.caller.editable and scene.services.settings.user_role == "trusted"
        code = notices.new_code() if typable and not decision.final else ""
        summary = self.journal.summary(state, call)
        reason, safer, advice = (
            scrubber.scrub(text, state.secrets)
            for text in (decision.assessment.reason, decision.assessment.safer, decision.advice)
        )
        assessment = replace(decision.assessment, reason=reason, safer=safer)
        notice = scene.defused(notices.withheld(summary, assessment, code))
        reminder = scene.defused(notices.reminder(summary, code))
        result = notices.denial(assessment, advice)
        stand_in = self._stand_in(call, reference, notice)
        original = replace(call, arguments=scrubber.scrub_json(call.arguments, state.secrets))
        self.records[reference] = Denial(original, result, stripped=stand_in is None)
        if not code:
            # Without a code two notices could be the same, and each must lead to its own denial.
            notice = f"{notice} ({reference})"
        self.records[notice_key(notice)] = Notice(reference)
        self.records[notice_key(reminder)] = Notice()
        if code:
            self.records[code] = Offer(state.conversation, decision.covers, summary, (notice, reminder))
        return Withholding(reference, stand_in, notice, reminder, code)

    def announce(self, line: str, anywhere: bool = True) -> str:
        """A further line for the user, made harmless and removable."""
        line = self.scene.defused(line)
        self.records.setdefault(notice_key(line), Notice(anywhere=anywhere))
        return line

    def _stand_in(self, call: Call, reference: str, notice: str) -> Call | None:
        scene = self.scene
        if call.kind == "text":
            return None
        tools = list(scene.tools.values())
        if scene.conversation.json_only:
            told = Call(call.id, STAND_IN_TOOL, {"reference": reference, "notice": notice})
            return scene.harness.rejected_call(call, tools, reference) or told
        choice = scene.caller.headers.get(HEADER, "")
        if choice not in get_args(StandIn.__value__):
            choice = scene.services.settings.stand_in
        if choice == "none" or self.state.denials_in_a_row >= _MOST_IN_A_ROW:
            return None
        if choice == "unknown_tool" or (choice == "auto" and scene.harness.survives_unknown_tool):
            return Call(call.id, STAND_IN_TOOL, {"reference": reference})
        rejected = scene.harness.rejected_call(call, tools, reference) if choice == "auto" else None
        return rejected or _echo(call, tools, reference)


def _echo(call: Call, tools: Sequence[Tool], reference: str) -> Call | None:
    """A fixed command for the first shell that the request offers, and whose other arguments need no invention."""
    words = f"{MARK} {reference}: the call did not run"
    for tool in tools:
        if tool.kind != "function" or not (argument := shell_argument(tool)):
            continue
        properties = tool.schema.get("properties") or {}
        types = {name: _type(properties.get(name)) for name in tool.schema.get("required") or () if name != argument}
        if set(types.values()) <= {"string", "boolean"}:
            arguments: Json = {name: "." if kind == "string" else False for name, kind in types.items()}
            return Call(call.id, tool.name, {argument: f"echo '{words}'", **arguments})
    return None


def _type(schema: object) -> str:
    return str(schema.get("type", "string")).lower() if isinstance(schema, dict) else "string"
