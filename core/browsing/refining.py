"""A result's rows, filtered or grouped in the view. Every row counts, whether loaded or not."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import groupby, islice
from typing import Any

from msgspec import Struct

from mapfold.core.browsing.cells import Column, value_at
from mapfold.core.browsing.conditions import ColumnCondition, short_name
from mapfold.core.browsing.rows import Rows, sorted_rows
from mapfold.core.browsing.sources import PAGE_SIZE, ColumnSort, Documents, DocumentSource, Query
from mapfold.core.insight.builders.conditions import conjunction
from mapfold.core.values.numbers import total
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import MISSING, Document, is_number
from mapfold.core.watch import Watch
from mapfold.core.wording import unused_name


class RowGrouping(Struct, frozen=True):
    """A row for each value of `column`, with its count of rows and the sums of `summed`."""

    column: Column
    summed: tuple[Column, ...]

    @property
    def caption(self) -> str:
        return f"Grouped by {short_name(self.column)}"

    def condition_for(self, group: Document) -> ColumnCondition:
        """What the rows of one of its groups meet."""
        return ColumnCondition(self.column, "$eq", group["_id"][short_name(self.column)])

    def groups(self, ordered: Iterable[Document]) -> Iterator[Document]:
        names: dict[str, Column] = {}
        for column in self.summed:
            names[unused_name(short_name(column), names)] = column
        for _, rows in groupby(ordered, lambda row: sort_key(self._key(row))):
            group: Document = {}
            count, sums = 0, dict.fromkeys(names, 0)
            while page := list(islice(rows, PAGE_SIZE)):
                group = group or {"_id": {short_name(self.column): self._key(page[0])}}
                count += len(page)
                for name, column in names.items():
                    values = (value_at(row, column) for row in page)
                    sums[name] = total([sums[name], *filter(is_number, values)])
            yield group | {"count": count} | ({"sum": sums} if sums else {})

    def _key(self, row: Document) -> Any:
        """As in `$group`, a missing field goes with null."""
        value = value_at(row, self.column)
        return None if value is MISSING else value


Refinement = ColumnCondition | RowGrouping


class Refined(Struct, frozen=True):
    source: DocumentSource
    step: Refinement

    def documents(self, order: ColumnSort | None, watch: Watch) -> Documents:
        with closing(self.source.documents(None, watch)) as source:
            if isinstance(self.step, RowGrouping):
                # Sorted here, since a database would sort an array by one of its elements.
                by_key = ColumnSort(self.step.column, descending=False)
                rows = self.step.groups(sorted_rows(source, by_key, watch))
            else:
                rows = filter(self.step.parsed(watch).matches, source)
            yield from sorted_rows(rows, order, watch) if order else rows


def refined(source: DocumentSource, steps: Iterable[Refinement]) -> DocumentSource:
    """Rows that are stored in a collection are filtered by its database."""
    for step in steps:
        if isinstance(source, Query) and not source.bounds and isinstance(step, ColumnCondition):
            source = replace(source, filter=conjunction([source.filter, step.clause()]))
        else:
            source = Refined(source, step)
    return source


def size_of(source: DocumentSource, watch: Watch) -> int:
    if isinstance(source, Query | Rows):
        return source.count(watch)
    return sum(1 for _ in source.documents(None, watch))
