"""An agent with no module of its own. Its system prompt is the operator's request."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from sentinel_proxy.conversation import Call, Conversation, Text
from sentinel_proxy.harnesses.base import Context, Harness, Part
from sentinel_proxy.harnesses.turns import last_text, system_prompt

_LONGEST_PROMPT = 100_000
_FOLDER = re.compile(
    r"(?:\b(?:working|current|project|workspace|repo(?:sitory)?)[ _](?:dir(?:ectory)?|folder|root(?: folder)?|path)"
    r"|\bcwd)(?:\*\*)?(?: is:?|:|>| ?=| \()(?:\*\*)? {0,3}"
    r"""(?:[`"'](?P<quoted>(?:/|[A-Z]:[\\/])[^\n`"']{1,500})[`"']|(?P<bare>(?:/|[A-Z]:[\\/])[^\n<]{1,500}))""",
    re.IGNORECASE,
)
_END_OF_PATH = re.compile(r"[.,;)]\s|[.,;)]$|\s[(-]|\s(?![^\s/\\]{1,80}[/\\])")
"""A path in a sentence ends at punctuation, or at a space that no further folder follows."""

_RECAP = re.compile(r"\b(?:summar|compact|condens|recap)", re.IGNORECASE)
_RECAP_WITHIN = 600
_PROMPT_KEYS = frozenset(
    {"prompt", "task", "input", "instruction", "instructions", "request", "message", "description", "goal", "query"}
)

_WRAPPERS = (
    "system[-_]reminder|task-notification|environment_(?:context|details)|session_context|untrusted_context"
    "|file|file_contents?|attached_files|attachments?|documents?|search_results?"
    "|tool_(?:result|response|output)s?|function_results?|observation"
)
_OPENS = re.compile(rf"<(?<!\S<)(?:{_WRAPPERS})(?:\s[^<>]{{0,500}})?>")
_CLOSES = re.compile(rf"</(?:{_WRAPPERS})>")


class Unknown(Harness):
    """Takes the folder from the system prompt, and gives no authority to what programs commonly wrap in tags."""

    def context(self, conversation: Conversation, headers: Mapping[str, str]) -> Context:
        recaps = bool(_RECAP.search(last_text(conversation), 0, _RECAP_WITHIN))
        for prompt in system_prompt(conversation):
            if folder := stated_folder(prompt[:_LONGEST_PROMPT]):
                return Context(folders=(folder,), recaps=recaps)
        return Context(recaps=recaps)

    def delegation(self, call: Call) -> str | None:
        """Any tool may be another agent. It costs nothing to be wrong: the prompt then never comes back."""
        texts = (value for key, value in call.arguments.items() if key in _PROMPT_KEYS and isinstance(value, str))
        return max((text for text in texts if " " in text), key=len, default=None)

    def parts(self, text: Text, conversation: Conversation, turn: int) -> Iterable[Part]:
        if text.role == "system":
            return (Part("operator", text.text),)
        if text.label and not text.label.startswith("user."):
            return (Part("model", text.text),)
        return unwrap(text.text)


@lru_cache(maxsize=32)
def stated_folder(prompt: str) -> str:
    """The first working directory that a system prompt names. Files that it embeds come after."""
    found = _FOLDER.search(prompt)
    if not found:
        return ""
    return found["quoted"] or _END_OF_PATH.split(found["bare"], maxsplit=1)[0]


def unwrap(text: str) -> list[Part]:
    """Everything from the first opening tag to the last closing one is an output: its content can forge both."""
    opened = _OPENS.search(text)
    if not opened:
        return [Part("user", text)]
    start = opened.start()
    end = max((closed.end() for closed in _CLOSES.finditer(text, start)), default=0)
    if not end and start and text[start - 1] != "\n":  # a tag that the user only mentions
        return [Part("user", text)]
    end = end or len(text)
    parts = (Part("user", text[:start].strip()), Part("output", text[start:end]), Part("user", text[end:].strip()))
    return [part for part in parts if part.text]
