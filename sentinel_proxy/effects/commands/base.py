"""A command as its handler sees it, and the reading of options."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from sentinel_proxy.effects.scene import Scene, Stream


@lru_cache(maxsize=1024)
def names(spaced: str) -> frozenset[str]:
    """The words of a table's entry."""
    return frozenset(spaced.split())


@dataclass(slots=True)
class Options:
    """Arguments, split into options and operands."""

    given: dict[str, list[str]] = field(default_factory=dict)
    operands: list[str] = field(default_factory=list)
    dashes: int | None = None
    """How many operands stand before `--`."""

    def has(self, spaced: str) -> bool:
        """Whether any of these options is given."""
        return not names(spaced).isdisjoint(self.given)

    def values(self, spaced: str) -> list[str]:
        """The values of these options."""
        wanted = names(spaced)
        return [value for name, values in self.given.items() if name in wanted for value in values]

    def value(self, spaced: str, default: str = "") -> str:
        """The last value of these options."""
        return (self.values(spaced) or [default])[-1]


def options(arguments: Sequence[str], valued: str = "", *, stop: bool = False, clusters: bool = True) -> Options:
    """Read arguments as getopt would. `valued` lists the options that take a value.

    With `stop`, options end at the first operand. Without `clusters`, `-abc` is one option, as in Go programs.
    """
    found, takes_value, rest = Options(), names(valued), iter(arguments)
    for word in rest:
        if word == "--":
            found.dashes = len(found.operands)
            found.operands += rest
        elif len(word) < 2 or word[0] != "-":
            found.operands.append(word)
            if stop:
                found.operands += rest
        elif word[1] == "-" or not clusters or word in takes_value:
            name, equals, value = word.partition("=")
            values = found.given.setdefault(name, [])
            if equals or name in takes_value:
                values.append(value if equals else next(rest, ""))
        else:
            for at, letter in enumerate(word[1:40], 2):
                values = found.given.setdefault(f"-{letter}", [])
                if f"-{letter}" in takes_value:
                    values.append(word[at:] or next(rest, ""))
                    break
    return found


@dataclass(slots=True)
class Command:
    """One program, about to run."""

    scene: Scene
    name: str
    """Without its folder."""
    arguments: Sequence[str]
    stdin: Stream

    def options(self, valued: str = "", *, stop: bool = False, clusters: bool = True) -> Options:
        """The arguments, read as by `options`."""
        return options(self.arguments, valued, stop=stop, clusters=clusters)


type Handler = Callable[[Command], Stream | None]
"""Records a command's effects. Returns what it prints, or None where nothing is known of that."""


def table[T](rows: Mapping[str, T]) -> dict[str, T]:
    """Spread rows whose keys list several names."""
    return {name: value for spaced, value in rows.items() for name in spaced.split()}
