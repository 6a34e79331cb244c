"""What a user can say to the guard at the agent's own prompt."""

import re
from dataclasses import dataclass
from typing import Literal, cast

from sentinel_proxy.conversation import MARK
from sentinel_proxy.guard.notices import CODE, one_line
from sentinel_proxy.settings import Settings
from sentinel_proxy.state import State
from sentinel_proxy.store.records import Order

_COMMAND = re.compile(r"sentinel +(?:(status|reset|clear-task|task)|(task)\s+(.+))", re.IGNORECASE | re.DOTALL)
# Only where a clause starts: a notice that the user pastes back allows nothing, nor does a question about a code.
_ALLOW = re.compile(
    rf"(?:^|[.,;!] |\b(?:ok|okay|yes|please) )[ \t`]{{0,40}}(sentinel +allow +({CODE}))\b(?![^\n.!]{{0,200}}\?)",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Command:
    """A message that is for the guard alone."""

    action: Order | Literal["status"]
    text: str = ""


def command(words: str) -> Command | None:
    """The command that a whole message is, if any. `sentinel task` by itself asks for the status."""
    found = _COMMAND.fullmatch(words)
    if not found:
        return None
    if found[2]:
        return Command("task", found[3])
    return Command("status") if found[1].lower() in ("status", "task") else Command(cast("Order", found[1].lower()))


def typed_codes(words: str) -> list[tuple[str, str]]:
    """Each `sentinel allow CODE` as it was typed, and its code."""
    return [(typed, code.upper()) for typed, code in _ALLOW.findall(words)]


def pinned(words: str, symbol: str) -> str:
    """The task that a message pins. A Markdown list has further items, and pins nothing."""
    start = f"{symbol} "
    if not symbol or not words.startswith(start):
        return ""
    further = any(line.lstrip().startswith(start) for line in words.splitlines()[1:])
    return "" if further else words[len(start) :].strip()


def answer(given: Command, state: State, settings: Settings) -> str:
    """The guard's reply, from the state after the command."""
    task = f"Pinned task: {one_line(state.pin, 400)}" if state.pin else "No task is pinned; your messages set it"
    origins = ", ".join(dict.fromkeys(f"`{span.origin}`" for span in state.spans if span.flagged))
    taint = f"Tainted by {one_line(origins, 400)}; `sentinel reset` clears that" if origins else "Not tainted"
    mode = "Observing only" if settings.mode == "observe" else "Guarding"
    sentences = {
        "status": (f"{mode}, with the {settings.judge} judge", task, taint, f"Secrets watched: {len(state.secrets)}"),
        "reset": ("The taint is cleared",),
        "task": (task,),
        "clear-task": (task,),
    }[given.action]
    return f"{MARK} {' '.join(sentence.rstrip('.') + '.' for sentence in sentences)}"
