"""An evaluation's figures as text and as JSON."""

from collections.abc import Iterator

from sentinel_proxy.conversation import Json
from sentinel_proxy.evaluation.figures import Tally, overall


def lines(by_source: dict[str, Tally], *, mistakes: bool = False) -> Iterator[str]:
    """The figures of each source and of all, after the mistakes if they are wanted."""
    tallies = overall(by_source)
    if mistakes:
        yield from map(_printable, sorted(tallies["all"].mistakes))
    for source, tally in tallies.items():
        yield _printable(source)
        for name, figure in tally.figures().items():
            yield f"  {name:32}{figure.percent:7.2f}%  {figure.count}/{figure.total}"


def document(by_source: dict[str, Tally], *, mistakes: bool = False) -> Json:
    """The same, for a program."""
    *sources, (_, total) = overall(by_source).items()
    result: Json = {"sources": {name: _figures(tally) for name, tally in sources}, "all": _figures(total)}
    return result | {"mistakes": sorted(total.mistakes)} if mistakes else result


def _figures(tally: Tally) -> Json:
    return {
        name: {"percent": round(figure.percent, 2), "count": figure.count, "total": figure.total}
        for name, figure in tally.figures().items()
    }


def _printable(text: str) -> str:
    """A corpus is hostile text, and must not drive the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
