"""The form whose rows are a summary's choices."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QMargins, Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.errors import Error
from mapfold.core.summaries.choices import Conversion, GroupFilter, Join, Key, Measure, Summary
from mapfold.core.summaries.columns import columns_of
from mapfold.core.summaries.fields import Fields, usual_values
from mapfold.core.summaries.inputs import readings_of
from mapfold.gui.tabs.collection.summary.groups import Arrangement, FilterRow
from mapfold.gui.tabs.collection.summary.joining import JoinRow, Samples
from mapfold.gui.tabs.collection.summary.rows import ConversionRow, KeyRow, MeasureRow
from mapfold.gui.tabs.collection.summary.section import Section
from mapfold.gui.widgets.layout import column
from mapfold.gui.widgets.rows import order_tabs


class SummaryForm(QWidget):
    """`summary` is what the rows last said in full, and `fault` why they say nothing now."""

    edited = Signal()

    def __init__(self, samples: Samples, summary: Summary) -> None:
        super().__init__()
        self.summary = summary
        self.fault: Error | None = None
        self._samples, self._fields = samples, Fields({})
        self._usual: dict[str, list[Any]] = {}
        self._has_rows = False
        self.keys = Section[Key]("Group by", "Add field", lambda k: KeyRow(self._fields, k))
        self.measures = Section[Measure](
            "Measure", "Add measure", lambda m: MeasureRow(self._fields, m)
        )
        self.joins = Section[Join]("Join", "Add collection", self._join_row)
        self.filters = Section[GroupFilter](
            "Keep groups where", "Add filter", lambda f: FilterRow(self._usual, f)
        )
        self.arrangement = Arrangement()
        self.conversions = Section[Conversion]("Conversions", "", ConversionRow)
        parts = self.keys, self.measures, self.joins, self.filters, self.arrangement
        self.setLayout(column(*parts, self.conversions, None, gap=8, inset=QMargins(12, 4, 8, 8)))
        self.conversions.hide()
        self.setEnabled(False)
        for part in (*parts, self.conversions):
            part.edited.connect(self._read_rows)
        samples.loaded.connect(self._follow_fields)
        self._follow_fields()

    def show_summary(self, summary: Summary) -> None:
        self.summary, self.fault, self._has_rows = summary, None, False
        self._follow_fields()
        self.edited.emit()

    def _join_row(self, join: Join | None) -> JoinRow:
        """It may join by a field that an earlier one brings."""
        joins = self.summary.joins
        earlier = joins[: joins.index(join)] if join in joins else joins
        near = self._samples.fields(earlier) or self._fields
        return JoinRow(self._samples, near, {each.name for each in joins if each != join}, join)

    def _follow_fields(self) -> None:
        summary = self.summary
        fields = self._samples.fields(summary.joins)
        if fields is None or (self._has_rows and fields.known.keys() == self._fields.known.keys()):
            return
        self._fields = fields
        self.keys.show_items(summary.keys or [None])
        self.measures.show_items(summary.measures or [None])
        if not self._has_rows:
            self._has_rows = True
            self._usual = usual_values(summary, fields)
            self.joins.show_items(summary.joins)
            self.filters.show_items(summary.filters)
            self.conversions.show_items(summary.conversions)
            self.arrangement.show_summary(summary, columns_of(summary))
        self._offer_columns(summary)
        self.setEnabled(True)

    def _offer_columns(self, summary: Summary) -> None:
        self._usual = usual_values(summary, self._fields)
        self.arrangement.offer(columns_of(summary))
        for each in self.filters.rows:
            assert isinstance(each, FilterRow)
            each.offer(self._usual)
        self.conversions.setVisible(bool(self.conversions.rows))
        order_tabs(self, after=self)

    def _read_rows(self) -> None:
        if not self._has_rows:
            return
        try:
            joins = self.joins.items()
            gone = {j.name for j in self.summary.joins} - {j.name for j in joins}
            summary = replace(
                self.summary,
                keys=tuple(k for k in self.keys.items() if not _reads(k, gone)),
                measures=tuple(m for m in self.measures.items() if not _reads(m, gone)),
                joins=joins,
                conversions=self.conversions.items(),
            )
            self._offer_columns(summary)
            self.summary = self.arrangement.applied_to(
                replace(summary, filters=self.filters.items())
            )
        except Error as error:
            self.fault = error
        else:
            self.fault = None
            self._follow_fields()
        self.edited.emit()


def _reads(item: Key | Measure, joins: set[str]) -> bool:
    """Whether it reads a field that one of these joins brings."""
    return bool(joins) and any(each.path.partition(".")[0] in joins for each in readings_of([item]))
