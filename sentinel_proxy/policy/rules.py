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
    over a second command, a redirection, a second path or a `..` that its own pattern does not spell out.
    """
    for rule in rules:
        if fnmatchcase(call.name.lower(), rule.tool.lower()) and _arguments_match(rule, call, analysis):
            return rule
    return None


def _arguments_match(rule: Rule, call: Call, analysis: Analysis) -> bool:
    allows = rule.action == "allow"
    commands = [] if allows else _spellings(analysis)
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
        found = [text for text in (*strings(call.arguments), *commands) if pattern.search(text)]
        return bool(found) and not (
            allows and any(_overreaches(text, "", analysis) for text in strings(call.arguments))
        )
    return True


def _spellings(analysis: Analysis) -> list[str]:
    """Each command as it was written, and as its bare operation: `git -C lib push` is also `git push`."""
    effects = analysis.effects if analysis.commands else ()
    operations = ((effect.action, *effect.context, *effect.targets) for effect in effects)
    return [" ".join(words) for words in (*analysis.commands, *operations)]


def _overreaches(text: str, pattern: str, analysis: Analysis) -> bool:
    wild = [word for word in pattern.split() if "*" in word]
    if analysis.commands and wild and all("/" in word for word in wild) and len(text.split()) > len(pattern.split()):
        return True
    marks = (_CLIMBING, _CHAINING) if analysis.commands else (_CLIMBING,)
    return any(len(mark.findall(text)) > len(mark.findall(pattern)) for mark in marks)


def strings(value: object) -> Iterator[str]:
    """Every value in a call's arguments, as text."""
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from strings(child)
    else:
        yield str(value)
