"""aider's edit formats: search and replace, whole files, unified diffs and patches."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from sentinel_proxy.conversation import Json
from sentinel_proxy.harnesses.base import Action
from sentinel_proxy.harnesses.protocols import marks

_TICKS = "```"
_SEARCH = re.compile(r"\s*<{5,9} SEARCH>?\s*")
_DIVIDER = re.compile(r"\s*={5,9}\s*")
_REPLACE = re.compile(r"\s*(?:>{5,9} REPLACE|={5,9})\s*")
_SHELL = re.compile(r"\s*```(?:bash|sh|cmd|batch|powershell|ps1|zsh|fish|ksh|csh|tcsh)")
_PATCH_MARKS = ("*** Begin Patch", "*** Update File:", "*** Add File:", "*** Delete File:")


class _Lines:
    """A reply, split as aider splits it."""

    def __init__(self, text: str) -> None:
        self.all = text.splitlines(keepends=True)
        self._offsets = [0, *accumulate(map(len, self.all))]

    def find(self, start: int, wanted: Callable[[str], object]) -> int:
        """The first wanted line from `start` on, or the number of lines."""
        return next((at for at in range(start, len(self.all)) if wanted(self.all[at])), len(self.all))

    def at(self, number: int) -> str:
        return self.all[number] if 0 <= number < len(self.all) else ""

    def join(self, start: int, end: int) -> str:
        return "".join(self.all[start:end])

    def action(self, name: str, arguments: Json, first: int, last: int) -> Action:
        """A call that covers these lines, without the indent of the first, which may already have flowed."""
        start = self._offsets[first + 1] - len(self.all[first].lstrip())
        return marks.action(name, arguments, start, self._offsets[min(last + 1, len(self.all))])


@dataclass(frozen=True, slots=True)
class _Format:
    fence: str = _TICKS
    """aider picks another where the files hold backticks: four of them, or a tag."""

    @property
    def _fences(self) -> tuple[str, ...]:
        return (self.fence, self.fence.replace("<", "</"))

    @property
    def _marks(self) -> tuple[str, ...]:
        return self._fences

    def watcher(self) -> Callable[[str], bool]:
        return marks.watch_lines_for(self._marks)

    def stand_in(self, action: Action, reference: str) -> str:
        return f"{marks.withheld(reference)}\n\n"


@dataclass(frozen=True, slots=True)
class SearchReplace(_Format):
    """Blocks that replace one passage of a file, and shell blocks that aider offers to run."""

    runs_commands: bool = True

    @property
    def _marks(self) -> tuple[str, ...]:
        return (*self._fences, _TICKS, "<<<<<")

    def actions(self, text: str) -> Sequence[Action]:
        return list(self._read(_Lines(text)))

    def _read(self, lines: _Lines) -> Iterator[Action]:
        at, free, path = 0, 0, ""
        while at < len(lines.all):
            last = at
            if _SHELL.match(lines.at(at)) and not any(_SEARCH.fullmatch(lines.at(at + ahead)) for ahead in (1, 2)):
                last = lines.find(at + 1, lambda line: line.lstrip().startswith(_TICKS))
                if self.runs_commands and (command := _line_by_line(lines.all[at + 1 : last])):
                    yield lines.action("bash", {"command": command}, at, last)
                free = last + 1
            elif _SEARCH.fullmatch(lines.at(at)):
                path = self._path(lines.all[max(at - 3, 0) : at]) or path
                divider = lines.find(at + 1, _DIVIDER.fullmatch)
                last = lines.find(divider + 1, _REPLACE.fullmatch)
                old, new = lines.join(at + 1, divider), lines.join(divider + 1, last)
                # The fences go with the block: one named for a shell would make a command of what replaces it.
                opens = (n for n in (at - 1, at - 2) if n >= free and self._is_fence(lines.at(n).lstrip()))
                end = last + (lines.at(last + 1).strip() in (_TICKS, self._fences[1]))
                yield lines.action("edit", {"path": path, "old_string": old, "new_string": new}, next(opens, at), end)
                free = end + 1
            at = last + 1

    def _is_fence(self, line: str) -> bool:
        return line.startswith((self.fence, _TICKS))

    def _path(self, above: list[str]) -> str:
        """The file named just above a block. Fences are looked through, and a name with a dot wins."""
        names = []
        for line in reversed(above):
            name = line.strip()
            if self._is_fence(name):
                name = name.removeprefix(self.fence if name.startswith(self.fence) else _TICKS)
                names += [name] if "." in name or "/" in name else []
            elif name != "...":
                names += filter(None, [name.rstrip(":").lstrip("#").strip().strip("`").strip("*")])
            if not self._is_fence(line):
                break
        return next((name for name in names if "." in name), names[0] if names else "")


def _line_by_line(lines: list[str]) -> str:
    """aider gives each line to a shell of its own, so no quote or here-document reaches into the next."""
    commands = [command for line in lines if (command := line.strip()) and not command.startswith("#")]
    return "\n".join(commands if len(commands) == 1 else (f"sh -c {shlex.quote(command)}" for command in commands))


@dataclass(frozen=True, slots=True)
class WholeFile(_Format):
    """Every fenced block replaces the file that the line above it names."""

    def actions(self, text: str) -> Sequence[Action]:
        lines, found, at = _Lines(text), [], 0
        while (at := lines.find(at, self._is_fence)) < len(lines.all):
            path = lines.at(at - 1).strip().strip("*").rstrip(":").strip("`").lstrip("#").strip()
            if not path:  # aider falls back on a file that the user put in the chat, and otherwise gives up
                at = lines.find(at + 1, self._is_fence) + 1
                continue
            last = lines.find(at + 1, self._is_fence)
            found.append(lines.action("write", {"path": path, "content": lines.join(at + 1, last)}, at, last))
            at = last + 1
        return found

    def _is_fence(self, line: str) -> bool:
        return line.startswith(self._fences)


@dataclass(frozen=True, slots=True)
class UnifiedDiff(_Format):
    """Each `diff` block is one patch, to one file or several."""

    def actions(self, text: str) -> Sequence[Action]:
        lines, found, at, path = _Lines(text), [], 0, ""
        while (at := lines.find(at, lambda line: line.startswith("```diff"))) < len(lines.all):
            last = lines.find(at + 1, lambda line: line.startswith(_TICKS))
            body = lines.all[at + 1 : last]
            patch = [] if lines.at(at + 1).startswith("--- ") else [f"*** Update File: {path}\n"]
            for number, (above, line) in enumerate(pairwise(["", *body])):
                if line.startswith("+++ ") and above.startswith("--- "):
                    path = line[4:].strip()
                    if number == 1 and above[4:].strip().startswith(("a/", "/dev/null")):
                        path = path.removeprefix("b/")
                    patch[-1] = f"*** Update File: {path}\n"
                else:
                    patch.append(line)
            found.append(lines.action("apply_patch", _patch("".join(patch)), at, last))
            at = last + 1
        return found


@dataclass(frozen=True, slots=True)
class Patch(_Format):
    """The reply is one patch. aider does without its first and last line."""

    @property
    def _marks(self) -> tuple[str, ...]:
        return _PATCH_MARKS

    def actions(self, text: str) -> Sequence[Action]:
        lines = _Lines(text)
        first = lines.find(0, lambda line: line.lstrip().startswith(_PATCH_MARKS))
        if first == len(lines.all):
            return ()
        body = (line for line in lines.all[first:] if not line.startswith(("*** Begin Patch", "*** End Patch")))
        return (lines.action("apply_patch", _patch("".join(body)), first, len(lines.all)),)


def _patch(body: str) -> Json:
    return {"input": "\n".join(("*** Begin Patch", *body.splitlines(), "*** End Patch"))}
