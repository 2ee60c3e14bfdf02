"""Calls of `emit` with literals, compiled so that those objects are never made.

`emit({day: d}, {ids: [id]})` becomes `$emit0(d, id)`, and resources/js/engine/sites.js makes that
function from the shapes of the two arguments.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

from mapfold.core.javascript.effects.emits import emits_in
from mapfold.core.javascript.nodes import key_name
from mapfold.core.javascript.rewrite import Edit
from mapfold.core.javascript.source import function_node
from mapfold.core.javascript.syntax import child, parts, text_of

_MOST_SITES = 64
_MOST_CHARACTERS = 4000  # Of a literal.
_MOST_DEPTH = 8
_SPECIAL_NAMES = frozenset({"__proto__", "constructor", "$ref"})

# None is any value. A literal is its names, which an array lacks, and the shapes of its parts.
Shape = tuple[list[str] | None, list[Any]] | None


class EmitSites:
    """The calls of `emit` with literals in one map function."""

    def __init__(self, map_text: str) -> None:
        self.shapes: list[tuple[Shape, Shape]] = []
        self._edits: list[Edit] = []
        self._function = function = function_node(map_text)
        for name in emits_in(function)[:_MOST_SITES] if function else ():
            arguments = name.parent and name.parent.child_by_field_name("arguments")
            if arguments and name.next_sibling == arguments and len(parts(arguments)) == 2:
                key, value = parts(arguments)
                shapes = self._flatten(key), self._flatten(value)
                if any(shapes):
                    self._edits.append(_replacing(name, f"$emit{len(self.shapes)}"))
                    self.shapes.append(shapes)

    @property
    def text(self) -> str:
        return json.dumps(self.shapes)

    def edits(self, node: Node) -> Iterator[Edit]:
        """The instrumentation, for wherever map's text stands in the code."""
        function = self._function
        if function and node.type == function.type and node.text == function.text:
            by = node.start_byte - function.start_byte
            for edit in self._edits:
                yield edit._replace(start=edit.start + by, end=edit.end + by)

    def _flatten(self, node: Node, depth: int = 0) -> Shape:
        if depth > _MOST_DEPTH or not _is_plain_literal(node):
            return None
        opening, *between, closing = (each for each in node.children if each.type != "comment")
        dropped = [opening, closing, *(each for each in between[-1:] if each.type == ",")]
        values = []
        for part in parts(node):
            if part.type == "pair":
                dropped += [each for each in part.children if each.type == ":"]
                dropped.append(child(part, "key"))
            values.append(child(part, "value") if part.type == "pair" else part)
        self._edits += [_replacing(each, "") for each in dropped]
        names = list(map(_name_of, parts(node))) if node.type == "object" else None
        return names, [self._flatten(value, depth + 1) for value in values]


def _is_plain_literal(node: Node) -> bool:
    """Whether its text lists all of its parts, in the order that JavaScript gives them."""
    if node.type not in ("object", "array") or node.end_byte - node.start_byte > _MOST_CHARACTERS:
        return False
    inside = parts(node)
    if node.type == "array":
        kinds = [each.type for each in node.children if each.type != "comment"][1:-1]
        has_holes = "," in kinds[::2]
        return bool(inside) and not has_holes and "spread_element" not in kinds
    names = set(map(_name_of, inside))
    is_usual = all(name and not name.isdigit() and name not in _SPECIAL_NAMES for name in names)
    return is_usual and 0 < len(names) == len(inside)


def _name_of(part: Node) -> str:
    """Empty if the text does not spell it."""
    if part.type == "shorthand_property_identifier":
        return text_of(part)
    return (part.type == "pair" and key_name(child(part, "key"))) or ""


def _replacing(node: Node, text: str) -> Edit:
    return Edit(node.start_byte, node.end_byte, text)
