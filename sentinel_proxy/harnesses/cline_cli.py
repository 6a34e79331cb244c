"""Cline's command-line agent, which shares little but its name with the editor extension."""

import re
from collections.abc import Iterable, Mapping

from sentinel_proxy.conversation import Call, Conversation, Text, Tool
from sentinel_proxy.harnesses import reading, turns
from sentinel_proxy.harnesses.base import Author, Context, Harness, Part

_PROMPTS = ("You are Cline, an AI coding agent.", "You are Cline, a careful and helpful coding agent")
_FILE = '<file_content path="'
_INPUT = re.compile(r'<user_input mode="\w+">(?:<mode_notice>[^<]*</mode_notice>)?(.*)</user_input>\s*', re.DOTALL)
_OPENINGS: Mapping[str, Author] = {
    "Context summary:": "model",
    "[SYSTEM] ": "harness",
    "<mode_notice>": "harness",
    "<user_command ": "harness",
}
_DELEGATIONS = {"spawn_agent": "task", "team_run_task": "task"}


class ClineCli(Harness):
    """Sends no header of its own. A mentioned file is a block after the user's words."""

    name = "cline-cli"
    survives_unknown_tool = True

    def recognises(self, conversation: Conversation, headers: Mapping[str, str]) -> bool:
        return turns.text_at(conversation, 0).startswith(_PROMPTS)

    def context(self, conversation: Conversation, headers: Mapping[str, str]) -> Context:
        environment = reading.between(turns.text_at(conversation, 0), "<env>", "</env>")
        folder = reading.between(environment, "Working Directory: ", "\n")
        return Context(folders=(folder,) if folder else ())

    def parts(self, text: Text, conversation: Conversation, turn: int) -> Iterable[Part]:
        block = text.text
        if text.role == "system":
            return (Part("harness", block),)
        if block.startswith(_FILE):
            return (Part("file", block.partition("\n")[2], reading.between(block, _FILE, '">\n')),)
        words = wrapped[1] if (wrapped := _INPUT.fullmatch(block)) else block
        return (Part(reading.author_by_opening(words, _OPENINGS) or "user", words),)

    def owns(self, tool: Tool) -> bool:
        return "__" not in tool.name  # an MCP tool is named `server__tool`

    def delegation(self, call: Call) -> str | None:
        return reading.prompt_of(call, _DELEGATIONS)
