"""The nodes of Python's grammar."""

import posixpath
import re

from tree_sitter import Node

from sentinel_proxy.effects.code.reader import Reader, reference
from sentinel_proxy.effects.code.values import UNKNOWN_VALUE, Value, flat
from sentinel_proxy.effects.syntax import text_of, unescape


class Python(Reader):
    """Reads Python."""

    grammar = "python"

    on_integer = on_true = on_false = Reader.literal
    on_list = on_tuple = on_set = Reader.items
    on_dictionary = Reader.mapping

    def on_identifier(self, node: Node) -> Value:
        return self.scene.variables.get("0", "script.py") if node.text == b"__file__" else super().on_identifier(node)

    def on_string(self, node: Node) -> Value:
        start, *parts = node.named_children
        raw = "r" in text_of(start).lower()
        pieces: list[Value] = []
        for part in parts:
            if part.type == "interpolation":
                pieces.append(self.field(part, "expression"))
            elif part.type == "string_content":
                pieces.append(text_of(part) if raw else unescape(text_of(part)))
        return self.concatenate(pieces)

    def on_concatenated_string(self, node: Node) -> Value:
        return self.concatenate([self.value(child) for child in node.named_children])

    def on_binary_operator(self, node: Node) -> Value:
        left, right = self.plain(self.field(node, "left")), self.plain(self.field(node, "right"))
        match text_of(node.child_by_field_name("operator")):
            case "+" | "+=" if isinstance(left, list):
                self.scene.step(len(left))
                return [*left, *(right if isinstance(right, list) else [right])]
            case "+" | "+=":
                return self.concatenate([left, right])
            case "/":
                return self.concatenate([posixpath.join(flat(left), flat(right))])
            case "%":
                values = iter(right if isinstance(right, list) else [right])
                return self.concatenate([re.sub(r"%[sdr]", lambda _: flat(next(values, UNKNOWN_VALUE)), flat(left))])
        return self.unknown([left, right])

    def on_assignment(self, node: Node) -> Value:
        value = self.field(node, "right")
        self.bind(node.child_by_field_name("left"), value)
        return value

    def on_augmented_assignment(self, node: Node) -> Value:
        self.bind(node.child_by_field_name("left"), self.on_binary_operator(node))
        return ""

    def on_as_pattern(self, node: Node) -> Value:
        self.bind(node.child_by_field_name("alias"), self.value(node.named_children[0]))
        return ""

    def on_import_statement(self, node: Node) -> Value:
        module = text_of(node.child_by_field_name("module_name"))
        for child in node.children_by_field_name("name"):
            name, alias = text_of(child.child_by_field_name("name") or child), child.child_by_field_name("alias")
            if module or alias:
                self.names[text_of(alias) or name] = reference(f"{module}.{name}" if module else name)
        if any(child.type == "wildcard_import" for child in node.named_children):
            self.import_all(module)
        return ""

    on_import_from_statement = on_import_statement

    def on_attribute(self, node: Node) -> Value:
        return self.member(self.field(node, "object"), text_of(node.child_by_field_name("attribute")))

    def on_subscript(self, node: Node) -> Value:
        owner, key = self.field(node, "value"), node.child_by_field_name("subscript")
        if text_of(key) == "::-1" and "$" not in flat(owner):
            return owner[::-1] if not isinstance(owner, dict) else owner
        return self.member(owner, flat(self.value(key)))

    def on_for_statement(self, node: Node) -> Value:
        self.loop(node.child_by_field_name("left"), self.field(node, "right"), node.child_by_field_name("body"))
        return self.field(node, "alternative")

    def on_list_comprehension(self, node: Node) -> Value:
        first, *others = [child for child in node.named_children[1:] if child.type == "for_in_clause"] or [node]
        items = self.field(first, "right")
        for clause in others:
            self.loop(first.child_by_field_name("left"), items, None)
            first, items = clause, self.field(clause, "right")
        results = self.loop(first.child_by_field_name("left"), items, node.child_by_field_name("body"))
        for condition in [child for child in node.named_children if child.type == "if_clause"]:
            self.value(condition)
        return results

    on_generator_expression = on_set_comprehension = on_list_comprehension

    def on_function_definition(self, node: Node) -> Value:
        return self.define(text_of(node.child_by_field_name("name")), node)

    def on_call(self, node: Node) -> Value:
        function, given = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        method = text_of(function.child_by_field_name("attribute")) if function else ""
        callee = self.field(function, "object") if function and method else self.value(function)
        arguments: list[Value] = []
        named: dict[str, Value] = {}
        for child in (given.named_children if given.type == "argument_list" else [given]) if given else []:
            if child.type == "keyword_argument":
                named[text_of(child.child_by_field_name("name"))] = self.plain(self.field(child, "value"))
            elif child.type != "comment":
                arguments.append(self.value(child))
        return self.invoke(node, callee, method, arguments, named)
