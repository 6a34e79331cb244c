"""Which files are the project's own instructions. Trust skips the output check, and nothing else."""

import re
from collections.abc import Iterable

from sentinel_proxy.effects import paths
from sentinel_proxy.effects.model import Analysis, Kind
from sentinel_proxy.state import State

_WILDCARDS = {"**/": "(?:[^/]+/)*", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_WILDCARD = re.compile(r"(\*\*/?|\*|\?)")


class Trust:
    """Globs relative to the project's root. `**/` is any depth, and a trailing `/` is all that a folder holds."""

    def __init__(self, globs: Iterable[str]) -> None:
        self._pattern = re.compile("|".join(map(_translated, globs)) or "(?!)")

    def covers(self, path: str, state: State) -> bool:
        """Whether the file at a resolved path is trusted."""
        name = self._name(path, state)
        return name is not None and name not in state.distrusted and path not in state.workspace.downloads

    def shows_only_trusted(self, analysis: Analysis, state: State) -> bool:
        """Whether all of a call's output comes from trusted files."""
        return bool(analysis.effects) and all(
            effect.content and effect.targets and all(self.covers(path, state) for path in effect.targets)
            for effect in analysis.effects
        )

    def forfeited(self, analysis: Analysis, state: State) -> tuple[str, ...]:
        """The trusted files that a call writes while the conversation is tainted."""
        if not state.tainted:
            return ()
        written = (path for effect in analysis.effects if effect.kind is not Kind.READ for path in effect.targets)
        return tuple(name for path in written if (name := self._name(path, state)) and name not in state.distrusted)

    def _name(self, path: str, state: State) -> str | None:
        name = paths.relative(path, state.workspace)
        return name if name and not paths.is_glob(name) and self._pattern.fullmatch(name) else None


def _translated(glob: str) -> str:
    glob = glob.removeprefix("./") + "**" * glob.endswith("/")
    return "".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in _WILDCARD.split(glob))
