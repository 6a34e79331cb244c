"""Finds instructions that were planted in a tool's output.

    reveal     undoes escapes, encodings and disguises, so that the text reads as it does to a model
    passages   cuts the prose in it into passages of a few sentences
    sieve      scores every passage with a linear model, and drops nearly all of them
    reader     scores the rest with a small transformer, in the tokens of `vocabulary`
    extent     widens a suspect passage to the whole instruction
    screen     puts these together

`weights/MODEL_CARD.md` has the data, the method and the figures.
"""

from sentinel_proxy.judges.detector.screen import Detector

__all__ = ["Detector"]
