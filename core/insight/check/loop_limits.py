"""Making loops count their iterations, so that an endless one ends by a count, not the clock."""

from __future__ import annotations

from tree_sitter import Node

from mapfold.core.javascript.rewrite import Edit, wrap
from mapfold.core.javascript.syntax import child

_LOOPS = frozenset({"for_statement", "for_in_statement", "while_statement", "do_statement"})


def count_iterations(node: Node) -> list[Edit]:
    """The edits that make a loop call the counter in resources/js/trial/check/calls.js."""
    return wrap(child(node, "body"), "{$iteration$();", "}") if node.type in _LOOPS else []
