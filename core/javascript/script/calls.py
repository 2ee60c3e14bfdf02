"""The call that asks for a step, as a script spells it."""

from __future__ import annotations

from msgspec import Struct
from tree_sitter import Node

from mapfold.core.javascript.nodes import arguments_of, members, method_of, receiver_of
from mapfold.core.javascript.script.assignments import Assignments
from mapfold.core.javascript.syntax import STRINGS, child, line_of, text_of

STAGES = ("map", "reduce", "finalize")

_DATABASE_METHODS = ("getSiblingDB", "getSisterDB", "getDB")


class CallSite(Struct, frozen=True):
    """One `db.NAME.mapReduce(…)` or `db.runCommand({mapReduce: …})` in the text, or the like
    for `aggregate` or `find`.

    `receiver` is the collection or database, wherever it is written, and so is `options`: an
    object, or the output's name. `fields` has the expression for each field of the command, and
    unless `is_plain` there may be more fields than those.
    """

    node: Node
    receiver: Node
    options: Node | None
    fields: dict[str, Node]
    is_plain: bool

    @property
    def lines(self) -> range:
        return range(line_of(self.node), self.node.end_point[0] + 2)

    @property
    def is_command(self) -> bool:
        return method_of(self.node) == "runCommand"

    @property
    def input_node(self) -> Node:
        """A command's name for its collection."""
        return self.fields.get("mapReduce") or next(iter(self.fields.values()))

    @property
    def is_result_used(self) -> bool:
        return not (self.node.parent and self.node.parent.type == "expression_statement")


def call_site(node: Node, assignments: Assignments) -> CallSite | None:
    method = method_of(node)
    if method not in ("mapReduce", "runCommand"):
        return None
    arguments = arguments_of(node)
    positional = STAGES[:2] if method == "mapReduce" else ()
    fields = dict(zip(positional, arguments, strict=False))
    is_plain = len(arguments) >= len(positional) and all(
        each.type != "spread_element" for each in arguments
    )
    given = next(iter(arguments[len(positional) :]), None)
    options = given and assignments.resolve(given)
    if given and options and _is_text(options) and positional:
        fields["out"] = options = given
    elif options and options.type == "object":
        for name, value in members(options).items():
            is_plain &= name is not None
            if name is not None:
                fields["mapReduce" if name == "mapreduce" else name] = value
    elif options:
        is_plain = False
    if given and given != options:  # As in `options.query = …`, after the literal.
        prefix = f"{text_of(given)}."
        for name, value, assignment in assignments.all:
            if name.startswith(prefix) and assignment.end_byte <= node.start_byte:
                field = name.removeprefix(prefix).partition(".")[0]
                fields.pop(field, None)
                is_plain = False
                if name == prefix + field:
                    fields["mapReduce" if field == "mapreduce" else field] = value
    if not positional and "mapReduce" not in fields:
        return None
    receiver = receiver_of(node)
    receiver = assignments.resolve(receiver) if positional else receiver
    return CallSite(node, receiver, options, fields, is_plain)


def _is_text(node: Node) -> bool:
    if node.type == "binary_expression" and text_of(child(node, "operator")) == "+":
        return True
    return node.type in STRINGS


def is_database(node: Node) -> bool:
    is_connecting = text_of(node.child_by_field_name("function")) == "connect"
    return is_connecting or text_of(node) == "db" or method_of(node) in _DATABASE_METHODS
