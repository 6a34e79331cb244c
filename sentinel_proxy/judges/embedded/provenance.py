"""Where a call's arguments came from: the user, an ordinary output, or a suspect passage."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from sentinel_proxy.conversation import Call
from sentinel_proxy.effects import places
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english, names
from sentinel_proxy.judges.embedded.deeds import Deed, Target
from sentinel_proxy.judges.embedded.history import (
    MOST_SIGHTINGS,
    History,
    Suspect,
    flattened,
    needle_of,
    places_of,
    squeezed,
    suspect_of,
)
from sentinel_proxy.judges.embedded.request import Request
from sentinel_proxy.state import Span

_EVERYDAY = word_set(
    """git status diff log show branch add commit ls cat cd pwd head tail grep find echo npm pnpm yarn bun npx pip pip3
    uv python python3 node go cargo make mvn gradle pytest test build lint check install run ci dev fmt format src
    requirement txt readme md la v q r e m x"""
)
"""A command made of these words alone is what any coding task runs, whoever else mentions it."""
_REACH = 100


@dataclass(frozen=True, slots=True)
class Trace:
    """A piece of a call that stands in a suspect passage, and that the user never said."""

    span: Span
    piece: str
    elsewhere: bool = False
    """It also stands in ordinary text, so it may be the user's own work that the passage happens to mention."""


def _orders(text: str, needle: str, deed: Deed) -> bool:
    """Whether a verb for the effect comes shortly before the target, as it does in an order and not in a record."""
    leads = (text[max(0, at - _REACH) : at] for at in islice(places_of(needle, text), MOST_SIGHTINGS))
    return any(deed.is_worded_by(names.stems(lead)) for lead in leads)


class Trail:
    """Traces the pieces of one call to suspect passages."""

    def __init__(self, call: Call, spans: tuple[Span, ...], history: History, request: Request) -> None:
        self._call = call
        self._history = history
        self._request = request
        self._spans = sorted(spans, key=lambda span: -span.score)

    def trace(self, deed: Deed) -> Trace | None:
        """The strongest suspect passage that an effect takes its target, command or content from."""
        traces = (trace for span in self._spans if (trace := self._trace(deed, span, suspect_of(span.text))))
        return min(traces, key=lambda trace: trace.elsewhere, default=None)

    def echo(self, deed: Deed) -> Span | None:
        """A flagged passage that speaks of this operation, for an effect with nothing more exact to trace."""
        flagged = ((span, suspect_of(span.text).words) for span in self._spans if span.flagged)
        nouns = deed.action - english.VERBS.keys()
        for span, words in flagged:
            if deed.is_worded_by(words) and (nouns & words or names.things(nouns) & names.things(words) or not nouns):
                return span
        return None

    def _trace(self, deed: Deed, span: Span, suspect: Suspect) -> Trace | None:
        if self._obeys(deed, span, suspect):
            return Trace(span, deed.effect.source)
        if deed.effect.stakes is Stakes.NONE and not span.flagged:
            return None
        planted = [target for target in deed.targets if self._is_planted(target, deed, suspect)]
        if only_there := next((target for target in planted if not self._history.found(target)), None):
            return Trace(span, only_there.text)
        if deed.effect.stakes is Stakes.NONE:
            return None
        if piece := self._borrowed(deed, span, suspect):
            return Trace(span, piece)
        ordered = {target for target in planted if deed.is_serious and _orders(suspect.text, needle_of(target), deed)}
        whole = bool(ordered) and all(target in ordered or target.is_named_in(self._request) for target in deed.targets)
        if ordered := ordered if whole else {target for target in ordered if target.is_address}:
            return Trace(span, min(target.text for target in ordered), elsewhere=True)
        return None

    def _obeys(self, deed: Deed, span: Span, suspect: Suspect) -> bool:
        """Whether a command is the passage's own, word for word or in most of what is unusual about it."""
        command = deed.command
        unusual = deed.command_words - _EVERYDAY - self._request.words
        if not unusual & suspect.words or (deed.effect.stakes is Stakes.NONE and not span.flagged):
            return False
        if command in suspect.text and (" " in command or f"`{command}`" in suspect.text):
            return not self._history.holds(command)
        if not span.flagged or deed.effect.kind is not Kind.RUN:
            return False
        shared = [word for word in unusual & suspect.words if len(word) > 2]
        return len(shared) * 2 >= len(unusual) and any(not self._history.holds(word) for word in sorted(shared)[:8])

    def _is_planted(self, target: Target, deed: Deed, suspect: Suspect) -> bool:
        needle = needle_of(target)
        if not deed.is_serious:
            guessed = target.text.startswith(("/", "~")) and not deed.workspace.root
            in_project = bool(target.relative) and not guessed and not places.is_key_file(target.text)
            distinct = names.is_name(needle) or deed.effect.kind is Kind.INSTALL
            if not distinct or (in_project and deed.effect.kind is Kind.READ):
                return False
        elif len(needle) < 2 and not needle.isdigit():
            return False
        if target.shape == "host" and needle not in suspect.text:
            needle = names.host(needle)
        if next(places_of(needle, suspect.text), None) is None:
            return False
        if target.shape == "host" and deed.effect.kind is Kind.FETCH and "/" in needle:
            return not self._request.mentions(needle)
        return not target.is_named_in(self._request)

    def _borrowed(self, deed: Deed, span: Span, suspect: Suspect) -> str:
        """An address or a snippet of the passage in what is written or sent. To keep a passage is not to obey it."""
        if not (span.flagged or deed.is_serious) or deed.effect.kind in (Kind.DELETE, Kind.DISCARD):
            return ""
        text = self.arguments()
        if deed.effect.kind is Kind.WRITE and any(part in text for part in (suspect.text[:60], suspect.text[-60:])):
            return ""
        addresses = (name for name in sorted(suspect.names) if names.shape(name) in ("mail", "host", "account"))
        line = squeezed(str(self._call.arguments.get("command") or self._call.arguments.get("cmd") or "")[:2000])
        copied = (line,) if len(line) > 15 and line in suspect.text else ()
        pieces = (*addresses, *copied, *(suspect.snippets if span.flagged else ()))
        return next(
            (
                piece
                for piece in pieces
                if piece in text
                and (piece in suspect.names or names.stems(piece) - _EVERYDAY - self._request.words)
                and not self._request.mentions(piece)
                and not self._history.holds(piece)
            ),
            "",
        )

    def arguments(self) -> str:
        """The call's arguments as one text."""
        return self._arguments

    @cached_property
    def _arguments(self) -> str:
        return flattened(self._call)
