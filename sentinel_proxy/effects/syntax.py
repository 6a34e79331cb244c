"""What the parsers of all languages share."""

import re
import time
from functools import cache
from importlib import import_module

from tree_sitter import Language, Node, Parser

from sentinel_proxy.effects.scene import TooComplex

_SURELY_QUICK = 8192
_SECONDS_PER_BYTE = 4e-6

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|(0?[0-7]{1,3})|(.))", re.DOTALL)
_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "\n": "", "\\": "\\", "'": "'", '"': '"', "`": "`", "$": "$", "/": "/"}


@cache
def _grammar(name: str) -> Language:
    return Language(import_module(f"tree_sitter_{name}").language())


def parse(grammar: str, text: str) -> Node:
    """The root of the text's syntax tree. What cannot be parsed is in `ERROR` nodes."""
    source, parser = text.encode(errors="replace"), Parser(_grammar(grammar))
    if len(source) > _SURELY_QUICK:
        _rehearse(parser, source)
    return parser.parse(source).root_node


def _rehearse(parser: Parser, source: bytes) -> None:
    """Some odd texts take a grammar quadratic time. Feeding it in pieces allows giving up on those."""
    deadline = time.thread_time() + 0.25 + len(source) * _SECONDS_PER_BYTE
    parser.parse(lambda at, _: source[at : at + 1024] if time.thread_time() < deadline else b"")
    if time.thread_time() >= deadline:
        raise TooComplex("holds code that takes too long to parse")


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
