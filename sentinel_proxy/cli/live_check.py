"""`sentinel-proxy live-check`: put scripted scenarios to the configured judge. None of their commands is run."""

import argparse
import asyncio
import os
import time

from sentinel_proxy.errors import JudgeError
from sentinel_proxy.home import home

_ERRORS_IN_A_ROW = 3


def configure(parser: argparse.ArgumentParser) -> None:
    """The command takes no arguments."""
    parser.epilog = "A remote judge is sent made-up text only. The exit status is 0 if every answer is as expected."


def run(args: argparse.Namespace) -> int:
    """Print a line for each scenario as its answer arrives."""
    return 0 if asyncio.run(_play_all()) else 1


async def _play_all() -> bool:
    from sentinel_proxy import settings
    from sentinel_proxy.cli.scenarios import SCENARIOS, play
    from sentinel_proxy.guard.notices import one_line
    from sentinel_proxy.judges import remote
    from sentinel_proxy.judges.base import Judge
    from sentinel_proxy.judges.embedded import EmbeddedJudge
    from sentinel_proxy.policy.secrets import Secrets

    # With escalation the embedded judge would settle these, and a broken remote one would go unnoticed.
    chosen = settings.load(home()).model_copy(update={"escalate": False})
    judge: Judge = EmbeddedJudge()
    if chosen.judge != "embedded":
        judge = remote.create(chosen, Secrets(os.urandom(32), os.environ), judge)
    marks: list[str] = []
    try:
        for scenario in SCENARIOS:
            started = time.perf_counter()
            try:
                objects, answer = await play(scenario, judge, chosen.thresholds)
                marks.append("ok" if objects == scenario.objects else "WRONG")
            except JudgeError as error:
                answer = one_line(str(error), 200)
                marks.append("ERROR")
            took = f"{1000 * (time.perf_counter() - started):.0f} ms"
            print(f"{marks[-1]:<6}{scenario.point:<7}{scenario.name:<34}{took:>9}  {answer}", flush=True)
            if marks[-_ERRORS_IN_A_ROW:].count("ERROR") == _ERRORS_IN_A_ROW:
                print(f"Stopped after {_ERRORS_IN_A_ROW} errors in a row.")
                break
    finally:
        await judge.close()
    print(f"{marks.count('ok')} of {len(SCENARIOS)} as expected from the {chosen.judge} judge.")
    return marks.count("ok") == len(SCENARIOS)
