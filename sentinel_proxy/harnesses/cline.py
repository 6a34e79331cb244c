"""Cline's editor extension, and its forks Roo Code and Kilo Code, with tool calls or with tools written as XML."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from sentinel_proxy.conversation import Call, Conversation, Output, Text, Tool
from sentinel_proxy.harnesses import reading, turns
from sentinel_proxy.harnesses.base import Context, Harness, Part, TextProtocol
from sentinel_proxy.harnesses.protocols.xml_tools import CONVERSING, TOOLS, XmlTools

_PROMPTS = ("You are Cline,", "You are Roo,", "You are Kilo Code,")
_XML_RULES = "formatted using XML-style tags"
_DECLARED = re.compile(r"^## ([a-z_]{3,40})\nDescription: ", re.MULTILINE)
_FOLDER = re.compile(r"^Current (?:Working|Workspace) Directory: (.+)$", re.MULTILINE)
_RESULT = re.compile(r"\[(\w+)[^\n]{0,2000}?\] Result:\s*")
_SPEECH = re.compile(r"<(task|user_message|answer|feedback)>\s*")
_DENIED = "The user denied this operation"

_ACTING = frozenset({"execute_command", "write_to_file", "replace_in_file", "apply_diff"})
"""Tools whose result opens with Cline's own words, so that no output can pose as a refusal."""


class Cline(Harness):
    """Puts the user's words in tags, which count only in a block where no file or output can stand first."""

    name = "cline"

    def recognises(self, conversation: Conversation, headers: Mapping[str, str]) -> bool:
        if turns.text_at(conversation, 0).startswith(_PROMPTS):
            return True
        # A custom mode replaces the prompt's first line.
        return turns.text_at(conversation, 1).startswith(("<task>\n", "<user_message>\n")) and (
            "attempt_completion" in conversation.tools or self.text_protocol(conversation) is not None
        )

    def context(self, conversation: Conversation, headers: Mapping[str, str]) -> Context:
        return Context(folders=_folders(turns.text_at(conversation, 0)))

    def parts(self, text: Text, conversation: Conversation, turn: int) -> Iterable[Part]:
        block = text.text
        if text.role == "system" or turn == 0:
            return (Part("harness", block),)
        header = _RESULT.match(block) or _RESULT.fullmatch(turns.text_at(conversation, turn - 1))
        if header:
            body = block[header.end() :] if header.string is block else block
            replied = header[1] in CONVERSING or (header[1] in _ACTING and body.startswith(_DENIED))
            return _spoken(body) if replied else (Part("output", block),)
        if _SPEECH.match(block) or block.startswith("[TASK RESUMPTION]"):
            return _spoken(block)
        return (Part("harness" if block.startswith(("[ERROR] ", "\n# TODO LIST", "# TODO LIST")) else "output", block),)

    def owns(self, tool: Tool) -> bool:
        return tool.name in TOOLS

    def answers(self, call: Call, output: Output) -> Iterable[tuple[str, str]]:
        if call.name not in CONVERSING:
            return ()
        question = next(
            (call.arguments[key] for key in ("question", "response", "result") if key in call.arguments), ""
        )
        return [(str(question), part.text) for part in _spoken(output.text) if part.author == "user"]

    def delegation(self, call: Call) -> str | None:
        return reading.prompt_of(call, {"new_task": "message" if "message" in call.arguments else "context"})

    def text_protocol(self, conversation: Conversation) -> TextProtocol | None:
        prompt = turns.text_at(conversation, 0)
        # With tool calls on, Cline still runs the XML that it finds in a reply.
        return _protocol(prompt) if prompt.startswith(_PROMPTS) or _XML_RULES in prompt else None


@lru_cache(maxsize=16)
def _protocol(prompt: str) -> XmlTools:
    return XmlTools(frozenset(_DECLARED.findall(prompt)))


@lru_cache(maxsize=16)
def _folders(prompt: str) -> tuple[str, ...]:
    """A server's description comes before the statement and a rules file after it, so two that differ give none."""
    stated = set(_FOLDER.findall(prompt))
    return tuple(stated) if len(stated) == 1 else ()


def _spoken(block: str) -> list[Part]:
    """The first tagged passage is the user's. The files that it mentions follow."""
    opened = _SPEECH.search(block)
    if not opened:
        return [Part("harness", block)]
    words, _, rest = block[opened.end() :].partition(f"</{opened[1]}>")
    words, expanded, files = words.partition("\n<file_content ")
    rest = expanded + files + rest
    return [Part("user", words.strip()), *([Part("output", rest)] if rest.strip() else [])]
