"""The arguments of a tool, found whichever way an agent spells their names."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sentinel_proxy.conversation import Json
from sentinel_proxy.effects.commands.base import names
from sentinel_proxy.effects.scene import Scene

_PATH = """filepath path absolutepath notebookpath targetfile filename file relativepath paths filepaths files dirpath
    directory directorypath targetdirectory relativeworkspacepath"""


def plain(name: str) -> str:
    """A name without case or separators."""
    return name[:100].lower().replace("_", "").replace("-", "")


def bare(name: str) -> str:
    """A tool's name without its server or namespace, case or separators."""
    return plain(name.rpartition("__")[2].rpartition(".")[2])


@dataclass(slots=True)
class Use:
    """One use of a tool."""

    scene: Scene
    name: str
    arguments: Json

    def get(self, spaced: str) -> Any:
        """The first of these arguments that is given, however its name is cased or separated."""
        given = {plain(key): value for key, value in self.arguments.items()}
        return next((given[name] for name in spaced.split() if given.get(name) is not None), None)

    def text(self, spaced: str) -> str:
        """The same, if it is text."""
        value = self.get(spaced)
        return value if isinstance(value, str) else ""

    def paths(self) -> list[str]:
        """Every argument that could be the path, since a client may prefer any of them."""
        wanted = names(_PATH)
        return [word for key, value in self.arguments.items() if plain(key) in wanted for word in strings(value)]


def strings(value: Any) -> Iterator[str]:
    """Every string in a value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
