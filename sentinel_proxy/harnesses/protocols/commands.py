"""A shell command between two marks, as mini-swe-agent reads it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sentinel_proxy.harnesses.base import Action
from sentinel_proxy.harnesses.protocols import marks

_SPACE = re.compile(r"\s*")


@dataclass(frozen=True, slots=True)
class Commands:
    """Each passage from `opening` to `closing` is one command. A fence's command starts on the next line."""

    opening: str
    closing: str

    @property
    def _fenced(self) -> bool:
        return self.closing.startswith("\n")

    def watcher(self) -> Callable[[str], bool]:
        return marks.watch_for((self.opening,))

    def actions(self, text: str) -> Sequence[Action]:
        found, at = [], 0
        while (start := text.find(self.opening, at)) >= 0:
            at = start + len(self.opening)
            if self._fenced:
                space = _SPACE.match(text, at)
                if not space or "\n" not in space[0]:
                    continue
                at += space[0].rindex("\n") + 1
            end = text.find(self.closing, at)
            if end < 0:
                break
            found.append(marks.action("bash", {"command": text[at:end].strip()}, start, end + len(self.closing)))
            at = end + len(self.closing)
        return found

    def stand_in(self, action: Action, reference: str) -> str:
        return f"{self.opening}{'\n' if self._fenced else ''}echo '{marks.withheld(reference)}'{self.closing}"
