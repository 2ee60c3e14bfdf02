"""SQL that every match of a filter passes, so that SQLite can rule out the rest unparsed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from bson import Int64, ObjectId

from mapfold.core.query.filters import All, Clause, Either, Filter
from mapfold.core.store.batches import SqlCondition, is_addressable, json_path
from mapfold.core.values.stored import encode

_MOST_TERMS = 12
_MOST_LEVELS = 8
_SIDES = {"$eq": (-1, 1), "$gt": (-1,), "$gte": (-1,), "$lt": (1,), "$lte": (1,)}


def pushed_down(tree: Filter) -> SqlCondition:
    condition = _condition(tree, _MOST_LEVELS)
    return condition if condition and len(condition.parameters) < 200 else SqlCondition()


def _condition(tree: Filter, levels: int) -> SqlCondition | None:
    match tree:
        case All(parts) if levels:
            conditions = (_condition(part, levels - 1) for part in parts[:_MOST_TERMS])
            return _joined("AND", [each for each in conditions if each])
        case Either(parts) if levels and len(parts) <= _MOST_TERMS:
            return _joined("OR", [_condition(part, levels - 1) for part in parts])
        case Clause(operator="$in", operand=values) if len(values) <= _MOST_TERMS:
            return _joined("OR", [_mentions(value) for value in values])
        case Clause(operator=operator, operand=value) if operator in _SIDES:
            return (_mentions(value) if operator == "$eq" else None) or _near(tree)
    return None


def _joined(word: str, conditions: Sequence[SqlCondition | None]) -> SqlCondition | None:
    known = [each for each in conditions if each]
    if not known or len(known) < len(conditions):
        return None
    sql = f" {word} ".join(each.sql for each in known)
    return SqlCondition(f"({sql})", tuple(value for each in known for value in each.parameters))


def _mentions(value: Any) -> SqlCondition | None:
    """These values have one spelling, which must then occur somewhere in the document's text."""
    if type(value) in (ObjectId, datetime) or (type(value) is str and value.isprintable()):
        return SqlCondition("instr(body, ?)", (encode(value),))
    return None


def _near(clause: Clause) -> SqlCondition | None:
    """Only plain numbers and text are judged. Arrays, longs and decimals are left to Python."""
    number = clause.operand
    is_plain = type(number) in (int, Int64, float) and math.isfinite(number)
    if not is_plain or not all(map(is_addressable, clause.path)):
        return None
    path, sides = json_path(*clause.path), _SIDES[clause.operator]
    margin = abs(number) * 1e-9 + 1e-300  # SQLite may misread a double's last digits.
    tests = " AND ".join(f"body ->> ? {'>=' if side < 0 else '<='} ?" for side in sides)
    sql = f"CASE WHEN json_type(body, ?) IN ('integer', 'real', 'text') THEN {tests} ELSE 1 END"
    bounds = [each for side in sides for each in (path, number + side * margin)]
    return SqlCondition(sql, (path, *bounds))
