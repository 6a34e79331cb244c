"""What one run's log entries add up to, for the person at the terminal and for CI."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from sentinel_proxy.console.wording import visible
from sentinel_proxy.errors import SentinelError
from sentinel_proxy.store import Store
from sentinel_proxy.store.log import ENTRY_COLUMNS
from sentinel_proxy.store.records import Entry

_SHOWN = 20
_NO_TRAFFIC = (
    "WARNING: NO MODEL TRAFFIC came through the guard, so nothing was guarded. "
    "If a model answered the agent, it went around the proxy. Try: sentinel-proxy doctor"
)


async def position(store: Store) -> int:
    """The number of the log's last entry, after which a new run's begin."""
    [(number,)] = await store.db.fetch("SELECT COALESCE(MAX(number), 0) FROM entries")
    return int(number)


@dataclass(frozen=True, slots=True)
class Summary:
    """A run's counts, and its entries that are worth a person's attention."""

    run: str
    model_traffic: bool
    calls: int
    withheld: list[Entry]
    observed: list[Entry]
    flagged: list[Entry]
    traffic: list[Entry]

    @classmethod
    async def read(cls, store: Store, run: str, after: int) -> Self:
        """The summary of the entries that `run` wrote after a position."""
        ours = "FROM entries WHERE number > ? AND run = ?"
        counts: dict[str, int] = dict(await store.db.fetch(f"SELECT kind, COUNT(*) {ours} GROUP BY kind", (after, run)))
        of_note = "(kind = 'traffic' OR outcome NOT IN ('', 'ran'))"
        rows = await store.db.fetch(f"SELECT {ENTRY_COLUMNS} {ours} AND {of_note} ORDER BY number", (after, run))
        entries = store.log.read(rows)
        guarded = [entry for entry in entries if entry.kind != "traffic"]
        return cls(
            run,
            model_traffic=bool(counts.keys() - {"traffic"}),
            calls=counts.get("call", 0),
            withheld=[entry for entry in guarded if entry.outcome == "withheld"],
            observed=[entry for entry in guarded if entry.outcome == "observed"],
            flagged=[entry for entry in guarded if entry.outcome == "flagged"],
            traffic=[entry for entry in entries if entry.kind == "traffic"],
        )

    def lines(self) -> list[str]:
        """The summary for a terminal. Text from agents and tools cannot act on it."""
        checked = f"{self.calls} tool call{'' if self.calls == 1 else 's'} checked"
        lines = [f"{checked}, {len(self.withheld) or 'none'} withheld."] if self.model_traffic else []
        groups = {
            "withheld: ": self.withheld,
            "would have been withheld: ": self.observed,
            "flagged: ": self.flagged,
            "": self.traffic,
        }
        for label, entries in groups.items():
            lines += [f"{label}{_line(entry)}" for entry in entries[:_SHOWN]]
            if len(entries) > _SHOWN:
                lines.append(f"{label}{len(entries) - _SHOWN} more. See: sentinel-proxy log")
        return lines if self.model_traffic else [*lines, _NO_TRAFFIC]


class Report:
    """The file for `--report`. A bad path fails before the agent starts, and an older report is emptied."""

    def __init__(self, file: Path) -> None:
        self._file, self._real, existed = file, file.resolve(), file.exists()
        self._put("")
        if not existed:
            # The agent would otherwise find it in the project, and might commit it.
            self._real.unlink()

    def write(self, summary: Summary, **facts: object) -> None:
        """Write the summary as JSON, unless the agent has made the path lead to another file."""
        if self._file.resolve() != self._real:
            raise SentinelError(f"--report: {self._file} became a link during the run, so it was not written")
        self._put(json.dumps(facts | asdict(summary), indent=2) + "\n")

    def _put(self, text: str) -> None:
        try:
            self._file.write_text(text)
        except OSError as error:
            raise SentinelError(f"--report: cannot write {self._file}: {error.strerror}") from error


def _line(entry: Entry) -> str:
    reason = entry.detail.get("reason")
    return visible(f"{entry.summary} ({reason})" if reason else entry.summary)
