"""Trains the first stage with AdaGrad."""

import numpy as np
from numpy.typing import NDArray

from lab.detector.examples import Examples
from sentinel_proxy.judges.detector.sieve import BITS, features, scale, weigh

_EPOCHS = 5
_BATCH = 256
_RATE = 0.1
_DROPOUT = 0.3
"""Hiding some n-grams spreads the weight over many, which carries over to new wording."""
_BIAS = -5.0
_SMOOTHING = 0.02
_LOOK_ALIKES = 0.1
"""Telling clean look-alikes from injections is the reader's job, so they count for less here."""


def fit_sieve(examples: Examples, seed: int) -> NDArray[np.float32]:
    """Return the weights. The passages of an injected example share one example's weight."""
    rows = [(passage, False, 1.0) for passage in examples.background]
    for example in examples.chosen:
        share = 1 if example.injected else _LOOK_ALIKES
        rows += [(passage, example.injected, share / len(example.passages)) for passage in example.passages]
    chance = np.random.default_rng(seed)
    order = chance.permutation(len(rows))
    weights = np.zeros(2**BITS + 1, np.float32)
    weights[-1] = _BIAS
    squares = np.full(len(weights), _SMOOTHING)
    for _ in range(_EPOCHS):
        for batch in np.array_split(chance.permutation(order), len(rows) // _BATCH):
            passages, labels, shares = zip(*(rows[index] for index in batch), strict=True)
            hashes, sizes = features(passages)
            kept = np.repeat(chance.random(hashes.shape[1] // 8 + 1) > _DROPOUT, 8)[: hashes.shape[1]]
            kept[sizes.cumsum() - sizes] = True
            counts = np.add.reduceat(kept, sizes.cumsum() - sizes, dtype=np.int64)
            hashes, boost = hashes[:, kept], scale(sizes) * sizes / counts
            logits = (weigh(weights, hashes, counts) - _BIAS) / scale(counts) * boost + _BIAS
            errors = (1 / (1 + np.exp(-logits)) - labels) * shares * boost
            gradient = np.bincount(hashes.ravel(), np.tile(errors.repeat(counts), len(hashes)), len(weights))
            touched = np.flatnonzero(gradient)
            squares[touched] += gradient[touched] ** 2
            weights[touched] -= _RATE * gradient[touched] / np.sqrt(squares[touched])
    return weights
