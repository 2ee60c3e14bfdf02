"""What the rules ask of a job's code: the values that map emits, and how reduce uses them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from tree_sitter import Node

from mapfold.core.javascript.effects.emits import emits_in
from mapfold.core.javascript.effects.paths import Reads
from mapfold.core.javascript.names import names_in
from mapfold.core.javascript.nodes import arguments_of, exits, key_name, member_name, parameters
from mapfold.core.javascript.rewrite import Edit, rewritten_node
from mapfold.core.javascript.scopes import Path
from mapfold.core.javascript.source import function_node
from mapfold.core.javascript.syntax import (
    child,
    code_end,
    code_of,
    descendants,
    parts,
    text_of,
    unwrapped,
)
from mapfold.core.mapreduce.job import Job

VALUES: Path = ("values",)
ELEMENT: Path = ("values", None)


class UnreadableError(Exception):
    """The code is not in a form that the rules can edit."""


class JobCode:
    """A job's map and reduce.

    `emitted` has the value of each emit, and `returned` what each `return` of reduce gives. A
    variable there stands for the object that it starts as.
    """

    def __init__(self, job: Job) -> None:
        self.job = job
        self.map, self.reduce = editable(job.map), editable(job.reduce)
        calls = [emit.parent for emit in emits_in(self.map)]
        given = [arguments_of(c) for c in calls if c and c.type == "call_expression"]
        names = parameters(self.reduce)
        if not given or len(given) < len(calls) or {*map(len, given), len(names)} != {2}:
            raise UnreadableError
        self.emitted = [_as_literal(value, self.map) for _, value in given]
        self.key, self.values = map(text_of, names)
        self.reads = Reads(self.reduce, parameter=1, start=VALUES)
        body = child(self.reduce, "body")
        results = [each for end in exits(body) for each in parts(end)]
        results = results if body.type == "statement_block" else [body]
        self.returned = [_as_literal(each, self.reduce) for each in results]

    @property
    def emitted_fields(self) -> list[str] | None:
        """Those of the objects that map emits; none for other values; None if emits differ."""
        return _common_fields(self.emitted)

    @property
    def returned_fields(self) -> list[str] | None:
        return _common_fields(self.returned)

    def uses(self, path: Path) -> list[Node]:
        """Reduce's expressions for its `VALUES`, for an `ELEMENT` of them, or for a part of one."""
        return [
            node
            for node in descendants(child(self.reduce, "body"))
            if node.type in ("identifier", "member_expression", "subscript_expression")
            and self.reads.path_of(node) == path
        ]

    def edited(self, in_map: Iterable[Edit] = (), in_reduce: Iterable[Edit] = ()) -> Job:
        return replace(
            self.job,
            map=rewritten_node(self.map, in_map),
            reduce=rewritten_node(self.reduce, in_reduce),
        )


def editable(text: str) -> Node:
    node = function_node(text)
    if not node or code_of(node) != text:
        raise UnreadableError
    return node


def replacement(node: Node, code: str) -> Edit:
    return Edit(node.start_byte, code_end(node), code)


def fields_of(literal: Node) -> dict[str, Node]:
    """An object literal's members by name. Any other expression has none."""
    members = parts(literal) if literal.type == "object" else []
    keys = [each.child_by_field_name("key") for each in members]
    names = [key_name(k) if k else text_of(each) for k, each in zip(keys, members, strict=True)]
    if not all(name and name.isidentifier() for name in names):
        raise UnreadableError
    return dict(zip(map(str, names), members, strict=True))


def value_of(member: Node) -> Node:
    return member.child_by_field_name("value") or member


def destination(node: Node) -> str | None:
    """The name of the field or variable that the statement around `node` puts it in."""
    while (parent := node.parent) and not parent.type.endswith(("statement", "declaration")):
        named = [parent.child_by_field_name(name) for name in ("key", "name", "left", "argument")]
        if parent.type == "call_expression":  # As in `a.b.push(…)` and `Object.extend(a.b, …)`.
            inputs = [child(parent, "function").child_by_field_name("object")]
            inputs += arguments_of(parent)[:1]
            named = [n for n in inputs if n and n != node and n.type == "member_expression"]
        elif parent.type in ("binary_expression", "unary_expression", "function_expression"):
            named = []
        if target := next(filter(None, named), None):
            is_member = target.child_by_field_name("object")
            return member_name(target) if is_member else key_name(target) or text_of(target)
        node = parent
    return None


def _as_literal(node: Node, function: Node) -> Node:
    node, names = unwrapped(node), names_in(function) or {}
    starts = [
        value
        for each in descendants(function)
        if node in names and each.type == "variable_declarator"
        if names.get(child(each, "name")) == names[node]
        if (value := each.child_by_field_name("value")) and value.type == "object"
    ]
    return starts[0] if len(starts) == 1 else node


def _common_fields(values: list[Node]) -> list[str] | None:
    fields = [list(fields_of(each)) for each in values]
    return fields[0] if len(set(map(frozenset, fields))) == 1 else None
