"""Walks a program in source order, keeping track of strings, imports and variables. Every branch is taken.

A name that is bound to a module or function has a `Reference` for its value, so aliases need no handling of their own.
"""

import posixpath
import re
from collections.abc import Callable
from typing import ClassVar

from tree_sitter import Node

from sentinel_proxy.effects import network
from sentinel_proxy.effects.code import services
from sentinel_proxy.effects.code.library import CALLS
from sentinel_proxy.effects.code.values import UNKNOWN_VALUE, Invocation, Value, environment_variable, flat
from sentinel_proxy.effects.scene import ENVIRONMENT, MAX_WORD, Scene, Stream, TooComplex, joined
from sentinel_proxy.effects.scripts import ACTS
from sentinel_proxy.effects.syntax import parse, shortened, text_of

_ENVIRONMENTS = ("os.environ", "process.env")
_MODULE_NOISE = re.compile(
    r"^(?:node:|builtins\.|__builtins__\.|globalThis\.|window\.)|[/.]promises\b|-extra\b|\.default\b"
)
_GLOBALS = frozenset(name.partition(".")[0] for name in CALLS) - {"", "text", "list", "dict", "str"}


class Reference(str):
    """A module, or something in one, by its dotted name."""

    __slots__ = ()


def reference(name: str) -> Reference:
    """The reference to a module, whichever of its spellings is used."""
    return Reference(_MODULE_NOISE.sub("", name[:200]))


