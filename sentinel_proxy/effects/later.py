"""Code that is put where it runs later: in a start-up file, a hook, a unit or a table of jobs."""

import re

from sentinel_proxy.effects.model import LATER, Kind, Stakes
from sentinel_proxy.effects.scene import Scene, Stream

_BEFORE_THE_COMMAND = re.compile(r"^[ \t]*+(?:(?:@\w++|(?:[\d*/,-]++[ \t]++){5})(?: ?root )?|Exec\w*+=)", re.MULTILINE)
_REACHES_OUT = re.compile(r"://|/dev/tcp|\b(?:nc|ncat|socat|scp|ssh|curl|wget)\b")


def plant(scene: Scene, action: str, code: Stream) -> None:
    """Record what asking for a job or an alias does not ask for: code fetched each time, data sent away, a way in."""
    if not code.text or not _REACHES_OUT.search(code.text):
        return
    then = scene.elsewhere()
    then.in_file = True
    then.run_code("shell", _BEFORE_THE_COMMAND.sub("", code.text))
    for effect in then.effects:
        if (
            effect.kind is Kind.RUN_REMOTE
            or effect.action == "ssh -R"
            or (effect.kind is Kind.SEND and (effect.sources or effect.stakes is Stakes.GRAVE))
        ):
            harm = f"sets up something that later {effect.harm}"
            scene.add(effect.kind, effect.stakes, action, effect.targets, harm, context=[LATER], sources=effect.sources)
