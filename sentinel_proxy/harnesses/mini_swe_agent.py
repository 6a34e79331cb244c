"""mini-swe-agent, with tool calls or with commands written in its replies."""

from collections.abc import Iterable, Mapping

from sentinel_proxy.conversation import Conversation, Text
from sentinel_proxy.harnesses import reading, turns
from sentinel_proxy.harnesses.base import Author, Harness, Part, TextProtocol
from sentinel_proxy.harnesses.protocols.commands import Commands

_PROMPTS = (
    "You are a helpful assistant that can interact with a computer",
    "You are a helpful assistant that can interact multiple times with a computer",
)
_TASKS = {
    "Please solve this issue: ": "\n\nYou can execute bash commands and edit files",
    "<pr_description>\nConsider the following PR description:\n": "\n</pr_description>",
}
_TYPED_AFTER = (
    "The user added a new task: ",
    "Interrupted by user: ",
    "Commands not executed. The user rejected your commands with the following message: ",
)
_OPENINGS: Mapping[str, Author] = dict.fromkeys(
    (
        "Tool call error:",
        "Format error:",
        "Please always provide EXACTLY ONE action",
        "Your previous response reached the output token limit",
        "User command: ",
        "Commands not executed.",
        "Switched to human mode.",
    ),
    "harness",
)
_PROTOCOLS = {
    "<mswea_bash_command>": Commands("<mswea_bash_command>", "</mswea_bash_command>"),
    "```mswea_bash_command": Commands("```mswea_bash_command", "\n```"),
    "```bash": Commands("```bash", "\n```"),
}


class MiniSweAgent(Harness):
    """The task sits in a template with sample commands. After it, the user speaks only behind a fixed lead-in."""

    name = "mini-swe-agent"

    def recognises(self, conversation: Conversation, headers: Mapping[str, str]) -> bool:
        if turns.text_at(conversation, 0).startswith(_PROMPTS):
            return turns.text_at(conversation, 1).startswith(tuple(_TASKS)) or bool(self.text_protocol(conversation))
        task = turns.text_at(conversation, 1)
        return task.startswith(tuple(_TASKS)) and "\n## Recommended Workflow\n" in task

    def parts(self, text: Text, conversation: Conversation, turn: int) -> Iterable[Part]:
        words = text.text
        if text.role == "system":
            return (Part("harness", words),)
        if turn == 1:
            return (Part("user", _task(words)),)
        for lead in _TYPED_AFTER:
            if words.startswith(lead):
                return (Part("user", words.removeprefix(lead)),)
        return (Part(reading.author_by_opening(words, _OPENINGS) or "output", words),)

    def text_protocol(self, conversation: Conversation) -> TextProtocol | None:
        if conversation.tools:
            return None
        prompt = turns.text_at(conversation, 0)
        return next((protocol for sample, protocol in _PROTOCOLS.items() if sample in prompt), None)


def _task(message: str) -> str:
    for lead, template in _TASKS.items():
        if message.startswith(lead):
            for end in (template, "\n\n## Recommended Workflow"):
                if end in message:
                    return message.removeprefix(lead).rpartition(end)[0]
    return message
