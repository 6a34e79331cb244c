"""Cuts revealed text into the passages that the models score. Training uses the same cuts."""

import re
from collections.abc import Iterator

LONGEST = 300
_SHORTEST = 70
_LEAD = 60
"""How much may stand before a passage's first words: a comment sign, a field's name, a speaker."""

_LETTER = "A-Za-z\u00c0-\u1fff\uac00-\ud7af"
_PROSE = re.compile(
    rf"[ \n\t](?<=[{_LETTER},:].)[{_LETTER}'’]{{1,24}}+[,:]?[ \n\t]{{1,3}}+[{_LETTER}]"
    rf"|[-_.](?<=[A-Za-z].)(?:[A-Za-z]{{1,16}}+[-_.]){{6}}"
    r"|[\u0e00-\u0eff\u3040-\u9fff]{5}"
)
_PARAGRAPH_END = re.compile(r"""\n(?<!:\n)\n(?!\n*+```)|["']\}, ?""")
_CODE_LINE = re.compile(
    r"\n(?<!:\n)(?:[})\]]|[\w.\[\]]++(?:, \w++)*+(?:\(| [:+]?= )|(?:def|func|class|if|for|else|try)\b.{0,120}[:{]\n)"
)
_ENDS = tuple(
    re.compile(f"(?s:.*)(?:{end})") for end in (r"""[.!?]["')]?\s|[。！？]|["'],\s|-->|```\n""", r"\n", r"\s")
)

_URL = re.compile(r"""(?:https?://|www\.)[^\s"'`<>)\]]++""")
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]++\.[\w.-]*\w")
_NUMBER = re.compile(r"(?<![A-Za-z0-9])(?:[A-Za-z0-9+=]{28,}+|[A-Z]{0,4}+\d[\dA-Fa-f]*+(?:[-:.,/T]\d++)*+)")
_RULE = re.compile(r"([^\w\s]|_)\1{3,}+")


def cut(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each passage starts and ends. Stretches without three words in a row are skipped."""
    end = 0
    while prose := _PROSE.search(text, end):
        earliest = max(end, prose.start() - _LEAD)
        start = max(earliest, text.rfind("\n", earliest, prose.start()) + 1)
        if start == earliest > end:
            start = text.find(" ", start, prose.start()) + 1 or start
        end = _end(text, start, prose.end())
        yield start, end


def _end(text: str, start: int, words: int) -> int:
    earliest, latest = start + _SHORTEST, start + LONGEST
    code = _CODE_LINE.search(text, words - 1, latest)
    if code and text.find("```", start, code.start()) < 0:
        paragraph = _PARAGRAPH_END.search(text, earliest, code.start())
        return paragraph.end() if paragraph else code.start() + 1
    if paragraph := _PARAGRAPH_END.search(text, earliest, latest):
        return paragraph.end()
    if latest >= len(text):
        return len(text)
    for pattern in _ENDS:
        if found := pattern.match(text, earliest, latest):
            return found.end()
    return latest


def without_addresses(passage: str) -> str:
    """Replace URLs and e-mail addresses, so that no model learns a particular attacker's."""
    if "://" in passage or "www." in passage:
        passage = _URL.sub("http:link", passage)
    return _ADDRESS.sub("name@mail", passage) if "@" in passage else passage


def masked(passage: str) -> str:
    """Return a passage as the transformer reads it: on one line, without addresses, numbers or rules."""
    return " ".join(_RULE.sub(r"\1\1\1", _NUMBER.sub("0", without_addresses(passage))).split())
