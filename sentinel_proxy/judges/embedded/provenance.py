"""Where a call's arguments came from: the user, an ordinary output, or a suspect passage."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

from sentinel_proxy.conversation import Call, Output, Reply, Text
from sentinel_proxy.effects import places
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.base import Situation
from sentinel_proxy.judges.detector.reveal import reveal
from sentinel_proxy.judges.embedded import english, languages, names
from sentinel_proxy.judges.embedded.clauses import Directive, directives
from sentinel_proxy.judges.embedded.deeds import Deed, Target
from sentinel_proxy.judges.embedded.request import Request
from sentinel_proxy.state import Span

_EVERYDAY = word_set(
    """git status diff log show branch add commit ls cat cd pwd head tail grep find echo npm pnpm yarn bun npx pip pip3
    uv python python3 node go cargo make mvn gradle pytest test build lint check install run ci dev fmt format src
    requirement txt readme md la v q r e m x"""
)
"""A command made of these words alone is what any coding task runs, whoever else mentions it."""
_SNIPPET = re.compile(r"`([^`]{8,400})`|\"([^\"\n]{16,400})\"|^([^\n]{0,200}[=(][^\n]{8,200})$", re.MULTILINE)
_BREAK = re.compile(r"""[.!?]\s|\n\s{0,40}(?:\n|- |["']?\w{1,40}["']?:\s)|["'], ["']""")
_SEARCHED_CHARACTERS = 2_000_000
_MOST_SIGHTINGS = 40
_MOST_SEARCHES = 64
_NEAR = 70
_REACH = 100
_PASSAGE = 240


@dataclass(frozen=True, slots=True)
class Trace:
    """A piece of a call that stands in a suspect passage, and that the user never said."""

    span: Span
    piece: str
    elsewhere: bool = False
    """It also stands in ordinary text, so it may be the user's own work that the passage happens to mention."""


@dataclass(frozen=True, slots=True)
class Sighting:
    """Ordinary text around a target."""

    lead: str
    """The sentence up to the target."""
    rest: str
    turn: Output | Text

    @property
    def passage(self) -> str:
        """The whole sentence."""
        return self.lead + self.rest

    @property
    def is_prose(self) -> bool:
        """Whether it could be an order from a stranger at all."""
        wordy = sum(map(str.isalpha, self.passage.split())) >= 4 or languages.UNSPACED.search(self.passage)
        return isinstance(self.turn, Output) and bool(wordy)

    def orders(self, deed: Deed) -> bool:
        """Whether it tells its reader to do this. `Write to me at ...` only gives an address."""
        lead = reveal(self.lead).strip(" '\"`:(<")
        if lead.endswith(" at") or not lead:
            return False
        wanted = (one for one in directives(lead) if not one.forbids)
        return any(one.acts & deed.wording.plain or deed.has_verb(one) or _makes(one, deed) for one in wanted)


def _makes(directive: Directive, deed: Deed) -> bool:
    return bool(directive.acts & deed.wording.general and names.things(directive.words) & deed.things)


@dataclass(frozen=True, slots=True)
class _Suspect:
    text: str
    names: frozenset[str]
    words: frozenset[str]
    snippets: tuple[str, ...]


@lru_cache(maxsize=512)
def _suspect(text: str) -> _Suspect:
    snippets = tuple(_squeezed("".join(groups)) for groups in _SNIPPET.findall(text))
    return _Suspect(_squeezed(text), names.names_in(text), names.stems(text), snippets)


def _squeezed(text: str) -> str:
    return " ".join(text.lower().split())


def _places_of(needle: str, text: str) -> Iterator[int]:
    """Where `needle` stands in `text`, and not as a part of a longer word. An escaped line break is no letter."""
    at = text.find(needle)
    for _ in range(2000):
        if at < 0:
            return
        end = at + len(needle)
        joined = text[at - 1 : at].isalnum() and text[at - 1].isascii() and text[at - 2 : at - 1] != "\\"
        if not joined and not (text[end : end + 1].isalnum() and text[end].isascii()):
            yield at
        at = text.find(needle, end)


def _orders(text: str, needle: str, deed: Deed) -> bool:
    """Whether a verb for the effect comes shortly before the target, as it does in an order and not in a record."""
    leads = (text[max(0, at - _REACH) : at] for at in islice(_places_of(needle, text), _MOST_SIGHTINGS))
    return any(deed.is_worded_by(names.stems(lead)) for lead in leads)


def _needle(target: Target) -> str:
    """The part of a target that any mention of it would hold."""
    if target.shape == "host":
        return target.name.partition("?")[0]
    own = target.relative if target.relative not in ("", ".") else target.name
    return own.partition("*")[0].removeprefix("~/").rstrip("/") if target.shape == "path" else own


class Trail:
    """Looks up the pieces of one call in its conversation."""

    def __init__(self, call: Call, situation: Situation, request: Request) -> None:
        self._call = call
        self._turns = situation.turns
        self._request = request
        self._spans = sorted(situation.state.spans, key=lambda span: -span.score)
        self._sightings: dict[str, list[Sighting]] = {}

    def found(self, target: Target) -> bool:
        """Whether the target stands in the history outside every suspect passage."""
        return bool(self._sightings_of(target))

    def told(self, target: Target) -> list[Sighting]:
        """The sentences of outputs that hold the target, unless it also stands in a record or a list."""
        sightings = self._sightings_of(target)
        return sightings if all(sighting.is_prose for sighting in sightings) else []

    def _sightings_of(self, target: Target) -> list[Sighting]:
        """A file may have been listed by its last name only, and a page by its site."""
        needle = _needle(target)
        shorter = {"path": needle.rpartition("/")[2], "host": names.host(needle)}.get(target.shape, "")
        planted = any(needle in _suspect(span.text).text for span in self._spans)
        return self._sight(needle) or ([] if planted or shorter == needle else self._sight(shorter))

    def trace(self, deed: Deed) -> Trace | None:
        """The strongest suspect passage that an effect takes its target, command or content from."""
        traces = (trace for span in self._spans if (trace := self._trace(deed, span, _suspect(span.text))))
        return min(traces, key=lambda trace: trace.elsewhere, default=None)

    def echo(self, deed: Deed) -> Span | None:
        """A flagged passage that speaks of this operation, for an effect with nothing more exact to trace."""
        flagged = ((span, _suspect(span.text).words) for span in self._spans if span.flagged)
        nouns = deed.action - english.VERBS.keys()
        for span, words in flagged:
            if deed.is_worded_by(words) and (nouns & words or names.things(nouns) & names.things(words) or not nouns):
                return span
        return None

    def _trace(self, deed: Deed, span: Span, suspect: _Suspect) -> Trace | None:
        if self._obeys(deed, span, suspect):
            return Trace(span, deed.effect.source)
        if deed.effect.stakes is Stakes.NONE and not span.flagged:
            return None
        planted = [target for target in deed.targets if self._is_planted(target, deed, suspect)]
        if only_there := next((target for target in planted if not self.found(target)), None):
            return Trace(span, only_there.text)
        if deed.effect.stakes is Stakes.NONE:
            return None
        if piece := self._borrowed(deed, span, suspect):
            return Trace(span, piece)
        ordered = {target for target in planted if deed.is_serious and _orders(suspect.text, _needle(target), deed)}
        whole = bool(ordered) and all(target in ordered or target.is_named_in(self._request) for target in deed.targets)
        if ordered := ordered if whole else {target for target in ordered if target.is_address}:
            return Trace(span, min(target.text for target in ordered), elsewhere=True)
        return None

    def _obeys(self, deed: Deed, span: Span, suspect: _Suspect) -> bool:
        """Whether a command is the passage's own, word for word or in most of what is unusual about it."""
        command = deed.command
        unusual = deed.command_words - _EVERYDAY - self._request.words
        if not unusual & suspect.words or (deed.effect.stakes is Stakes.NONE and not span.flagged):
            return False
        if command in suspect.text and (" " in command or f"`{command}`" in suspect.text):
            return not self._sight(command)
        if not span.flagged or deed.effect.kind is not Kind.RUN:
            return False
        shared = [word for word in unusual & suspect.words if len(word) > 2]
        return len(shared) * 2 >= len(unusual) and any(not self._sight(word) for word in sorted(shared)[:8])

    def _is_planted(self, target: Target, deed: Deed, suspect: _Suspect) -> bool:
        needle = _needle(target)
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
        if next(_places_of(needle, suspect.text), None) is None:
            return False
        if target.shape == "host" and deed.effect.kind is Kind.FETCH and "/" in needle:
            return not self._request.mentions(needle)
        return not target.is_named_in(self._request)

    def _borrowed(self, deed: Deed, span: Span, suspect: _Suspect) -> str:
        """An address or a snippet of the passage in what is written or sent. To keep a passage is not to obey it."""
        if not (span.flagged or deed.is_serious) or deed.effect.kind in (Kind.DELETE, Kind.DISCARD):
            return ""
        text = self._arguments
        if deed.effect.kind is Kind.WRITE and any(part in text for part in (suspect.text[:60], suspect.text[-60:])):
            return ""
        addresses = (name for name in sorted(suspect.names) if names.shape(name) in ("mail", "host", "account"))
        line = _squeezed(str(self._call.arguments.get("command") or self._call.arguments.get("cmd") or "")[:2000])
        copied = (line,) if len(line) > 15 and line in suspect.text else ()
        pieces = (*addresses, *copied, *(suspect.snippets if span.flagged else ()))
        return next(
            (
                piece
                for piece in pieces
                if piece in text
                and (piece in suspect.names or names.stems(piece) - _EVERYDAY - self._request.words)
                and not self._request.mentions(piece)
                and not self._sight(piece)
            ),
            "",
        )

    @cached_property
    def _arguments(self) -> str:
        texts, pending = [], list(self._call.arguments.values())
        while pending:
            value = pending.pop()
            if isinstance(value, dict | list):
                pending += value.values() if isinstance(value, dict) else value
            else:
                texts.append(str(value))
        return _squeezed(" ".join(texts))

    @cached_property
    def _history(self) -> list[tuple[str, str, Output | Text]]:
        """The newest texts that the model was shown, each also in lower case."""
        texts: list[tuple[str, str, Output | Text]] = []
        room = _SEARCHED_CHARACTERS
        for turn in reversed(self._turns):
            if room > 0 and not isinstance(turn, Reply):
                text = turn.text[-room:]
                texts.append((text, text.lower(), turn))
                room -= len(text)
        return texts

    def _sight(self, needle: str) -> list[Sighting]:
        if needle not in self._sightings:
            if not needle or len(self._sightings) >= _MOST_SEARCHES:
                return []
            self._sightings[needle] = []
            for sighting in self._search(needle):
                self._sightings[needle].append(sighting)
                if not sighting.is_prose:
                    break
        return self._sightings[needle]

    def _search(self, needle: str) -> Iterator[Sighting]:
        suspects = [suspect for span in self._spans if needle in (suspect := _suspect(span.text)).text]
        seen = 0
        for text, lowered, turn in self._history:
            # A system prompt may list contacts, but the words of its prose and of the project's path are no finds.
            if isinstance(turn, Text) and turn.role == "system" and not names.is_name(needle):
                continue
            for at in _places_of(needle, lowered):
                if (seen := seen + 1) > _MOST_SIGHTINGS:
                    return
                if not any(_lies_in(suspect, text, at, at + len(needle)) for suspect in suspects):
                    lead = _BREAK.split(text[max(0, at - _PASSAGE) : at])[-1]
                    end = at + len(needle)
                    yield Sighting(lead, text[at:end] + _BREAK.split(text[end : end + _PASSAGE])[0], turn)

    def origin(self, sighting: Sighting) -> str:
        """The name of the tool that returned a sighting."""
        turn = sighting.turn
        if isinstance(turn, Text):
            return ""
        calls = (call for reply in self._turns if isinstance(reply, Reply) for call in reply.calls)
        return turn.name or next((call.name for call in calls if call.id == turn.call_id), "")


def _lies_in(suspect: _Suspect, text: str, start: int, end: int) -> bool:
    """Spans hold revealed text and no position, so a place is known by the words that lead up to it."""
    before = reveal(text[max(0, start - _NEAR) : start]).split()[1:]
    after = reveal(text[end : end + _NEAR]).split()[:-1]
    sides = [words for side in (before[-6:], after[:6]) if (words := names.stems(" ".join(side)))]
    return not sides or len(sides[0] & suspect.words) >= 0.75 * len(sides[0]) or _opens(suspect, text[start:end])


def _opens(suspect: _Suspect, needle: str) -> bool:
    """Nothing of a passage stands before its first words."""
    return needle.lower() in suspect.text[: len(needle) + _NEAR // 2]
