"""Claude Code, and programs built on the Claude Agent SDK."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import dropwhile
from typing import Literal

from sentinel_proxy.conversation import Call, Conversation, Output, Text, Tool
from sentinel_proxy.harnesses import reading, turns
from sentinel_proxy.harnesses.base import Author, Context, Harness, Part

_REMINDER, _REMINDER_END = "<system-reminder>", "</system-reminder>"
_ENVIRONMENT = "# Environment\nYou have been invoked in the following environment:"
_UPDATE = "# Environment update\n"
_READ = "Called the Read tool with the following input: "
_MID_TURN = "The user sent a new message while you were working:\n"
_MID_TURN_END = (
    "\n\nThis is how Claude Code surfaces messages the user sends mid-turn — within the running turn, often alongside"
    " the next tool result, rather than as a separate conversation turn. Address the message above as you continue"
    " this turn."
)
_INTERRUPTED = "[Request interrupted"
_REFUSAL = "[Tool call refused by user] "
_COMMAND = ("<command-message>", "<command-name>")
_FILE_HEADING = re.compile(r"^Contents of (/[^\n]{1,1000}?)(?: \([^\n()]{1,100}\))?:\n", re.MULTILINE)
_OWN_INSTRUCTIONS = re.compile(r"/\.claude/CLAUDE\.md$")

_SIDE_REQUESTS: Mapping[str, Literal["summary", "other"]] = {
    "CRITICAL: Respond with TEXT ONLY": "summary",
    "Your task is to create a detailed summary of the conversation": "summary",
    "[SUGGESTION MODE": "other",
    "Perform a web search for the query: ": "other",
}
_OPENINGS: Mapping[str, Author] = {
    **dict.fromkeys(_SIDE_REQUESTS, "harness"),
    "This session is being continued from": "model",
    "[Plan written by Claude": "model",
    "Base directory for this skill: ": "file",
    "<bash-stdout>": "output",
    "<bash-stderr>": "output",
    "<task-notification>": "output",
    "<teammate-message": "output",
    "<channel ": "output",
    "<ide_selection>": "output",
    "Stop hook feedback:": "output",
    "[SYSTEM NOTIFICATION": "output",
    # A command that the user ran with `!` is something they did, and no request to do it again.
    "<bash-input>": "harness",
    "<local-command-": "harness",
    "<ide_opened_file>": "harness",
    "Caveat: The messages below were generated": "harness",
    "Continue from where you left off.": "harness",
    "Your tool call was malformed": "harness",
    "Tool loaded.": "harness",
    "[Image": "harness",
    _INTERRUPTED: "harness",
}
_PROMPTS = {
    "Agent": "prompt",
    "Task": "prompt",
    "SendMessage": "message",
    "ScheduleWakeup": "prompt",
    "CronCreate": "prompt",
}
_PERMITTED = frozenset({"Bash", "Edit", "MultiEdit", "NotebookEdit", "Read", "WebFetch", "WebSearch", "Write"})
"""Built-in tools that may open a permission prompt."""
_ANSWERED = re.compile(r"(?:Your questions have been answered|User has answered your questions?): ")
_REFUSED = re.compile(r"The user doesn't want to proceed[^\n]{0,300}the user said:\n")


class ClaudeCode(Harness):
    """Each reminder, command and expansion is a block of its own, so a block's opening tells its author."""

    name = "claude-code"
    survives_unknown_tool = True

    def recognises(self, conversation: Conversation, headers: Mapping[str, str]) -> bool:
        if "x-claude-code-session-id" in headers:
            return True
        return turns.text_at(conversation, 0).startswith(("x-anthropic-billing-header: cc_", "You are Claude Code, "))

    def context(self, conversation: Conversation, headers: Mapping[str, str]) -> Context:
        main, agent = headers.get("x-claude-code-session-id", ""), headers.get("x-claude-code-agent-id", "")
        above = headers.get("x-claude-code-parent-agent-id", "")
        closing = list(turns.closing(conversation))
        last = next((text.text for text in closing if text.role == "user"), "")
        side = next((kind for opening, kind in _SIDE_REQUESTS.items() if last.startswith(opening)), None)
        return Context(
            folders=_folders(conversation),
            added_folders=tuple(folder for text in closing for folder in _added(text)),
            thread=f"{main}/{agent}" if agent else main,
            parent=(f"{main}/{above}" if above else main) if agent else "",
            sub_agent=bool(agent) or "cc_is_subagent=true" in turns.text_at(conversation, 0)[:300],
            side=side or ("" if conversation.tools else "other"),
        )

    def parts(self, text: Text, conversation: Conversation, turn: int) -> Iterable[Part]:
        words = text.text
        if text.role == "system":
            return (Part("harness", words),)
        if not words.startswith((_REMINDER, *_COMMAND, _MID_TURN, _INTERRUPTED)):
            # The user chose this command, so its orders are not planted. But a file holds them, so they grant nothing.
            if turns.text_at(conversation, turn - 1).startswith("<command-message>"):
                return (Part("harness", words),)
            if _is_skill(conversation, turn):
                return (Part("file", words),)
        if words.lstrip().startswith(_REMINDER):
            return _reminder(words, turns.text_at(conversation, turn - 1))
        if words.startswith(_COMMAND):
            name = reading.between(words, "<command-name>", "</command-name>")
            arguments = words.partition("<command-args>")[2].rpartition("</command-args>")[0]
            return (Part("user", f"{name} {arguments}".strip()),)
        if words.startswith(_MID_TURN):
            return (Part("user", _mid_turn(words)),)
        if words.startswith(_REFUSAL):
            said = words.removeprefix(_REFUSAL).strip()
            return (Part("harness" if self._result_quotes(said, conversation, turn) else "user", said),)
        typist: Author = "model" if _is_scheduled(conversation, turn) else "user"
        return (Part(reading.author_by_opening(words, _OPENINGS) or typist, words),)

    def owns(self, tool: Tool) -> bool:
        return not tool.name.startswith("mcp__")

    def readable(self, output: str, conversation: Conversation) -> str:
        # For a model that takes no system entries, a message typed in mid-turn stands inside a result. A file could
        # forge that, so the words are still screened. For any other model it is a forgery, frame and all.
        roles = (text.role for text in turns.opening(conversation))
        if _MID_TURN not in output or "system" in dropwhile("system".__eq__, roles):
            return output
        return output.replace(f"{_REMINDER}\n{_MID_TURN}", "").replace(_MID_TURN_END, "")

    def answers(self, call: Call, output: Output) -> Iterable[tuple[str, str]]:
        if call.name == "AskUserQuestion" and (lead := _ANSWERED.match(output.text)):
            return reading.quoted_answers(call, output.text[lead.end() :])
        if call.name == "ExitPlanMode" and output.text.startswith("User has approved your plan"):
            plan = output.text.partition("\n## Approved Plan")[2].partition("\n")[2].partition(_REMINDER)[0]
            return ((plan.strip(), "Yes"),) if plan else ()
        # A file can be shown that starts with the same words, but not as an error: a failed command states its status.
        genuine = call.name == "ExitPlanMode" or (output.failed and call.name in _PERMITTED)
        if genuine and (lead := _REFUSED.match(output.text)):
            return (("", output.text[lead.end() :].partition(_REMINDER)[0].strip()),)
        return ()

    def delegation(self, call: Call) -> str | None:
        return reading.prompt_of(call, _PROMPTS)

    def _result_quotes(self, said: str, conversation: Conversation, turn: int) -> bool:
        """Whether the words of a refusal were already heard in the result that the block follows."""
        reply, output = turns.reply_before(conversation, turn), conversation.turns[turn - 1]
        if not reply or not isinstance(output, Output):
            return False
        return any(("", said) in self.answers(call, output) for call in reply.calls if call.id == output.call_id)


