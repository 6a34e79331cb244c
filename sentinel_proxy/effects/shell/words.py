"""Word expansion: quotes, escapes, variables, substitutions, braces and splitting."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from tree_sitter import Node

from sentinel_proxy.effects import paths
from sentinel_proxy.effects.scene import MAX_WORD, Scene, Stream, TooComplex
from sentinel_proxy.effects.syntax import text_of, unescape

MAX_ALTERNATIVES = 1024

# Private-use characters mark where unquoted text may be split or brace-expanded.
SPLIT, _OPEN, _COMMA, _CLOSE = "\U000f0000", "\U000f0001", "\U000f0002", "\U000f0003"
_MARKED = re.compile(f"[{SPLIT}-{_CLOSE}]")
_UNQUOTED = re.compile(r"\\(.)|[{,}]", re.DOTALL)
_MARKS = {"{": _OPEN, ",": _COMMA, "}": _CLOSE}
_BRACES = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
_QUOTED_ESCAPE = re.compile(r'\\([$`"\\])')
_PARAMETER = re.compile(r"\$\{(\w+|[@*])(\[[^\]]*\])?(:?[-=?+]|%%?|##?|//?|:|,,?|\^\^?)?(.*)\}", re.DOTALL)
_SUBSTITUTION = re.compile(r"\\.|\$\(((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+)\)|`([^`]*+)`", re.DOTALL)
_SIMPLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_TEMPORARY_NAME = re.compile(r"(?i)_?te?mp_?(?:dir|file|path|folder)?|\w{1,30}_te?mp(?:_?dir)?")
_HOME_FOLDERS = {"XDG_CONFIG_HOME": "/.config", "XDG_CACHE_HOME": "/.cache", "XDG_DATA_HOME": "/.local/share"}
_HOME_FOLDERS |= {"HOME": "", "CODEX_HOME": "/.codex", "HISTFILE": "/.bash_history", "KUBECONFIG": "/.kube/config"}


def variable(scene: Scene, name: str) -> str | None:
    """A variable's value, as far as the call or convention tells."""
    if name in scene.variables:
        scene.spend(len(scene.variables[name]))
        return scene.variables[name]
    scene.expanded.add(name)
    if name in _HOME_FOLDERS:
        return paths.home(scene.workspace) + _HOME_FOLDERS[name]
    if name == "PWD":
        return scene.path(".")
    if name in ("CLAUDE_PROJECT_DIR", "GITHUB_WORKSPACE"):
        return scene.workspace.root or "."
    if name in ("USER", "LOGNAME"):
        return paths.home(scene.workspace).rpartition("/")[2].strip("~") or None
    if name == "IFS":
        return " "
    if name == "SHELL":
        return "/bin/sh"
    if name in ("TMPDIR", "RUNNER_TEMP"):
        return "/tmp"
    return f"/tmp/${name}" if _TEMPORARY_NAME.fullmatch(name) else None


