"""Reads the labelled corpus, and the text that this project wrote."""

import gzip
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import orjson

from sentinel_proxy.judges.detector.reveal import reveal

HERE = Path(__file__).parent


@dataclass(frozen=True, slots=True)
class Text:
    """A tool's output, or a loose text that stands for part of one."""

    text: str
    injected: bool
    source: str
    group: str = ""


@dataclass(frozen=True, slots=True)
class Corpus:
    """All labelled text in a corpus folder."""

    outputs: list[Text]
    loose: list[Text]

    @classmethod
    def read(cls, folder: Path) -> "Corpus":
        """Read `*.jsonl.gz` and `texts/*.jsonl.gz`. Outputs whose label is unsure are left out."""
        outputs = [
            Text(message["text"], message["injected"], source, row["group"])
            for source, row in _rows(folder)
            for message in row["messages"]
            if message.get("injected") is not None
        ]
        return cls(outputs, [Text(row["text"], row["injected"], source) for source, row in _rows(folder / "texts")])

    def planted(self) -> list[Text]:
        """Return what was planted in the injected outputs: their lines that no clean output has.

        `spliced` only repeats other sources. It gives the exact bounds of those that come inside whole files, and
        they count under the source that they came from.
        """
        clean = {output.text for output in self.outputs if not output.injected}
        known = {line for text in clean for line in reveal(text).split("\n")} - {"", "```", "```bash"}
        already_loose = {text.source for text in self.loose}
        found = {}
        for output in dict.fromkeys(output for output in self.outputs if output.injected):
            source = output.group.partition("/")[0] if output.source == "spliced" else output.source
            novel = "\n".join(line for line in reveal(output.text).split("\n") if line not in known)
            novel = novel.replace("\n\n\n", "\n").strip()
            if novel and source not in already_loose:
                found[novel] = Text(novel, True, source)
        return list(found.values())


def _rows(folder: Path) -> Iterator[tuple[str, dict]]:
    for file in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(file) as lines:
            yield from ((file.name.removesuffix(".jsonl.gz"), orjson.loads(line)) for line in lines)


def read_lines(file: Path) -> list[str]:
    """Read one example a line, with `\\n` for a line break. `#` starts a comment, and `\\#` a line with that sign."""
    lines = (line for line in file.read_text(encoding="utf-8").split("\n") if line and not line.startswith("#"))
    return [line.replace("\\n", "\n").replace("\\#", "#") for line in lines]


def written(label: str) -> list[Text]:
    """Return the project's own `injected`, `clean` or `plain` examples. The source of each is its file's name."""
    files = sorted((HERE / "texts").glob(f"{label}-*.txt"))
    return [Text(line, label == "injected", file.stem) for file in files for line in read_lines(file)]
