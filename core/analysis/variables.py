"""What a function does with its variables, for code that may be wrong or half typed."""

from __future__ import annotations

from tree_sitter import Node

from mapfold.core.analysis.names import Names, UnprovableError, resolve
from mapfold.core.values.syntax import child, descendants

_TARGETS = {
    "assignment_expression": "left",
    "augmented_assignment_expression": "left",
    "for_in_statement": "left",
    "update_expression": "argument",
}


def names_in(function: Node) -> Names | None:
    """None if they cannot be followed."""
    try:
        return resolve(function)
    except (UnprovableError, RecursionError):
        return None


def assignment_targets(function: Node) -> list[Node]:
    changes = (node for node in descendants(function) if node.type in _TARGETS)
    return [child(node, _TARGETS[node.type]) for node in changes]
