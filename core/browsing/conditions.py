"""A condition on a column, as a filter. It works for names that no dotted path can spell."""

from __future__ import annotations

from typing import Any, cast

from msgspec import Struct

from mapfold.core.browsing.cells import Column, plain_text
from mapfold.core.insight.builders.columns import column_clause
from mapfold.core.insight.builders.comparisons import OPERATORS
from mapfold.core.query.context import Context
from mapfold.core.query.filters import Filter
from mapfold.core.query.language import parse_filter
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.values.types import MISSING, Document
from mapfold.core.watch import Watch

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
        return column_clause(self.column, OPERATORS[self.operator].write(self.value))

    def parsed(self, watch: Watch) -> Filter:
        """Raises `Error` for a value that the operator cannot take, such as a broken pattern."""
        no_file = cast(WorkspaceFile, None)  # Such a clause reads no collection.
        return parse_filter(self.clause(), Context(no_file, "", watch))


def short_name(column: Column) -> str:
    """Without the `_id` or `value` that begins most names in a result."""
    return ".".join(column[1:] if column[1:] and column[0] in ("_id", "value") else column)
