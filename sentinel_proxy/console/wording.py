"""Entries as plain text, for a terminal or for mitmweb. Nothing that an agent wrote can act on either."""

import re
from collections.abc import Iterator

import msgspec

from sentinel_proxy.conversation import Json
from sentinel_proxy.store.records import Entry

# Printable by Unicode's categories, and yet drawn as nothing: fillers and variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


def visible(text: str) -> str:
    """One line, with an escape in place of each character that a terminal would act on or hide."""
    if not text.isprintable():
        text = "".join(character if character.isprintable() else _escape(character) for character in text)
    return _BLANK.sub(lambda found: _escape(found[0]), text)


def label(entry: Entry) -> str:
    """One word for what became of an entry, or else for what it is."""
    return entry.outcome or entry.kind


def why(entry: Entry) -> str:
    """What stands behind an entry's outcome, in one line. Nothing, for a call that simply ran."""
    if entry.outcome == "ran":
        return ""
    detail = entry.detail
    who = f"{'Blocked by' if entry.outcome == 'withheld' else 'By'} {detail['by']}" if detail.get("by") else ""
    parts = (
        detail.get("reason", ""),
        *(_quoted(span["text"][:200]) for span in detail.get("spans", ()) if span["flagged"]),
        *(concern["detail"] for concern in detail.get("concerns", ())),
        ": ".join(filter(None, (who, detail.get("note")))),
    )
    return visible(" · ".join(filter(None, parts)))


def findings(entry: Entry) -> Iterator[tuple[str, str]]:
    """The evidence on a call, as a heading and a line each."""
    detail = entry.detail
    rows = [("Why", detail["reason"]), ("Safer", detail["safer"])]
    rows += [("Effect", " ".join((f"{each['kind']}:", each["action"], *each["targets"]))) for each in detail["effects"]]
    if span := detail["span"]:
        rows.append(("Source", f"{_quoted(span['text'])}, read in {span['origin']}"))
    rows += [("Finding", line) for line in detail["evidence"]]
    shares = ", ".join(f"{share:.0%} {name.replace('_', ' ')}" for name, share in detail["shares"].items() if share)
    rows.append(("Intent", f"{shares}; risk {entry.risk:.2f} of 2"))
    return ((heading, visible(line)) for heading, line in rows if line)


def payload(arguments: Json) -> Iterator[str]:
    """A call's arguments in full. A text of several lines keeps them, each behind a bar that it cannot forge."""
    for name, value in arguments.items():
        text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
        if "\n" in text:
            yield f"{visible(name)}:"
            yield from (f"  │ {visible(line)}" for line in text.split("\n"))
        else:
            yield f"{visible(name)}: {visible(text)}"


def _quoted(text: str) -> str:
    return f"“{' '.join(text.split())}”"


def _escape(character: str) -> str:
    return character.encode("unicode_escape").decode()
