"""The pi coding agent."""

from collections.abc import Iterable, Iterator, Mapping

from sentinel_proxy.conversation import Conversation, Text, Tool
from sentinel_proxy.harnesses import reading, turns
from sentinel_proxy.harnesses.base import Author, Context, Harness, Part

_PROMPT = "You are an expert coding assistant operating inside pi"
_SUMMARY_PROMPT = "You are a context summarization assistant. Your task is to read a conversation between a user"
_FOLDER = "\nCurrent working directory: "

_OPENINGS: Mapping[str, Author] = {
    "The conversation history before this point was compacted": "model",
    "The following is a summary of a branch": "model",
    "Ran `": "output",
}
_EXPANSIONS = {'<file name="': "</file>\n", '<skill name="': "\n</skill>"}


class Pi(Harness):
    """Sends no header of its own. Files stand before the user's words, in the same block."""

    name = "pi"
    survives_unknown_tool = quotes_history = True

    def recognises(self, conversation: Conversation, headers: Mapping[str, str]) -> bool:
        return any(prompt.startswith((_PROMPT, _SUMMARY_PROMPT)) for prompt in turns.system_prompt(conversation))

    def context(self, conversation: Conversation, headers: Mapping[str, str]) -> Context:
        *_, prompt = turns.system_prompt(conversation)
        if prompt.startswith(_SUMMARY_PROMPT):
            parts = (
                part for quote in reading.quoted_messages(turns.last_text(conversation)) for part in _expanded(quote)
            )
            return Context(side="summary", quotes=tuple(part.text for part in parts if part.author == "user"))
        # The last statement is pi's own: instruction files come before it.
        _, stated, rest = prompt.rpartition(_FOLDER)
        return Context(folders=(rest.partition("\n")[0],) if stated else ())

    def parts(self, text: Text, conversation: Conversation, turn: int) -> Iterable[Part]:
        if text.role == "system":
            return (Part("harness", text.text),)
        if text.text.startswith("<conversation>\n"):
            return reading.summary_request(text.text, "previous-summary")
        if author := reading.author_by_opening(text.text, _OPENINGS):
            return (Part(author, text.text),)
        return _expanded(text.text)

    def owns(self, tool: Tool) -> bool:
        return tool.name in ("bash", "edit", "find", "grep", "ls", "read", "write")


def _expanded(block: str) -> Iterator[Part]:
    for opening, end in _EXPANSIONS.items():
        if opening in block and end in block:
            files, _, block = block.rpartition(end)
            alone = opening == '<file name="' and files.startswith(opening) and files.count(opening) == 1
            yield Part("file", files, reading.between(files, opening, '"') if alone else "")
            block = block.strip()
    if block:
        yield Part("user", block)
