"""The names that can be seen from a place in a syntax tree, which may hold errors."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from mapfold.core.javascript import names
from mapfold.core.javascript.names import NAMES, key_name
from mapfold.core.javascript.syntax import ancestors, parts, text_of

ELEMENT = None  # In a path, the step from an array to any of its elements.
Path = tuple[str | None, ...]

FUNCTIONS = names.FUNCTIONS | {
    "generator_function",
    "generator_function_declaration",
    "method_definition",
}

_LONGEST_PATH = 50
_BLOCKS = frozenset({"statement_block", "for_statement", "for_in_statement", "switch_body"})
_NAMED = frozenset({"function_declaration", "generator_function_declaration", "class_declaration"})
_HOLDS_STATEMENTS = ("_statement", "_clause", "_block", "switch_body", "_case", "_default", "ERROR")


class Binding(NamedTuple):
    """Where a name gets a value: at `path` within `source`, an expression or a parameter.

    `kind` is "function", "variable", "parameter", or "assignment" where nothing is declared.
    """

    name: Node
    kind: str
    source: Node | None = None
    path: Path = ()


def visible_bindings(place: Node) -> Iterator[Binding]:
    """Those of the innermost scope come first."""
    for scope in ancestors(place):
        yield from _bindings_of(scope)


def bindings_of_name(use: Node) -> list[Binding]:
    """A name's declarations, then the assignments to it that can be seen from its use."""
    wanted = use.text
    assigned: list[Binding] = []
    for scope in ancestors(use):
        own = [each for each in _bindings_of(scope) if each.name.text == wanted]
        assigned = [each for each in own if each.kind == "assignment"] + assigned
        if declared := [each for each in own if each.kind != "assignment"]:
            return declared + assigned
    return assigned


def parameters_of(function: Node) -> list[Node]:
    listed = function.child_by_field_name("parameters")
    return parts(listed) if listed else function.children_by_field_name("parameter")


@lru_cache(maxsize=16)
def _bindings_of(scope: Node) -> list[Binding]:
    if scope.type in FUNCTIONS:
        own_name = scope.child_by_field_name("name") if scope.type not in _NAMED else None
        return [
            *(each for node in parameters_of(scope) for each in _bound(node, "parameter", node)),
            *_hoisted(scope.child_by_field_name("body")),
            *_bound(own_name, "function", scope),
        ]
    if scope.type == "catch_clause":
        return list(_bound(scope.child_by_field_name("parameter"), "parameter", None))
    if scope.type in _BLOCKS:
        return list(_lexical(scope))
    return [*_lexical(scope), *_hoisted(scope)] if scope.parent is None else []


def _lexical(block: Node) -> Iterator[Binding]:
    if text_of(block.child_by_field_name("kind")) in ("let", "const"):
        yield from _loop_variables(block)
    for node in block.named_children:
        if node.type == "lexical_declaration":
            yield from _declared(node)
        elif node.type in ("switch_case", "switch_default", "ERROR"):
            yield from _lexical(node)


def _hoisted(body: Node | None) -> Iterator[Binding]:
    pending = body.named_children[::-1] if body else []
    while pending:
        node = pending.pop()
        kind = node.type
        if kind in _NAMED:
            yield from _bound(node.child_by_field_name("name"), "function", node)
        elif kind == "variable_declaration":
            yield from _declared(node)
        elif kind == "assignment_expression":
            left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
            yield from _bound(left, "assignment", right)
        elif kind.endswith(_HOLDS_STATEMENTS):
            if kind == "for_in_statement":
                is_lexical = text_of(node.child_by_field_name("kind")) in ("let", "const")
                yield from () if is_lexical else _loop_variables(node)
            pending += node.named_children[::-1]


def _declared(declaration: Node) -> Iterator[Binding]:
    for declarator in declaration.named_children:
        value = declarator.child_by_field_name("value")
        kind = "function" if value and value.type in FUNCTIONS else "variable"
        yield from _bound(declarator.child_by_field_name("name"), kind, value)


def _loop_variables(loop: Node) -> Iterator[Binding]:
    field = loop.child_by_field_name
    source = field("right") if text_of(field("operator")) == "of" else None
    return _bound(field("left"), "variable" if field("kind") else "assignment", source, (ELEMENT,))


def _bound(
    pattern: Node | None, kind: str, source: Node | None, path: Path = ()
) -> Iterator[Binding]:
    if pattern is None or len(path) > _LONGEST_PATH:
        return
    field = pattern.child_by_field_name
    if pattern.type == "shorthand_property_identifier_pattern":
        yield Binding(pattern, kind, source, (*path, text_of(pattern)))
    elif pattern.type in NAMES:
        yield Binding(pattern, kind, source, path)
    elif pattern.type in ("assignment_pattern", "object_assignment_pattern"):
        yield from _bound(field("left"), kind, source, path)
    elif pattern.type == "pair_pattern":
        name = key_name(field("key") or pattern)
        yield from _bound(field("value"), kind, source if name else None, (*path, name))
    elif pattern.type.endswith("_pattern"):
        inner = (*path, ELEMENT) if pattern.type == "array_pattern" else path
        for part in parts(pattern):
            yield from _bound(part, kind, None if pattern.type == "rest_pattern" else source, inner)
