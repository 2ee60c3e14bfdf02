"""Rows of field, operator and value, and the filter that they stand for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from msgspec import Struct

from mapfold.core.insight.builders.columns import column_clause, has_path
from mapfold.core.insight.builders.comparisons import OPERATORS, equal, is_test
from mapfold.core.values.types import MISSING, Document

_RANGES = {"$gt", "$gte", "$lt", "$lte"}
_NEGATIONS = {"$ne", "$nin", "missing", "lacks"}


@dataclass(frozen=True)
class FieldCondition:
    """`column` has the field's names if no path can spell them. `path` is then only its label."""

    path: str
    operator: str = "$eq"
    value: Any = MISSING
    column: tuple[str, ...] = ()


class Verbatim(Struct, frozen=True):
    """A part of a filter that no row can say. It is kept as it is."""

    filter: Document


class ConditionGroup(Struct, frozen=True):
    """Joined conditions. With `same_element`, one element of an array must meet all on it."""

    items: tuple[Item, ...] = ()
    joiner: str = "$and"
    same_element: bool = True


Item = FieldCondition | Verbatim | ConditionGroup


JOINERS = {"$and": "all", "$or": "any", "$nor": "none"}


def to_filter(group: ConditionGroup, arrays: Collection[str] = ()) -> Document:
    """`arrays` are the paths of the fields that hold arrays."""
    if group.joiner == "$and":
        return conjunction(clauses_of(group, arrays))
    parts = [part for item in group.items if (part := to_filter(_as_group(item), arrays))]
    if group.joiner == "$or" and len(parts) == 1:
        return parts[0]
    return {group.joiner: parts} if parts else {}


def clause_for(path: str | tuple[str, ...], condition: Any) -> Document:
    """The filter for a value at a path, or for operators such as `{"$gt": 1}`."""
    names = path.split(".") if isinstance(path, str) else path
    if not has_path(tuple(names)):
        found: Any = "$$ROOT"  # No dotted path can name such a field.
        for name in names:
            if type(found) is dict and name.isdecimal():
                element = {"$arrayElemAt": [found, int(name)]}
                field = {"$getField": {"field": name, "input": found}}
                found = {"$cond": [{"$isArray": found}, element, field]}
            else:
                found = {"$getField": {"field": {"$literal": name}, "input": found}}
        if condition is MISSING:
            return {"$expr": {"$eq": [{"$type": found}, "missing"]}}
        return {"$expr": {"$eq": [found, {"$literal": condition}]}}
    if condition is MISSING or condition is None:
        return _clause(FieldCondition(".".join(names), "null" if condition is None else "missing"))
    is_operators = isinstance(path, str) and is_test(condition)
    return {".".join(names): condition if is_operators else equal(condition)}


def conjunction(clauses: list[Document]) -> Document:
    """One filter that requires all the clauses, as briefly as it can be written."""
    merged: Document = {}
    for clause in clauses:
        for name, test in clause.items():
            earlier = merged.get(name, MISSING)
            if name == "$and" and type(test) is list:
                merged[name] = [*merged.get(name, []), *test]
            elif earlier is MISSING:
                merged[name] = test
            elif _can_merge(name, earlier, test):
                merged[name] = earlier | test
            else:
                merged["$and"] = [*merged.get("$and", []), {name: test}]
    return merged


def shared_arrays(group: ConditionGroup, arrays: Collection[str]) -> list[str]:
    """The arrays for which `same_element` makes a difference."""
    bundles = _bundles(group, arrays) if group.joiner == "$and" else {}
    return sorted({array for array, _ in bundles})


def _can_merge(name: str, earlier: Any, test: Any) -> bool:
    if name.startswith("$") or not (is_test(earlier) and is_test(test)):
        return False
    return not earlier.keys() & test.keys()


def _as_group(item: Item) -> ConditionGroup:
    return item if isinstance(item, ConditionGroup) else ConditionGroup((item,))


def _bundles(
    group: ConditionGroup, arrays: Collection[str]
) -> dict[tuple[str, bool], list[FieldCondition]]:
    """The conditions to test on one element, by array and by whether they test its fields.

    "tags is a, and tags is b" cannot hold of one element, so it is left to mean that both are
    there. Conditions that all deny something are left to mean that no element has it.
    """
    by_path = defaultdict(list)
    for item in group.items:
        if isinstance(item, FieldCondition) and not item.column:
            by_path[item.path].append(item)
    bundles: dict[tuple[str, bool], list[FieldCondition]] = defaultdict(list)
    for path, conditions in by_path.items():
        around = [array for array in arrays if f"{path}.".startswith(f"{array}.")]
        array = min(around, key=len, default="")
        if array and path.removeprefix(f"{array}.").partition(".")[0].isdecimal():
            continue  # A position already names one element.
        if array == path or len(conditions) > 1:
            conditions = [c for c in conditions if c.operator in _RANGES or _is_day(c)]
        if array:
            bundles[array, array != path] += conditions
    return {
        key: bundle
        for key, bundle in bundles.items()
        if (len(bundle) > 1 or any(map(_is_day, bundle)))
        and not all(condition.operator in _NEGATIONS for condition in bundle)
        and (key[1] or "$and" not in conjunction([_clause(c) for c in bundle]))
    }


def _is_day(condition: FieldCondition) -> bool:
    return condition.operator == "day" and isinstance(condition.value, datetime)


def _clause(condition: FieldCondition) -> Document:
    test = OPERATORS[condition.operator].write(condition.value)
    return column_clause(condition.column, test) if condition.column else {condition.path: test}


def clauses_of(group: ConditionGroup, arrays: Collection[str]) -> list[Document]:
    bundles = _bundles(group, arrays) if group.same_element else {}
    keys = {id(condition): key for key, bundle in bundles.items() for condition in bundle}
    clauses = []
    for item in group.items:
        if isinstance(item, ConditionGroup):
            clauses.append(to_filter(item, arrays))
        elif isinstance(item, Verbatim):
            clauses.append(item.filter)
        elif id(item) not in keys:
            clauses.append(_clause(item))
        elif bundle := bundles.pop(keys[id(item)], None):
            clauses.append(_element_clause(keys[id(item)][0], bundle, arrays))
    return clauses


def _element_clause(array: str, bundle: list[FieldCondition], arrays: Collection[str]) -> Document:
    if bundle[0].path == array:
        return {array: {"$elemMatch": conjunction([_clause(c) for c in bundle])[array]}}
    prefix = f"{array}."
    inner = ConditionGroup(tuple(replace(c, path=c.path.removeprefix(prefix)) for c in bundle))
    nested = [path.removeprefix(prefix) for path in arrays if path.startswith(prefix)]
    return {array: {"$elemMatch": to_filter(inner, nested)}}