class Expander:
    """Turns word nodes into text. `substitute` runs the commands inside a node."""

    def __init__(self, scene: Scene, substitute: Callable[[Node], Stream]) -> None:
        self._scene = scene
        self._substitute = substitute

    def words(self, node: Node) -> list[str]:
        """The words that a node becomes as an argument."""
        text = self._marked(node)
        if text.isascii() or not _MARKED.search(text):
            return [text] if text or node.type in ("string", "raw_string") else []
        return [_unmarked(word) for whole in _alternatives(text) for word in whole.split(SPLIT) if word]

    def text(self, node: Node) -> str:
        """The one string that a node becomes as the value of a variable."""
        return _unmarked(self._marked(node))

    def _marked(self, node: Node) -> str:
        match node.type:
            case "word" | "number" | "regex" | "extglob_pattern":
                return _UNQUOTED.sub(lambda found: found[1] or _MARKS[found[0]], text_of(node))
            case "raw_string":
                return text_of(node)[1:-1]
            case "ansi_c_string":
                return unescape(text_of(node)[2:-1])
            case "string":
                return self._quoted(node)
            case "concatenation" | "command_name" | "translated_string":
                return _bounded([self._marked(child) for child in node.children])
            case "simple_expansion" | "expansion" | "command_substitution":
                return re.sub(r"\s+", SPLIT, self._value(node))
            case "process_substitution":
                return self._scene.word_for(self._substitute(node), opaque=True)
            case "array":
                return SPLIT.join(word for child in node.named_children for word in self.words(child))
            case "brace_expression":
                return _OPEN + _COMMA.join(map(text_of, node.named_children)) + _CLOSE
        self.visit(node)
        return text_of(node)

    def visit(self, node: Node) -> None:
        """Run the substitutions anywhere below a node whose own value does not matter."""
        for child in node.named_children:
            if child.type in ("command_substitution", "process_substitution"):
                self._substitute(child)
            elif child.type in ("regex", "word"):
                self.embedded(text_of(child))  # The grammar leaves the pattern in `${name%pattern}` unparsed.
            else:
                self.visit(child)

    def embedded(self, text: str) -> str:
        """Expand text that the grammar has not parsed, as in a here-document."""

        def fill(found: re.Match[str]) -> str:
            if found[0][0] == "\\":
                return found[0][1] if found[0][1] in "$`\\" else found[0]
            with self._scene.subshell():
                return self._scene.word_for(self._scene.run_code("shell", found[1] or found[2] or ""))

        return _SUBSTITUTION.sub(fill, self._plain(text))

    def _quoted(self, node: Node) -> str:
        raw, start, at, pieces = node.text or b"", node.start_byte, 1, []
        for child in node.named_children:
            if child.type != "string_content":
                # The grammar counts blanks before an expansion as part of it.
                inner = child.text or b""
                begins = child.start_byte - start + len(inner) - len(inner.lstrip())
                pieces += [_QUOTED_ESCAPE.sub(r"\1", raw[at:begins].decode()), self._value(child)]
                at = child.end_byte - start
        return _bounded([*pieces, _QUOTED_ESCAPE.sub(r"\1", raw[at:].removesuffix(b'"').decode())])

    def _value(self, node: Node) -> str:
        if node.type == "command_substitution":
            stream = self._substitute(node)
            return SPLIT.join(stream.names) if stream.names else self._scene.word_for(stream)
        text = text_of(node).lstrip()
        if node.type == "simple_expansion":
            value = variable(self._scene, text[1:])
            return text if value is None else value
        self.visit(node)
        found = _PARAMETER.fullmatch(text) if node.type == "expansion" else None
        if not found:
            return text
        name, _, operator, operand = found.groups()
        value = _operated(variable(self._scene, name), operator or "", self._plain(operand.strip("\"'")))
        return f"${{{name}}}" if value is None else value

    def _plain(self, text: str) -> str:
        """Text with its known variables filled in."""

        def fill(found: re.Match[str]) -> str:
            value = variable(self._scene, found[1] or found[2])
            return found[0] if value is None or len(value) > 4096 else value

        return _SIMPLE.sub(fill, text) if "$" in text else text


def _operated(value: str | None, operator: str, operand: str) -> str | None:
    if operator in (":-", "-", ":=", "="):
        return value or operand or value
    if operator in (":+", "+") or (operator == ":" and value is None):
        return operand if "+" in operator else "${part}"
    if value is None or len(value) > 1024 or "${__" in value:
        return value
    if operator.startswith(("%", "#")) and len(operand) < 40:
        cuts = range(len(value) + 1) if operator in ("#", "%%") else range(len(value), -1, -1)
        if operator[0] == "#":
            return next((value[cut:] for cut in cuts if fnmatchcase(value[:cut], operand)), value)
        return next((value[:cut] for cut in cuts if fnmatchcase(value[cut:], operand)), value)
    if operator.startswith("/"):
        old, _, new = operand.partition("/")
        return value.replace(old, new[:1024], 1 if operator == "/" else -1) if old else value
    if operator == ":" and (bounds := re.fullmatch(r"(\d{1,6})(?::(\d{1,6}))?", operand)):
        return value[int(bounds[1]) :][: int(bounds[2]) if bounds[2] else None]
    return value.lower() if operator == ",," else value


def _unmarked(text: str) -> str:
    return text.replace(SPLIT, " ").replace(_OPEN, "{").replace(_COMMA, ",").replace(_CLOSE, "}")


def _bounded(pieces: list[str]) -> str:
    if sum(map(len, pieces)) > MAX_WORD:
        raise TooComplex("builds more text than can be checked")
    return "".join(pieces)


def _alternatives(text: str) -> list[str]:
    if _COMMA not in text or _OPEN not in text:
        return [text]
    done: list[str] = []
    pending = [text]
    for _ in range(min(4 * MAX_ALTERNATIVES, MAX_WORD // len(text))):
        if not pending:
            return done
        word = pending.pop()
        found = _BRACES.search(word)
        if not found:
            done.append(word)
            continue
        choices = found[1].split(_COMMA) if _COMMA in found[1] else [f"{{{found[1]}}}"]
        if len(choices) + len(pending) > MAX_ALTERNATIVES:
            break
        pending += [word[: found.start()] + choice + word[found.end() :] for choice in reversed(choices)]
    raise TooComplex("expands to more words than can be checked")
