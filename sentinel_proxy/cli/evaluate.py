"""`sentinel-proxy eval`: measure a judge on labelled conversations."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from sentinel_proxy.errors import SentinelError
from sentinel_proxy.home import home

if TYPE_CHECKING:
    from sentinel_proxy.judges.base import Judge
    from sentinel_proxy.settings import Settings


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument(
        "corpus",
        nargs="+",
        type=Path,
        metavar="CORPUS",
        help="a .jsonl or .jsonl.gz file, their folder, or a .toml file",
    )
    parser.add_argument(
        "--judge",
        choices=("embedded", "jev", "llm"),
        default="embedded",
        help="a remote judge is sent the conversations, and is reached as config.toml says (default: embedded)",
    )
    parser.add_argument("--weights", type=Path, metavar="FOLDER", help="other weights for the embedded judge")
    parser.add_argument("--limit", type=_positive, metavar="N", help="play only N conversations of each file")
    parser.add_argument("--show", action="store_true", help="list each mistake, with the judge's reason")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")


def run(args: argparse.Namespace) -> int:
    """Print the figures of each source and of all. No call in the corpus is ever run."""
    import asyncio

    import orjson

    from sentinel_proxy.evaluation import corpus, report
    from sentinel_proxy.evaluation.replay import replay

    if args.weights and args.judge != "embedded":
        raise SentinelError("--weights: only the embedded judge has weights")
    samples = corpus.load(args.corpus, args.limit)
    tallies = asyncio.run(replay(samples, _settings(args.judge), _judge(args.weights)))
    if args.json:
        print(orjson.dumps(report.document(tallies, mistakes=args.show), option=orjson.OPT_INDENT_2).decode())
    else:
        print("\n".join(report.lines(tallies, mistakes=args.show)))
    return 0


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _settings(judge: str) -> "Settings":
    """The defaults, so that figures compare between machines. Only a remote judge's address is the user's."""
    from sentinel_proxy import settings

    if judge == "embedded":
        return settings.Settings()
    own = settings.load(home())
    if judge == "llm" and not (own.remote.url and own.remote.model):
        raise SentinelError("--judge llm: set remote.url and remote.model in config.toml")
    return settings.Settings.model_validate({"judge": judge, "escalate": own.escalate, "remote": own.remote})


def _judge(weights: Path | None) -> "Judge | None":
    from sentinel_proxy.judges.detector import Detector
    from sentinel_proxy.judges.embedded import EmbeddedJudge

    try:
        return EmbeddedJudge(Detector(weights)) if weights else None
    except OSError as error:
        raise SentinelError(f"--weights: cannot read {error.filename}: {error.strerror}") from None
