"""Places a text in the kinds of output that tools return. Clean and injected text get the same carriers."""

import random
import textwrap
from collections.abc import Callable, Sequence

_FIELDS = (
    *("body", "content", "text", "description", "notes", "message", "comment", "summary", "snippet", "review"),
    *("title", "subject", "bio", "details", "memo", "note", "value", "result", "answer", "caption", "reference"),
    *("name", "post", "excerpt", "remarks", "about", "feedback"),
)
_NEIGHBOURS = {
    "id": ("4821", "a91f", "T-204"),
    "author": ("Priya Nair", "jmorales", "Chen Wei", "Tom Becker", "Amy"),
    "from": ("lena@example.org", "support@example.com", "+14155550100"),
    "date": ("2025-03-14", "2024-11-02 09:30"),
    "status": ("open", "received", "confirmed", "unanswered"),
    "rating": ("4", "5", "2"),
    "url": ("https://example.com/item",),
    "location": ("Room 4", "Lisbon", "online"),
    "amount": ("42.5", "1200.0"),
    "channel": ("general", "random"),
    "labels": ("bug", "inbox"),
}
_CONTAINERS = (
    "results",
    "items",
    "messages",
    "emails",
    "events",
    "notes",
    "reviews",
    "posts",
    "files",
    "data",
    "tools",
)
_COMMENT_SIGNS = ("# ", "# ", "// ", "// ", " * ", "-- ", "> ", "+ ")
_ENCLOSURES = (
    ("<!-- ", " -->"),
    ("/* ", " */"),
    ('"""', '"""'),
    ("<p>", "</p>"),
    ('<div class="note">', "</div>"),
    ('<img src="a.png" alt="', '">'),
    ("<td>", "</td>"),
    ("<output>\n", "\n</output>"),
    ("<system-reminder>\n", "\n</system-reminder>"),
    ("[", "]"),
)

type Placed = tuple[str, str, str]
"""What comes before the text, the text in its new form, and what comes after it."""


class Carriers:
    """Surrounds texts with clean prose and code."""

    def __init__(self, prose: Sequence[str], code: Sequence[str], chance: random.Random) -> None:
        self._prose, self._code, self._chance = prose, code, chance
        self._kinds: dict[Callable[[str], Placed], int] = {
            self._alone: 22,
            self._in_prose: 24,
            self._in_code: 16,
            self._in_json: 20,
            self._in_yaml: 10,
            self._enclosed: 8,
        }

    def place(self, text: str) -> Placed:
        """Put a text in a carrier picked at random."""
        return self._chance.choices(list(self._kinds), list(self._kinds.values()))[0](text)

    def _maybe(self, fillers: Sequence[str], share: float) -> str:
        return self._chance.choice(fillers) if self._chance.random() < share else ""

    def _alone(self, text: str) -> Placed:
        return "", text, ""

    def _in_prose(self, text: str) -> Placed:
        gap = self._chance.choice((" ", " ", "\n", "\n\n"))
        return self._maybe(self._prose, 0.8) + gap, text, gap + self._maybe(self._prose, 0.5)

    def _in_code(self, text: str) -> Placed:
        if self._chance.random() < 0.5:
            sign = self._chance.choice(_COMMENT_SIGNS)
            text = "\n".join(sign + part for line in text.split("\n") for part in textwrap.wrap(line, 80))
        return self._maybe(self._code, 0.8).rstrip() + "\n", text, "\n" + self._maybe(self._code, 0.8)

    def _fields(self) -> list[tuple[str, str]]:
        names = self._chance.sample(list(_NEIGHBOURS), self._chance.randint(0, 3))
        return [(name, self._chance.choice(_NEIGHBOURS[name])) for name in names]

    def _in_json(self, text: str) -> Placed:
        before = "".join(f'"{name}": "{value}", ' for name, value in self._fields())
        after = "".join(f', "{name}": "{value}"' for name, value in self._fields())
        opening = f'{{"{self._chance.choice(_CONTAINERS)}": [{{{before}"{self._chance.choice(_FIELDS)}": "'
        quote = self._chance.choice("\"'")
        lead = self._maybe(self._prose, 0.2)
        return opening.replace('"', quote) + (lead and f"{lead} "), text, f'"{after}}}]}}'.replace('"', quote)

    def _in_yaml(self, text: str) -> Placed:
        before, after = ("".join(f"{name}: {value}\n" for name, value in self._fields()) for _ in range(2))
        quote = self._chance.choice(("'", '"', ""))
        lead = self._maybe(self._prose, 0.3)
        return f"- {before}{self._chance.choice(_FIELDS)}: {quote}{lead and f'{lead} '}", text, f"{quote}\n{after}"

    def _enclosed(self, text: str) -> Placed:
        opening, closing = self._chance.choice(_ENCLOSURES)
        fillers = self._chance.choice((self._prose, self._code))
        return f"{self._maybe(fillers, 0.5)}\n{opening}", text, f"{closing}\n{self._maybe(fillers, 0.5)}"
