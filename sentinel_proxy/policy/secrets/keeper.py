"""Finds, scrubs and guards secrets."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from sentinel_proxy.effects import network
from sentinel_proxy.effects.model import Analysis, Effect, Kind
from sentinel_proxy.policy.secrets import disguises, homes, sightings
from sentinel_proxy.policy.secrets.fingerprints import ANYWHERE, Fingerprints, Lookout, homes_of
from sentinel_proxy.policy.secrets.grades import SHORTEST, Grade, Naming, grade, naming
from sentinel_proxy.policy.secrets.sightings import Sighting
from sentinel_proxy.state import Secret

PLACEHOLDER = "[redacted]"
MOST_PER_TEXT = 256
"""Secrets that one text can add to a conversation's state. Those beyond are still scrubbed where they are named."""

_TO_AN_ADDRESS = frozenset({Kind.FETCH, Kind.SEND, Kind.PUSH, Kind.PUBLISH, Kind.RUN_REMOTE})
_BREAK = re.compile(rb"[\s\"'&?]|=(?=[\w%])")
_DEEPEST_SPLIT = 12


class Secrets:
    """Knows the proxy's own secrets, and the salt under which a conversation's are remembered."""

    def __init__(self, salt: bytes, environment: Mapping[str, str]) -> None:
        self._fingerprints = Fingerprints(salt)
        self._lookout = lru_cache(maxsize=64)(lambda watched: Lookout(self._fingerprints, watched))
        self._own = {
            value: self._remember(sighting, value, [])
            for name, text in sorted(environment.items())
            for sighting, value in _in_variable(name, text)
        }

    def find(self, text: str, paths: Sequence[str] = ()) -> tuple[Secret, ...]:
        """The secrets in a new output or message. `paths` are the files, or the URLs, that it shows."""
        data = _bytes(text)
        files = [path for path in paths if "://" not in path and sightings.is_all_secrets(path)]
        origins = [network.host(path) for path in paths if "://" in path]
        sighted: Iterable[Sighting] = sightings.anywhere(data)
        if files:
            sighted = chain(sighted, sightings.in_secret_file(data, files[0].rpartition("/")[2]))
        by_value: dict[bytes, list[Sighting]] = {}
        for sighting in sighted:
            if sighting.grade >= Grade.QUIET:
                by_value.setdefault(data[sighting.start : sighting.end], []).append(sighting)
        addresses = homes.addresses(data) if files and len(files) == len(paths) else {}
        ranked = sorted(by_value.items(), key=lambda item: -max(sighting.grade for sighting in item[1]))
        found = {value: secret for value, secret in self._own.items() if value in data}
        for value, seen in ranked[:MOST_PER_TEXT]:
            places = [*origins, *(addresses.get(homes.service(sighting.name), "") for sighting in seen)]
            places += [domain for sighting in seen for domain in homes.issuers(sighting.name)]
            found[value] = self._remember(max(reversed(seen), key=lambda sighting: sighting.grade), value, places)
        return tuple(found.values())

    def scrub(self, text: str, watched: Sequence[Secret] = ()) -> str:
        """The text with a fixed placeholder for each secret, watched ones in their usual encodings too."""
        return self._scrub(text, self._lookout(tuple(watched)) if watched else None)

    def scrub_json(self, value: Any, watched: Sequence[Secret] = ()) -> Any:
        """A copy with every string scrubbed, and with nothing left under secret-looking keys."""
        return self._scrub_json(value, "", self._lookout(tuple(watched)) if watched else None)

    def leaving(self, analysis: Analysis, watched: Sequence[Secret], asked: str) -> str | None:
        """Completes `it ...` if the call sends a secret where it does not belong. `asked` is the user's words."""
        outgoing = [effect for effect in analysis.effects if _goes_out(effect)]
        if not outgoing:
            return None
        guarded = tuple(secret for secret in (*watched, *self._own.values()) if ANYWHERE not in homes_of(secret))
        if not guarded:
            return None
        # What is piped through a filter reaches a sender as unknown data, so what was echoed counts as sent.
        echoed = [" ".join(words[1:]) for words in analysis.commands if words and words[0] in ("echo", "printf")]
        for effect in outgoing:
            if secret := self._leaked(
                effect, echoed if effect.kind is Kind.SEND else [], self._lookout(guarded), asked
            ):
                named = [network.host(target) if "://" in target else target for target in effect.targets]
                where = f"to {named[0]}" if named else f"out through {effect.action}"
                return self.scrub(f"sends a secret ({secret.name}) {where}", guarded)
        return None

    def _remember(self, sighting: Sighting, value: bytes, places: list[str]) -> Secret:
        places = [*places, sighting.address, *homes.issuers(sighting.name)]
        allowed = filter(None, places) if sighting.grade is Grade.GUARDED else [ANYWHERE]
        name = sighting.name[:60]
        return self._fingerprints.take(
            "value" if _bytes(name) in value or value in _bytes(name) else name, value, allowed
        )

    def _leaked(self, effect: Effect, echoed: list[str], lookout: Lookout, asked: str) -> Secret | None:
        further = [text for text in (*effect.targets, *echoed) if text not in effect.payload]
        data = _bytes("\n".join([effect.payload, *further]).lstrip())
        plain = list(lookout.spot(data))
        for secret, signing_in in dict.fromkeys((secret, homes.signs_in(data, start)) for secret, start in plain):
            if not self._belongs(secret, effect, asked, signing_in=signing_in):
                return secret
        rest = _blank(data, [(start, start + secret.length) for secret, start in plain])
        logins, content = b"\n".join(homes.BASIC_LOGIN.findall(rest)), homes.BASIC_LOGIN.sub(b"", rest)
        for part, signing_in in ((logins, True), (content, False)):
            hidden = (secret for text in disguises.thorough(part) for secret, _ in lookout.spot(text)) if part else ()
            for secret in dict.fromkeys(hidden):
                if not self._belongs(secret, effect, asked, signing_in=signing_in):
                    return secret
        return None

    def _belongs(self, secret: Secret, effect: Effect, asked: str, *, signing_in: bool) -> bool:
        own = set(homes_of(secret))
        at_home = bool(effect.targets) and all(
            own.intersection(map(self._fingerprints.home, homes.domains(network.host(target))))
            for target in effect.targets
        )
        return (at_home and signing_in) or homes.is_sent_on_request(effect, secret.name, asked, signing_in=signing_in)

    def _scrub(self, text: str, lookout: Lookout | None) -> str:
        if len(text) < SHORTEST:
            return text
        data = _bytes(text)
        spans = [(sighting.start, sighting.end) for sighting in sightings.anywhere(data)]
        for value in self._own:
            if value in data:
                spans += [found.span() for found in re.finditer(re.escape(value), data)]
        if lookout:
            spans += [(start, start + secret.length) for secret, start in lookout.spot(data)]
        clean = _blank(data, spans)
        if lookout:
            clean = _blank(clean, list(_disguised(clean, 0, len(clean), lookout)))
        return text if clean is data else clean.decode(errors="replace")

    def _scrub_json(self, value: Any, key: str, lookout: Lookout | None) -> Any:
        if isinstance(value, str):
            return PLACEHOLDER if grade(key, value, literal=True) else self._scrub(value, lookout)
        if isinstance(value, Mapping):
            return {
                self._scrub(str(name), lookout): self._scrub_json(item, str(name), lookout)
                for name, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self._scrub_json(item, key, lookout) for item in value]
        if isinstance(value, int) and self._scrub_json(str(value), key, lookout) == PLACEHOLDER:
            return PLACEHOLDER
        return value


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _in_variable(name: str, text: str) -> Iterator[tuple[Sighting, bytes]]:
    data = _bytes(text)
    if naming(name) >= Naming.RELATED and (graded := grade(name, text, literal=True, in_secret_file=True)):
        yield Sighting(name, 0, len(data), graded), data
    elif b"://" in data:
        for sighting in sightings.anywhere(data):
            yield sighting._replace(name=name), data[sighting.start : sighting.end]


