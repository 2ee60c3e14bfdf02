"""The rules for operators. Each still runs as written; a hook is called only for an odd result."""

from __future__ import annotations

import json

from tree_sitter import Node

from mapfold.core.causes.tracking.references import (
    is_tracked_member,
    member,
    read_origin,
    write_origin,
)
from mapfold.core.causes.tracking.rewriter import HOOKS, NO_ORIGIN, Rewriter, Rule, Tracked, hook
from mapfold.core.javascript.syntax import child, code_of, parts, text_of, unwrapped

_ARITHMETIC = ("+", "-", "*", "/", "%", "**")
_LOGICAL = ("&&", "||", "??")


def _operation_origin(site: int, operator: str, result: str, *operands: Tracked) -> str:
    flat = [code for operand in operands for code in operand]
    observe = hook("operation", site, json.dumps(operator), result, *flat)
    return f'typeof {result} === "number" && {result} - {result} === 0 ? 0 : {observe}'


def _saved(rewriter: Rewriter, node: Node, steps: list[str]) -> Tracked:
    """Add the step that evaluates a node into a temporary."""
    given, value = rewriter.tracked(node), rewriter.temporary()
    steps.append(f"{value} = {given.value}")
    return Tracked(value, given.origin)


def _branch(rewriter: Rewriter, node: Node, value: str, origin: str) -> str:
    given = rewriter.tracked(node)
    return f"({value} = {given.value}, {origin} = {given.origin}, {value})"


def _binary(rewriter: Rewriter, node: Node) -> Tracked:
    operator, sides = text_of(child(node, "operator")), (child(node, "left"), child(node, "right"))
    if operator not in _ARITHMETIC + _LOGICAL:
        return Tracked(rewriter.with_parts(node))
    value = rewriter.temporary()
    if operator in _LOGICAL:
        origin = rewriter.temporary()
        branches = (_branch(rewriter, side, value, origin) for side in sides)
        return Tracked(f"({f' {operator} '.join(branches)})", origin)
    steps: list[str] = []
    left, right = (_saved(rewriter, side, steps) for side in sides)
    steps.append(f"{value} = {left.value} {operator} {right.value}")
    origin = _operation_origin(rewriter.site(node, sides), operator, value, left, right)
    return rewriter.ended(steps, value, origin)


def _ternary(rewriter: Rewriter, node: Node) -> Tracked:
    value, origin = rewriter.temporary(), rewriter.temporary()
    condition = rewriter.code(child(node, "condition"))
    ways = (child(node, name) for name in ("consequence", "alternative"))
    branches = " : ".join(_branch(rewriter, way, value, origin) for way in ways)
    return Tracked(f"({condition} ? {branches})", origin)


def _unary(rewriter: Rewriter, node: Node) -> Tracked:
    operator, argument = text_of(child(node, "operator")), child(node, "argument")
    if operator == "delete":
        return Tracked(code_of(node))
    if operator == "void" or text_of(argument) == "Infinity":
        return rewriter.opaque(node, rewriter.with_parts(node))
    if operator not in "+-":
        origin = f"{HOOKS}.literal" if operator == "typeof" else NO_ORIGIN  # "undefined" is meant.
        return Tracked(f"{operator} {rewriter.code(argument)}", origin)
    steps: list[str] = []
    operand, value = _saved(rewriter, argument, steps), rewriter.temporary()
    origin = _operation_origin(rewriter.site(node, [argument]), operator, value, operand)
    return rewriter.ended([*steps, f"{value} = {operator}{operand.value}"], value, origin)


def _update(rewriter: Rewriter, node: Node) -> Tracked:
    """`a += b`, `a ||= b`, `a++` and their kin."""
    source = node.child_by_field_name("right")
    target = unwrapped(child(node, "left" if source else "argument"))
    operator, before = text_of(child(node, "operator")), rewriter.temporary()
    value, origin = rewriter.temporary(), rewriter.temporary()
    site = rewriter.site(node, [target, source] if source else [target])
    if is_tracked_member(target):
        place = member(rewriter, target)
        code, read = place.code, read_origin(rewriter, target, place, before)
        steps, store = place.steps, write_origin(site, place.owner.value, place.name, value, origin)
    elif target.type == "identifier":
        code, read = text_of(target), rewriter.shadow(text_of(target))
        steps, store = [], f"{read} = {origin}"
    else:
        return rewriter.opaque(node, code_of(node))
    steps += [f"{before} = {code}", f"{origin} = {read}"]
    result, old = value, Tracked(before, origin)
    if not source:
        result = rewriter.temporary()
        steps += [f"{result} = {rewriter.with_parts(node, {parts(node)[0]: code})}"]
        steps += [
            f"{value} = {code}",
            f"{origin} = {_operation_origin(site, operator, value, old)}",
        ]
    elif operator[:-1] in _LOGICAL:
        steps += [f"{value} = {code} {operator} {_branch(rewriter, source, value, origin)}"]
    else:
        given = _saved(rewriter, source, steps)
        steps += [f"{value} = {code} = {before} {operator[:-1]} {given.value}"]
        steps += [f"{origin} = {_operation_origin(site, operator, value, old, given)}"]
    return Tracked(f"({', '.join([*steps, store, result])})", origin)


def _sequence(rewriter: Rewriter, node: Node) -> Tracked:
    items = [rewriter.tracked(part) for part in parts(node)]
    return Tracked(f"({', '.join(item.value for item in items)})", items[-1].origin)


RULES: dict[str, Rule] = {
    "binary_expression": _binary,
    "ternary_expression": _ternary,
    "unary_expression": _unary,
    "augmented_assignment_expression": _update,
    "update_expression": _update,
    "parenthesized_expression": _sequence,
    "sequence_expression": _sequence,
}
