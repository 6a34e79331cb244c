"""What the parsers of all languages share."""

import re
from functools import cache
from importlib import import_module

from tree_sitter import Language, Node, Parser

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|(0?[0-7]{1,3})|(.))", re.DOTALL)
_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "\n": "", "\\": "\\", "'": "'", '"': '"', "`": "`", "$": "$", "/": "/"}


@cache
def _grammar(name: str) -> Language:
    return Language(import_module(f"tree_sitter_{name}").language())


def parse(grammar: str, text: str) -> Node:
    """The root of the text's syntax tree. What cannot be parsed is in `ERROR` nodes."""
    return Parser(_grammar(grammar)).parse(text.encode(errors="replace")).root_node


def text_of(node: Node | None) -> str:
    """A node's source."""
    return (node.text or b"").decode(errors="replace") if node else ""


def shortened(text: str) -> str:
    """Source on one line, short enough for a notice."""
    line = " ".join(text[:400].split())
    return line if len(line) <= 160 else line[:159] + "…"


def unescape(text: str) -> str:
    """Resolve the backslash escapes that C, the shell, Python and JavaScript have in common."""

    def character(found: re.Match[str]) -> str:
        if found[4]:
            return _LETTERS.get(found[4], found[0])
        return chr(int(found[3], 8) if found[3] else int(found[1] or found[2], 16))

    return _ESCAPE.sub(character, text) if "\\" in text else text
