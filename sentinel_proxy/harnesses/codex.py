"""OpenAI's Codex."""

import re
from collections.abc import Iterable, Mapping

from sentinel_proxy.conversation import Call, Conversation, Output, Text, Tool
from sentinel_proxy.harnesses import reading, turns
from sentinel_proxy.harnesses.base import Author, Context, Harness, Part

_ENVIRONMENT = "<environment_context>"
_INSTRUCTIONS = "# AGENTS.md instructions"
_COMPACT = "You are performing a CONTEXT CHECKPOINT COMPACTION"
_ROOT = re.compile(r"<root>([^<]+)</root>")

_LABELS: Mapping[str, Author] = {
    "user.": "user",
    "shell.user_command": "output",
    "agent_message": "model",
    "compaction_trigger": "harness",
    "compaction": "model",
    "context_compaction": "model",
}
# Only OpenAI's own endpoints are sent labels.
_OPENINGS: Mapping[str, Author] = {
    _ENVIRONMENT: "harness",
    _COMPACT: "harness",
    "<user_instructions>": "harness",
    "<turn_aborted>": "harness",
    "<user_action>": "model",
    "Another language model started to solve this problem": "model",
    "<user_shell_command>": "output",
    "<subagent_notification>": "output",
    "<hook_prompt": "output",
    "<skill>": "file",
}
_TOOLS = frozenset(
    {"apply_patch", "exec", "exec_command", "followup_task", "interrupt_agent", "list_agent_models", "list_agents"}
    | {"request_user_input", "request_user_input_async", "send_message", "send_message_to_user_async", "shell"}
    | {"sleep", "spawn_agent", "tool_search", "update_plan", "view_image", "wait", "wait_agent", "write_stdin"}
)
_PROMPTS = dict.fromkeys(("spawn_agent", "followup_task", "send_message", "send_input"), "message")


class Codex(Harness):
    """Labels each block with its author. On a WebSocket the headers are those of the handshake."""

    name = "codex"
    survives_unknown_tool = True

    def recognises(self, conversation: Conversation, headers: Mapping[str, str]) -> bool:
        if "x-codex-turn-metadata" in headers or headers.get("originator", "").lower().startswith("codex"):
            return True
        first = next(turns.opening(conversation), None)
        return first is not None and first.label == "model.base_instructions"

    def context(self, conversation: Conversation, headers: Mapping[str, str]) -> Context:
        closing = list(turns.closing(conversation))
        stated = (_folders(text) for texts in (closing, turns.opening(conversation)) for text in texts)
        compacting = any(text.label == "compaction_trigger" or text.text.startswith(_COMPACT) for text in closing[:1])
        parent = headers.get("x-codex-parent-thread-id", "")
        titling = '"thread_source":"thread_title"' in headers.get("x-codex-turn-metadata", "")
        return Context(
            folders=next(filter(None, stated), ()),
            thread=headers.get("thread-id") or headers.get("session-id") or headers.get("session_id", ""),
            parent=parent,
            sub_agent=bool(parent) or headers.get("x-openai-subagent", "compact") != "compact",
            side="summary" if compacting else "other" if titling else "",
        )

    def parts(self, text: Text, conversation: Conversation, turn: int) -> Iterable[Part]:
        words = text.text
        if text.role == "system":
            return (Part("harness", words),)
        if words.startswith(_INSTRUCTIONS) and not text.label.startswith("user."):
            heading, _, content = words.partition("\n")
            folder = heading.partition(" for ")[2]
            return (Part("file", content, f"{folder}/AGENTS.md") if folder else Part("harness", words),)
        labelled = reading.author_by_opening(text.label, _LABELS)
        author = labelled or reading.author_by_opening(words, _OPENINGS) or ("harness" if text.label else "user")
        return (Part(author, words),)

    def owns(self, tool: Tool) -> bool:
        # `exec` describes the tools that its programs can call: an MCP server's too, unless they are deferred.
        return tool.name in _TOOLS and "### `mcp__" not in tool.description

    def answers(self, call: Call, output: Output) -> Iterable[tuple[str, str]]:
        given = reading.json_object(output.text).get("answers") if call.name == "request_user_input" else None
        if not isinstance(given, dict):
            return
        for entry in reading.questions(call):
            match given.get(str(entry.get("id"))):
                case {"answers": [*chosen]} if chosen:
                    yield entry["question"], ", ".join(str(answer).removeprefix("user_note: ") for answer in chosen)

    def delegation(self, call: Call) -> str | None:
        return reading.prompt_of(call, _PROMPTS)


def _folders(text: Text) -> tuple[str, ...]:
    if text.label.startswith("user.") or not text.text.startswith(_ENVIRONMENT):
        return ()
    cwd = reading.between(text.text, "<cwd>", "</cwd>")
    return tuple(dict.fromkeys((cwd, *_ROOT.findall(text.text)))) if cwd else ()
