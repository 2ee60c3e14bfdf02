"""A job's functions in the two forms that a replay runs."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bson import Code
from tree_sitter import Node

from mapfold.core.causes.tracking import calls, operators, references, statements
from mapfold.core.causes.tracking.rewriter import Rewriter, TrackedSite
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.rewrite import rewritten_node, wrap
from mapfold.core.javascript.source import function_node
from mapfold.core.javascript.syntax import descendants, text_of

_RULES = references.RULES | operators.RULES | calls.RULES | statements.RULES


class TrackedProgram:
    """`tracked` keeps origins. `watched` runs almost at full speed, and only notes sums of text.

    `sites` are those that origins name by number, and `shadows` the variables that hold origins.
    """

    def __init__(self, functions: Functions) -> None:
        self.sites: list[TrackedSite] = []
        self.shadows: set[str] = set()
        self.tracked = _rewritten(functions, self._tracked)
        self.watched = _rewritten(functions, _watched)

    def _tracked(self, source: str, function: Node) -> str:
        rewriter = Rewriter(source, _RULES, self.sites)
        code = rewriter.code(function)
        self.shadows |= rewriter.shadows
        return code


def _watched(source: str, function: Node) -> str:
    sums = filter(_is_sum, descendants(function))
    edits = [edit for node in sums for edit in wrap(node, " $mapfold.tracker.sum(", ")")]
    return rewritten_node(function, edits)


def _is_sum(node: Node) -> bool:
    if node.type == "call_expression":
        return text_of(node.child_by_field_name("function")) == "Array.sum"
    operator = text_of(node.child_by_field_name("operator"))
    has_literal = any(part.type == "string" for part in node.named_children)
    return operator in ("+", "+=") and node.type != "unary_expression" and not has_literal


def _rewritten(functions: Functions, rewrite: Callable[[str, Node], str]) -> Functions:
    """Code that cannot be rewritten stays as it is. Origins end at its results."""

    def code(source: str) -> str:
        if function := function_node(source):
            with suppress(RecursionError):
                return rewrite(str(source), function)
        return source

    def within(value: Any) -> Any:
        if isinstance(value, Code):
            return Code(code(value), value.scope)
        if type(value) is dict:
            return {name: within(item) for name, item in value.items()}
        return list(map(within, value)) if type(value) is list else value

    return replace(
        functions,
        map=code(functions.map),
        reduce=code(functions.reduce),
        finalize=functions.finalize and code(functions.finalize),
        variables=within(functions.variables),
    )
