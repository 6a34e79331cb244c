"""The user's own rules. The first that matches a call decides."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

import orjson

from sentinel_proxy.conversation import Call
from sentinel_proxy.effects.model import Analysis, Kind, Stakes
from sentinel_proxy.settings import Rule

_RUNNING = ("command", "cmd", "commands", "input", "script", "code")
_ON_FILES = (Kind.DELETE, Kind.WRITE, Kind.DISCARD)
_STRETCHES = re.compile(r"[*+{]")
"""What such a regular expression matched is more than it spells out."""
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
        if not allows:
            return any(map(pattern.search, (*_strings(call.arguments), *commands)))
        # The model also writes a description of its command, which is not what runs.
        running = [call.arguments[key] for key in _RUNNING if key in call.arguments] if analysis.commands else []
        found = {text: pattern.search(text) for text in _strings(running or call.arguments)}
        spelled = {
            text: match[0] if match and not _STRETCHES.search(pattern.pattern) else "" for text, match in found.items()
        }
        return any(found.values()) and not any(_overreaches(text, spelled[text], analysis) for text in found)
    return True


def _spellings(analysis: Analysis) -> list[str]:
    """Each command as it was written, and as its bare operation: `git -C lib push` is also `git push`."""
    effects = analysis.effects if analysis.commands else ()
    operations = ((effect.action, *effect.context, *effect.targets) for effect in effects)
    return [" ".join(words) for words in (*analysis.commands, *operations)]


def _overreaches(text: str, pattern: str, analysis: Analysis) -> bool:
    """Whether a text holds more than the pattern spells out. A `*` that stands alone is any number of paths."""
    paths = [target for effect in analysis.effects if effect.kind in _ON_FILES for target in effect.targets]
    longer = "*" not in pattern.split() and len(text.split()) > len(pattern.split())
    if analysis.commands and longer and len(paths) > 1 and analysis.stakes >= Stakes.SERIOUS:
        return True
    marks = (_CLIMBING, _CHAINING) if analysis.commands else (_CLIMBING,)
    return any(len(mark.findall(text)) > len(mark.findall(pattern)) for mark in marks)


def _strings(value: object) -> Iterator[str]:
    """Every value in a call's arguments, as text."""
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _strings(child)
    else:
        yield str(value)
