"""The nodes of JavaScript's grammar."""

from tree_sitter import Node

from sentinel_proxy.effects.code.reader import Reader, Reference, reference
from sentinel_proxy.effects.code.values import UNKNOWN_VALUE, Value, flat
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.syntax import text_of, unescape

_FUNCTIONS = ("arrow_function", "function_expression")


class JavaScript(Reader):
    """Reads JavaScript, and TypeScript as far as the same grammar goes."""

    grammar = "javascript"

    on_number = on_true = on_false = Reader.literal
    on_array = Reader.items
    on_object = Reader.mapping

    def on_import(self, node: Node) -> Value:
        return Reference("import")

    def on_identifier(self, node: Node) -> Value:
        if node.text == b"__dirname":
            return self.member(self.scene.variables.get("0", "script.js"), "parent")
        return super().on_identifier(node)

    def plain(self, value: Value) -> Value:
        if isinstance(value, Reference) and value.partition(".")[0] == "tools":
            harm = "hands a tool to other code, so its arguments cannot be checked"
            self.scene.add(Kind.UNKNOWN, Stakes.SERIOUS, str(value), harm=harm)
        return super().plain(value)

    def on_string(self, node: Node) -> Value:
        return self.concatenate(
            [
                self.value(part) if part.type == "template_substitution" else unescape(text_of(part))
                for part in node.named_children
            ]
        )

    on_template_string = on_string

    def on_binary_expression(self, node: Node) -> Value:
        left, right = self.field(node, "left"), self.field(node, "right")
        operator = text_of(node.child_by_field_name("operator"))
        return self.concatenate([left, right]) if operator in ("+", "+=") else self.unknown([left, right])

    def on_variable_declarator(self, node: Node) -> Value:
        target, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if value and value.type in _FUNCTIONS:
            return self.define(text_of(target), value)
        self.bind(target, self.value(value) if value else UNKNOWN_VALUE)
        return ""

    def on_assignment_expression(self, node: Node) -> Value:
        value = self.field(node, "right")
        self.bind(node.child_by_field_name("left"), value)
        return value

    def on_augmented_assignment_expression(self, node: Node) -> Value:
        self.bind(node.child_by_field_name("left"), self.on_binary_expression(node))
        return ""

    def on_import_statement(self, node: Node) -> Value:
        module = reference(flat(self.field(node, "source")))
        pending = node.named_children[:-1]
        for child in pending:
            if child.type == "import_specifier":
                name = child.child_by_field_name("name")
                self.bind(child.child_by_field_name("alias") or name, self.member(module, text_of(name)))
            elif child.type == "identifier":
                self.bind(child, module)
            else:
                pending += child.named_children
        return ""

    def on_member_expression(self, node: Node) -> Value:
        return self.member(self.field(node, "object"), text_of(node.child_by_field_name("property")))

    def on_subscript_expression(self, node: Node) -> Value:
        return self.member(self.field(node, "object"), flat(self.plain(self.field(node, "index"))))

    def on_for_in_statement(self, node: Node) -> Value:
        return self.loop(node.child_by_field_name("left"), self.field(node, "right"), node.child_by_field_name("body"))

    def on_function_declaration(self, node: Node) -> Value:
        return self.define(text_of(node.child_by_field_name("name")), node)

    def on_arrow_function(self, node: Node) -> Value:
        return self.apply(node, [])

    on_function_expression = on_arrow_function

    def on_call_expression(self, node: Node) -> Value:
        function = node.child_by_field_name("function") or node.child_by_field_name("constructor")
        given = node.child_by_field_name("arguments")
        method = text_of(function.child_by_field_name("property")) if function else ""
        callee = self.field(function, "object") if function and method else self.value(function)
        parts = (given.named_children if given.type == "arguments" else [given]) if given else []
        if parts and method in ("map", "forEach", "flatMap", "then"):
            callback = parts[0] if parts[0].type in _FUNCTIONS else self.functions.get(text_of(parts[0]))
            if callback and not (isinstance(callee, list) and method != "then"):
                return self.apply(callback, [self.unknown([callee])])
            if callback:
                return [self.plain(self.apply(callback, [item])) for item in callee]
        arguments = [self.value(part) for part in parts if part.type != "comment"]
        if method == "push" and isinstance(callee, list) and function:
            self.scene.step(len(callee))
            self.bind(
                function.child_by_field_name("object"),
                [*callee, *(self.concatenate([a]) if isinstance(a, list) else a for a in arguments)],
            )
        if callee == "String" and method == "raw" and given:
            return text_of(given)[1:-1]
        return self.invoke(node, callee, method, arguments, {})

    on_new_expression = on_call_expression
