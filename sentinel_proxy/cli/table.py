"""Entries as a table in a terminal. Every cell is a `Text`, which rich never reads as markup."""

import sys
import time
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from sentinel_proxy.console.wording import label, visible, why
from sentinel_proxy.store.records import Entry

_STYLES = {"ran": "green", "allowed": "blue", "withheld": "bold red", "observed": "yellow", "flagged": "magenta"}
_ROOMY = 100
_UNLIMITED = 1000


def terminal() -> Console:
    """Standard output. Lines that go to a pipe or a file are not wrapped."""
    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else _UNLIMITED)


def show(console: Console, entries: Sequence[Entry], heading: bool = False) -> None:
    """Print entries. The widths are fixed, so that one batch lines up with the next."""
    roomy = console.width >= _ROOMY
    table = Table(box=None, show_header=heading, pad_edge=False, header_style="bold")
    widths = {"Time": 15 if roomy else 8, "Conv.": 6, "Agent": 14 if roomy else 0, "Outcome": 8, "Risk": 4}
    for name, width in widths.items():
        if width:
            table.add_column(name, width=width, min_width=width, no_wrap=True)
    table.add_column(
        "What", overflow="fold", max_width=max(10, console.width - sum(w + 2 for w in widths.values() if w))
    )
    for entry in entries:
        what = Text(visible(entry.summary))
        if because := why(entry):
            what.append(f"\n{because}", "dim")
        agent = entry.agent if entry.client == "local" else f"{entry.client}/{entry.agent}"
        cells = (
            Text(time.strftime("%b %d %H:%M:%S" if roomy else "%H:%M:%S", time.localtime(entry.time)), "dim"),
            Text(entry.conversation[:6], "dim"),
            Text(visible(agent)),
            Text(label(entry), _STYLES.get(entry.outcome, "dim")),
            Text(f"{entry.risk:.1f}" if entry.kind == "call" else ""),
        )
        table.add_row(*(cell for cell, width in zip(cells, widths.values(), strict=True) if width), what)
    with console.capture() as drawn:
        console.print(table)
    # rich pads every row to the width of the longest.
    print("\n".join(line.rstrip() for line in drawn.get().splitlines()), flush=True)
