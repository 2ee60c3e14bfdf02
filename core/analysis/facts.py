"""What a map function provably does. Whatever cannot be proved gets the slow, safe answer.

One thing is taken on trust: a method with a built-in's name, called on data, is that built-in.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from bson import Code
from tree_sitter import Node

from mapfold.core.analysis.fields import fields_read
from mapfold.core.analysis.flow import Flow
from mapfold.core.analysis.leftovers import read_before_assigned
from mapfold.core.analysis.library import REFLECTION
from mapfold.core.analysis.names import UnprovableError, resolve
from mapfold.core.analysis.origins import NUMBER, TEXT, Closure, Kind, Shared, Value, value_from
from mapfold.core.js.source import function_node
from mapfold.core.values.syntax import descendants, text_of
from mapfold.core.values.types import Document

_MAX_CHARACTERS = 50_000

_Scope = dict[str, Value | None]


@dataclass(frozen=True)
class MapFacts:
    """`fields` are the top-level fields that map can read, or None if it may see them all.

    `state` is None if documents can be mapped in separate processes, and otherwise tells users why
    not. `emits_stored_objects` is False if no document or sub-document can reach `emit`.
    """

    fields: frozenset[str] | None
    state: str | None
    emits_stored_objects: bool


def analyse(map_text: str, other_texts: Sequence[str], variables: Document) -> MapFacts:
    """`other_texts` are reduce and finalize; `variables` are the scope and system.js."""
    try:
        scope = tuple((name, _scope_value(name, value)) for name, value in variables.items())
        others = tuple(str(text) for text in other_texts if text.strip())
        return _facts(str(map_text), others, scope)
    except UnprovableError as doubt:
        return MapFacts(None, f"map {doubt}", True)
    except RecursionError:
        return MapFacts(None, "map is nested too deeply to follow", True)


@lru_cache(maxsize=64)
def _facts(
    text: str, others: tuple[str, ...], pairs: tuple[tuple[str, Value | None], ...]
) -> MapFacts:
    function, scope = _function(text), dict(pairs)
    if function.type == "arrow_function" or "emit" in scope:
        raise UnprovableError("lacks its usual `this` or `emit`")
    later = [_function(other) for other in others]
    flow = Flow(function, scope)
    state = _state(flow, later, scope)
    emitted = flow.emitted | flow.heap.contents(flow.emitted)
    return MapFacts(fields_read(function, flow.names), state, Kind.STORED in emitted.reachable)


def _state(flow: Flow, later: list[Node], scope: _Scope) -> str | None:
    assigned = flow.assigned_globals
    changed = flow.heap.changed_scope | (assigned & scope.keys())
    for function in flow.functions:
        changed |= assigned & read_before_assigned(function, flow.names)
    if changed:
        return f"map changes the variable {min(changed)}"
    if flow.prints:
        return "map prints, and the log must stay in order"
    if assigned and (seen := _seen_later(assigned, later, scope)):
        return f"map changes the variable {min(seen)}, which reduce or finalize may read"
    return None


def _seen_later(assigned: set[str], later: list[Node], scope: _Scope) -> set[str]:
    """Those of map's globals whose last value reduce or finalize may see."""
    reads: set[str] = set()
    functions = list(later)
    for function in functions:
        words = {text_of(node) for node in descendants(function) if not node.child_count}
        if words & REFLECTION:
            return assigned
        try:
            reads |= read_before_assigned(function, resolve(function))
        except UnprovableError:
            return assigned
        for name in words & scope.keys():
            if (value := scope[name]) is None:
                return assigned
            functions += [
                closure.node for closure in value.closures if closure.node not in functions
            ]
    return assigned & reads


@lru_cache(maxsize=256)
def _function(text: str) -> Node:
    """Any other text runs code as it is compiled, before the first document."""
    if len(text) > _MAX_CHARACTERS or not (function := function_node(text)):
        raise UnprovableError("runs with code that is very long, or is not plainly one function")
    return function


def _scope_value(name: str, value: Any) -> Value | None:
    if isinstance(value, Code) and value.scope is None:
        return value_from(Closure(_function(str(value))))
    _, *inside = found = list(_values_in(value))
    if any(isinstance(item, Code) for item in found):
        return None
    if _is_primitive(value):
        return TEXT if isinstance(value, str) else NUMBER
    # A stored regular expression has no g or y flag, so matching leaves it as it was.
    nested = [] if all(map(_is_primitive, inside)) else [Shared(name)]
    return value_from(Shared(name), within=[Kind.TEXT, *nested])


def _values_in(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values_in(item)


def _is_primitive(value: Any) -> bool:
    return value is None or type(value) in (str, bool, int, float)
