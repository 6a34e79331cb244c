"""What a call would do, and to what, worked out from its text alone: nothing here touches a disk or a network.

    analysis ─▶ tools ─▶ shell, code ─▶ commands, catalogue ─▶ files, network, sql ─▶ effects in a scene

`places` and `catalogue` hold what is known of paths and programs. `unfamiliar` takes the tools that `tools` does not
know.
"""

from sentinel_proxy.effects.analysis import analyse
from sentinel_proxy.effects.tools.running import shell_argument

__all__ = ["analyse", "shell_argument"]
