"""Reduce's text, cut down to the part that sees its values."""

from __future__ import annotations

from collections.abc import Iterable

from tree_sitter import Node

from mapfold.core.javascript.nodes import key_name, parameters
from mapfold.core.javascript.rewrite import Edit, rewritten_node, wrap
from mapfold.core.javascript.syntax import NAMES, child, code_end, descendants, parts, text_of


def up_to_last_use(function: Node) -> str:
    """Reduce, made to return its variables once it is done with its values.

    What follows may then be any code at all, since it sees the values through those alone.
    """
    body = child(function, "body")
    statements = parts(body) if body.type == "statement_block" else []
    values = _names(parameters(function)[1:])
    uses = [at for at, each in enumerate(statements) if values & _names([each])]
    edits = _without_shift(statements[uses[0]], min(values)) if uses else []
    end = max(uses, default=-1) + 1
    if rest := statements[end:]:
        shared = _names(statements[:end]) & _names(rest)
        edits += wrap(rest[0], f";return [{', '.join(sorted(shared))}];")
    return rewritten_node(function, edits)


def field_names(function: Node) -> list[str]:
    nodes = list(descendants(function))
    callees = [child(node, "function") for node in nodes if node.type == "call_expression"]
    methods = {callee.child_by_field_name("property") for callee in callees}
    names = dict.fromkeys(key_name(node) for node in nodes if node not in methods)
    return [name for name in names if name and name not in ("__proto__", "length")]


def _without_shift(statement: Node, values: str) -> list[Edit]:
    """`var r = values.shift()` in terms of `values[0]`, whose changes the IR can follow."""
    declared = parts(statement) if statement.type.endswith("_declaration") else []
    call = declared[0].child_by_field_name("value") if declared else None
    if not call or text_of(call) != f"{values}.shift()" or values in _names(declared[1:]):
        return []
    end = code_end(statement)
    return [
        Edit(call.start_byte, call.end_byte, f"{values}[0]"),
        Edit(end, end, f";{values} = {values}.slice(1);", -(2**41)),
    ]


def _names(nodes: Iterable[Node]) -> set[str]:
    return {text_of(node) for top in nodes for node in descendants(top) if node.type in NAMES}
