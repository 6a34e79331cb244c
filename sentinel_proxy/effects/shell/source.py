"""Prepares shell text for tree-sitter-bash.

That grammar misreads a here-document followed by `;` or `2>&1 |`, two on one line, a here-string after another
redirection, and a word that goes on across lines. So here-documents and here-strings become plain redirections
from marked words, and continued lines are joined. Long data then never reaches the parser.
"""

import re
from typing import NamedTuple

HERE_DOCUMENT = "%here-document%"
HERE_STRING = "%here-string%"

_IN_CODE = re.compile(
    r"""\\.|\$'(?:[^'\\]|\\.)*+'|'[^']*+'|\$?\(\(|\$\{|["()\n]|(?<![^\s;&|(])\#[^\n]*+|(?:(?<!\S)0)?<<<[ \t]*+"""
    r"""|(?:(?<!\S)0)?<<(?P<tabs>-?)[ \t]*+(?P<end>(?:'[^'\n]*+'|"[^"\n]*+"|\\.|[^\s;&|()<>\]'"\\`])++)(?!\])""",
    re.DOTALL,
)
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
    if "<<" not in text and "\\\n" not in text:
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
