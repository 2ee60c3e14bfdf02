"""The scopes of a syntax tree, which may hold errors, and the names that each declares."""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from mapfold.core.javascript.nodes import key_name, parameters, pattern_key
from mapfold.core.javascript.syntax import CALLABLES, NAMES, ancestors, parts, text_of

ELEMENT = None  # In a path, the step from an array to any of its elements.
Path = tuple[str | None, ...]


LOCALS = ("variable", "function")  # The kinds of binding that a statement declares.

_LONGEST_PATH = 50
_BLOCKS = frozenset({"statement_block", "for_statement", "for_in_statement", "switch_body"})
_SCOPES = CALLABLES | _BLOCKS | {"catch_clause", "program", "ERROR"}
_NAMED = frozenset({"function_declaration", "generator_function_declaration"})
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


def declaring_scope(name: str, place: Node) -> Node | None:
    """The function or block around `place` that declares a name. A global has none."""
    for scope in [*ancestors(place)][:-1]:
        for each in _bindings_of(scope):
            if each.kind != "assignment" and text_of(each.name) == name:
                return scope
    return None


def declared_names(scope: Node, kinds: Container[str] = ("parameter", *LOCALS)) -> list[str]:
    """Those of a function, a block, a loop or a `catch`, without a function's own name."""
    own = (each for each in _bindings_of(scope) if each.kind in kinds and each.source != scope)
    return [text_of(each.name) for each in own]


def _bindings_of(node: Node) -> list[Binding]:
    return _scope_bindings(node) if node.type in _SCOPES else []


@lru_cache(maxsize=64)
def _scope_bindings(scope: Node) -> list[Binding]:
    if scope.type in CALLABLES:
        own_name = scope.child_by_field_name("name") if scope.type not in _NAMED else None
        return [
            *(each for node in parameters(scope) for each in _bound(node, "parameter", node)),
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
            yield from declared_by(node)
        elif node.type == "class_declaration":
            yield from _bound(node.child_by_field_name("name"), "function", node)
        elif node.type in ("switch_case", "switch_default", "ERROR"):
            yield from _lexical(node)


def _hoisted(body: Node | None) -> Iterator[Binding]:
    pending = body.named_children[::-1] if body and body.type not in CALLABLES else []
    while pending:
        node = pending.pop()
        kind = node.type
        if kind in _NAMED:
            yield from _bound(node.child_by_field_name("name"), "function", node)
        elif kind == "variable_declaration":
            yield from declared_by(node)
        elif kind == "assignment_expression":
            left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
            yield from _bound(left, "assignment", right)
        elif kind.endswith(_HOLDS_STATEMENTS):
            if kind == "for_in_statement":
                is_lexical = text_of(node.child_by_field_name("kind")) in ("let", "const")
                yield from () if is_lexical else _loop_variables(node)
            pending += node.named_children[::-1]


def declared_by(declaration: Node) -> Iterator[Binding]:
    for declarator in declaration.named_children:
        value = declarator.child_by_field_name("value")
        kind = "function" if value and value.type in CALLABLES else "variable"
        yield from _bound(declarator.child_by_field_name("name"), kind, value)


def _loop_variables(loop: Node) -> Iterator[Binding]:
    field = loop.child_by_field_name
    source = field("right") if text_of(field("operator")) == "of" else None
    return _bound(field("left"), "variable" if field("kind") else "assignment", source, (ELEMENT,))


def _bound(
    pattern: Node | None, kind: str, source: Node | None, path: Path = ()
) -> Iterator[Binding]:
    """The names in a pattern, in the order of the text."""
    pending = [(pattern, source, path)]
    while pending:
        node, source, path = pending.pop()
        if node is None:
            continue
        if len(path) > _LONGEST_PATH:
            source, path = None, ()
        field = node.child_by_field_name
        if node.type == "shorthand_property_identifier_pattern":
            yield Binding(node, kind, source, (*path, text_of(node)))
        elif node.type in NAMES:
            yield Binding(node, kind, source, path)
        elif node.type in ("assignment_pattern", "object_assignment_pattern"):
            pending.append((field("left"), source, path))
        elif node.type == "pair_pattern":
            name = key_name(pattern_key(node))
            pending.append((field("value"), source if name else None, (*path, name)))
        elif node.type.endswith("_pattern"):
            path = (*path, ELEMENT) if node.type == "array_pattern" else path
            source = None if node.type == "rest_pattern" else source
            pending += [(part, source, path) for part in reversed(parts(node))]
