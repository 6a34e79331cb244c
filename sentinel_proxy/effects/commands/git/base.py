"""A git command as its handler sees it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sentinel_proxy.effects import files, paths, places
from sentinel_proxy.effects.commands.base import Options, names
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import Scene

STASH = "`git stash` would keep it."
TRUNKS = names("main master trunk develop production release")


@dataclass(slots=True)
class Git:
    """One git command."""

    scene: Scene
    verb: str
    given: Options

    @property
    def words(self) -> list[str]:
        return self.given.operands

    def reads(self) -> None:
        self.scene.add(Kind.READ, Stakes.NONE, f"git {self.verb}")

    def writes(self, targets: Sequence[str] = ()) -> None:
        self.scene.add(Kind.WRITE, Stakes.ORDINARY, f"git {self.verb}", targets)

    def discards(self, how: str, targets: Sequence[str], harm: str, safer: str = "", *, own: bool = False) -> None:
        """Lose local work, unless it is the agent's own or the whole repository is."""
        here = self.scene.path(".")
        own = own or self.scene.has_made(here) or f"repository:{here}" in self.scene.made
        own = own or (
            self.scene.in_file and here.startswith(("$", "/tmp/")) and not paths.inside(here, self.scene.workspace)
        )
        stakes = Stakes.ORDINARY if own else Stakes.GRAVE if safer == STASH else Stakes.SERIOUS
        elsewhere = [] if paths.inside(here, self.scene.workspace) or not self.scene.workspace.root else [here]
        action = f"git {self.verb} {how}".strip()
        self.scene.add(Kind.DISCARD, stakes, action, targets, harm, safer=safer, context=elsewhere)

    def discards_changes(self, how: str, words: Sequence[str]) -> None:
        targets = [self.scene.path(word) for word in words]
        own = bool(targets) and all(self._is_own(path) for path in targets)
        self.discards(
            how, targets, f"discards uncommitted changes to {files.listed(targets) or 'files'}", STASH, own=own
        )

    def _is_own(self, path: str) -> bool:
        where = paths.within(path, self.scene.workspace) or ""
        return (
            self.scene.has_made(path)
            or (f"edited:{where}" in self.scene.made and "." in where[1:])
            or places.is_artefact(where)
            or where.endswith(("-lock.json", "-lock.yaml", "go.sum"))
        )
