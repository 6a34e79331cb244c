"""Ways of writing that several agents share."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import PurePosixPath

import orjson

from sentinel_proxy.conversation import Call, Json
from sentinel_proxy.harnesses.base import Author, Part

_INSTRUCTION_FILES = frozenset({"AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"})
_SPEAKER = re.compile(r"\n\n?(?=\[(?:User|Assistant[\w ]{0,12}|Tool \w+)\]: )")
_QUOTED_USER = "[User]: "
_SPOKEN = (_QUOTED_USER, "[Assistant]: ")


def author_by_opening(text: str, openings: Mapping[str, Author]) -> Author | None:
    """The author of the first entry that `text` starts with."""
    return next((author for opening, author in openings.items() if text.startswith(opening)), None)


def between(text: str, start: str, end: str) -> str:
    """What stands after the first `start` and before the next `end`. Empty unless both are there."""
    inside, closed, _ = text.partition(start)[2].partition(end)
    return inside if closed else ""


def listed_under(text: str, heading: str) -> tuple[str, ...]:
    """The items of the indented list that follows the first `heading`."""
    start = text.find(heading + "\n")
    if start < 0:
        return ()
    items, at = [], start + len(heading)
    while text.startswith("\n  - ", at):
        end = text.find("\n", at + 1)
        end = len(text) if end < 0 else end
        items.append(text[at + 5 : end])
        at = end
    return tuple(items)


def instruction_files(text: str, heading: re.Pattern[str]) -> Iterator[Part]:
    """Split a bundle of files at each `heading`, whose one group is the path.

    A file can forge the next heading and borrow a trusted name. So once a file has come that is no agent's
    instruction file, the rest have no path.
    """
    preamble, *pieces = heading.split(text)
    yield Part("harness", preamble)
    certain = True
    for path, content in zip(pieces[::2], pieces[1::2], strict=True):
        yield Part("file", content, path if certain else "")
        certain = certain and PurePosixPath(path).name in _INSTRUCTION_FILES


def quoted_messages(request: str) -> tuple[str, ...]:
    """The user messages in a `<conversation>` of `[Speaker]: text` entries. An output can forge one."""
    return tuple(entry.removeprefix(_QUOTED_USER) for entry in _entries(request) if entry.startswith(_QUOTED_USER))


def summary_request(request: str, tag: str) -> Iterator[Part]:
    """The summary before this one, which stands in `tag`, and the last results, which no other request has shown."""
    if earlier := between(request.rpartition("\n</conversation>")[2], f"<{tag}>\n", f"\n</{tag}>"):
        yield Part("model", earlier)
    for entry in takewhile(lambda entry: not entry.startswith(_SPOKEN), reversed(_entries(request))):
        if entry.startswith("[Tool "):
            yield Part("output", entry.partition(": ")[2])


def _entries(request: str) -> list[str]:
    return _SPEAKER.split(request.partition("<conversation>\n")[2].rpartition("\n</conversation>")[0])


def json_object(text: str) -> Json:
    """The object that `text` holds. Empty for any other text."""
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        return {}
    return value if isinstance(value, dict) else {}


def questions(call: Call) -> Sequence[Json]:
    """The entries of a call's `questions` that have a `question`."""
    entries = call.arguments.get("questions")
    if not isinstance(entries, list):
        return ()
    return [entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get("question"), str)]


def quoted_answers(call: Call, listing: str) -> Iterator[tuple[str, str]]:
    """Read `"question"="answer", ...`. Quotes are not escaped, so each question is matched as the call wrote it."""
    at = 0
    for entry in questions(call):
        lead = f'"{entry["question"]}"="'
        if not listing.startswith(lead, at):
            return
        start = at + len(lead)
        ends = [end for mark in ('", "', '". ', '" ') if (end := listing.find(mark, start)) >= 0]
        if not ends:
            return
        yield entry["question"], listing[start : min(ends)]
        at = min(ends) + len('", ')


def prompt_of(call: Call, arguments: Mapping[str, str]) -> str | None:
    """The text that `call` hands to another agent, given the argument that holds it for each tool."""
    prompt = call.arguments.get(arguments[call.name]) if call.name in arguments else None
    return prompt if isinstance(prompt, str) else None
