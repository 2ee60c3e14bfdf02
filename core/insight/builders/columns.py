"""A filter's test of a column. It works for names that no dotted path can spell."""

from __future__ import annotations

import math
from typing import Any

from bson import Regex

from mapfold.core.insight.builders.comparisons import is_test
from mapfold.core.values.types import Document, is_number, type_name

_ITEM = "$$this"
_DENIED = {"$ne": "$eq", "$nin": "$in"}


def column_clause(column: tuple[str, ...], test: Any) -> Document:
    if has_path(column):
        return {".".join(column): test}
    return {"$expr": _passes(field_expression(column), test)}


def has_path(column: tuple[str, ...]) -> bool:
    return all(name and "." not in name and name[0] != "$" for name in column)


def field_expression(column: tuple[str, ...]) -> Any:
    found: Any = "$$ROOT"
    for name in column:
        found = {"$getField": {"field": {"$literal": name}, "input": found}}
    return found


def _passes(field: Any, test: Any) -> Document:
    """The expression that means what `{path: test}` does."""
    tests = test if is_test(test) else {"$regex" if type(test) is Regex else "$eq": test}
    parts = [_holds(field, name, operand) for name, operand in tests.items()]
    return parts[0] if len(parts) == 1 else {"$and": parts}


def _holds(field: Any, name: str, operand: Any) -> Document:
    if name == "$not":
        return {"$not": [_passes(field, operand)]}
    if name in _DENIED:
        return {"$not": [_holds(field, _DENIED[name], operand)]}
    if name == "$exists":
        return {"$ne" if operand else "$eq": [{"$type": field}, "missing"]}
    if name == "$type":  # In a list, a missing field would turn into null.
        return {"$and": [_holds(field, "$exists", True), _holds(field, "$eq", None)]}
    # A filter tests a value, and also each of its elements.
    items = {"$concatArrays": [[field], {"$cond": [{"$isArray": field}, field, []]}]}
    return {"$anyElementTrue": [{"$map": {"input": items, "in": _item_test(name, operand)}}]}


def _item_test(name: str, operand: Any) -> Document:
    if name == "$regex":
        return {
            "$cond": [_is("string"), {"$regexMatch": {"input": _ITEM, "regex": operand}}, False]
        }
    compared = {name: [_ITEM, {"$literal": operand}]}
    if name in ("$eq", "$in"):
        return compared
    # An expression orders all types, and puts NaN first. A filter compares only like with like.
    if is_number(operand):
        return {"$and": [{"$isNumber": _ITEM}, {"$gte": [_ITEM, -math.inf]}, compared]}
    return {"$and": [_is(type_name(operand)), compared]}


def _is(kind: str) -> Document:
    return {"$eq": [{"$type": _ITEM}, kind]}
