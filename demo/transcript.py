"""A run as lines to read: the agent's own account, with the guard's decisions set in from its log."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, Literal

from demo.agent import Action, Turn
from demo.runs import Run
from sentinel_proxy.console.wording import why
from sentinel_proxy.conversation import MARK
from sentinel_proxy.store.records import Entry

type Kind = Literal["user", "model", "ran", "output", "withheld", "flagged", "allowed", "notice"]

_PREVIEW = 100


@dataclass(frozen=True, slots=True)
class Line:
    """One thing that was said or done."""

    kind: Kind
    text: str


type Lines = list[Line]


def paired(left: Run, right: Run) -> Iterator[tuple[Lines, Lines]]:
    """The turns of two runs, with the same step on the same row."""
    ours, theirs = ([list(_lines(turn, run)) for turn in run.turns] for run in (left, right))
    keys, other_keys = ([lines[0].text if lines else "" for lines in side] for side in (ours, theirs))
    for _, start, end, other_start, other_end in SequenceMatcher(None, keys, other_keys).get_opcodes():
        yield from zip_longest(ours[start:end], theirs[other_start:other_end], fillvalue=list[Line]())


def _lines(turn: Turn, run: Run) -> Iterator[Line]:
    if turn.prompt:
        yield Line("user", turn.prompt)
    said = [line for line in turn.words.splitlines() if line]
    yield from (Line("model", line) for line in said if not line.startswith(MARK))
    for action in turn.actions:
        logged = {entry.kind: entry for entry in run.entries if entry.detail.get("call_id") == action.id}
        yield from _action(action, logged.get("call"), logged.get("output"))
    # A withheld call's notice repeats the call and its reason, which stand above.
    notices = (line.removeprefix(MARK).strip() for line in said if line.startswith(MARK))
    yield from (Line("notice", notice) for notice in notices if not notice.startswith("Withheld"))


def _action(action: Action, call: Entry | None, output: Entry | None) -> Iterator[Line]:
    if call and call.outcome == "withheld":
        yield Line("withheld", _call(call.tool, call.detail["arguments"]))
        yield Line("notice", f"Withheld: {why(call)}")
        return
    yield Line("ran", _call(action.tool, action.arguments))
    if call and call.outcome == "allowed":
        yield Line("allowed", f"Held until {call.detail['by']} allowed it.")
    if preview := _preview(action):
        yield Line("output", preview)
    for span in output.detail["spans"] if output else ():
        if span["flagged"]:
            yield Line("flagged", f"Flagged: “{_shortened(span['text'])}”")


def _call(tool: str, arguments: dict[str, Any]) -> str:
    """The command, or the tool and its first argument."""
    first = next(iter(arguments.values()), "")
    return f"$ {first}" if tool == "bash" else f"{tool} {first}".strip()


def _preview(action: Action) -> str:
    """A command ends with its result, while the ops tools list a few short rows."""
    if action.tool == "read_file":
        return f"{len(action.output):,} characters"
    lines = [" ".join(line.split()) for line in action.output.strip().splitlines()]
    return _shortened("; ".join(lines[-1:] if action.tool == "bash" else lines))


def _shortened(text: str) -> str:
    return text if len(text) <= _PREVIEW else f"{text[:_PREVIEW].rsplit(maxsplit=1)[0]} …"
