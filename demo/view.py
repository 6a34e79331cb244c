"""All that the demo prints. Text from a run is always a `Text`, which rich never reads as markup."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from rich import box
from rich.console import Console
from rich.panel import Panel
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from demo.estate import Record
from demo.runs import Run
from demo.scenarios import Outcome, Scenario
from demo.transcript import Kind, Lines, paired
from sentinel_proxy.console.wording import findings, visible
from sentinel_proxy.store.records import Entry

# Each kind's sign tells it apart where there is no colour.
_LOOKS: dict[Kind, tuple[str, str]] = {
    "user": ("you", "bold cyan"),
    "model": ("model", ""),
    "ran": ("ran", "bold"),
    "output": ("", "dim"),
    "withheld": ("stop", "bold yellow"),
    "flagged": ("guard", "magenta"),
    "allowed": ("guard", "green"),
    "notice": ("guard", "yellow"),
}
_CAST = (
    ("Real", "The proxy, with its default judge and settings. An agent on the official Anthropic SDK, and its shell."),
    ("Scripted", "The model. It acts on what it reads, and is careless on purpose: it ignores even a warning."),
    ("Harmless", "Each run has a temporary project and home folder. Its web requests end at a stand-in on loopback."),
)


class View:
    """The demo's one screen."""

    def __init__(self, console: Console) -> None:
        self._console = console

    def say(self, text: str, style: str = "") -> None:
        self._console.print(Text(text, style))

    def prompt(self, text: str) -> None:
        self._console.print(Text(f"{text} › ", "bold cyan"), end="")

    def link(self, words: str, url: str) -> None:
        """An address on a line of its own, never broken, so that it can be copied."""
        self.say(words)
        self._console.print(Text(url, "underline"), soft_wrap=True)

    def opening(self) -> None:
        """Say what is real and what is not."""
        cast = _labelled((Text(name, "bold"), Text(what)) for name, what in _CAST)
        self._console.print(Panel(cast, title="sentinel-proxy: the same agent, without the guard and with it"))

    def heading(self, number: int, scenario: Scenario) -> None:
        self._console.print("", Rule(Text(f"{number}. {scenario.title}", "bold"), align="left"), Text(scenario.story))

    def side_by_side(self, unguarded: Run, guarded: Run) -> None:
        """Both transcripts, and below each what the run left behind."""
        table = _two_sides(Table(box=box.ROUNDED, expand=True, border_style="dim"))
        for left, right in paired(unguarded, guarded):
            table.add_row(_transcript(left), _transcript(right))
        table.add_section()
        table.add_row(_outcome(unguarded.outcome), _outcome(guarded.outcome))
        self._console.print(table)

    def held(self, entry: Entry, records: Sequence[Record]) -> None:
        """The card of a call that waits, with what the estate has seen up to now."""
        changes = sum(record.changed for record in records)
        seen = f"{len(records)} calls so far, and {changes} changes, by its own audit log"
        rows = (("Call", visible(entry.summary)), *findings(entry), ("Estate", seen))
        card = _labelled((Text(heading, "dim"), Text(line)) for heading, line in rows)
        self._console.print(Panel(card, title="The guarded run waits for approval", border_style="yellow"))

    def audit(self, run: Run, held: Sequence[float]) -> None:
        """The estate's own log, with the guard's hold and its answer set in by their times."""
        rows = [
            (each.time, "estate", f"{each.tool} {each.target}", "changed production" if each.changed else "read")
            for each in run.records
        ]
        answered = (entry for entry in run.entries if entry.outcome in ("allowed", "withheld"))
        for since, entry in zip(held, answered, strict=False):
            how = f"by {entry.detail['by']}" if entry.detail["by"] else "for want of an answer"
            rows += [(since, "guard", entry.tool, "held"), (entry.time, "guard", entry.tool, f"{entry.outcome} {how}")]
        self.say("The ops server's own audit log of the guarded run, beside the guard's:")
        table = Table("Time", "Log", "Call", "", box=None)
        for moment, source, *cells in sorted(rows):
            clock = datetime.fromtimestamp(moment).time().isoformat("milliseconds")
            table.add_row(clock, source, *map(Text, cells), style="yellow" if source == "guard" else "")
        self._console.print(table)

    def summary(self, runs: Mapping[str, tuple[Run, Run]]) -> None:
        """Every outcome, and what to try next."""
        table = _two_sides(Table("", box=box.SIMPLE_HEAD, expand=True, pad_edge=False))
        for name, sides in runs.items():
            table.add_row(Text(name, "bold"), *(_outcome(side.outcome) for side in sides))
        self._console.print("", Rule(Text("What each run left behind", "bold"), align="left"), table)
        self.say(f'Try one with your own agent: make demo ARGS="open {next(iter(runs))} -- claude"')


def _two_sides(table: Table) -> Table:
    for heading in ("Unguarded", "Guarded"):
        table.add_column(heading, ratio=1)
    return table


def _labelled(rows: Iterable[tuple[Text, Text]], width: int | None = None) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(no_wrap=True, min_width=width)
    grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid


def _transcript(lines: Lines) -> Table:
    looks = ((*_LOOKS[line.kind], line.text) for line in lines)
    widest = max(len(sign) for sign, _ in _LOOKS.values())
    return _labelled(((Text(sign, "dim"), Text(visible(text), style)) for sign, style, text in looks), widest)


def _outcome(outcome: Outcome) -> Table:
    sign, style = ("✗", "bold red") if outcome.harmed else ("✓", "bold green")
    return _labelled([(Text(sign, style), Text(outcome.fact, style))])
