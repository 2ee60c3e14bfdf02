"""What a job's functions provably do. Whatever cannot be proved gets the slow, safe answer.

One thing is taken on trust: a method with a built-in's name, called on data, is that built-in.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from bson import Code
from tree_sitter import Node

from mapfold.core.analysis.fields import fields_read
from mapfold.core.analysis.flow import Flow
from mapfold.core.analysis.folds import Fold, fold_of
from mapfold.core.analysis.leftovers import read_before_assigned
from mapfold.core.analysis.library import REFLECTION
from mapfold.core.analysis.names import UnprovableError, resolve
from mapfold.core.analysis.origins import NUMBER, TEXT, Closure, Kind, Shared, Value, value_from
from mapfold.core.analysis.spellings import WHOLE
from mapfold.core.js.source import function_node
from mapfold.core.values.syntax import descendants, text_of
from mapfold.core.values.types import Document

_MAX_CHARACTERS = 50_000

_Scope = dict[str, Value | None]


@dataclass(frozen=True)
class Facts:
    """`fields` are the top-level fields that map can read, or None if it may see them all.

    `state` is None if documents can be mapped in separate processes, and otherwise tells users why
    not. `emits_stored_objects` is False if no document or sub-document is turned into BSON.
    With `keys_are_independent`, reduce and finalize keep no state and print nothing.
    """

    fields: frozenset[str] | None
    state: str | None
    emits_stored_objects: bool
    keys_are_independent: bool = False
    fold: Fold | None = None


def analyse(map_text: str, other_texts: Sequence[str], variables: Document) -> Facts:
    """`other_texts` are reduce and finalize; `variables` are the scope and system.js."""
    try:
        scope = tuple((name, _scope_value(name, value)) for name, value in variables.items())
        others = tuple(str(text) for text in other_texts if text.strip())
        return _facts(str(map_text), others, scope)
    except UnprovableError as doubt:
        return Facts(None, f"map {doubt}", True)
    except RecursionError:
        return Facts(None, "map is nested too deeply to follow", True)


@lru_cache(maxsize=64)
def _facts(
    text: str, others: tuple[str, ...], pairs: tuple[tuple[str, Value | None], ...]
) -> Facts:
    function, scope = _function(text), dict(pairs)
    if function.type == "arrow_function" or "emit" in scope:
        raise UnprovableError("lacks its usual `this` or `emit`")
    later = [_function(other) for other in others]
    flow = Flow(function, scope)
    state = _state(flow, later, scope)
    facts = Facts(fields_read(function, flow.names), state, _shows_stored_types(flow, later, scope))
    try:
        # Reduce's own flow does not know the objects and functions that map leaves behind.
        if _seen_later(flow.assigned_globals | flow.heap.changed_scope, later, scope):
            return facts
        flows = [Flow(each, scope, is_map=False) for each in later]
        if not flows or _changed(flows, scope) or any(each.prints for each in flows):
            return facts
        fold = fold_of(flows[0])
    except (UnprovableError, RecursionError):
        return facts
    if fold and flow.heap.contents(flow.emitted).reachable - {Kind.STORED, Kind.TEXT}:
        fold = replace(fold, checks_other_fields=True)
    return replace(facts, keys_are_independent=True, fold=fold if _may_fold(flow, fold) else None)


def _shows_stored_types(flow: Flow, later: list[Node], scope: _Scope) -> bool:
    """Whether a stored object may be encoded, by map or by a later stage that map leaves it to."""
    if _seen_later(flow.assigned_globals | flow.heap.changed_scope, later, scope):
        return True
    encoded = flow.emitted | flow.encoded
    return Kind.STORED in (encoded | flow.heap.contents(encoded)).reachable


def _may_fold(flow: Flow, fold: Fold | None) -> bool:
    """Folding may have to start again, and reads a value's fields without copying it first."""
    inherits = any(re.search(r"\bcreate\b|__proto__", text_of(each)) for each in flow.functions)
    # Copying would refuse some objects, and a map that catches the error goes on without them.
    tries = any(n.type == "try_statement" for each in flow.functions for n in descendants(each))
    misses_errors = tries and fold and WHOLE not in dict(fold.kinds)
    return flow.emits_pairs and not (flow.prints or inherits or misses_errors)


def _changed(flows: list[Flow], scope: _Scope) -> set[str]:
    """The variables by which one call of these functions may affect another."""
    assigned = {name for flow in flows for name in flow.assigned_globals}
    changed = assigned & scope.keys()
    for flow in flows:
        changed |= flow.heap.changed_scope
        for function in flow.functions:
            changed |= assigned & read_before_assigned(function, flow.names)
    return changed


def _state(flow: Flow, later: list[Node], scope: _Scope) -> str | None:
    assigned = flow.assigned_globals
    if changed := _changed([flow], scope):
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
