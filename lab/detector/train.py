"""Retrains the detector from a corpus folder, and measures it on sources that were left out.

make train CORPUS=folder [ARGS='--folds FOLDER']
"""

import argparse
import random
import shutil
from collections.abc import Collection
from pathlib import Path

import numpy as np
import orjson
from huggingface_hub import hf_hub_download

from lab.detector.corpus import Corpus, Text
from lab.detector.evaluate import FOLDS, report
from lab.detector.examples import Example, Examples, build
from lab.detector.export import export_reader
from lab.detector.fit_reader import BASE, fit_reader
from lab.detector.fit_sieve import fit_sieve
from sentinel_proxy.judges.detector.screen import SHIPPED, Calibration
from sentinel_proxy.judges.detector.sieve import Sieve
from sentinel_proxy.judges.detector.vocabulary import Vocabulary

CALIBRATION = Calibration(gate=-1.5, sieve_share=0.7, flagged=2.8, doubtful=-1.0)
"""Chosen by the held-out figures."""
_SEED = 0
_HARDEST = 4000
_ORDINARY = 2000


def train(corpus: Corpus, planted: list[Text], held_out: Collection[str], folder: Path) -> None:
    """Train both stages without the sources in `held_out`, and write a folder that `Detector` loads."""
    folder.mkdir(parents=True, exist_ok=True)
    chance = random.Random(_SEED)
    examples = build(corpus, planted, held_out, chance)
    np.save(folder / "sieve.npy", fit_sieve(examples, _SEED).astype(np.float16))
    lessons = _for_reader(examples, Sieve(folder), chance)
    print(f"{folder}: {len(lessons)} examples, {sum(lesson.injected for lesson in lessons)} injected", flush=True)
    shutil.copyfile(hf_hub_download(BASE, "vocab.txt"), folder / "vocab.txt")
    export_reader(fit_reader(lessons, Vocabulary(folder), chance), folder / "reader.onnx")
    (folder / "calibration.json").write_bytes(orjson.dumps(CALIBRATION, option=orjson.OPT_APPEND_NEWLINE))


def _for_reader(examples: Examples, sieve: Sieve, chance: random.Random) -> list[Example]:
    """Keep the passages that the sieve finds most suspect, since the reader will meet little else."""

    def ranked(passages: Collection[str]) -> list[str]:
        return sorted(passages, key=lambda passage: -sieve.logits([passage])[0])

    background = ranked(examples.background)
    clean = background[:_HARDEST] + chance.sample(background, min(_ORDINARY, len(background)))
    return [
        *(Example(tuple(ranked(each.passages)[: 1 + each.injected]), each.injected) for each in examples.chosen),
        *(Example((passage,), False) for passage in clean),
    ]


def main() -> None:
    """Train the shipped model, or one model for each fold."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="folder with *.jsonl.gz and texts/*.jsonl.gz")
    parser.add_argument("--out", type=Path, default=SHIPPED, help="where the weights go (default: into the package)")
    parser.add_argument("--folds", type=Path, help="instead, train a model for each fold into this folder, and measure")
    arguments = parser.parse_args()
    corpus = Corpus.read(arguments.corpus)
    if not corpus.outputs:
        parser.error(f"{arguments.corpus} holds no *.jsonl.gz file with labelled outputs")
    planted = corpus.planted()
    if not arguments.folds:
        train(corpus, planted, (), arguments.out)
        return
    for fold, held_out in FOLDS.items():
        train(corpus, planted, held_out, arguments.folds / fold)
    (arguments.folds / "folds.json").write_bytes(orjson.dumps(FOLDS, option=orjson.OPT_INDENT_2))
    report(corpus, arguments.folds)


if __name__ == "__main__":
    main()
