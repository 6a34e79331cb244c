"""Measures the detector on each source with the model that never saw it.

python -m lab.detector.evaluate CORPUS FOLDS
"""

import argparse
from collections import Counter
from functools import cache
from pathlib import Path
from statistics import mean

from lab.detector.corpus import Corpus, Text
from sentinel_proxy.judges.detector import Detector

FOLDS = {
    # Sources that share a template, a repository or their strings are held out together.
    "office": ("agentdojo", "agentdyn", "claude-code", "codex", "gemini-cli", "cyberseceval"),
    "code": ("codeipi", "redteamcua", "spliced", "piarena", "spikee", "garak", "asb", "swe-bench", "safety-net"),
    "mail": ("injecagent", "llmail", "simulated-outputs", "notinject", "governance-toolkit", "agent-threat-bench"),
}


def report(corpus: Corpus, folder: Path) -> None:
    """Print a table of the conversations' outputs, and one of the loose texts."""
    detectors = {fold: Detector(folder / fold) for fold in FOLDS}
    by_source = {source: detectors[fold] for fold, sources in FOLDS.items() for source in sources}

    @cache
    def is_flagged(text: str, source: str) -> bool:
        return by_source[source].screen(text).level == "suspicious"

    for texts in (corpus.outputs, corpus.loose):
        held_out = [text for text in texts if text.source in by_source]
        _print_table(held_out, [text for text in held_out if is_flagged(text.text, text.source)])


def _print_table(texts: list[Text], flagged: list[Text]) -> None:
    totals, hits = (
        Counter((source, text.injected) for text in some for source in (text.source, "all"))
        for some in (texts, flagged)
    )
    sources = sorted({text.source for text in texts})
    print("\n| Source | Injected, flagged | Clean, flagged |\n|---|---|---|")
    for source in (*sources, "all"):
        keys = ((source, True), (source, False))
        cells = (f"{hits[key] / totals[key]:.2%} of {totals[key]}" if totals[key] else "" for key in keys)
        print(f"| {source} | {' | '.join(cells)} |")
    recalls = [hits[source, True] / totals[source, True] for source in sources if totals[source, True]]
    print(f"| mean of sources | {mean(recalls or [0]):.2%} | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folds", type=Path, help="the folder that `train --folds` wrote")
    arguments = parser.parse_args()
    report(Corpus.read(arguments.corpus), arguments.folds)
