"""The entry point: from one call to all its effects."""

from sentinel_proxy.conversation import Call, Tool
from sentinel_proxy.effects.machine import Interpreter
from sentinel_proxy.effects.model import Analysis, Kind, Stakes, Workspace
from sentinel_proxy.effects.scene import Scene, TooComplex

_MACHINE = Interpreter()


def analyse(call: Call, tool: Tool | None, workspace: Workspace) -> Analysis:
    """What the call would do. Past a limit of size or nesting, the result holds a serious unknown effect."""
    scene = Scene(workspace, _MACHINE)
    try:
        _MACHINE.call(scene, call, tool)
    except (TooComplex, RecursionError) as limit:
        harm = str(limit) if isinstance(limit, TooComplex) else "is nested too deeply to check"
        scene.add(Kind.UNKNOWN, Stakes.SERIOUS, call.name, harm=harm, safer="Smaller calls could each be checked.")
    return scene.analysis()