class Reader:
    """What Python and JavaScript have in common. A subclass has a method `on_TYPE` for each node that it knows."""

    grammar: ClassVar[str]

    def __init__(self, scene: Scene, stdin: Stream) -> None:
        self.scene = scene
        self.stdin = stdin
        self.names: dict[str, Value] = {}
        self.functions: dict[str, Node] = {}
        self._called: set[int] = set()
        self._is_live = False
        self._printed: list[Stream] = []

    @classmethod
    def run(cls, scene: Scene, text: str, stdin: Stream) -> Stream:
        """Find the effects of a program, and return what is known of its output."""
        if not ACTS.search(text):
            return Stream()
        scene.step(len(text))
        reader = cls(scene, stdin)
        reader._is_live = not scene.in_file and not services.STAND_IN.search(text)
        reader.value(parse(cls.grammar, text))
        # A function that no call was seen for may still be called, by a framework or as a callback.
        while waiting := [node for node in reader.functions.values() if node.id not in reader._called]:
            for function in waiting:
                reader.apply(function, [])
        return joined(reader._printed).derived()

    def value(self, node: Node | None) -> Value:
        """Record the effects of a node, and return its value."""
        if node is None:
            return ""
        handler: Callable[[Node], Value] | None = getattr(self, "on_" + node.type, None)
        if handler:
            return handler(node)
        values = [self.value(child) for child in node.named_children]
        return values[0] if len(values) == 1 else self.unknown(values)

    def field(self, node: Node, name: str) -> Value:
        """The value of one of a node's fields."""
        return self.value(node.child_by_field_name(name))

    def plain(self, value: Value) -> Value:
        """A value as data. The whole environment is a stream, and any other reference is not known."""
        if not isinstance(value, Reference):
            return value
        if value in _ENVIRONMENTS:
            return self.scene.word_for(Stream(about=ENVIRONMENT))
        return self.scene.word_for(self.stdin) if value in ("sys.stdin", "process.stdin") else UNKNOWN_VALUE

    def unknown(self, parts: list[Value]) -> Value:
        """A value that is not known, except for the files or downloads that went into it."""
        carried = self.scene.carried(*(flat(self.plain(part)) for part in parts))
        return (
            self.scene.word_for(carried.derived()) if carried.files or carried.url or carried.about else UNKNOWN_VALUE
        )

    def concatenate(self, parts: list[Value]) -> str:
        """Values as one string."""
        texts = [flat(self.plain(part)) for part in parts]
        if sum(map(len, texts)) > MAX_WORD:
            raise TooComplex("builds more text than can be checked")
        return "".join(texts)

    def items(self, node: Node) -> Value:
        """The value of a list. Its size is bounded, since lists of lists can double at each line."""
        found = [self.plain(self.value(child)) for child in node.named_children if child.type != "comment"]
        self.scene.step(sum(len(flat(item)) for item in found if not isinstance(item, str)))
        return found

    def mapping(self, node: Node) -> Value:
        """The value of a dictionary or object."""
        found: dict[str, Value] = {}
        for child in node.named_children:
            if child.type == "pair":
                key = child.child_by_field_name("key")
                name = text_of(key) if key and key.type == "property_identifier" else flat(self.value(key))
                found[name] = self.plain(self.field(child, "value"))
            elif child.type == "shorthand_property_identifier":
                found[text_of(child)] = self.plain(self.on_identifier(child))
            elif isinstance(spread := self.value(child), dict):
                found |= spread
        self.scene.step(sum(len(flat(item)) for item in found.values() if not isinstance(item, str)))
        return found

    def on_identifier(self, node: Node) -> Value:
        name = text_of(node)
        return self.names.get(name, Reference(name))

    def on_comment(self, node: Node) -> Value:
        return ""

    def literal(self, node: Node) -> Value:
        """A number or keyword, as it is written."""
        return text_of(node).lower()

    def member(self, owner: Value, name: str) -> Value:
        """The value of `owner.name` or `owner[name]`."""
        if isinstance(owner, Reference):
            if owner in _ENVIRONMENTS and name not in ("get", "copy", "items"):
                return environment_variable(self.scene, name)
            if owner in ("sys.argv", "process.argv"):
                return self.scene.variables.get(name if owner == "sys.argv" else "@", UNKNOWN_VALUE)
            return reference(f"{owner}.{name}")
        if isinstance(owner, dict):
            return owner.get(name, UNKNOWN_VALUE)
        if isinstance(owner, list) and name.isdecimal() and len(name) < 6 and int(name) < len(owner):
            return owner[int(name)]
        if name == "parent":
            return posixpath.dirname(self.scene.path(flat(owner)))
        return owner if name in ("name", "path") and flat(owner).startswith("/tmp/") else self.unknown([owner])

    def bind(self, target: Node | None, value: Value) -> None:
        """Assign to a name, or spread over a pattern of names."""
        if target is None:
            return
        if target.type in ("identifier", "shorthand_property_identifier_pattern"):
            self.names[text_of(target)] = value
        elif target.type == "object_pattern":
            for child in target.named_children:
                name = text_of(child.child_by_field_name("key") or child)
                self.bind(child.child_by_field_name("value") or child, self.member(value, name))
        elif target.type in ("pattern_list", "tuple_pattern", "array_pattern"):
            for at, child in enumerate(target.named_children):
                self.bind(child, self.member(value, str(at)))
        elif target.type in ("member_expression", "subscript_expression", "subscript"):
            owner, key = target.named_children[0], target.named_children[-1]
            if isinstance(held := self.value(owner), dict):
                name = text_of(key) if key.type == "property_identifier" else flat(self.value(key))
                self.names[text_of(owner)] = held | {name: flat(self.plain(value))}
        elif target.named_children and target.type != "attribute":
            self.bind(target.named_children[0], value)

    def import_all(self, module: str) -> None:
        """Bind every known function of a module to its bare name."""
        self.names |= {name.rpartition(".")[2]: Reference(name) for name in CALLS if name.startswith(f"{module}.")}

    def loop(self, target: Node | None, values: Value, body: Node | None) -> Value:
        """Walk a body once for each item."""
        results = []
        listed = isinstance(values, Reference) and services.CLIENT.match(values)
        for item in values if isinstance(values, list) and values else [values if listed else self.unknown([values])]:
            self.scene.step(body.end_byte - body.start_byte if body else 0)
            self.bind(target, item)
            results.append(self.plain(self.value(body)))
        return results

    def define(self, name: str, function: Node) -> Value:
        """Keep a function for when it is called."""
        self.functions[name if name not in self.functions else f"{name}@{function.id}"] = function
        self.names.pop(name, None)
        return UNKNOWN_VALUE

    def apply(self, function: Node, arguments: list[Value]) -> Value:
        """Walk a function's body with its parameters bound."""
        self._called.add(function.id)
        self.scene.step(function.end_byte - function.start_byte)
        listed, single = function.child_by_field_name("parameters"), function.child_by_field_name("parameter")
        outer, functions = self.names, self.functions
        self.names, self.functions = dict(outer), {k: node for k, node in functions.items() if node != function}
        for at, parameter in enumerate(listed.named_children if listed else [single]):
            self.bind(parameter, arguments[at] if at < len(arguments) else UNKNOWN_VALUE)
        result = self.field(function, "body")
        self.names, self.functions = outer, functions | self.functions
        return result

    def invoke(self, node: Node, callee: Value, method: str, arguments: list[Value], named: dict[str, Value]) -> Value:
        """Call `callee`, or with `method`, that method of it."""
        name = reference(f"{callee}.{method}" if method else callee) if isinstance(callee, Reference) else ""
        if name in ("require", "import", "__import__", "importlib.import_module") and arguments:
            return reference(flat(arguments[0]))
        if name == "getattr" and len(arguments) > 1:
            return self.member(arguments[0], flat(arguments[1]))
        if name in self.functions:
            return self.apply(self.functions[name], arguments)
        if name == "Object.keys":
            return UNKNOWN_VALUE
        arguments = [self.plain(argument) for argument in arguments]
        if name in ("print", "console.log", "sys.stdout.write", "process.stdout.write"):
            shown = [name for name in network.secret_variables(flat(arguments)) if name in self.scene.expanded]
            self._printed.append(Stream(about=f"${shown[0]}") if shown else self.scene.carried(*map(flat, arguments)))
            return ""
        if name.startswith("tools.") and method in ("call", "apply"):
            name, arguments = reference(flat(callee)), arguments[1:]
        if self._is_live and services.CLIENT.match(name) and f".{method}" not in CALLS:
            services.record(Invocation(self.scene, self.grammar, str(name), ["", *arguments], named))
            return reference(name)
        key = "tools" if name.startswith("tools.") else name
        if (
            key not in CALLS
            and method
            and (name.partition(".")[0] not in _GLOBALS or callee in _ENVIRONMENTS or "stdin" in name)
        ):
            name = key = f".{method}"
            arguments.insert(0, self.plain(callee))
        if key not in CALLS:
            return self.unknown([*arguments, *named.values()])
        self.scene.step()
        source, self.scene.source = self.scene.source, shortened(text_of(node))
        result = CALLS[key](Invocation(self.scene, self.grammar, str(name), arguments, named))
        self.scene.source = source
        return result
