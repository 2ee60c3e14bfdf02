"""The stages that turn one key's groups into columns, with a total for each row and column."""

from __future__ import annotations

from typing import Any

from mapfold.core.summaries.columns import TOTAL, Columns
from mapfold.core.summaries.expressions import Stages, when
from mapfold.core.summaries.keys import group_label
from mapfold.core.summaries.measures import merging, value_if_empty
from mapfold.core.values.types import Document

MOST_COLUMNS = 100
# No column's name starts with an underscore.
IS_TOTAL = "_isTotal"

_IN_TOTAL_ROW = {"$eq": ["$_id.row", None]}
_IN_TOTAL_COLUMN = {"$eq": ["$_id.column", None]}


def heading(columns: Columns, value: Any) -> Any:
    """The heading for one of the pivot's groups. It is quoted if another column has that name."""
    label = group_label(columns.keys[columns.pivot], value)
    text = {"$convert": {"input": label, "to": "string", "onNull": "(none)", "onError": "(other)"}}
    is_taken = {"$in": ["$$text", ["", "_id", TOTAL, *columns.row_keys]]}
    quoted = when(is_taken, {"$concat": ["“", "$$text", "”"]}, "$$text")
    return {"$let": {"vars": {"text": text}, "in": quoted}}


def with_totals(columns: Columns, accumulated: Document) -> Stages:
    """Each group counts in its cell and in three totals, which have null for `row` or `column`.

    So a total is the same measure of all its documents, not the sum of its cells.
    """
    value = f"$_id.{columns.pivot}"
    row = {name: f"$_id.{name}" for name in columns.row_keys}
    rows = [row, None] if row else [None]
    cells = [{"row": each, "column": column} for each in rows for column in ("$_heading", None)]
    return [
        {"$set": {"_heading": heading(columns, value)}},
        {"$set": {"_cell": cells}},
        {"$unwind": "$_cell"},
        *merging("$_cell", accumulated, {"_place": {"$min": value}}),
    ]


def whole(value: str, *, of_row: bool) -> Any:
    """The value if it is the grand total, or else a row's total, and otherwise zero."""
    return when(
        _IN_TOTAL_COLUMN if of_row else {"$and": [_IN_TOTAL_ROW, _IN_TOTAL_COLUMN]}, value, 0
    )


def as_rows(columns: Columns) -> Stages:
    """One document for each row, with its `_cells`, and its totals under the measures' names."""
    cell = {"k": "$_id.column", "v": _values(columns)}
    totals = {name: {"$max": when(_IN_TOTAL_COLUMN, f"${name}")} for name in columns.measures}
    cells = {"$push": when(_IN_TOTAL_COLUMN, "$$REMOVE", cell)}
    return [
        {"$sort": {"_place": 1, "_id.column": 1}},
        {"$group": {"_id": "$_id.row", "_cells": cells, **totals}},
        {"$set": {IS_TOTAL: {"$eq": ["$_id", None]}}},
    ]


def headings() -> Stages:
    """Give each row the headings of the row of totals, which has them all."""
    first = when(f"${IS_TOTAL}", {"$slice": ["$_cells.k", MOST_COLUMNS]})
    return [{"$setWindowFields": {"output": {"_headings": {"$max": first}}}}]


def spread(columns: Columns, labels: Document, *, is_partial: bool) -> Stages:
    """`is_partial` tells that rows were dropped, which the totals still cover."""
    captions = [f"{TOTAL} of all groups" if is_partial else TOTAL, *["$$REMOVE"] * len(labels)]
    named = zip(labels.items(), captions, strict=False)
    keys = {name: when(f"${IS_TOTAL}", caption, label) for (name, label), caption in named}
    blanks = {name: {"$literal": value_if_empty(each)} for name, each in columns.measures.items()}
    empty = {"$map": {"input": "$_headings", "in": {"k": "$$this", "v": _one_or_all(blanks)}}}
    shown = {"$filter": {"input": "$_cells", "cond": {"$in": ["$$this.k", "$_headings"]}}}
    parts = [keys, {"$arrayToObject": empty}, {"$arrayToObject": shown}, {TOTAL: _values(columns)}]
    return [{"$replaceWith": {"$mergeObjects": parts}}]


def _values(columns: Columns) -> Any:
    return _one_or_all({name: f"${name}" for name in columns.measures})


def _one_or_all(values: Document) -> Any:
    return values if len(values) > 1 else next(iter(values.values()))
