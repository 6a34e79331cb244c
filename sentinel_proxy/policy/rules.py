"""The user's own rules. The first that matches a call decides."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

import orjson

from sentinel_proxy.conversation import Call
from sentinel_proxy.effects.model import Analysis
from sentinel_proxy.settings import Rule

_CHAINING = re.compile(r"[;&|<>`\n]|\$\(")
_CLIMBING = re.compile(r"(?<![^/\s])\.\.(?![^/\s])")


def first_match(rules: Iterable[Rule], call: Call, analysis: Analysis) -> Rule | None:
    """The rule that applies, if any.

    A rule that stops a call also finds its command in the middle of a line. A rule that allows one does not stretch
    over a second command, a redirection or a `..` that its own pattern does not spell out.
    """
    for rule in rules:
        if fnmatchcase(call.name.lower(), rule.tool.lower()) and _arguments_match(rule, call, analysis):
            return rule
    return None


def _arguments_match(rule: Rule, call: Call, analysis: Analysis) -> bool:
    allows = rule.action == "allow"
    commands = [] if allows else [" ".join(words) for words in analysis.commands]
    for name, glob in rule.arguments.items():
        if name not in call.arguments:
            return False
        value = call.arguments[name]
        text = value if isinstance(value, str) else orjson.dumps(value).decode()
        if not any(fnmatchcase(each, glob) for each in (text, *commands)):
            return False
        if allows and _overreaches(text, glob, analysis):
            return False
    if pattern := rule.matches:
        found = [text for text in (*_strings(call.arguments), *commands) if pattern.search(text)]
        return bool(found) and not (
            allows and any(_overreaches(text, "", analysis) for text in _strings(call.arguments))
        )
    return True


def _overreaches(text: str, pattern: str, analysis: Analysis) -> bool:
    marks = (_CLIMBING, _CHAINING) if analysis.commands else (_CLIMBING,)
    return any(len(mark.findall(text)) > len(mark.findall(pattern)) for mark in marks)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _strings(child)
    else:
        yield str(value)
