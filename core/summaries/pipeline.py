"""A summary as one aggregation pipeline, whose rows are its answer."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from mapfold.core.insight.builders.comparisons import OPERATORS
from mapfold.core.insight.builders.conditions import conjunction
from mapfold.core.javascript.literal import parse_literal
from mapfold.core.summaries import pivot
from mapfold.core.summaries.choices import Summary
from mapfold.core.summaries.columns import Columns, columns_of
from mapfold.core.summaries.expressions import Stages, working_field
from mapfold.core.summaries.grouping import GroupStages
from mapfold.core.summaries.keys import group_label, labels_of
from mapfold.core.summaries.measures import SHARES, finishing
from mapfold.core.values.types import Document


def pipeline_of(summary: Summary, *, with_pivot_values: bool = False) -> Stages:
    """Raises `Error` for a query, a formula or a value that cannot be read."""
    columns, grouping = columns_of(summary), GroupStages(summary)
    stages = grouping.stages()
    if of_keys := key_filter(summary):
        stages.append({"$match": of_keys})
    if columns.pivot:
        stages += pivot.with_totals(columns, grouping.accumulated)
    stages += _share_totals(columns) + finishing(columns.measures, is_merged=grouping.is_merged)
    if columns.pivot:
        stages += pivot.as_rows(columns) + pivot.headings()
    if kept := _filter(summary, columns.measures):
        stages.append(
            {"$match": {"$or": [{pivot.IS_TOTAL: True}, kept]} if columns.pivot else kept}
        )
    stages += _ordered(summary, columns)
    labels = {name: group_label(columns.keys[name], f"$_id.{name}") for name in columns.row_keys}
    if columns.pivot:
        is_partial = bool(kept or summary.top)
        return stages + pivot.spread(
            columns, labels, is_partial=is_partial, with_values=with_pivot_values
        )
    return [*stages, {"$project": {"_id": 0, **labels, **{n: f"${n}" for n in columns.measures}}}]


def key_filter(summary: Summary) -> Document:
    """The tests of the groups' `_id`. They come before shares and totals, as a query does."""
    return _filter(summary, columns_of(summary).keys, "_id.")


def _filter(summary: Summary, names: Collection[str], prefix: str = "") -> Document:
    keys, clauses = columns_of(summary).keys, []
    for each in (each for each in summary.filters if each.column in names):
        labels = labels_of(keys[each.column]) if each.column in keys else []
        value = _numbered(parse_literal(each.value), labels)
        clauses.append({prefix + each.column: OPERATORS[each.operator].write(value)})
    return conjunction(clauses)


def _numbered(value: Any, labels: list[str]) -> Any:
    """A label such as Monday, as the number by which its group goes."""
    if type(value) is list:
        return [_numbered(each, labels) for each in value]
    return labels.index(value) + 1 if value in labels else value


def _outer(columns: Columns) -> Document:
    """What the groups that differ only in their last key have in common."""
    return {name: f"$_id.{name}" for name in columns.row_keys[:-1]}


def _share_totals(columns: Columns) -> Stages:
    stages = []
    for name, measure in columns.measures.items():
        if measure.kind in SHARES:
            is_within = measure.kind == "share_within"
            outer = "$_id.row" if columns.pivot else _outer(columns)
            value = pivot.whole(f"${name}", of_row=is_within) if columns.pivot else f"${name}"
            partition = {"partitionBy": outer} if is_within and outer else {}
            output = {working_field(name, "total"): {"$sum": value}}
            stages.append({"$setWindowFields": {**partition, "output": output}})
    return stages


def _ordered(summary: Summary, columns: Columns) -> Stages:
    """Ties go by the keys, so the same groups are kept each time. A pivot's totals come last."""
    direction = -1 if summary.is_descending else 1
    order: Document = {"_id": 1}
    stages: Stages = []
    if summary.order in columns.measures:
        order = {summary.order: direction} | order
        if not summary.is_descending:  # Or the groups with nothing to measure would lead.
            lacks = working_field(summary.order, "null")
            stages.append({"$set": {lacks: {"$eq": [f"${summary.order}", None]}}})
            order = {lacks: 1} | order
    elif summary.order in columns.row_keys:
        order = {f"_id.{summary.order}": direction} | order
    last = {pivot.IS_TOTAL: 1} if columns.pivot else {}
    if summary.top and summary.top_is_within and (outer := _outer(columns)):
        best = {"$topN": {"n": summary.top, "sortBy": order, "output": "$$ROOT"}}
        stages += [
            {"$group": {"_id": outer | {name: f"${name}" for name in last}, "best": best}},
            {"$unwind": "$best"},
            {"$replaceWith": "$best"},
        ]
        order = {f"_id.{name}": 1 for name in outer} | order
    elif summary.top and columns.pivot:
        stages += [{"$sort": {pivot.IS_TOTAL: -1} | order}, {"$limit": summary.top + 1}]
    elif summary.top:
        return [*stages, {"$sort": order}, {"$limit": summary.top}]
    return [*stages, {"$sort": last | order}] if columns.keys else stages
