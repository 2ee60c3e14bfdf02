"""A condition on a column, as a filter. It works for names that no dotted path can spell."""

from __future__ import annotations

import math
from typing import Any, cast

from bson import Regex
from msgspec import Struct

from mapfold.core.browsing.cells import Column, plain_text
from mapfold.core.insight.builders.comparisons import OPERATORS, is_test
from mapfold.core.query.context import Context
from mapfold.core.query.filters import Filter
from mapfold.core.query.language import parse_filter
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.values.types import MISSING, Document, is_number, type_name
from mapfold.core.watch import Watch

_ITEM = "$$this"
_DENIED = {"$ne": "$eq", "$nin": "$in"}
_CAPTION_LENGTH = 40


class ColumnCondition(Struct, frozen=True):
    """`operator` is one of the query builder's."""

    column: Column
    operator: str
    value: Any = None

    @classmethod
    def equal_to(cls, column: Column, value: Any) -> ColumnCondition:
        if value is MISSING or value is None:
            return cls(column, "null" if value is None else "missing")
        return cls(column, "$eq", value)

    @property
    def caption(self) -> str:
        operator = OPERATORS[self.operator]
        operand = "" if operator.operand == "none" else plain_text(self.value, _CAPTION_LENGTH)
        return f"{short_name(self.column)} {operator.caption} {operand}".strip()

    def clause(self) -> Document:
        test = OPERATORS[self.operator].write(self.value)
        if has_path(self.column):
            return {".".join(self.column): test}
        return {"$expr": _passes(field_expression(self.column), test)}

    def parsed(self, watch: Watch) -> Filter:
        """Raises `Error` for a value that the operator cannot take, such as a broken pattern."""
        no_file = cast(WorkspaceFile, None)  # Such a clause reads no collection.
        return parse_filter(self.clause(), Context(no_file, "", watch))


def short_name(column: Column) -> str:
    """Without the `_id` or `value` that begins most names in a result."""
    return ".".join(column[1:] if column[1:] and column[0] in ("_id", "value") else column)


def has_path(column: Column) -> bool:
    return all(name and "." not in name and name[0] != "$" for name in column)


def field_expression(column: Column) -> Any:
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