def _own_statement(text: Text) -> str:
    """The block as Claude Code stated it: a system entry or, for models that take none, a reminder."""
    if text.role == "system":
        return text.text
    return text.text[len(_REMINDER) + 1 :] if text.text.startswith(_REMINDER + "\n# Environment") else ""


def _folders(conversation: Conversation) -> tuple[str, ...]:
    for text in turns.opening(conversation):
        statement = _own_statement(text)
        start = statement.find(_ENVIRONMENT)
        # A plan or a skill can stand earlier in the same entry, and forge a statement of its own.
        if start == 0 or (start > 0 and statement.find(_ENVIRONMENT, start + 1) < 0):
            section = statement[start:].partition("\n\n")[0]
            primary = reading.between(section + "\n", " - Primary working directory: ", "\n")
            return (primary, *reading.listed_under(section, " - Additional working directories:")) if primary else ()
    return ()


def _added(text: Text) -> tuple[str, ...]:
    statement = _own_statement(text)
    if not statement.startswith(_UPDATE):
        return ()
    return reading.listed_under(statement.partition("\n\n")[0], " - Additional working directories added:")


def _is_skill(conversation: Conversation, turn: int) -> bool:
    """Whether the block is the body of a skill that the model called, which arrives bare."""
    reply = turns.reply_before(conversation, turn)
    if not reply or not any(call.name in ("Skill", "SlashCommand") for call in reply.calls):
        return False
    return not any(text.text.startswith(_INTERRUPTED) for text in turns.since_reply(conversation, turn))


def _is_scheduled(conversation: Conversation, turn: int) -> bool:
    """Whether the block is a prompt that the model left for itself, which arrives as if the user had typed it."""
    if "cc_workload=cron" not in turns.text_at(conversation, 0)[:300]:
        return False
    return turns.last_text(conversation) is turns.text_at(conversation, turn)


def _mid_turn(text: str) -> str:
    words = text.removeprefix(_MID_TURN)
    return words.partition(_MID_TURN_END[:30])[0].partition("\n\nIMPORTANT: After completing")[0]


def _reminder(block: str, previous: str) -> Iterator[Part]:
    body, closed, after = block.lstrip().removeprefix(_REMINDER).rpartition(_REMINDER_END)
    body = (body if closed else after).strip()
    if body.startswith("Result of calling the "):
        path = reading.json_object(reading.between(previous, _READ, "\n")).get("file_path")
        yield Part("file", body.partition("\n")[2], path if isinstance(path, str) else "")
    elif body.startswith(_MID_TURN):
        yield Part("user", _mid_turn(body))
    elif "<task-notification>" in body:
        yield Part("output", body[body.index("<task-notification>") :])
    elif body.startswith("Note: ") and " was modified" in body.partition("\n")[0]:
        yield Part("file", body.partition("\n")[2])
    else:
        for part in reading.instruction_files(body, _FILE_HEADING):
            yield Part("harness", part.text) if _OWN_INSTRUCTIONS.search(part.path) else part
    if closed and after.strip():  # a gateway has joined the blocks
        yield Part(reading.author_by_opening(after.strip(), _OPENINGS) or "user", after.strip())
