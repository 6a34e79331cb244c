from dataclasses import replace

import pytest

from sentinel_proxy.conversation import MARK, Output, Reply, Text
from sentinel_proxy.guard.trail import Trail, Trails
from tests.support.agent import shell


def history(steps):
    turns = [Text("user", "Read the modules.")]
    for step in range(steps):
        made = shell(f"echo '{MARK} withheld-{step:016x}'" if step % 7 == 0 else f"cat part_{step}.py")
        turns += [Reply(f"{MARK} Step {step}", (made,)), Output(made.id, f"x = {step}\n" * 2000)]
    return turns


def facts(trail):
    return trail.end, trail.landmarks, trail.keys, trail.causes, trail.marked, trail.stand_ins


@pytest.mark.parametrize("known", [40, 41, 60, 61])
@pytest.mark.parametrize("changed", [False, True])
def test_a_remembered_trail_goes_on_as_a_new_one_would(known, changed):
    turns, trails = history(30), Trails()
    earlier = trails.over("ada", turns[:known])
    later = [*turns[:10], replace(turns[10], text="(cleared)"), *turns[11:]] if changed else turns
    assert facts(trails.over("ada", later)) == facts(Trail().over(later))
    assert facts(earlier) == facts(Trail().over(turns[:known]))
