"""Leaving out code that has no translation, where no document reaches it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from bson import Code
from tree_sitter import Node

from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.ir.refusal import SourceLine
from mapfold.core.javascript.rewrite import Edit, rewritten_node
from mapfold.core.javascript.source import function_node
from mapfold.core.javascript.syntax import (
    DECLARATIONS,
    ancestors,
    code_end,
    code_of,
    line_of,
    text_of,
)
from mapfold.core.translate.parameters import replacing
from mapfold.core.translate.side_by_side import SideBySide


def without_unreached(
    functions: Functions, where: SourceLine, checks: Iterable[SideBySide]
) -> Functions | None:
    """The functions with a `throw` in place of the code at `where`, if that changes no row."""
    source = where.helper[0] if where.helper else functions.sources.get(where.stage, "")
    function, branch = function_node(source), where.node and _branch(where.node)
    if not function or not branch:
        return None
    thrower = "throw 0;" if _is_statement(branch) else "(() => { throw 0; })()"
    edit = Edit(branch.start_byte, code_end(branch), thrower + "\n" * code_of(branch).count("\n"))
    text = "\n" * (line_of(function) - 1) + rewritten_node(function, [edit])
    changes: dict[str, Any] = {where.stage: text}
    if where.helper:
        helpers = {str(source): Code(text)}
        changes = {
            "variables": replacing(functions.variables, lambda x: helpers.get(str(x), x), Code)
        }
    changed = replace(functions, **changes)
    return changed if all(check.is_unchanged_by(changed) for check in checks) else None


def _branch(node: Node) -> Node | None:
    """The smallest part of the code around `node` that may be skipped."""
    for each in (node, *ancestors(node)):
        outer = each.parent
        if not outer or not outer.parent or outer.parent.type == "program":
            return None
        is_arm = outer.type == "ternary_expression" and each != outer.named_children[0]
        is_lazy = text_of(outer.child_by_field_name("operator")) in ("&&", "||", "??")
        if is_arm or (is_lazy and each == outer.child_by_field_name("right")):
            return each
        if _is_statement(each) and each != outer.child_by_field_name("initializer"):
            return each
    return None


def _is_statement(node: Node) -> bool:
    return node.type.endswith("_statement") or node.type in DECLARATIONS
