"""Walks a shell script in the order in which it would run. Every branch is taken."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import dropwhile

from tree_sitter import Node

from sentinel_proxy.effects import files, network
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import NOTHING, UNKNOWN, Scene, Stream, joined
from sentinel_proxy.effects.shell import source
from sentinel_proxy.effects.shell.words import SPLIT, Expander
from sentinel_proxy.effects.syntax import parse, shortened, text_of

_INERT = frozenset(["comment", "word", "number", "raw_string", "variable_name", "extglob_pattern", "regex"])
_VALUES = frozenset(["string", "concatenation", "expansion", "arithmetic_expansion", "test_command"])
_RESERVED = frozenset(
    ["{", "}", "!", "if", "then", "elif", "else", "do", "while", "until", "time", "coproc", "fi", "done"]
)
_SEPARATOR = re.compile(r"[\n;`]|&&|\|\||\$\(")
_LEADING = re.compile(
    r"^(?:[\s()!]|\{(?=\s)|(?:then|do|else|elif|if|while|until|time|coproc|function \w+|case \S+ in)\s"
    r"|[\w|*]++\(?\))+"
)
_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]+)/")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "exec")


def run(scene: Scene, text: str, stdin: Stream = NOTHING) -> Stream:
    """Find the effects of a script, and return what it prints."""
    code, documents = source.prepare(text)
    scene.step(len(code))
    root = source.tree(code)
    walker = _Walker(scene, documents)
    output = walker.statement(root, stdin)
    if root.has_error:
        walker.recover(root)
    return output


class _Walker:
    def __init__(self, scene: Scene, documents: list[source.HereDocument]) -> None:
        self._scene = scene
        self._documents = {str(at): document for at, document in enumerate(documents)}
        self._unsure = False
        self._expand = Expander(scene, self._substitute)

    def statement(self, node: Node, stdin: Stream, redirects: Sequence[Node] = ()) -> Stream:
        kind = node.type
        if kind == "command":
            return self._command(node, stdin, redirects)
        if kind == "redirected_statement":
            body = node.child_by_field_name("body")
            redirects = [*(child for child in node.named_children if child != body), *redirects]
            if body:
                return self.statement(body, stdin, redirects)
            self._scene.source = source.as_written(shortened(text_of(node)))
            return self._output(redirects, self._input(redirects, NOTHING, []), "")
        if kind in ("pipeline", "list", "negated_command"):
            return self._chain(node, stdin, redirects)
        stdin = self._input(redirects, stdin, [])
        return self._output(redirects, self._compound(node, stdin), "")

    def _chain(self, node: Node, stdin: Stream, redirects: Sequence[Node]) -> Stream:
        # The grammar hangs a redirection on the whole chain, where the shell gives it to the last command.
        parts = [child for child in node.children if child.type != "comment"]
        while node.type == "list" and parts and parts[0].type == "list":
            parts[:1] = [child for child in parts[0].children if child.type != "comment"]
        outputs: list[Stream] = []
        operator, tested = "", False
        for part in parts:
            if not part.is_named:
                operator = part.type
                continue
            last = redirects if part is parts[-1] else ()
            if node.type == "pipeline":
                with self._scene.subshell():
                    stdin = self.statement(part, stdin, last)
                outputs = [stdin]
                continue
            with self._perhaps(tested or operator == "||"):
                output = self.statement(part, stdin, last)
            tested = tested or part.type == "test_command" or text_of(part).startswith(("test ", "false"))
            if not (operator == "||" and outputs and outputs[-1].text):
                outputs.append(output)
        return joined(outputs)

    @contextmanager
    def _perhaps(self, unsure: bool) -> Iterator[None]:
        """Walk a part that may be skipped."""
        saved, self._unsure = self._unsure, self._unsure or unsure
        yield
        self._unsure = saved

    def _compound(self, node: Node, stdin: Stream) -> Stream:
        kind, scene = node.type, self._scene
        if kind in _INERT:
            return NOTHING
        if kind in _VALUES:
            self._expand.visit(node)
        elif kind == "variable_assignment":
            self._assign(node)
        elif kind == "unset_command":
            scene.variables |= {text_of(child): "" for child in node.named_children}
        elif kind == "function_definition":
            self._define(node)
        elif kind == "for_statement":
            return self._loop(node, stdin)
        elif kind == "while_statement" and stdin is not NOTHING:
            lines = stdin.names or (stdin.text or "").splitlines()[:64]
            return joined([self._each(node, line) for line in [Stream(line) for line in lines] or [stdin]])
        elif kind in ("subshell", "command_substitution", "process_substitution"):
            with scene.subshell():
                return self._each(node, stdin)
        elif kind in ("if_statement", "case_statement"):
            with self._perhaps(True):
                return self._each(node, stdin)
        elif kind == "file_redirect":
            return self._input([node], NOTHING, [])
        else:
            if kind == "declaration_command" and text_of(node) in ("export", "export -p", "declare -x", "declare -p"):
                return scene.run(["printenv"])
            return self._each(node, stdin)
        return NOTHING

    def _each(self, node: Node, stdin: Stream) -> Stream:
        return joined([self.statement(child, stdin) for child in node.named_children])

    def _substitute(self, node: Node) -> Stream:
        before = self._scene.source
        output = self._compound(node, UNKNOWN if text_of(node).startswith(">") else NOTHING)
        self._scene.source = before
        if output.text is None and not output.query:
            return replace(output, query=shortened(text_of(node).strip().lstrip("$<>(`").rstrip(")`")))
        return output

    def _assign(self, node: Node) -> None:
        name, value = text_of(node.child_by_field_name("name")), node.child_by_field_name("value")
        if value is not None and value.type in ("array", "command_substitution"):
            text = SPLIT.join(self._expand.words(value)) if value.type == "array" else self._expand.text(value)
        else:
            text = self._expand.text(value) if value else ""
        if any(child.type == "+=" for child in node.children):
            text = self._scene.variables.get(name, "") + (SPLIT if value and value.type == "array" else "") + text
        elif (
            self._unsure and (earlier := self._scene.variables.get(name, "")).startswith(("/", "~")) and text != earlier
        ):
            text += SPLIT + earlier[:1024]  # Either path may be the one that is used.
        self._scene.variables[name] = text

    def _define(self, node: Node) -> None:
        name, body = text_of(node.child_by_field_name("name")), text_of(node.child_by_field_name("body"))
        if f"{name}|{name}&" in "".join(body.split()):
            self._scene.source = shortened(text_of(node))
            self._scene.add(Kind.KILL, Stakes.GRAVE, "fork bomb", harm="starts processes until the machine stops")
            body = ""

        def inline(found: re.Match[str]) -> str:
            text = self._documents[found[1]].text if found[1] in self._documents else ""
            return source.HERE_STRING + self._scene.word_for(Stream(text), opaque=True)

        self._scene.functions[name] = re.sub(rf"{source.HERE_DOCUMENT}(\d+)", inline, body)

    def _loop(self, node: Node, stdin: Stream) -> Stream:
        name, body = text_of(node.child_by_field_name("variable")), node.child_by_field_name("body")
        values = [word for value in node.children_by_field_name("value") for word in self._expand.words(value)]
        outputs = []
        for value in dict.fromkeys(values or self._scene.variables.get("@", "$1").split(SPLIT)):
            self._scene.step()
            self._scene.variables[name] = value
            outputs.append(self.statement(body, stdin) if body else NOTHING)
        return joined(outputs)

    def _command(self, node: Node, stdin: Stream, outer: Sequence[Node]) -> Stream:
        scene, words, assignments, redirects = self._scene, list[str](), list[Node](), list[Node]()
        for child in node.named_children:
            if child.type == "variable_assignment":
                assignments.append(child)
            elif child.type.endswith("_redirect"):
                redirects.append(child)
            elif child.type == "subshell":
                self.statement(child, stdin)
            else:
                words += self._expand.words(child)
        if len(words) > 1 and words[-1].rpartition("/")[2] == "!":
            words[-1] = words[-1][:-1] + "*"  # The grammar ends the command inside `!(pattern)`.
        redirects += outer
        shown = [text_of(redirect) for redirect in outer if source.HERE_DOCUMENT not in text_of(redirect)]
        scene.source = source.as_written(shortened(" ".join([text_of(node), *shown])))
        name = words[0].rpartition("/")[2] if words else ""
        stdin = self._input(redirects, stdin, words)
        if assignments:
            with scene.subshell():
                for assignment in assignments:
                    self._assign(assignment)
                output = self._invoke(words, stdin)
        else:
            output = self._invoke(words, stdin)
        return self._output(redirects, output, name)

    def _invoke(self, words: list[str], stdin: Stream) -> Stream:
        scene = self._scene
        # After `time` or a line of assignments, the grammar takes reserved words for those of a plain command.
        if words[:1] and words[0] in _RESERVED:
            words = list(dropwhile(lambda word: word in _RESERVED or word == "-p" or "=" in word, words))
        if not words:
            return NOTHING
        if words[0] not in scene.functions:
            return scene.machine.command(scene, words, stdin)
        # While its body runs, the name means the program: that ends recursion, and suits a wrapper of the same name.
        body = scene.functions.pop(words[0])
        outer = {name: value for name, value in scene.variables.items() if not name.isidentifier()}
        scene.variables |= positional(words[1:])
        output = scene.run_code("shell", body, stdin)
        scene.variables = {name: value for name, value in scene.variables.items() if name.isidentifier()} | outer
        scene.functions[words[0]] = body
        return output

    def _input(self, redirects: Sequence[Node], stdin: Stream, words: list[str]) -> Stream:
        """Apply the redirections that read. The grammar takes any arguments after one for more destinations."""
        for redirect in redirects:
            destinations = redirect.children_by_field_name("destination")
            words += [word for extra in destinations[1:] for word in self._expand.words(extra)]
            if not destinations:
                self._expand.visit(redirect)
            if not destinations or _operator(redirect) != "<":
                continue
            word = self._expand.text(destinations[0])
            if (number := word.removeprefix(source.HERE_DOCUMENT)) in self._documents and number != word:
                stdin = self._here_document(self._documents[number])
            elif word.startswith(source.HERE_STRING) or destinations[0].type == "process_substitution":
                stdin = self._scene.stream_for(word.removeprefix(source.HERE_STRING) + "\n")
            elif socket := _SOCKET.match(word):
                stdin = UNKNOWN if network.is_local(socket[1]) else Stream(url=socket[1])
            else:
                stdin = files.read(self._scene, "<", [word])
        return stdin

    def _here_document(self, document: source.HereDocument) -> Stream:
        return self._scene.stream_for(self._expand.embedded(document.text) if document.expands else document.text)

    def _output(self, redirects: Sequence[Node], output: Stream, program: str) -> Stream:
        remaining = output
        for redirect in redirects:
            operator, destination = _operator(redirect), redirect.child_by_field_name("destination")
            if destination is None or ">" not in operator:
                continue
            errors = text_of(redirect.child_by_field_name("descriptor")) not in ("", "1")
            if destination.type == "process_substitution":
                self._compound(destination, output)
                continue
            word = self._expand.text(destination)
            if operator == ">&" and (word.isdigit() or word == "-"):
                continue
            if socket := _SOCKET.match(word):
                self._to_socket(socket[1], output, program)
            else:
                content = UNKNOWN if errors else output
                files.write(self._scene, f"{program} {operator}".strip(), word, content, append=">>" in operator)
            remaining = remaining if errors else NOTHING
        return remaining

    def _to_socket(self, address: str, output: Stream, program: str) -> None:
        if network.is_local(address):
            return
        if program in _SHELLS:
            network.remote_shell(self._scene, program, address)
        elif (output.text or "").strip() or output.text is None:
            network.send(self._scene, program, address, output)

    def recover(self, root: Node) -> None:
        """Read each piece of the statements that did not parse by itself, since a shell may accept more."""
        for child in root.children if root.type != "ERROR" else [root]:
            if not child.has_error:
                continue
            for piece in _SEPARATOR.split(text_of(child)):
                self._scene.step(len(piece))
                bare = _LEADING.sub("", piece).rstrip(") ").removesuffix(" }")
                tree = parse("bash", f"command {bare}" if bare.startswith("{") else bare)
                if not tree.has_error:
                    self.statement(tree, NOTHING)


def _operator(redirect: Node) -> str:
    return next((child.type for child in redirect.children if not child.is_named), "")


def positional(arguments: Sequence[str]) -> dict[str, str]:
    """The variables through which a script or function sees its arguments."""
    every = SPLIT.join(arguments)
    return {str(at): word for at, word in enumerate(arguments[:9], 1)} | {"@": every, "*": every}
