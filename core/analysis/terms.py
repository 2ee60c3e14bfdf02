"""A function's syntax as nested tuples, in which several spellings of one thing are one term."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tree_sitter import Node

from mapfold.core.analysis.flow import Flow
from mapfold.core.analysis.names import FUNCTIONS, NAMES, Variable, key_name, parameters
from mapfold.core.values.syntax import child, parts, text_of

# A float, a `Name`, a built-in's path as text, or a tuple that starts with its kind.
Term = Any

_GROUPS = ("statement_block", "variable_declaration", "lexical_declaration", "expression_statement")


@dataclass(frozen=True)
class Name:
    variable: Variable


def term_of(node: Node, flow: Flow) -> Term:
    def field(name: str) -> Term:
        return term_of(child(node, name), flow)

    def body(name: str) -> Term:
        return tuple(_statements(child(node, name), flow))

    if path := flow.built_in_path(node):
        return math.inf if path == "Infinity" else path
    operator = text_of(node.child_by_field_name("operator"))
    inner = parts(node)
    match node.type:
        case kind if kind in NAMES:
            return Name(flow.names[node])
        case "number" if text_of(node).replace(".", "", 1).isdigit():
            return float(text_of(node))
        case "unary_expression" if operator == "-":
            return -size if type(size := field("argument")) is float else ("-", size)
        case "parenthesized_expression":
            return term_of(inner[0], flow)
        case "member_expression" | "subscript_expression" if name := key_name(inner[-1]):
            return (".", field("object"), name)
        case "pair" if name := key_name(child(node, "key")):
            return (":", name, field("value"))
        case "call_expression":
            return ("call", field("function"), *field("arguments")[1:])
        case "assignment_expression" | "variable_declarator":
            return ("=", *(term_of(each, flow) for each in inner))
        case "augmented_assignment_expression":
            return ("=", target := field("left"), (operator[:-1], target, field("right")))
        case "update_expression":
            return ("=", target := field("argument"), (operator[0], target, 1.0))
        case "binary_expression" | "unary_expression":
            return (operator, *(term_of(each, flow) for each in inner))
        case "if_statement" if not node.child_by_field_name("alternative"):
            return ("if", field("condition"), body("consequence"))
        case "for_in_statement" if not node.child_by_field_name("value"):
            return (f"for {operator}", field("left"), field("right"), body("body"))
        case "for_statement" if len(inner) == 4:
            start, test, step = body("initializer"), body("condition"), field("increment")
            return ("for", start, test, step, body("body"))
        case kind if kind in FUNCTIONS:
            named = [term_of(each, flow) for each in parameters(node)]
            own = [field("name")] if node.child_by_field_name("name") else []
            has_block = child(node, "body").type == "statement_block"
            statements = body("body") if has_block else (("return_statement", field("body")),)
            return ("function", tuple(named), statements, *own)
    return (node.type, *(term_of(each, flow) for each in inner))


def within(term: Term) -> Iterator[Term]:
    """`term`, and all that it is made of."""
    yield term
    if type(term) is tuple:
        for part in term:
            yield from within(part)


def _statements(node: Node, flow: Flow) -> Iterator[Term]:
    if node.type in _GROUPS:
        for part in parts(node):
            yield from _statements(part, flow)
    elif node.type != "variable_declarator" or len(parts(node)) > 1:
        yield term_of(node, flow)
