"""The stages that turn one key's groups into columns, with a total for each row and column."""

from __future__ import annotations

from typing import Any

from mapfold.core.summaries.columns import TOTAL, Columns
from mapfold.core.summaries.expressions import Stages, has_type, when
from mapfold.core.summaries.keys import group_label
from mapfold.core.summaries.measures import merging, value_if_empty
from mapfold.core.values.types import Document

MOST_COLUMNS = 100
# No column's name starts with an underscore.
IS_TOTAL = "_isTotal"
PIVOT_VALUES = "_pivotValues"

_IN_TOTAL_ROW = {"$eq": ["$_id.row", None]}
_IN_TOTAL_COLUMN = {"$eq": ["$_id.column", None]}


def _naming(columns: Columns) -> Stages:
    """Give each of the pivot's values a `_heading` of its own.

    Values other than text that read alike, as objects do, are numbered. Then text is quoted if
    it reads like another column.
    """
    value = f"$_id.{columns.pivot}"
    label = group_label(columns.keys[columns.pivot], value)
    kind = {"$concat": ["(", {"$type": label}, ")"]}
    text = {"$convert": {"input": label, "to": "string", "onNull": "(none)", "onError": kind}}
    is_taken = {"$in": ["$_heading", ["", "_id", TOTAL, *columns.row_keys]]}
    is_alone = {
        "$and": [{"$eq": ["$_rank", 1]}, {"$eq": ["$_last", "$_value"]}, {"$not": [is_taken]}]
    }
    numbered = {"$concat": ["$_heading", " #", {"$toString": "$_rank"}]}
    looks_quoted = {"$eq": [{"$indexOfCP": ["$_heading", "“"]}, 0]}
    clashes = {"$or": [is_taken, looks_quoted, {"$not": ["$_allText"]}]}
    quoted = {"$concat": ["“", "$_heading", "”"]}

    def among(alike: Any, output: Document, **options: Any) -> Document:
        return {"$setWindowFields": {"partitionBy": alike, **options, "output": output}}

    return [
        # Inside an object, an array sorts whole.
        {"$set": {"_value": {"v": value}, "_isText": has_type(label, "string")}},
        among("$_value", {"_heading": {"$min": text}}),  # 3 and the decimal 3.0 are one value.
        among(
            {"heading": "$_heading", "isText": "$_isText"},
            {"_rank": {"$denseRank": {}}, "_last": {"$max": "$_value"}},
            sortBy={"_value": 1},
        ),
        {"$set": {"_heading": when({"$or": ["$_isText", is_alone]}, "$_heading", numbered)}},
        among("$_heading", {"_allText": {"$min": "$_isText"}}),
        {"$set": {"_heading": when({"$and": ["$_isText", clashes]}, quoted, "$_heading")}},
    ]


def with_totals(columns: Columns, accumulated: Document) -> Stages:
    """Each group counts in its cell and in three totals, which have null for `row` or `column`.

    So a total is the same measure of all its documents, not the sum of its cells.
    """
    value = f"$_id.{columns.pivot}"
    row = {name: f"$_id.{name}" for name in columns.row_keys}
    rows = [row, None] if row else [None]
    cells = [{"row": each, "column": column} for each in rows for column in ("$_heading", None)]
    return [
        *_naming(columns),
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
    values = {"$push": when(_IN_TOTAL_COLUMN, "$$REMOVE", "$_place")}
    return [
        {"$sort": {"_place": 1, "_id.column": 1}},
        {"$group": {"_id": "$_id.row", "_cells": cells, PIVOT_VALUES: values, **totals}},
        {"$set": {IS_TOTAL: {"$eq": ["$_id", None]}}},
    ]


def headings() -> Stages:
    """Give each row the headings of the row of totals, which has them all."""
    first = when(f"${IS_TOTAL}", {"$slice": ["$_cells.k", MOST_COLUMNS]})
    return [{"$setWindowFields": {"output": {"_headings": {"$max": first}}}}]


def spread(columns: Columns, labels: Document, *, is_partial: bool, with_values: bool) -> Stages:
    """`is_partial` tells that rows were dropped, which the totals still cover.

    `with_values` gives the row of totals `PIVOT_VALUES`: the value behind each of its headings.
    """
    captions = [f"{TOTAL} of all groups" if is_partial else TOTAL, *["$$REMOVE"] * len(labels)]
    named = zip(labels.items(), captions, strict=False)
    keys = {name: when(f"${IS_TOTAL}", caption, label) for (name, label), caption in named}
    blanks = {name: {"$literal": value_if_empty(each)} for name, each in columns.measures.items()}
    empty = {"$map": {"input": "$_headings", "in": {"k": "$$this", "v": _one_or_all(blanks)}}}
    shown = {"$filter": {"input": "$_cells", "cond": {"$in": ["$$this.k", "$_headings"]}}}
    parts = [keys, {"$arrayToObject": empty}, {"$arrayToObject": shown}, {TOTAL: _values(columns)}]
    if with_values:
        values = {"$slice": [f"${PIVOT_VALUES}", MOST_COLUMNS]}
        parts.append(when(f"${IS_TOTAL}", {PIVOT_VALUES: values}, {}))
    return [{"$replaceWith": {"$mergeObjects": parts}}]


def _values(columns: Columns) -> Any:
    return _one_or_all({name: f"${name}" for name in columns.measures})


def _one_or_all(values: Document) -> Any:
    return values if len(values) > 1 else next(iter(values.values()))
