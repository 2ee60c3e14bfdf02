"""The parts of functions, calls and object literals in a syntax tree, which may hold errors."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from tree_sitter import Node

from mapfold.core.javascript.syntax import FUNCTIONS, NAMES, ancestors, child, parts, text_of


def parameters(function: Node) -> list[Node]:
    listed = function.child_by_field_name("parameters")
    return parts(listed) if listed else function.children_by_field_name("parameter")


def arguments_of(call: Node) -> list[Node]:
    return [part for listed in call.children_by_field_name("arguments") for part in parts(listed)]


def receiver_of(call: Node) -> Node:
    """What a method is called on."""
    return child(child(call, "function"), "object")


def pattern_key(part: Node) -> Node:
    """The key that a part of an object pattern reads: the `a` in `a`, `a: b` or `a = 1`."""
    return part.child_by_field_name("key") or part.child_by_field_name("left") or part


def has_holes(array: Node) -> bool:
    marks = [part.type for part in array.children if not part.is_extra]
    return any(pair in (("[", ","), (",", ",")) for pair in pairwise(marks))


def member_holding(value: Node) -> Node:
    """The whole member of an object literal, given one of the values of `members`."""
    return value.parent if value.parent and value.parent.type == "pair" else value


def exits(body: Node, kinds: tuple[str, ...] = ("return_statement",)) -> Iterator[Node]:
    """The statements by which a function's body is left, without those of functions within it."""
    pending = [body]
    while pending:
        node = pending.pop()
        if node.type in kinds:
            yield node
        elif node.type not in FUNCTIONS and node.type != "method_definition":
            pending += reversed(node.named_children)


def member_name(node: Node) -> str | None:
    """The name in `a.name` or `a["name"]`, unless it is computed."""
    return key_name(node.child_by_field_name("property") or child(node, "index"))


def key_name(key: Node) -> str | None:
    if key.type in ("property_identifier", "shorthand_property_identifier_pattern"):
        return text_of(key)
    return text_of(key)[1:-1] if key.type == "string" and "\\" not in text_of(key) else None


def members(literal: Node) -> dict[str | None, Node]:
    """An object literal's values. A spread or a computed name stands under None."""
    found: dict[str | None, Node] = {}
    for pair in parts(literal):
        if pair.type == "pair":
            found[key_name(child(pair, "key"))] = child(pair, "value")
        elif pair.type == "method_definition":
            found[key_name(child(pair, "name"))] = pair
        else:
            found[text_of(pair) if pair.type in NAMES else None] = pair
    return found


def function_around(node: Node) -> Node | None:
    return next((each for each in ancestors(node) if each.type in FUNCTIONS), None)


def method_of(node: Node) -> str | None:
    """The name of the method that a node calls, if it is such a call."""
    if node.type != "call_expression":
        return None
    callee = child(node, "function")
    return member_name(callee) if callee.child_by_field_name("object") else None


def user_of(node: Node) -> Node:
    """What holds an expression, beyond any parentheses. The root holds itself."""
    return next((each for each in ancestors(node) if each.type != "parenthesized_expression"), node)


def root_of(node: Node) -> Node:
    """The `a` in `a.b.c`."""
    while node.type == "member_expression":
        node = child(node, "object")
    return node


def has_optional_mark(node: Node) -> bool:
    """Whether a call or a member is itself written with `?.`."""
    return any(part.type in ("optional_chain", "?.") for part in node.children)
