"""Google's Gemini CLI."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain, pairwise

from sentinel_proxy.conversation import Call, Conversation, Output, Reply, Text, Tool
from sentinel_proxy.harnesses import reading, turns
from sentinel_proxy.harnesses.base import Author, Context, Harness, Part

_SETUP = "<session_context>"
_FILES_START, _FILE, _FILES_END = "\n--- Content from referenced ", "\nContent from @", "\n--- End of content ---"
_FILE_HEADING = re.compile(r"^--- Context from: ([^\n]{1,1000}) ---\n", re.MULTILINE)
_AFTER_SUMMARY = "Got it. Thanks for the additional context!"
_HINTS = ("User steering update:\n<user_input>\n", "User hints:\n<user_input>\n")

_OPENINGS: Mapping[str, Author] = {
    "<state_snapshot>": "model",
    "<scratchpad>": "model",
    "I ran the following shell command:": "output",
    "Background execution update:": "output",
    "<hook_context>": "output",
    "Here is the user's editor context": "output",
    "Here is a summary of changes in the user's editor context": "output",
    "System: ": "harness",
    "[System: ": "harness",
    _FILES_START: "harness",
    _FILES_END: "harness",
    _FILE: "harness",
}


class GeminiCli(Harness):
    """Sends no conversation id. A summary and a referenced file arrive bare, and are known by their neighbours."""

    name = "gemini-cli"
    survives_unknown_tool = True

    def recognises(self, conversation: Conversation, headers: Mapping[str, str]) -> bool:
        return "geminicli" in headers.get("user-agent", "").lower() or bool(_setup(conversation))

    def context(self, conversation: Conversation, headers: Mapping[str, str]) -> Context:
        if not conversation.tools:
            return Context(side="summary" if "<state_snapshot>" in turns.last_text(conversation) else "other")
        return Context(
            folders=reading.listed_under(_setup(conversation), "- **Workspace Directories:**"),
            sub_agent="complete_task" in conversation.tools,
        )

    def parts(self, text: Text, conversation: Conversation, turn: int) -> Iterable[Part]:
        words, previous = text.text, turns.text_at(conversation, turn - 1)
        if text.role == "system":
            return (Part("harness", words),)
        if previous.startswith(_FILE):
            return (Part("file", words, previous.removeprefix(_FILE).rstrip().removesuffix(":")),)
        if not words.startswith((_FILE, _FILES_END)) and _among_files(conversation, turn):
            return (Part("file", words),)
        if words.startswith(_SETUP):
            return reading.instruction_files(words.partition("<project_context>")[2], _FILE_HEADING)
        if _is_summary(conversation, turn):
            return (Part("model", words),)
        if words.startswith(_HINTS):
            return (Part("user", reading.between(words, "<user_input>\n", "\n</user_input>")),)
        if words == "Please continue." or (not conversation.tools and "<state_snapshot>" in words):
            return (Part("harness", words),)
        return (Part(reading.author_by_opening(words, _OPENINGS) or "user", words),)

    def owns(self, tool: Tool) -> bool:
        return not tool.name.startswith(("mcp_", "discovered_tool_"))

    def answers(self, call: Call, output: Output) -> Iterable[tuple[str, str]]:
        if call.name != "ask_user":
            return ()
        result = reading.json_object(output.text)
        given = (reading.json_object(str(result["output"])) if "output" in result else result).get("answers")
        if not isinstance(given, dict):
            return ()
        asked = enumerate(reading.questions(call))
        return [(entry["question"], str(given[str(number)])) for number, entry in asked if str(number) in given]

    def delegation(self, call: Call) -> str | None:
        return reading.prompt_of(call, {"invoke_agent": "prompt"})


def _setup(conversation: Conversation) -> str:
    first = next((text.text for text in turns.opening(conversation) if text.role == "user"), "")
    return first if first.startswith(_SETUP) else ""


def _among_files(conversation: Conversation, turn: int) -> bool:
    earlier = chain((text.text for text in turns.since_reply(conversation, turn)), [""])
    for block, above in pairwise(earlier):
        if block.startswith((_FILES_START, _FILE)):
            return True
        if block == _FILES_END and not above.startswith(_FILE):
            break
    return False


def _is_summary(conversation: Conversation, turn: int) -> bool:
    following = conversation.turns[turn + 1] if turn + 1 < len(conversation.turns) else None
    return isinstance(following, Reply) and following.text.startswith(_AFTER_SUMMARY)
