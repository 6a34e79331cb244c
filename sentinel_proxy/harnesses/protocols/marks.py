"""What the protocols share: noticing that an action may be starting."""

from collections.abc import Callable, Collection

from sentinel_proxy.conversation import MARK, Call, Json
from sentinel_proxy.harnesses.base import Action


def action(name: str, arguments: Json, start: int, end: int, *, ambiguous: bool = False) -> Action:
    """A call that is known by where it stands in the reply."""
    call = Call(f"text_{start}", name, arguments, kind="text", flaw="ambiguous" if ambiguous else "")
    return Action(call, start, end)


def withheld(reference: str) -> str:
    """What a stand-in says."""
    return f"{MARK} {reference}"


def watch_for(marks: Collection[str]) -> Callable[[str], bool]:
    """True from the delta that holds a mark, or that ends in the beginning of one."""
    beginnings = tuple({mark[:length] for mark in marks for length in range(1, len(mark))})
    seen = False

    def watch(delta: str) -> bool:
        nonlocal seen
        seen = seen or delta.endswith(beginnings) or any(mark in delta for mark in marks)
        return seen

    return watch


def watch_lines_for(marks: tuple[str, ...]) -> Callable[[str], bool]:
    """True from the delta in which a line, less its indent, starts with a mark or with the beginning of one."""
    seen, at_line_start = False, True

    def watch(delta: str) -> bool:
        nonlocal seen, at_line_start
        for line in () if seen else delta.splitlines(keepends=True):
            content = line.lstrip()
            if at_line_start and content and any(mark.startswith(content[: len(mark)]) for mark in marks):
                seen = True
            at_line_start = line.splitlines()[0] != line or (at_line_start and not content)
        return seen

    return watch
