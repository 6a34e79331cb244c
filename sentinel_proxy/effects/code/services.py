"""The client libraries of clouds and online services. Their methods are too many to list, and are named by verb."""

import re

from sentinel_proxy.effects.catalogue import verbs
from sentinel_proxy.effects.code.values import Invocation, flat
from sentinel_proxy.effects.model import Kind, Stakes

CLIENT = re.compile(
    r"(?:boto3|aws-sdk|@aws-sdk|google\.cloud|@google-cloud|azure\.mgmt|azure\.storage|kubernetes"
    r"|stripe|twilio|sendgrid|@sendgrid|slack_sdk|@slack|github|gitlab|@octokit|octokit|huggingface_hub)(?![\w-])"
)
"""The start of the dotted name of anything that comes from one."""
STAND_IN = re.compile(r"(?i)mock|moto|fake|localhost|127\.0\.0\.1|sk_test")
"""A program with this in it talks to no real service."""
_ON_ANY_OBJECT = frozenset({"add", "set", "update", "copy", "replace", "insert", "load", "write", "start", "close"})


def record(call: Invocation) -> None:
    """Record the effect of a client's method, if its verb changes something."""
    method = call.name.rpartition(".")[2]
    verb, *rest = verbs.parts(method) or [""]
    kind = verbs.change_of(verb)
    local = verb == "load" or (not rest and verb in _ON_ANY_OBJECT) or {"client", "config", "logger"}.intersection(rest)
    if kind and not local and (method[0].islower() or rest[-1:] == ["command"]):
        targets = [text for value in (*call.arguments[1:], *call.named.values()) if 0 < len(text := flat(value)) < 200]
        action = " ".join(call.name.split(".")[-2:])
        harm = f"calls `{method}`, which changes something in an online service"
        call.scene.add(Kind.CHANGE if kind is Kind.KILL else kind, Stakes.SERIOUS, action, targets[:5], harm)
