"""How little a trace can read and keep, and still give the run's answer."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from bson import Code, Int64, ObjectId

from mapfold.core.javascript.effects.emits import fields_for_key
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.program import program_of
from mapfold.core.javascript.source import as_expression, function_node
from mapfold.core.javascript.syntax import parse
from mapfold.core.store.batches import extractable
from mapfold.core.values.paths import values_within
from mapfold.core.values.types import Document

_QUERYABLE = (str, ObjectId, bool, int, Int64, float, datetime)


@dataclass(frozen=True)
class TracePlan:
    """What a trace must read and call.

    `fields` are those to read, or None for all. Only documents `among` these can feed the key.
    `with_other_keys` is whether their reduce and finalize calls may leave something for this one.
    """

    fields: frozenset[str] | None
    among: Document | None
    map_keeps_state: bool
    with_other_keys: bool


def plan_trace(functions: Functions, key: Any, *, can_narrow: bool) -> TracePlan:
    reduce, finalize = (
        each if _can_run(each) else "" for each in (functions.reduce, functions.finalize)
    )
    effects = program_of(replace(functions, reduce=reduce or "", finalize=finalize)).effects
    with_other_keys = effects.keys_share_state and bool(reduce or finalize)
    is_narrowed = can_narrow and not (effects.state or with_other_keys)
    among = _condition(functions, key) if is_narrowed else None
    return TracePlan(extractable(effects.fields), among, bool(effects.state), with_other_keys)


def _can_run(source: str | None) -> bool:
    return bool(source) and not parse(f"0, {as_expression(source or '')}").has_error


def _condition(functions: Functions, key: Any) -> Document | None:
    """A query that each document with this key passes, where keys copy untouched fields."""
    function = function_node(functions.map)
    assert function  # It provably keeps no state.
    values = values_within(functions.variables)
    if any("emit" in value for value in values if isinstance(value, Code)):
        return None
    choices = [
        {path: value for path, value in choice.items() if type(value) in _QUERYABLE}
        for choice in fields_for_key(function, key) or ()
    ]
    return {"$or": choices} if choices and all(choices) else None
