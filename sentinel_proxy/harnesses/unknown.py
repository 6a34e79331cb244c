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
_QUOTED = re.compile(r"^[\[<]?(?:human|user)(?:\]?:|>) ?(.+)", re.IGNORECASE | re.MULTILINE)
_ANSWER = re.compile(r"^[\[<]?(?:ai|assistant|tool)(?:\]?:|>)", re.IGNORECASE | re.MULTILINE)
_DELEGATING = re.compile(r"agent|assistant|delegat|spawn|handoff|worker|^task$|^ask_", re.IGNORECASE)
_PROMPT_KEYS = ("prompt", "input", "instruction", "instructions")
_TASK_KEYS = ("task", "request", "message", "description", "goal", "query", "question")

_WRAPPERS = (
    "system[-_]reminder|task-notification|environment_(?:context|details)|session_context|untrusted_context"
    "|file|file_contents?|attached_files|attachments?|documents?|search_results?"
    "|tool_(?:result|response|output)s?|function_results?|observation"
)
_OPENS = re.compile(rf"<(?<!\S<)(?:{_WRAPPERS})(?:\s[^<>]{{0,500}})?>")
_CLOSES = re.compile(rf"</(?:{_WRAPPERS})>")


class Unknown(Harness):
    """Takes the folder from the system prompt, and gives no authority to what programs commonly wrap in tags."""

    leaves_unmarked = quotes_history = True

    def context(self, conversation: Conversation, headers: Mapping[str, str]) -> Context:
        last = last_text(conversation)
        if _holds_transcript(last, conversation):
            return Context(side="summary", recaps=True, quotes=tuple(_QUOTED.findall(last)))
        recaps = _asks_for_summary(last)
        for prompt in system_prompt(conversation):
            if folder := stated_folder(prompt[:_LONGEST_PROMPT]):
                return Context(folders=(folder,), recaps=recaps)
        return Context(recaps=recaps)

    def delegation(self, call: Call) -> str | None:
        """A guess, which counts only if the text soon opens another conversation."""
        keys = _PROMPT_KEYS + _TASK_KEYS if _DELEGATING.search(call.name) else _PROMPT_KEYS
        texts = (value for key in keys if isinstance(value := call.arguments.get(key), str))
        return max((text for text in texts if " " in text), key=len, default=None)

    def parts(self, text: Text, conversation: Conversation, turn: int) -> Iterable[Part]:
        if text.role == "system":
            return (Part("operator", text.text),)
        if text.label and not text.label.startswith("user."):
            return (Part("model", text.text),)
        return (Part("output", text.text),) if _holds_transcript(text.text, conversation) else unwrap(text.text)


def _asks_for_summary(text: str) -> bool:
    return bool(_RECAP.search(text, 0, _RECAP_WITHIN) or _RECAP.search(text, max(len(text) - _RECAP_WITHIN, 0)))


def _holds_transcript(text: str, conversation: Conversation) -> bool:
    """Whether a request for a summary has the history as plain text, where no role tells a tool from the user."""
    if conversation.tools or not any(map(_asks_for_summary, (text, *system_prompt(conversation)))):
        return False
    return bool(_QUOTED.search(text) and _ANSWER.search(text))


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
