"""Running a summary: its rows, the same rows for a chart, and the documents behind a number."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from msgspec import Struct

from mapfold.core.browsing.cells import Column
from mapfold.core.browsing.rows import Rows
from mapfold.core.browsing.sources import ColumnSort, Documents, DocumentSource
from mapfold.core.database import Database
from mapfold.core.summaries import pivot
from mapfold.core.summaries.choices import Summary
from mapfold.core.summaries.columns import TOTAL, columns_of
from mapfold.core.summaries.expressions import or_null
from mapfold.core.summaries.keys import group_label
from mapfold.core.summaries.pipeline import key_filter, pipeline_of
from mapfold.core.summaries.sources import SourceDocuments, aggregate, stages_behind
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


class Answer:
    """A summary's rows, as a source. A pivot's row of `totals` stays last in any order."""

    def __init__(self, database: Database, summary: Summary, watch: Watch) -> None:
        self.database, self.summary, self.columns = database, summary, columns_of(summary)
        self.totals: Document | None = None
        self._pivot_values: Document = {}  # By heading.
        stages = pipeline_of(summary, with_pivot_values=True)
        with closing(aggregate(database, summary.collection, stages, watch)) as rows:
            self.rows = Rows(self._without_totals(rows) if self.columns.pivot else rows)
            self.size = self.rows.count(watch)

    def documents(self, order: ColumnSort | None, watch: Watch) -> Documents:
        yield from self.rows.documents(order, watch)
        if self.totals:
            yield self.totals

    @property
    def is_cut(self) -> bool:
        """Whether a pivot has as many columns as it can show."""
        first = next(iter(self.rows.page(0)), {}) if self.columns.pivot else {}
        return len(first) > len(self.columns.row_keys) + pivot.MOST_COLUMNS

    def measure_in(self, column: Column) -> str:
        """The name of the measure that a column of the table shows, or "" for a key."""
        names = list(self.columns.measures)
        if column[0] in self.columns.row_keys:
            return ""
        if not self.columns.pivot:
            return column[0]
        return column[1] if column[1:] and column[1] in names else names[0]

    def behind(self, row: Document, column: Column) -> SourceDocuments:
        """The documents that went into one cell."""
        columns, summary = self.columns, self.summary
        shown = {} if row == self.totals else {name: row[name] for name in columns.row_keys}
        tests: list[Document] = [
            {"$eq": [or_null(group_label(columns.keys[name], f"$_id.{name}")), {"$literal": value}]}
            for name, value in shown.items()
        ]
        if columns.pivot and column[0] != TOTAL:
            value = {"$literal": self._pivot_values[column[0]]}
            tests.append({"$eq": [f"$_id.{columns.pivot}", value]})
            shown[columns.pivot] = column[0]
        measure = columns.measures[self.measure_in(column)]
        stages = stages_behind(summary, measure, {**key_filter(summary), "$expr": {"$and": tests}})
        return SourceDocuments(self.database, summary.collection, stages, shown)

    def _without_totals(self, rows: Iterator[Document]) -> Iterator[Document]:
        """A pivot's rows. The row of totals stays if it is the only one."""
        keys = self.columns.row_keys
        for row in rows:
            values = row.pop(pivot.PIVOT_VALUES, None)
            if values is not None:
                headings = (name for name in row if name not in keys)
                self._pivot_values = dict(zip(headings, values, strict=False))
            if values is not None and keys:
                self.totals = row
            else:
                yield row


class ChartRows(Struct, frozen=True):
    """An answer's `rows` in the shape of a job's, without totals. Each cell of a pivot is a row."""

    answer: Answer
    rows: DocumentSource

    def documents(self, order: ColumnSort | None, watch: Watch) -> Documents:
        columns = self.answer.columns
        for row in (
            dict(each) for each in self.rows.documents(order, watch) if each != self.answer.totals
        ):
            keys = {name: row.pop(name) for name in columns.row_keys}
            if not columns.pivot:
                yield {"_id": _key(keys), "value": row}
                continue
            del row[TOTAL]
            for heading, cell in row.items():
                value = cell if len(columns.measures) > 1 else dict.fromkeys(columns.measures, cell)
                yield {"_id": _key(keys | {columns.pivot: heading}), "value": value}


def _key(keys: Document) -> Any:
    return keys if len(keys) > 1 else next(iter(keys.values()), "all")
