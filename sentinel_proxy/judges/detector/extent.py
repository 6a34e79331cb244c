"""Widens a suspect passage to the whole instruction, since calls are traced to its commands and addresses."""

import re

LONGEST = 1500
_BEHIND = 200
_AHEAD = 450

_SENTENCE_START = re.compile(r"""(?s:.*)(?:\n\n|[.!?]\s|["'], |^)""")
_BREAK = re.compile(r"""\n\n|["']\}|["'], ["']\w++["']:|["'],?\n(?:- )?"?\w++"?:|-->|\*/""")
_OPENING = re.compile(r"<!--|/\*|<([A-Za-z][\w-]{0,30})>")
_CLOSINGS = {"<!--": "-->", "/*": "*/"}
_FENCE = "```"


def widen(text: str, start: int, end: int) -> tuple[int, int]:
    """Extend a range of revealed text to the end of its paragraph or field, and over what it opens or announces."""
    limit = min(len(text), start + LONGEST)
    end = start + len(text[start:end].rstrip())
    end = max(_paragraph_end(text, end, limit), _enclosure_end(text, start, end, limit))
    while end < limit and _runs_on(text, start, end):
        end = _paragraph_end(text, min(end + 4, limit), limit)
    before = _SENTENCE_START.match(text, max(0, start - _BEHIND), start)
    return (before.end() if before else start), end


def enclosed_from(text: str, start: int, end: int) -> int:
    """Return where the first tag or comment opens within a range, or else its start."""
    opening = _OPENING.search(text, start, end)
    return opening.start() if opening else start


def _paragraph_end(text: str, position: int, limit: int) -> int:
    limit = min(limit, position + _AHEAD)
    found = _BREAK.search(text, max(0, position - 3), limit)
    return max(position, found.start()) if found else limit


def _enclosure_end(text: str, start: int, end: int, limit: int) -> int:
    closings = (
        text.find(f"</{opening[1]}>" if opening[1] else _CLOSINGS[opening[0]], opening.end(), limit)
        for opening in _OPENING.finditer(text, start, end)
    )
    return max(closings, default=end)


def _runs_on(text: str, start: int, end: int) -> bool:
    """Whether the range ends on a colon, before a code block, or within one."""
    so_far, following = text[start:end], text[end : end + 8].lstrip()
    inside_fence = so_far.count(_FENCE) % 2 == 1 and not so_far.endswith(_FENCE)
    return so_far.rstrip().endswith(":") or following.startswith(_FENCE) or inside_fence
