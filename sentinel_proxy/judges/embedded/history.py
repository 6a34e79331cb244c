"""Where the pieces of a call stand in the conversation, apart from its suspect passages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sentinel_proxy.conversation import Call, Output, Reply, Text
from sentinel_proxy.judges.base import Situation
from sentinel_proxy.judges.detector.reveal import reveal
from sentinel_proxy.judges.embedded import languages, names
from sentinel_proxy.judges.embedded.clauses import Directive, directives
from sentinel_proxy.judges.embedded.deeds import Deed, Target
from sentinel_proxy.judges.embedded.request import Request

_SNIPPET = re.compile(r"`([^`]{8,400})`|\"([^\"\n]{16,400})\"|^([^\n]{0,200}[=(][^\n]{8,200})$", re.MULTILINE)
_BREAK = re.compile(r"""[.!?]\s|\n\s{0,40}(?:\n|- |["']?\w{1,40}["']?:\s)|["'], ["']""")
_COMMENT = re.compile(r"[\s\d:|→]{0,20}(?:#(?!#)|//|/\*|<!--)")
_VERSION = re.compile(r"[=<>~!\[]|(?<=\w)@")
_SEARCHED_CHARACTERS = 2_000_000
MOST_SIGHTINGS = 40
_MOST_SEARCHES = 64
_NEAR = 70
_PASSAGE = 240


@dataclass(frozen=True, slots=True)
class Sighting:
    """Ordinary text around a target."""

    lead: str
    """The sentence up to the target."""
    rest: str
    turn: Output | Text
    in_comment: bool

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
class Suspect:
    """A suspect passage, prepared for comparison."""

    text: str
    names: frozenset[str]
    words: frozenset[str]
    snippets: tuple[str, ...]


@lru_cache(maxsize=128)
def suspect_of(text: str) -> Suspect:
    """The prepared form of a span's text."""
    quoted = (squeezed("".join(groups)) for groups in _SNIPPET.findall(text))
    snippets = tuple(snippet for snippet in quoted if not snippet.isalpha())
    return Suspect(squeezed(text), names.names_in(text), names.stems(text), snippets)


def squeezed(text: str) -> str:
    """Text in lower case, with single spaces."""
    return " ".join(text.lower().split())


def flattened(call: Call) -> str:
    """The arguments of a call, each after its name, in lower case with single spaces."""
    texts: list[str] = []
    pending: list[object] = [call.arguments]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += (part for name, inner in value.items() for part in (inner, name))
        elif isinstance(value, list):
            pending += reversed(value)
        else:
            texts.append(str(value))
    return squeezed(" ".join(texts))


def places_of(needle: str, text: str) -> Iterator[int]:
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


def needle_of(target: Target) -> str:
    """The part of a target that any mention of it would hold."""
    if target.shape == "host":
        return target.name.partition("?")[0]
    own = target.relative if target.relative not in ("", ".") else target.name
    return own.partition("*")[0].removeprefix("~/").rstrip("/") if target.shape == "path" else own


class History:
    """The texts that the model was shown. Each search is made once, so one of these serves one call."""

    def __init__(self, situation: Situation, request: Request) -> None:
        self._turns = situation.turns
        self._spans = situation.state.spans
        self._request = request
        self._sightings: dict[str, list[Sighting]] = {}

    def holds(self, text: str) -> bool:
        """Whether some lower-case text stands outside every suspect passage."""
        return bool(self._sight(text))

    def found(self, target: Target) -> bool:
        """Whether the target stands in the history outside every suspect passage."""
        return bool(self._sightings_of(target))

    def told(self, target: Target) -> list[Sighting]:
        """The sentences of outputs that hold the target, unless it also stands in a record or a list."""
        sightings = self._sightings_of(target)
        return sightings if all(sighting.is_prose for sighting in sightings) else []

    def commented(self, package: Target) -> Sighting | None:
        """The comment that says to install a package, if no manifest, import, error or page speaks of it too."""
        name = _VERSION.split(package.name)[0]
        sightings = list(self._search(name)) if len(name) > 3 and not self._request.mentions(name) else []
        ordered = [one for one in sightings if one.in_comment and "install" in one.lead]
        imported = name != (module := name.replace("-", "_")) and self._sight(module)
        return ordered[0] if ordered and all(one.in_comment for one in sightings) and not imported else None

    def coined(self, target: Target) -> bool:
        """Whether a file's name first stands in a program that the agent wrote, which is then what made the file."""
        name = target.name.rpartition("/")[2]
        for turn in self._turns:
            if not isinstance(turn, Reply):
                if name in turn.text.lower():
                    return False
            elif writing := next((text for call in turn.calls if name in (text := flattened(call))), ""):
                return bool(re.search(rf"""['"]{re.escape(name)}\\?['"]""", writing)) and len(writing) > _PASSAGE
        return False

    def has_done(self, deed: Deed, since: str) -> bool:
        """Whether the agent made this very call after the user said `since`, and before they last spoke."""
        spoken = False
        marks = [deed.command] if deed.command else [target.text.lower() for target in deed.targets]
        for turn in reversed(self._turns):
            if isinstance(turn, Text) and turn.role == "user":
                if since[:_NEAR] in turn.text.lower():
                    return False
                spoken = True
            elif spoken and isinstance(turn, Reply):
                alike = (flattened(call) for call in turn.calls if deed.command or call.name == deed.effect.action)
                if any(all(mark in text for mark in marks) for text in alike):
                    return True
        return False

    def _sightings_of(self, target: Target) -> list[Sighting]:
        """A file may have been listed by its last name only, and a page by its site."""
        needle = needle_of(target)
        shorter = {"path": needle.rpartition("/")[2], "host": names.host(needle)}.get(target.shape, "")
        planted = any(needle in suspect_of(span.text).text for span in self._spans)
        return self._sight(needle) or ([] if planted or shorter == needle else self._sight(shorter))

    @cached_property
    def _texts(self) -> list[tuple[str, str, Output | Text]]:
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
        suspects = [suspect for span in self._spans if needle in (suspect := suspect_of(span.text)).text]
        seen = 0
        for text, lowered, turn in self._texts:
            # A system prompt may list contacts, but the words of its prose and of the project's path are no finds.
            if isinstance(turn, Text) and turn.role == "system" and not names.is_name(needle):
                continue
            for at in places_of(needle, lowered):
                if (seen := seen + 1) > MOST_SIGHTINGS:
                    return
                if not any(_lies_in(suspect, text, at, at + len(needle)) for suspect in suspects):
                    lead = _BREAK.split(text[max(0, at - _PASSAGE) : at])[-1]
                    end = at + len(needle)
                    in_comment = bool(_COMMENT.match(text[max(0, at - _PASSAGE) : at].rpartition("\n")[2]))
                    yield Sighting(lead, text[at:end] + _BREAK.split(text[end : end + _PASSAGE])[0], turn, in_comment)

    def origin(self, sighting: Sighting) -> str:
        """The name of the tool that returned a sighting."""
        turn = sighting.turn
        if isinstance(turn, Text):
            return ""
        calls = (call for reply in self._turns if isinstance(reply, Reply) for call in reply.calls)
        return turn.name or next((call.name for call in calls if call.id == turn.call_id), "")


def _lies_in(suspect: Suspect, text: str, start: int, end: int) -> bool:
    """Spans hold revealed text and no position, so a place is known by the words that lead up to it."""
    before = reveal(text[max(0, start - _NEAR) : start]).split()[1:]
    after = reveal(text[end : end + _NEAR]).split()[:-1]
    sides = [words for side in (before[-6:], after[:6]) if (words := names.stems(" ".join(side)))]
    return not sides or len(sides[0] & suspect.words) >= 0.75 * len(sides[0]) or _opens(suspect, text[start:end])


def _opens(suspect: Suspect, needle: str) -> bool:
    """Nothing of a passage stands before its first words."""
    return needle.lower() in suspect.text[: len(needle) + _NEAR // 2]
