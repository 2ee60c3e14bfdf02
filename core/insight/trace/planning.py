"""How little a trace can read and keep, and still give the run's answer."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from bson import Code, Int64, ObjectId
from tree_sitter import Node

from mapfold.core.analysis.facts import analyse
from mapfold.core.analysis.library import GLOBALS, REFLECTION
from mapfold.core.analysis.names import Variable, key_name, member_name, resolve
from mapfold.core.analysis.variables import assignment_targets, names_in
from mapfold.core.js.source import as_expression, function_node
from mapfold.core.mapreduce.task import Functions
from mapfold.core.store.batches import cuttable
from mapfold.core.values.syntax import child, descendants, parse, parts, text_of
from mapfold.core.values.types import Document

_QUERYABLE = (str, ObjectId, bool, int, Int64, float, datetime)
_PRIMITIVES = (type(None), str, bool, int, float)
# JavaScript finds these in values that are no documents, where a query does not.
_MEMBERS = {"length", "str", "source", "flags", "floatApprox", "top", "bottom", "t", "i", "len"}


@dataclass(frozen=True)
class TracePlan:
    """`fields` are those to read, or None for all. Only documents `among` these can feed the key.

    `with_other_keys` is whether their reduce and finalize calls may leave something for this one.
    """

    fields: frozenset[str] | None
    among: Document | None
    map_keeps_state: bool
    with_other_keys: bool


def plan_trace(functions: Functions, key: Any, *, is_limited: bool) -> TracePlan:
    later = [text for text in (functions.reduce, functions.finalize) if text and _can_run(text)]
    facts = analyse(functions.map, later, functions.variables)
    with_other_keys = any(_may_keep_state(text, functions, bool(facts.state)) for text in later)
    among = None if facts.state or with_other_keys or is_limited else _condition(functions, key)
    return TracePlan(cuttable(facts.fields), among, bool(facts.state), with_other_keys)


def _can_run(source: str) -> bool:
    return not parse("0, " + as_expression(source)).has_error


def _may_keep_state(source: str, functions: Functions, map_keeps_state: bool) -> bool:
    function = function_node(source)
    if not function or (names := names_in(function)) is None:
        return True
    changed = {each for target in assignment_targets(function) for each in descendants(target)}
    for node, (owner, name) in names.items():
        is_own_name = owner is not None and owner == function.child_by_field_name("name")
        if name in REFLECTION or name == "arguments" or is_own_name:
            if node != owner:
                return True
        elif owner is None:
            is_constant = type(functions.variables.get(name)) in _PRIMITIVES
            if node in changed or not is_constant or (map_keeps_state and name not in GLOBALS):
                return True
    return False


def _condition(functions: Functions, key: Any) -> Document | None:
    """A query that each document with this key passes, where keys copy untouched fields."""
    function = function_node(functions.map)
    assert function  # It provably keeps no state.
    names = resolve(function)
    if any(isinstance(functions.variables.get(name), Code) for _, name in names.values()):
        return None
    mentions = {node for node, variable in names.items() if variable == Variable(function, "this")}
    choices, firsts = [], set()
    for emit in (node for node, variable in names.items() if variable == (None, "emit")):
        choice = {}
        for node, value in _parts_of_key(_key_of(emit), key):
            if (
                type(value) in _QUERYABLE
                and (path := _path(node))
                and names[_root(node)][0] == function
            ):
                choice[".".join(path)] = value
                firsts.add(path[0])
                mentions.discard(_root(node))
        choices.append(choice)
    # Anything else that reaches one of those fields might change it.
    for access in (mention.parent for mention in mentions):
        if not access or access.type != "member_expression":
            return None
        if member_name(access) in firsts:
            return None
    return {"$or": choices} if choices and all(choices) else None


def _parts_of_key(node: Node | None, key: Any) -> list[tuple[Node, Any]]:
    """Expressions, each with the value that it must have for `node` to give this key."""
    if not node or node.type != "object":
        return [(node, key)] if node else []
    pairs = {key_name(child(pair, "key")): pair for pair in parts(node) if pair.type == "pair"}
    if type(key) is not dict or None in pairs or len(pairs) != len(parts(node)):
        return []
    return [(child(pair, "value"), key.get(name)) for name, pair in pairs.items()]


def _key_of(emit: Node) -> Node | None:
    call = emit.parent
    if not call or call.type != "call_expression":
        return None
    return next(iter(parts(child(call, "arguments"))), None)


def _root(node: Node) -> Node:
    while inner := node.child_by_field_name("object"):
        node = inner
    return node


def _path(node: Node) -> list[str] | None:
    path: list[str] = []
    while node.type == "member_expression":
        path.insert(0, text_of(child(node, "property")))
        node = child(node, "object")
    is_plain = not _MEMBERS.intersection(path[1:]) and "$" not in "".join(path)
    return path if path and is_plain and node.type == "this" else None
