"""The opencode agent."""

import re
from collections.abc import Iterable, Mapping

from sentinel_proxy.conversation import Call, Conversation, Output, Text, Tool
from sentinel_proxy.harnesses import reading, turns
from sentinel_proxy.harnesses.base import Author, Context, Harness, Part

_ENVIRONMENT = "<env>\n  Working directory: "
_READ = "Called the Read tool with the following input: "
_MEDIA = re.compile(r'\.(?:png|jpe?g|gif|webp|pdf)"', re.IGNORECASE)
"""Such a file is not text, so the next block is no longer its content."""
_ANSWERED = "User has answered your questions: "
_QUOTED = re.compile(r'"((?:\\"|[^"])*+)"(?:\n(.*))?', re.DOTALL)
"""`opencode run` quotes an argument that has a space, and adds what was piped in on the next line."""

_TOOLS = frozenset(
    {"apply_patch", "bash", "edit", "glob", "grep", "question", "read", "skill", "task"}
    | {"todowrite", "webfetch", "write"}
)
_OPENINGS: Mapping[str, Author] = {
    _READ: "harness",
    "<system-reminder>": "harness",
    "Reading MCP resource: ": "harness",
    "Generate a title for this conversation:": "harness",
    "Continue if you have next steps, or stop": "harness",
    "The previous request exceeded the provider's size limit": "harness",
    "The following tool was executed by the user": "harness",
    "Summarize the task tool output above": "harness",
    " Use the above message and context to generate a prompt": "harness",
    "<task id=": "output",
    "<path>": "file",
}


class Opencode(Harness):
    """Names its conversation in a header. A summary comes back as a reply, between two invented user messages."""

    name = "opencode"
    survives_unknown_tool = True

    def recognises(self, conversation: Conversation, headers: Mapping[str, str]) -> bool:
        if "x-opencode-session-id" in headers or headers.get("user-agent", "").startswith("opencode/"):
            return True
        return turns.text_at(conversation, 0).startswith("You are opencode, ")

    def context(self, conversation: Conversation, headers: Mapping[str, str]) -> Context:
        thread, parent = headers.get("x-opencode-session-id", ""), headers.get("x-opencode-parent-session-id", "")
        if not conversation.tools:
            quotes = reading.quoted_messages(request := turns.last_text(conversation))
            return Context(
                thread=thread,
                parent=parent,
                sub_agent=bool(parent),
                side="summary" if "<conversation>\n" in request else "other",
                quotes=tuple(_typed(quote)[0].text for quote in quotes),
            )
        stated = (reading.between(prompt, _ENVIRONMENT, "</env>") for prompt in turns.system_prompt(conversation))
        environment = next(filter(None, stated), "")
        # Outside a repository the workspace's root is `/`.
        folders = (environment.partition("\n")[0], reading.between(environment, "Workspace root folder: ", "\n"))
        return Context(
            folders=tuple(folder for folder in dict.fromkeys(folders) if folder.strip("/")),
            thread=thread,
            parent=parent,
            sub_agent=bool(parent),
        )

    def parts(self, text: Text, conversation: Conversation, turn: int) -> Iterable[Part]:
        words, previous = text.text, turns.text_at(conversation, turn - 1)
        if text.role == "system" or words == "What did we do so far?":
            return (Part("harness", words),)
        if words.startswith("Here is the conversation so far:"):
            return reading.summary_request(words, "prior-summary")
        announced = previous.startswith((_READ, "Reading MCP resource: ")) and not _MEDIA.search(previous)
        if announced and not words.startswith(_READ):
            path = reading.json_object(previous.removeprefix(_READ)).get("filePath")
            return (Part("file", words, path if isinstance(path, str) else ""),)
        if author := reading.author_by_opening(words, _OPENINGS):
            return (Part(author, words),)
        return _typed(words)

    def owns(self, tool: Tool) -> bool:
        return tool.name in _TOOLS

    def answers(self, call: Call, output: Output) -> Iterable[tuple[str, str]]:
        if call.name != "question" or not output.text.startswith(_ANSWERED):
            return ()
        given = reading.quoted_answers(call, output.text.removeprefix(_ANSWERED))
        return [(question, answer) for question, answer in given if answer != "Unanswered"]

    def delegation(self, call: Call) -> str | None:
        return reading.prompt_of(call, {"task": "prompt"})


def _typed(block: str) -> list[Part]:
    quoted = _QUOTED.fullmatch(block)
    if not quoted or " " not in quoted[1]:
        return [Part("user", block)]
    words = Part("user", quoted[1].replace('\\"', '"'))
    return [words, Part("output", quoted[2])] if quoted[2] else [words]
