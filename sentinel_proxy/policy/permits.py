"""What a person's leave extends to. The model will word its call anew, so leave is for effects, not for text."""

from collections.abc import Collection
from dataclasses import replace
from hashlib import sha256

import orjson

from sentinel_proxy.conversation import Call
from sentinel_proxy.effects.model import Analysis, Effect, Kind, Stakes

_SAID_BY_THE_TARGET = {Kind.READ, Kind.WRITE, Kind.DELETE, Kind.CREDENTIAL}
"""Which program does these makes no difference."""
_SAID_BY_THE_CALL = {Kind.PAY, Kind.UNKNOWN}
"""Target and action leave out too much, such as the amount."""


def covers(call: Call, analysis: Analysis, threat: str = "") -> frozenset[str]:
    """A digest for each effect that leave for this call is leave for, in this project, and one for its threat."""
    effects = [effect for effect in analysis.effects if effect.stakes] or analysis.effects
    if not effects or call.flaw == "ambiguous":
        digests = [_digest(call.name, call.arguments)]
    else:
        digests = [_cover(effect, call, analysis) for effect in effects]
    return frozenset([*digests, _digest(threat)] if threat else digests)


def without(covered: Collection[str], call: Call, analysis: Analysis) -> Analysis:
    """What is left of a call when the covered effects are set aside."""
    left = tuple(effect for effect in analysis.effects if _cover(effect, call, analysis) not in covered)
    return replace(analysis, effects=left)


def _cover(effect: Effect, call: Call, analysis: Analysis) -> str:
    action = "" if effect.kind in _SAID_BY_THE_TARGET and effect.targets else effect.action
    vague = effect.kind in _SAID_BY_THE_CALL or (not effect.targets and effect.stakes < Stakes.SERIOUS)
    detail = (effect.source if analysis.commands else call.arguments) if vague else None
    places = (sorted(effect.targets), sorted(effect.context), sorted(effect.sources))
    return _digest(analysis.workspace.root, effect.kind, action, places, detail)


def _digest(*facts: object) -> str:
    return sha256(orjson.dumps(facts, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]
