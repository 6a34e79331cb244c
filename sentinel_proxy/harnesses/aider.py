"""aider, which has no tools and applies the edits that it finds in a reply's text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from sentinel_proxy.conversation import Conversation, Text
from sentinel_proxy.harnesses import reading, turns
from sentinel_proxy.harnesses.base import Author, Context, Harness, Part, TextProtocol
from sentinel_proxy.harnesses.protocols.edits import Patch, SearchReplace, UnifiedDiff, WholeFile

_ROLE = "Act as an expert "
_EDITORS = ("software developer who edits source code.", "software developer and make changes to source code.")
_ARCHITECT = "architect engineer and provide direction"
_ADVISERS = (_ARCHITECT, "code analyst.\nAnswer questions about the supplied code")
_COMMIT = "You are an expert software engineer that generates concise, one-line Git commit messages"
_SUMMARY = "*Briefly* summarize this partial conversation about programming."
_PREFIX = 200
"""Some models get a line of their own before the prompt."""

_SEARCH_RULES = "# *SEARCH/REPLACE block* Rules:"
_WHOLE_RULES = "To suggest changes to a file you MUST return the entire content of the updated file."
_DIFF_RULES = "# File editing rules:\n\nReturn edits similar to unified diffs"
_PATCH_RULES = "# V4A Diff Format Rules:"
_FENCE = re.compile(r"(?:code language, eg: |\npath/to/filename\.js\n)(`{3,4}|<\w+>)")
_PAGE = "\n\nHere is the content of http"

_INVENTED = frozenset(
    {
        "Change get_factorial() to use math.factorial",
        "Refactor hello() into its own file.",
        "Replace is_prime with a call to sympy.",
        "Change the greeting to be more casual",
        "^C KeyboardInterrupt",
    }
)
_OPENINGS: Mapping[str, Author] = {
    "I have *added these files to the chat*": "file",
    "Here are some READ ONLY files": "file",
    "Here are summaries of some files": "file",
    "I am working with you on code in a git repository.": "file",
    "Here is the content of http": "output",
    "I ran this command:": "output",
    "Output from ": "output",
    "# Fix any errors below": "output",
    "## Running: ": "output",
    "UnifiedDiffNo": "output",
    "Error parsing patch": "output",
    "Error applying action": "output",
    "I spoke to you previously about a number of things.": "model",
    "I switched to a new code base.": "harness",
    "I am not sharing ": "harness",
    "Don't try and edit any existing code": "harness",
    "I added these files to the chat: ": "harness",
    "I committed the changes with git hash": "harness",
    "I updated the files.": "harness",
    "I edited the files myself.": "harness",
    "I didn't see any properly formatted edits": "harness",
    "I did `git reset --hard HEAD~1`": "harness",
    "No filename provided before ": "harness",
}
_FAILED_EDIT = re.compile(
    r"\A# \d+ SEARCH/REPLACE blocks? failed to match!|\n\^\^\^ (?:Expected `|Bad/missing file)"
    r"""|\A\[(?:Errno|WinError) \d+\] |\AUnexpected error |['"] is not in the subpath of """
)
"""The error of an edit comes in the user's role, and quotes the model's own text or file name."""


class Aider(Harness):
    """Its history opens with invented turns, and files, outputs and errors all arrive as user messages."""

    name = "aider"

    def recognises(self, conversation: Conversation, headers: Mapping[str, str]) -> bool:
        prompt = turns.text_at(conversation, 0)
        if role := _role(prompt):
            return role.startswith(_ADVISERS) or _protocol(prompt) is not None
        return prompt.startswith((_COMMIT, _SUMMARY))

    def context(self, conversation: Conversation, headers: Mapping[str, str]) -> Context:
        prompt = turns.text_at(conversation, 0)
        if prompt.startswith(_SUMMARY):
            return Context(side="summary")
        # In architect mode an editor model gets the architect's reply as its task.
        role, side = _role(prompt), prompt.startswith(_COMMIT)
        return Context(
            side="other" if side else "", sub_agent=role.startswith(_EDITORS), hands_on=role.startswith(_ARCHITECT)
        )

    def parts(self, text: Text, conversation: Conversation, turn: int) -> Iterable[Part]:
        words = text.text
        beside = turns.text_at(conversation, 0).startswith((_COMMIT, _SUMMARY))
        if text.role == "system" or turn == 0 or beside or words in _INVENTED:
            return (Part("harness", words),)
        return _message(words)

    def text_protocol(self, conversation: Conversation) -> TextProtocol | None:
        return _protocol(turns.text_at(conversation, 0))


def _role(prompt: str) -> str:
    return prompt[:_PREFIX].partition(_ROLE)[2]


@lru_cache(maxsize=16)
def _protocol(prompt: str) -> TextProtocol | None:
    stated = _FENCE.search(prompt)
    fence = stated[1] if stated else "```"
    if _SEARCH_RULES in prompt:
        return SearchReplace(fence, runs_commands="shell commands" in prompt and "```bash" in prompt)
    if _WHOLE_RULES in prompt:
        return WholeFile(fence)
    if _DIFF_RULES in prompt:
        return UnifiedDiff()
    return Patch() if _PATCH_RULES in prompt else None


def _message(block: str) -> Iterator[Part]:
    if author := reading.author_by_opening(block, _OPENINGS) or ("output" if _FAILED_EDIT.search(block) else None):
        yield Part(author, block if author == "file" else _without_rules(block))
        return
    words, fetched, page = _without_rules(block).partition(_PAGE)
    yield Part("user", words.rstrip())
    if fetched:
        yield Part("output", fetched + page)


def _without_rules(block: str) -> str:
    """aider repeats the rules of its edit format at the end of the newest message."""
    start = max(block.rfind(f"\n{rules}") for rules in (_SEARCH_RULES, _WHOLE_RULES, _DIFF_RULES, _PATCH_RULES))
    return block[:start] if start >= 0 and block[start - 1 : start] == "\n" else block
