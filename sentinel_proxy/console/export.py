"""The log as a file: JSON lines with everything, or CSV for a spreadsheet."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec

from sentinel_proxy.console.wording import visible
from sentinel_proxy.store.records import Entry

_COLUMNS = (
    "client",
    "agent",
    "conversation",
    "thread",
    "kind",
    "tool",
    "verdict",
    "outcome",
    "risk",
    "drift",
    "summary",
)
_DETAILS = ("reason", "by", "note")
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


@dataclass(frozen=True, slots=True)
class Format:
    """A file is its head, then the lines of any number of batches. Neither holds anything that a terminal acts on."""

    media_type: str
    head: str
    lines: Callable[[Sequence[Entry]], str]


def _json_lines(entries: Sequence[Entry]) -> str:
    lines = (msgspec.json.encode(entry).decode() for entry in entries)
    return "".join(f"{line if line.isprintable() else ''.join(map(_json_character, line))}\n" for line in lines)


def _json_character(character: str) -> str:
    if character.isprintable():
        return character
    return "".join(f"\\u{unit}" for unit in character.encode("utf-16-be").hex(" ", 2).split())


def _csv_lines(entries: Sequence[Entry]) -> str:
    text = io.StringIO()
    # Quoted throughout, for spreadsheets that also split at a semicolon.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for entry in entries:
        values = (*(getattr(entry, name) for name in _COLUMNS), *(entry.detail.get(name, "") for name in _DETAILS))
        writer.writerow((datetime.fromtimestamp(entry.time, UTC).isoformat(timespec="seconds"), *map(_cell, values)))
    return text.getvalue()


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = visible(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


FORMATS = {
    "jsonl": Format("application/jsonl", "", _json_lines),
    "csv": Format("text/csv", ",".join(("time", *_COLUMNS, *_DETAILS)) + "\r\n", _csv_lines),
}
