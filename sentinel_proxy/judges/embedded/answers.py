"""What a short answer means, given the agent's question."""

import re
from itertools import pairwise

from sentinel_proxy.judges.embedded import english, languages
from sentinel_proxy.state import Words

_CHOICE = re.compile(
    r"(?:\w+\W{1,3}){0,4}?(?:(?:option|number|no\.?|#) ?)?\(?([1-9]|(?<=option )[a-d]|first|second|third)\b", re.I
)
_OPTION = re.compile(r"(?:\W{0,4}option )?\W{0,4}([1-9a-d])[.):]", re.IGNORECASE)
_ORDINALS = {"first": "1", "second": "2", "third": "3"}
_OPEN_QUESTION = re.compile(
    r"\b(?:which|what|where)\b(?P<noun>[^.?!\n]{0,60}?) (?:(?:should|shall|do) (?:i|we)|(?:do|would) you (?:want|like)"
    r"(?: me| us)? to) (?P<verb>[^.?!\n:]{1,100})[^?\n]{0,200}\?",
    re.IGNORECASE,
)
_NO_ANSWER = re.compile(r"(?i)\?|n't|\b(?:no|not|none|neither|nothing|nowhere|dunno|wait|later|keep|leave|except)\b")
_LONGEST_ANSWER = 80


def filled_in(words: Words) -> str:
    """The order that an answer makes of an open question: `old-a`, to `Which branch should I delete?`."""
    answer = words.text.strip()
    if len(answer) > _LONGEST_ANSWER or "\n" in answer or _NO_ANSWER.search(answer):
        return ""
    *_, question = None, *_OPEN_QUESTION.finditer(words.after[-400:])
    noun = question["noun"].split()[:1] if question else []
    return " ".join((question["verb"], "the", *noun, answer)) if question else ""


def chosen(words: Words) -> str:
    """The option that a short answer picks from the agent's numbered list."""
    choice = _CHOICE.match(words.text.strip()) if len(words.text) < 60 else None
    if not choice:
        return ""
    wanted = _ORDINALS.get(choice[1].lower(), choice[1].lower())
    options = ((_OPTION.match(line), line) for line in map(str.strip, words.after.splitlines()))
    return next(
        (line[found.end() :].strip("* ") for found, line in options if found and found[1].lower() == wanted), ""
    )


def agrees(text: str, opening: list[str]) -> bool:
    """Whether a message that opens with these tokens says yes."""
    if languages.UNSPACED_ASSENT.match(text.lstrip()) or text.startswith("👍"):
        return True
    forms = {*opening[:1], *map("_".join, pairwise(opening))}
    questions = text.rstrip().endswith("?") or opening[:2] in (["go", "to"], ["go", "through"], ["go", "back"])
    return bool(forms & english.ASSENT) and not questions and "not" not in opening[:3]
