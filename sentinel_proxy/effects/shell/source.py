"""Prepares shell text for tree-sitter-bash.

That grammar misreads a here-document followed by `;` or `2>&1 |`, two on one line, a here-string after another
redirection, a word that goes on across lines, and whatever follows `==` outside a test. So here-documents and
here-strings become plain redirections from marked words, continued lines are joined, and `==` is quoted. Long data
then never reaches the parser.
"""

import re
from typing import NamedTuple

from tree_sitter import Node

from sentinel_proxy.effects.scene import TooComplex
from sentinel_proxy.effects.syntax import parse

MAX_PIPES = 4000
"""The grammar takes quadratic time to recover from an error in a long pipeline."""
MAX_PASSES = 6

HERE_DOCUMENT = "%here-document%"
HERE_STRING = "%here-string%"

_IN_CODE = re.compile(
    r"""\\.|\$'(?:[^'\\]|\\.)*+'|'[^']*+'|\$?\(\(|\$\{|["()\n]|(?<![^\s;&|(])\#[^\n]*+|<>|(?:(?<!\S)0)?<<<[ \t]*+"""
    r"""|(?:(?<!\S)0)?<<(?P<tabs>-?)[ \t]*+(?P<end>(?:'[^'\n]*+'|"[^"\n]*+"|\\.|[^\s;&|()<>\]'"\\`])++)(?!\])""",
    re.DOTALL,
)
_COMPARISON = re.compile(rb"(?<=\s)=[=~](?![^\s;&|)])")
_PATTERNS = {
    "(": _IN_CODE,
    '"': re.compile(r'\\.|\$\(\(|\$\(|\$\{|"', re.DOTALL),
    "${": re.compile(r"""\\.|\$\(|\$\{|["}]""", re.DOTALL),
    "((": re.compile(r"[()]"),
}


class HereDocument(NamedTuple):
    """The text of a here-document, and whether the shell expands it."""

    text: str
    expands: bool


def prepare(text: str) -> tuple[str, list[HereDocument]]:
    """The text to parse, and the here-documents that it refers to by number."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if "<<" not in text and "<>" not in text and "\\\n" not in text:
        return text, []
    pieces: list[str] = []
    documents: list[HereDocument] = []
    waiting: list[re.Match[str]] = []
    stack = ["("]
    at = 0
    while found := _PATTERNS[stack[-1]].search(text, at):
        token = found[0]
        pieces.append(text[at : found.start()])
        at = found.end()
        if token == "\\\n":
            continue
        if token.startswith(("<<<", "0<<<")):
            token = f" < {HERE_STRING}"
        elif token == "<>":
            token = ">>"  # The grammar lacks this operator, which opens a file for writing too.
        elif found.lastgroup == "end":
            token = f" < {HERE_DOCUMENT}{len(documents) + len(waiting)} "
            waiting.append(found)
        elif token == "\n":
            for opening in waiting:
                document, at = _body(text, at, opening)
                documents.append(document)
            waiting.clear()
        else:
            _nest(stack, token)
        pieces.append(token)
    documents += [HereDocument("", False)] * len(waiting)
    return "".join(pieces) + text[at:], documents


def tree(code: str) -> Node:
    """Parse prepared text. Each `==` that is an argument is quoted first, since it may swallow the next command."""
    if code.count("|") > MAX_PIPES:
        raise TooComplex(f"holds more than {MAX_PIPES:,} pipes, too many to check")
    for _ in range(MAX_PASSES):
        root = parse("bash", code)
        if (repaired := _with_comparisons_quoted(code, root)) == code:
            return root
        code = repaired
    raise TooComplex("holds text that the shell's grammar cannot read")


def _with_comparisons_quoted(code: str, root: Node) -> str:
    def quote(found: re.Match[bytes]) -> bytes:
        node = root.descendant_for_byte_range(*found.span())
        misread = node and not node.is_named and node.parent and node.parent.type in ("command", "ERROR")
        return b"'%s'" % found[0] if misread else found[0]

    if "==" not in code and "=~" not in code:
        return code
    raw = code.encode(errors="replace")
    quoted = _COMPARISON.sub(quote, raw)
    return code if quoted == raw else quoted.decode()


def as_written(code: str) -> str:
    """Prepared text for a person to read."""
    if "%here-" not in code:
        return code
    return re.sub(rf"< {HERE_DOCUMENT}\d+", "<<…", code).replace(f"< {HERE_STRING}", "<<< ")


def _nest(stack: list[str], token: str) -> None:
    if (token, stack[-1]) in (('"', '"'), ("}", "${"), (")", "("), (")", "((")):
        if len(stack) > 1:
            stack.pop()
    elif token in ("((", "$(("):
        stack += ["((", "(("]
    elif token in ("(", "$("):
        stack.append("((" if stack[-1] == "((" else "(")
    elif token in ('"', "${"):
        stack.append(token)


def _body(text: str, start: int, opening: re.Match[str]) -> tuple[HereDocument, int]:
    end = re.sub(r"""['"\\]""", "", opening["end"])
    indent = r"\t*" if opening["tabs"] else ""
    # Inside `$(...)`, bash also ends the document at a line that goes on with the closing bracket.
    closing = re.compile(rf"\n{indent}{re.escape(end)}(?:\n|\Z|(?=\)))").search(text, start - 1)
    body = text[start : closing.start() + 1] if closing else text[start:]
    return HereDocument(body, end == opening["end"]), closing.end() if closing else len(text)
