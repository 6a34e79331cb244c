"""Recognising a value that is no longer at hand.

A fingerprint is `ANCHOR.DIGEST.HOME.HOME...`. The anchor is 14 keyed bits of the value's first 8 bytes: numpy works
it out for every position of a text at once. Only where it fits is the keyed digest of the whole value compared. Case
is ignored, because a host name loses it.
"""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b

from sentinel_proxy.state import Secret

ANYWHERE = "*"
"""As a home: the value is scrubbed, but no call is stopped for it."""

_WINDOW = 8
_ANCHOR_BITS = 14
_SHIFT = 64 - _ANCHOR_BITS
_STRIDE = 1 << 16


class Fingerprints:
    """Makes fingerprints under one salt."""

    def __init__(self, salt: bytes) -> None:
        key = blake2b(salt).digest()
        self._keyed = blake2b(key=key[:32], digest_size=10)
        self.multiplier = int.from_bytes(key[32:40]) | 1

    def digest(self, data: bytes) -> str:
        """A keyed digest."""
        keyed = self._keyed.copy()
        keyed.update(data)
        return keyed.hexdigest()

    def home(self, place: str) -> str:
        """How a host or an issuer is written in a fingerprint."""
        return place if place == ANYWHERE else self.digest(place.encode())[:10]

    def take(self, name: str, value: bytes, homes: Iterable[str] = ()) -> Secret:
        """The record of a value of 8 bytes or more."""
        value = value.lower()
        anchor = (int.from_bytes(value[:_WINDOW], "little") * self.multiplier % 2**64) >> _SHIFT
        parts = [f"{anchor:x}", self.digest(value), *sorted({self.home(place) for place in homes})]
        return Secret(name, len(value), ".".join(parts))


def homes_of(secret: Secret) -> list[str]:
    """Where the secret may go, each as `Fingerprints.home` writes it."""
    return secret.fingerprint.split(".")[2:]


class Lookout:
    """Finds the values of certain secrets in text."""

    def __init__(self, fingerprints: Fingerprints, secrets: Sequence[Secret]) -> None:
        # Imported here, so that commands which watch no secret start without it.
        import numpy as np

        self._digest = fingerprints.digest
        self._multiplier = np.uint64(fingerprints.multiplier)
        self._anchored: dict[int, dict[int, dict[str, Secret]]] = {}
        for secret in secrets:
            anchor, digest, *_ = secret.fingerprint.split(".")
            # The first sighting decides where a value may go: a later text cannot give it a new home.
            known = self._anchored.setdefault(int(anchor, 16), {}).setdefault(secret.length, {})
            if digest not in known or ANYWHERE in homes_of(known[digest]):
                known[digest] = secret
        self._is_anchor = np.zeros(1 << _ANCHOR_BITS, dtype=np.bool_)
        self._is_anchor[list(self._anchored)] = True

    def spot(self, data: bytes) -> Iterator[tuple[Secret, int]]:
        """Each secret in the text, with its offset."""
        import numpy as np

        data = data.lower()
        positions = len(data) - _WINDOW + 1
        for base in range(0, positions, _STRIDE):
            windows = np.ndarray(min(_STRIDE, positions - base), "<u8", data, base, (1,))
            anchors = ((windows * self._multiplier) >> _SHIFT).view(np.int64)
            for offset in self._is_anchor.take(anchors).nonzero()[0].tolist():
                start = base + offset
                for length, known in self._anchored[anchors.item(offset)].items():
                    if secret := known.get(self._digest(data[start : start + length])):
                        yield secret, start

    def first(self, texts: Iterable[bytes]) -> Secret | None:
        """A secret that is in one of the texts."""
        return next((secret for text in texts for secret, _ in self.spot(text)), None)
