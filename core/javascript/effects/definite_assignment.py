"""Globals that a function may read before it assigns them, and so takes over from earlier calls."""

from __future__ import annotations

from collections.abc import Iterable

from tree_sitter import Node

from mapfold.core.javascript.names import NAMES, Names
from mapfold.core.javascript.syntax import child, parts

_Assigned = frozenset[str]

_IN_SEQUENCE = frozenset(
    {
        "statement_block",
        "expression_statement",
        "parenthesized_expression",
        "sequence_expression",
        "variable_declaration",
        "lexical_declaration",
        "variable_declarator",
        "else_clause",
    }
)


def read_before_assigned(function: Node, names: Names) -> set[str]:
    reads: set[str] = set()

    def in_sequence(nodes: Iterable[Node], assigned: _Assigned) -> _Assigned:
        at_start = assigned
        for node in nodes:
            if node.type == "function_declaration":  # Lines above it can call it.
                after(node, at_start)
            else:
                assigned = after(node, assigned)
        return assigned

    def after_assigning(target: Node, assigned: _Assigned) -> _Assigned:
        if target.type != "identifier":
            return after(target, assigned)
        return assigned if names[target].owner else assigned | {names[target].name}

    def after(node: Node, assigned: _Assigned) -> _Assigned:
        """The globals that are surely assigned once `node` has run."""
        match node.type:
            case kind if kind in NAMES:
                if not names[node].owner and names[node].name not in assigned:
                    reads.add(names[node].name)
            case kind if kind in _IN_SEQUENCE:
                return in_sequence(parts(node), assigned)
            case "assignment_expression":
                target = child(node, "left")
                surely = after(child(node, "right"), assigned)
                return surely | after_assigning(target, assigned)
            case "if_statement":
                condition, *branches = _parts_with_empty(node)
                assigned = after(condition, assigned)
                first, *second = [after(branch, assigned) for branch in branches]
                return first & second[0] if second else assigned
            case "for_statement" | "while_statement":
                start, *rest = _parts_with_empty(node)
                assigned = after(start, assigned)
                for part in rest:
                    after(part, assigned)
            case "for_in_statement":
                if start_value := node.child_by_field_name("value"):
                    after(start_value, assigned)
                assigned = after(child(node, "right"), assigned)
                after(child(node, "body"), after_assigning(child(node, "left"), assigned))
            case "switch_case" | "switch_default":
                if label := node.child_by_field_name("value"):
                    after(label, assigned)
                in_sequence(node.children_by_field_name("body"), assigned)
            case _:  # Any part may be skipped. A function can only run after it has been made.
                for part in parts(node):
                    after(part, assigned)
        return assigned

    after(function, frozenset())
    return reads


def _parts_with_empty(node: Node) -> list[Node]:
    return [part for part in node.named_children if part.type != "comment"]
