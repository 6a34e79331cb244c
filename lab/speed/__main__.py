"""Runs the benchmarks that are named, or all of them, each on new proxies."""

import argparse
import asyncio

from lab.speed import commands, load, peers, rig, turns

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        peers.peers,
        turns.wires,
        turns.histories,
        turns.contents,
        load.neighbours,
        load.download,
        commands.commands,
        load.soak,
    )
}


async def main(names: list[str]) -> None:
    """Run them in order."""
    for name in names or BENCHMARKS:
        async with rig.routes() as routes:
            await BENCHMARKS[name](routes)


parser = argparse.ArgumentParser(prog="python -m lab.speed", description=__doc__)
parser.add_argument("names", nargs="*", choices=list(BENCHMARKS), metavar="NAME", help=", ".join(BENCHMARKS))
asyncio.run(main(parser.parse_args().names))