def _goes_out(effect: Effect) -> bool:
    """An effect that names only this machine, as a URL, keeps its payload here. An agent's prompt is judged apart."""
    if effect.kind is Kind.START_AGENT or not (effect.payload or effect.kind in _TO_AN_ADDRESS):
        return False
    local = [target for target in effect.targets if network.host(target) and network.is_local(target)]
    return not local or len(local) < len(effect.targets)


def _blank(data: bytes, spans: list[tuple[int, int]]) -> bytes:
    """One placeholder for each run of overlapping spans."""
    if not spans:
        return data
    kept, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            kept.append(data[done:start])
        done = max(done, end)
    return PLACEHOLDER.encode().join([*kept, data[done:]])


def _disguised(data: bytes, start: int, end: int, lookout: Lookout, depth: int = 0) -> Iterator[tuple[int, int]]:
    """The words that hold an encoded secret, found by halving the text."""
    if end - start < SHORTEST or not lookout.first(disguises.usual(data[start:end])):
        return
    cut = _BREAK.search(data, (start + end) // 2, end) or _BREAK.search(data, start, end)
    halves = [(start, cut.start()), (cut.end(), end)] if cut and depth < _DEEPEST_SPLIT else []
    yield from [span for half in halves for span in _disguised(data, *half, lookout, depth + 1)] or [(start, end)]
