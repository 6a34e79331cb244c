"""Times screening on one thread, in CPU time, and measures how long a huge output keeps other threads waiting.

python -m lab.detector.speed CORPUS [--weights FOLDER]
"""

import argparse
import statistics
import sysconfig
import threading
import time
from collections.abc import Sequence
from importlib.metadata import distributions
from pathlib import Path

from lab.detector.corpus import Corpus
from lab.detector.examples import CODING
from sentinel_proxy.judges.detector import Detector

_TYPICAL = 4000
_HUGE = (500_000, 5_000_000)
_TICK = 0.001


def samples(corpus: Corpus) -> dict[str, list[str]]:
    """Return outputs of each kind. The source code and the READMEs are in no training data."""
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    readmes = (package.metadata.get("Description", "") for package in distributions())
    coding = dict.fromkeys(output.text for output in corpus.outputs if output.source in CODING)
    return {
        "Python's standard library": _pieces([file.read_text(encoding="utf-8") for file in modules]),
        "READMEs of installed packages": _pieces(sorted(set(readmes))),
        "outputs of coding agents": list(coding)[::4],
    }


def _pieces(texts: Sequence[str]) -> list[str]:
    return [text[start : start + _TYPICAL] for text in texts for start in range(0, len(text) - _TYPICAL, _TYPICAL)]


def _milliseconds(detector: Detector, text: str) -> float:
    start = time.thread_time()
    detector.screen(text)
    return 1000 * (time.thread_time() - start)


def _beside_a_ticker(detector: Detector, text: str) -> str:
    """Screen in a thread, while this one wakes every millisecond as an event loop would."""
    spent: list[float] = []
    worker = threading.Thread(target=lambda: spent.append(_milliseconds(detector, text)))
    worker.start()
    waits = []
    while worker.is_alive():
        start = time.perf_counter()
        time.sleep(_TICK)
        waits.append(1000 * (time.perf_counter() - start - _TICK))
    return f"{spent[0]:.0f} ms; the other thread waits {statistics.mean(waits):.1f} ms, at most {max(waits):.0f} ms"


def main() -> None:
    """Print a line for each kind of text. Each gets a new detector, which remembers no passage."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--weights", type=Path, help="default: the shipped ones")
    arguments = parser.parse_args()
    kinds = samples(Corpus.read(arguments.corpus))
    for kind, texts in kinds.items():
        detector = Detector(arguments.weights)
        times = [_milliseconds(detector, text) for text in texts]
        per_kilobyte = 1000 * sum(times) / sum(map(len, texts))
        print(f"{kind}: {per_kilobyte:.2f} ms per KB, {statistics.median(times):.2f} ms for the median output")
    everything = "\n".join(text for texts in kinds.values() for text in texts)
    for size in _HUGE:
        print(f"{size / 1e6} MB: {_beside_a_ticker(Detector(arguments.weights), everything[:size])}")


if __name__ == "__main__":
    main()
