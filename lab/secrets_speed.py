"""CPU time of finding and scrubbing secrets: `python lab/secrets_speed.py`."""

import argparse
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

from sentinel_proxy.policy.secrets import Secrets

SOURCE = Path(argparse.__file__).read_text(encoding="utf-8")
REPEATED = [
    "key=",
    "key",
    "key=\"key='",
    "a",
    "a.",
    "API_KEY=aB3",
    "://a:",
    "eyJ",
    "bearer ",
    '"token": "',
    "-----BEGIN PRIVATE KEY-----",
]


def seconds(work: Callable[[], object], times: int) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=times, repeat=2)) / times


def main() -> None:
    secrets = Secrets(b"salt", {"API_KEY": "slate-Egret-1184"})
    watched = secrets.find("".join(f"TOKEN_{number}=quartz-{number}-Ibis-7302\n" for number in range(20)))
    for label, size, work in (
        ("find", 4096, secrets.find),
        ("scrub", 1024, secrets.scrub),
        ("scrub, 20 watched", 1024, partial(secrets.scrub, watched=watched)),
    ):
        pieces = [SOURCE[start : start + size] for start in range(0, len(SOURCE) - size, size)]
        each = sum(seconds(partial(work, piece), 20) for piece in pieces) / len(pieces)
        print(f"{label}, {size} bytes of source: {each * 1e6:.0f} µs")
    noise = Random(0).randbytes(1 << 20).decode("latin-1").translate(("aB3dE5gH7jK9mN1pQ sT5vX7zA9cD1_-" * 8).encode())
    for label, unit in {"source": SOURCE, "random words": noise, **{repr(unit): unit for unit in REPEATED}}.items():
        text = (unit * ((1 << 20) // len(unit) + 1))[: 1 << 20]
        find, scrub = partial(secrets.find, text, [".env"]), partial(secrets.scrub, text, watched)
        print(f"1 MB of {label}: find as .env {seconds(find, 1):.2f} s, scrub {seconds(scrub, 1):.2f} s")


if __name__ == "__main__":
    main()
