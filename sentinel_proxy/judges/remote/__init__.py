"""Judges on another server: Jev, or any chat model.

questions   what is asked, in words that both kinds understand
briefing    what a judge is shown, scrubbed, and how that grows and shrinks
endpoint    HTTP, with retries
jev, chat   the two protocols
judge       from answers to assessments, with context rounds
panel       what the embedded judge settles, and what goes out
"""

import os

from sentinel_proxy.judges.base import Judge
from sentinel_proxy.judges.remote.chat import ChatModel
from sentinel_proxy.judges.remote.jev import Jev
from sentinel_proxy.judges.remote.judge import RemoteJudge
from sentinel_proxy.judges.remote.panel import Panel
from sentinel_proxy.policy.secrets import Secrets
from sentinel_proxy.settings import Settings


def create(settings: Settings, secrets: Secrets, embedded: Judge) -> Judge:
    """The configured remote judge, with `embedded` beside it. Closing it closes both.

    An unusable URL raises `SettingsError`. A missing key does not: each judgement then fails, and so asks.
    """
    model = (ChatModel if settings.judge == "llm" else Jev)(settings.remote, os.environ)
    return Panel(RemoteJudge(model, secrets, settings), embedded, settings)
