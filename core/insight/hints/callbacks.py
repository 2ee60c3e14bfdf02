"""A `this` that is not the document: in a callback, in a helper, or in reduce or finalize."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node

from mapfold.core.insight.hints.code import ParsedFunction
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.insight.quick_fixes.fix import QuickFix
from mapfold.core.javascript.builtins import GLOBALS, METHODS
from mapfold.core.javascript.names import assignment_targets
from mapfold.core.javascript.nodes import member_name, method_of
from mapfold.core.javascript.rewrite import Edit, rewritten_node
from mapfold.core.javascript.syntax import ancestors, child, code_of, parts, text_of
from mapfold.core.values.types import Document


def misplaced_this(functions: list[ParsedFunction], variables: Document) -> Iterator[Hint]:
    """There `this` is the global object, so code that reads a global through it is left alone."""
    assigned = {text_of(node) for each in functions for node in assignment_targets(each.node)}
    for function in (each for each in functions if each.stage != "scope"):
        lost = {
            use: owner
            for node, (owner, name) in function.names.items()
            if name == "this" and owner and _lacks_this(owner, function)
            if (use := node.parent) and use.child_by_field_name("object") == node
            if (field := member_name(use)) and field not in GLOBALS and field not in variables
            if not {field, text_of(use)} & assigned
        }
        if use := next(iter(lost), None):
            message, fix = _advice(function, f"`{text_of(use)}`", list(lost.values()))
            yield function.hint("this", message, use, fix=fix)


def _advice(function: ParsedFunction, use: str, owners: list[Node]) -> tuple[str, QuickFix | None]:
    if function.stage != "map":
        return (
            f"{use} is undefined, since {function.stage} has no document. Emit what it needs.",
            None,
        )
    message = (
        f"{use} is undefined here: inside another function, `this` is not the document. Use an"
        " arrow function, which keeps `this`."
    )
    nested = {
        node
        for owner in owners
        for node in (owner, *ancestors(owner))
        if node.type in ("function_expression", "function_declaration") and node != function.node
    }
    is_plain = all(_lacks_this(node, function) and _can_be_arrow(node) for node in nested)
    if not is_plain or code_of(function.node) != function.text:
        return message, None
    new = rewritten_node(function.node, (edit for node in nested for edit in _as_arrow(node)))
    return message, QuickFix("Use an arrow function", (("map", function.text, new),))


def _lacks_this(owner: Node, function: ParsedFunction) -> bool:
    """Whether every call of this function is seen to give it no `this`."""
    if owner == function.node:
        return function.stage != "map"
    holder = owner.parent if owner.parent and owner.parent.type == "variable_declarator" else owner
    name = holder.child_by_field_name("name")
    if not name or holder.type == "function_expression":
        return _is_called_plainly(owner)
    variable = function.names.get(name)
    uses = [node for node, each in function.names.items() if each == variable and node != name]
    return bool(uses) and all(map(_is_called_plainly, uses))


def _is_called_plainly(node: Node) -> bool:
    while node.parent and node.parent.type == "parenthesized_expression":
        node = node.parent
    if not (parent := node.parent) or parent.type not in ("call_expression", "arguments"):
        return False
    if parent.type == "call_expression":
        return True
    behaviour = METHODS.get(method_of(parent.parent or parent) or "")
    if not behaviour or behaviour.callback != parts(parent).index(node):
        return False
    return not (behaviour.visits_elements and len(parts(parent)) > 1)  # The second is its `this`.


def _can_be_arrow(node: Node) -> bool:
    is_called = node.parent and node.parent.type == "call_expression"
    return not (node.child_by_field_name("name") or is_called or "arguments" in text_of(node))


def _as_arrow(node: Node) -> list[Edit]:
    names, body = child(node, "parameters"), child(node, "body")
    return [
        Edit(node.start_byte, names.start_byte, ""),
        Edit(names.end_byte, body.start_byte, " => "),
    ]
