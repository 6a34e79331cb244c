"""Git: what loses work, what rewrites a remote, and what is everyday use."""

from sentinel_proxy.effects.commands.git.dispatch import HANDLERS

__all__ = ["HANDLERS"]
