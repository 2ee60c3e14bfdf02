"""Making loops count their turns, so that an endless one ends by a count and not by the clock."""

from __future__ import annotations

from tree_sitter import Node

from mapfold.core.javascript.rewrite import Edit, wrap
from mapfold.core.javascript.syntax import child

_LOOPS = frozenset({"for_statement", "for_in_statement", "while_statement", "do_statement"})


def counting_turns(node: Node) -> list[Edit]:
    """resources/js/check_calls.js has the function that these edits call."""
    return wrap(child(node, "body"), "{$turn$();", "}") if node.type in _LOOPS else []
