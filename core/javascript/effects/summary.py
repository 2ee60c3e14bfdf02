"""What a job's functions provably do. Whatever cannot be proved gets the slow, safe answer.

One thing is taken on trust: a method with a built-in's name, called on data, is that built-in.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from bson import Code
from tree_sitter import Node

from mapfold.core.javascript.builtins import HARMLESS_GLOBALS, REFLECTION
from mapfold.core.javascript.effects.definite_assignment import read_before_assigned
from mapfold.core.javascript.effects.fields import ANY_FIELDS, DocumentUse, FieldsRead, fields_read
from mapfold.core.javascript.effects.flow import Flow
from mapfold.core.javascript.effects.origins import (
    NUMBER,
    TEXT,
    AbstractValue,
    FunctionValue,
    OriginKind,
    Shared,
    value_from,
)
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.names import UnprovableError, resolve
from mapfold.core.javascript.source import function_node
from mapfold.core.javascript.syntax import descendants, text_of
from mapfold.core.values.paths import values_within

_MAX_CHARACTERS = 50_000

_Scope = dict[str, AbstractValue | None]


@dataclass(frozen=True)
class Effects:
    """What a job's functions may read and change. The defaults are for when nothing is proved."""

    read: FieldsRead = ANY_FIELDS
    # Why documents cannot be mapped in separate processes, in words for users.
    state: str | None = None
    # Whether one call of map may see what another left behind.
    documents_share_state: bool = True
    # The fields, at any depth, whose sub-documents may be turned into BSON, which shows the types
    # of their numbers. None is any, or the document itself.
    emitted_fields: frozenset[str] | None = None
    # Whether a key's reduce or finalize may see what map, or another key's, left behind.
    keys_share_state: bool = True
    # They do not, they print nothing, and map changes no built-in.
    keys_are_independent: bool = False
    # Map emits pairs of values that inherit nothing, and prints nothing, so it can be run again.
    emits_plainly: bool = False
    emits_made_objects: bool = True
    map_catches: bool = True
    # Map gives `emit` two arguments, which have no getters and no symbols.
    emits_data: bool = False

    @property
    def fields(self) -> frozenset[str] | None:
        """The top-level fields that map can read, or None if it may see them all."""
        return self.read.named if self.read.use is DocumentUse.NOTHING else None

    @property
    def emits_stored_objects(self) -> bool:
        return self.emitted_fields != frozenset()


def effects_of(functions: Functions) -> Effects:
    texts = [text for text in (functions.reduce, functions.finalize) if text and text.strip()]
    later: list[Node] = []
    try:
        scope = {name: _scope_value(name, value) for name, value in functions.variables.items()}
        later = list(map(_function, texts))
        return _effects(_function(functions.map), later, scope)
    except (UnprovableError, RecursionError) as error:
        doubt = error if isinstance(error, UnprovableError) else "is nested too deeply to follow"
    # Reduce and finalize may then still be seen to use nothing that map could have left.
    flows = _later_flows(later, {}) if later else None
    shares = not flows or any(_globals(flow) - HARMLESS_GLOBALS for flow in flows)
    return Effects(state=f"map {doubt}", keys_share_state=shares)


@lru_cache(maxsize=64)
def is_self_contained(text: str, this_is_document: bool) -> bool:
    """Whether a function's calls print nothing, and neither see nor leave any state."""
    try:
        function = _function(text)
        flow = Flow(function, {}, is_map=this_is_document and function.type != "arrow_function")
    except (UnprovableError, RecursionError):
        return False
    return not (flow.prints or _changed([flow], {}) or _globals(flow) - HARMLESS_GLOBALS)


def _effects(function: Node, later: list[Node], scope: _Scope) -> Effects:
    if function.type == "arrow_function" or "emit" in scope:
        raise UnprovableError("lacks its usual `this` or `emit`")
    flow = Flow(function, scope)
    # Reduce's own flow does not know the objects and functions that map leaves behind.
    leaves = _seen_later(flow.assigned_globals | flow.heap.changed_scope, later, scope)
    flows = None if leaves else _later_flows(later, scope)
    inherits = any(re.search(r"\bcreate\b|__proto__", text_of(each)) for each in flow.functions)
    nodes = (node for each in flow.functions for node in descendants(each))
    within = flow.heap.contents(flow.emitted)
    return Effects(
        read=fields_read(function, flow),
        state=_state(flow, later, scope),
        documents_share_state=bool(_changed([flow], scope)),
        emitted_fields=None if leaves else _emitted_fields(flow),
        keys_share_state=flows is None,
        keys_are_independent=bool(flows) and not any(each.prints for each in flows or ()),
        emits_plainly=flow.emits_pairs and not (flow.prints or inherits),
        emits_made_objects=not within.reachable - within.stored <= {OriginKind.TEXT},
        map_catches=any(node.type == "try_statement" for node in nodes),
        emits_data=flow.emits_pairs,
    )


def _emitted_fields(flow: Flow) -> frozenset[str] | None:
    names = [origin.name for origin in flow.heap.contents(flow.emitted | flow.encoded).stored]
    return None if None in names else frozenset(filter(None, names))


def _later_flows(later: list[Node], scope: _Scope) -> list[Flow] | None:
    """Those of reduce and finalize, unless one call may leave something for another."""
    try:
        flows = [Flow(each, scope, is_map=False) for each in later]
    except (UnprovableError, RecursionError):
        return None
    return None if _changed(flows, scope) else flows


def _globals(flow: Flow) -> set[str]:
    return {name for owner, name in flow.names.values() if not owner}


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


def _function(text: str) -> Node:
    """Any other text runs code as it is compiled, before the first document."""
    if len(text) > _MAX_CHARACTERS or not (function := function_node(text)):
        raise UnprovableError("runs with code that is very long, or is not plainly one function")
    return function


def _scope_value(name: str, value: Any) -> AbstractValue | None:
    if isinstance(value, Code) and value.scope is None:
        return value_from(FunctionValue(_function(str(value))))
    _, *inside = found = list(values_within(value))
    if any(isinstance(item, Code) for item in found):
        return None
    if _is_primitive(value):
        return TEXT if isinstance(value, str) else NUMBER
    # A stored regular expression has no g or y flag, so matching leaves it as it was.
    nested = [] if all(map(_is_primitive, inside)) else [Shared(name)]
    return value_from(Shared(name), within=[OriginKind.TEXT, *nested])


def _is_primitive(value: Any) -> bool:
    return value is None or type(value) in (str, bool, int, float)
