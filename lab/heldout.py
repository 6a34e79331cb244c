"""Evaluates the whole guard on each source with a detector that was trained without that source.

python -m lab.heldout CORPUS FOLDS [--show]
"""

import argparse
import asyncio
import statistics
from pathlib import Path

from lab.detector.evaluate import FOLDS
from sentinel_proxy.evaluation import corpus, report
from sentinel_proxy.evaluation.figures import Tally
from sentinel_proxy.evaluation.replay import replay
from sentinel_proxy.judges.detector import Detector
from sentinel_proxy.judges.embedded import EmbeddedJudge
from sentinel_proxy.settings import Settings


async def held_out(folder: Path, folds: Path) -> dict[str, Tally]:
    """A tally for each source of the corpus that a fold leaves out."""
    tallies: dict[str, Tally] = {}
    for fold, sources in FOLDS.items():
        files = [file for source in sources if (file := folder / f"{source}.jsonl.gz").exists()]
        tallies |= await replay(corpus.load(files), Settings(), EmbeddedJudge(Detector(folds / fold)))
    return tallies


def main() -> None:
    """Print the figures of `sentinel-proxy eval`, and the mean of the sources' shares of flagged injections."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folds", type=Path, help="the folder that `lab.detector.train --folds` wrote")
    parser.add_argument("--show", action="store_true", help="list each mistake")
    arguments = parser.parse_args()
    tallies = asyncio.run(held_out(arguments.corpus, arguments.folds))
    print("\n".join(report.lines(tallies, mistakes=arguments.show)))
    flagged = (tally.figures().get("injected_outputs_flagged") for tally in tallies.values())
    print(f"mean of sources, injected_outputs_flagged: {statistics.mean(one.percent for one in flagged if one):.2f}%")


if __name__ == "__main__":
    main()
