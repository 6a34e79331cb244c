"""The first stage: a logistic regression over hashed byte n-grams, cheap enough for every passage."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sentinel_proxy.judges.detector.passages import without_addresses

BITS = 19
_LENGTHS = (4, 6, 8, 12)
_KEPT = b"abcdefghijklmnopqrstuvwxyz@~|$!?<=_({" + bytes(range(128, 256))
_FOLD = bytes(byte if byte in _KEPT else 32 for byte in bytes(range(256)).lower())
_MIX = np.uint64(0x9E3779B97F4A7C15)
_HEAD = np.array([[(1 << 8 * min(length, 8)) - 1] for length in _LENGTHS], np.uint64)
_TAIL = np.array([[(1 << 8 * max(length - 8, 0)) - 1] for length in _LENGTHS], np.uint64)
_GAP = bytes(max(_LENGTHS) - 1)
_DAMPING = 40


def features(passages: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the hashed n-grams, a row for each length and a column for each byte, and each passage's byte count."""
    folded = [b" %b %b" % (b" ".join(without_addresses(p).encode().translate(_FOLD).split()), _GAP) for p in passages]
    joined = b"".join(folded)
    # Every run of eight bytes as one number, with no copy.
    runs = np.ndarray((len(joined) + 8,), "<u8", joined + bytes(16), strides=(1,))
    hashes = ((runs[:-8] & _HEAD) * _MIX + (runs[8:] & _TAIL)) * _MIX >> np.uint64(64 - BITS)
    return hashes.view(np.int64), np.array([len(passage) for passage in folded])


def weigh(weights: NDArray[np.float32], hashes: NDArray[np.int64], sizes: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return a logit for each passage. The last weight is the bias."""
    sums = np.add.reduceat(weights.take(hashes).sum(axis=0), sizes.cumsum() - sizes)
    logits: NDArray[np.float64] = sums * scale(sizes) + weights[-1]
    return logits


def scale(sizes: NDArray[np.int64]) -> NDArray[np.float64]:
    """How much one n-gram counts in passages of these sizes."""
    return 1 / np.sqrt(sizes + _DAMPING)


class Sieve:
    """Scores many passages in one vectorised step."""

    def __init__(self, folder: Path) -> None:
        self._weights: NDArray[np.float32] = np.load(folder / "sieve.npy").astype(np.float32)

    def logits(self, passages: Sequence[str]) -> list[float]:
        """Return a logit for each passage, which does not depend on the others."""
        logits: list[float] = weigh(self._weights, *features(passages)).tolist() if passages else []
        return logits
