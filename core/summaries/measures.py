"""How each measure is accumulated, merged with other groups', and finished."""

from __future__ import annotations

from typing import Any

from mapfold.core.summaries.choices import Measure
from mapfold.core.summaries.expressions import (
    Stages,
    has_type,
    is_null,
    or_null,
    when,
    working_field,
)
from mapfold.core.summaries.formulas import Formula
from mapfold.core.values.types import Document

MEASURES = {
    "count": "count",
    "sum": "sum",
    "mean": "mean",
    "median": "median",
    "min": "minimum",
    "max": "maximum",
    "distinct": "distinct count",
    "share": "share of total",
    "share_within": "share of group",
}
SHARES = ("share", "share_within")
WITHOUT_FIELD = ("count", *SHARES)

_JOINING = {"$push": "$concatArrays", "$addToSet": "$setUnion"}


def needed_types(measure: Measure) -> list[tuple[str, str]]:
    """The fields that it reads, each with the type that it needs, or "" for any."""
    if measure.formula:
        return Formula(measure.formula).fields
    kind = "" if measure.kind in ("count", "distinct") else measure.type
    return [(measure.path, kind)] if measure.path else []


def accumulators(name: str, measure: Measure, *, is_merged: bool) -> Document:
    """The fields of a `$group`. If its groups are to be merged, a mean stays a sum and a count."""
    if not (measure.path or measure.formula):
        return {name: {"$sum": 1}}
    value = Formula(measure.formula).expression if measure.formula else f"${measure.path}"
    match measure.kind:
        case "count":
            return {name: {"$sum": when(is_null(value), 0, 1)}}
        case "mean" if is_merged:
            count = {"$sum": when(has_type(value, "number"), 1, 0)}
            return {name: {"$sum": value}, working_field(name, "count"): count}
        case "mean":
            return {name: {"$avg": value}}
        case "median":
            return {name: {"$push": when(has_type(value, "number"), value, "$$REMOVE")}}
        case "min" | "max":
            return {name: {f"${measure.kind}": when(has_type(value, measure.type), value)}}
        case "distinct":
            return {name: {"$addToSet": value}}
    return {name: {"$sum": value}}


def merging(key: Any, accumulated: Document, extra: Document | None = None) -> Stages:
    """The stages that merge groups by a coarser key, given the accumulators that made them."""
    group, joined = {"_id": key}, {}
    for name, (operator,) in accumulated.items():
        group[name] = {"$push" if operator in _JOINING else operator: f"${name}"}
        if operator in _JOINING:
            step = {_JOINING[operator]: ["$$value", "$$this"]}
            joined[name] = {"$reduce": {"input": f"${name}", "initialValue": [], "in": step}}
    return [{"$group": group | (extra or {})}, *([{"$set": joined}] if joined else [])]


def finishing(measures: dict[str, Measure], *, is_merged: bool) -> Stages:
    """The stage that turns what was accumulated into results. A share needs its total first."""
    results = {}
    for name, measure in measures.items():
        value = f"${name}"
        if measure.kind == "mean" and is_merged:
            results[name] = _ratio(value, f"${working_field(name, 'count')}")
        elif measure.kind == "median":
            results[name] = _median(value)
        elif measure.kind == "distinct":
            results[name] = {"$size": {"$setDifference": [value, [None]]}}
        elif measure.kind in SHARES:
            total = f"${working_field(name, 'total')}"
            results[name] = _ratio({"$multiply": [value, 100]}, total)
    return [{"$set": results}] if results else []


def value_if_empty(measure: Measure) -> int | None:
    return None if measure.kind in ("mean", "median", "min", "max") else 0


def _ratio(value: Any, divisor: str) -> Document:
    return when({"$eq": [divisor, 0]}, None, {"$divide": [value, divisor]})


def _median(values: str) -> Document:
    """The middle value, or the mean of the middle two. `$median` gives neither for certain."""
    middle = {"$divide": [{"$subtract": [{"$size": values}, 1]}, 2]}
    pair = [or_null({"$arrayElemAt": ["$$sorted", {side: middle}]}) for side in ("$floor", "$ceil")]
    ordered = {"$sortArray": {"input": values, "sortBy": 1}}
    return {"$let": {"vars": {"sorted": ordered}, "in": {"$avg": pair}}}
