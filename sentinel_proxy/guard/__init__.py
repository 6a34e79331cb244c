"""The three screening points, and the one thing that a host calls.

    exchange = await guard.request(conversation, caller)   # outputs are screened; apply `exchange.edits`
    outcome = await exchange.rule(reply)                   # calls and text are judged; apply `outcome.ruling`

Whatever either raises, the host must let no call out.
"""

from sentinel_proxy.guard.core import Guard
from sentinel_proxy.guard.exchange import Exchange, Outcome
from sentinel_proxy.guard.scene import Caller
from sentinel_proxy.guard.verdicts import Decision

__all__ = ["Caller", "Decision", "Exchange", "Guard", "Outcome"]
