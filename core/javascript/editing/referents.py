"""What an expression stands for: a part of the input document, or an object written in the text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from mapfold.core.javascript.nodes import (
    arguments_of,
    key_name,
    members,
    method_of,
    parameters,
    receiver_of,
)
from mapfold.core.javascript.scopes import ELEMENT, Binding, Path, bindings_of_name
from mapfold.core.javascript.syntax import CALLABLES, ancestors, text_of, unwrapped

_VISITORS = "forEach map flatMap filter find findIndex findLast findLastIndex some every"
# The parameters of each array method's callback that hold an element.
_ELEMENT_PARAMETERS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(_VISITORS.split(), (0,)),
    **dict.fromkeys(("reduce", "reduceRight"), (1,)),
    **dict.fromkeys(("sort", "toSorted"), (0, 1)),
}
_GIVE_ELEMENTS = frozenset({"filter", "slice", "concat", "sort", "toSorted", "reverse"})
_GIVE_AN_ELEMENT = frozenset({"find", "findLast", "at", "pop", "shift"})
_MOST_STEPS = 60  # Names can be defined by each other.
_MOST_CALLS = 5


class Referent(NamedTuple):
    """A path from `root`, which is a `this` or an object literal."""

    root: Node
    path: Path = ()


def referent_of(node: Node) -> Referent | None:
    return _Tracer().trace(node)


class _Tracer:
    def __init__(self) -> None:
        self._steps = 0

    def trace(self, node: Node | None, path: Path = ()) -> Referent | None:
        self._steps += 1
        if node is None or self._steps > _MOST_STEPS:
            return None
        node = unwrapped(node)
        field = node.child_by_field_name
        match node.type:
            case "this":
                return self._this(node, path)
            case "object" if path:
                return self.trace(members(node).get(path[0] or ""), path[1:])
            case "object":
                return Referent(node)
            case "member_expression" | "subscript_expression":
                key = field("property") or field("index")
                return key and self.trace(field("object"), (key_name(key), *path))
            case "binary_expression" if text_of(field("operator")) in ("||", "??"):
                return self.trace(field("left"), path)
            case "binary_expression" if text_of(field("operator")) == "&&":
                return self.trace(field("right"), path)
            case "call_expression" if method_of(node) in _GIVE_ELEMENTS:
                return self.trace(receiver_of(node), path)
            case "call_expression" if method_of(node) in _GIVE_AN_ELEMENT:
                return self.trace(receiver_of(node), (ELEMENT, *path))
            case "identifier" | "shorthand_property_identifier":
                return self._name(node, path)
        return None

    def _name(self, use: Node, path: Path) -> Referent | None:
        """The latest value before the use comes first. `x = x.a` does not define its own `x`."""
        given = [each for each in bindings_of_name(use) if each.source]
        before = [each for each in given if each.source and each.source.end_byte <= use.start_byte]
        for binding in before[::-1] or given:
            for source, steps in _sources(binding):
                if found := self.trace(source, (*steps, *binding.path, *path)):
                    return found
        return None

    def _this(self, node: Node, path: Path) -> Referent | None:
        """In an array method's callback, `this` is only what the call passes for it."""
        owners = (each for each in ancestors(node) if each.type in CALLABLES)
        owner = next((each for each in owners if each.type != "arrow_function"), None)
        call = owner and _call_taking(owner)
        if not call or method_of(call) not in _ELEMENT_PARAMETERS:
            return Referent(node, path)
        passed = arguments_of(call)[1:] if method_of(call) in _VISITORS.split() else []
        return self.trace(passed[0], path) if passed else None


def _sources(binding: Binding) -> Iterator[tuple[Node | None, Path]]:
    """The expressions that give a binding its value. A parameter's are in its function's calls."""
    if binding.kind != "parameter":
        yield binding.source, ()
        return
    function = next(each for each in ancestors(binding.name) if each.type in CALLABLES)
    position = [*parameters(function)].index(binding.source or function)
    for use in (function, *islice(_uses(function), _MOST_CALLS)):
        if use.parent and use.parent.parent and method_of(use.parent.parent) == "bind":
            use = [*islice(ancestors(use), 2)][-1]
        if call := _call_taking(use):
            if position in _ELEMENT_PARAMETERS.get(method_of(call) or "", ()):
                yield receiver_of(call), (ELEMENT,)
        elif use.parent and use.parent.type == "call_expression":
            yield from ((each, ()) for each in arguments_of(use.parent)[position : position + 1])


def _uses(function: Node) -> Iterator[Node]:
    """Where the name of a function is called, or passed to a call."""
    holder = function.parent or function
    name = function.child_by_field_name("name")
    if holder.type in ("variable_declarator", "assignment_expression"):
        name = holder.named_children[0]
    root = [function, *ancestors(function)][-1]
    if name and name.text:
        for found in re.finditer(re.escape(name.text) + rb"\s*[(),]", root.text or b""):
            start = root.start_byte + found.start()
            use = root.descendant_for_byte_range(start, start + 1)
            if use and use != name and use.type == "identifier" and use.text == name.text:
                yield use


def _call_taking(argument: Node) -> Node | None:
    listed = argument.parent
    return listed.parent if listed and listed.type == "arguments" else None
