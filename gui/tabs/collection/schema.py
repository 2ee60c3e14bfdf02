"""Each field's types and presence, beside a histogram of the chosen field."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import Qt

from mapfold.core.database import Database
from mapfold.core.insight.schema.description import MOST_FIELDS, Field, Schema, describe
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from mapfold.core.wording import counted
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.report import ReportPage, ReportTable
from mapfold.gui.tabs.collection.schema_bars import Histogram
from mapfold.gui.widgets.layout import column, frame, row, splitter, stacked
from mapfold.gui.widgets.placeholder import Placeholder
from mapfold.gui.widgets.text import label

_TYPE_WORDS = {
    "string": "text",
    "int": "integer",
    "long": "long integer",
    "bool": "true/false",
    "objectId": "ObjectId",
    "binData": "binary",
}
_MOST_NAMED = 5


class SchemaPage(ReportPage):
    filter_requested = TypedSignal[str, Any]()

    def __init__(self, state: WindowState, namespace: Namespace) -> None:
        super().__init__(state, namespace)
        self._schema = Schema(0, ())
        self.table = ReportTable("Fields", "Field", "Types", "Present")
        self.histogram = Histogram()
        self.heading = label(role="heading", wraps=True, shrinks=True)
        self.advice = label(role="caption", wraps=True, shrinks=True)
        self.summary = label(role="muted", wraps=True, shrinks=True)
        self.placeholder = Placeholder("Reading a sample…")
        parts = column(self.heading, self.advice, self.histogram, grow=self.histogram, gap=6)
        self._sides = splitter(
            Qt.Orientation.Horizontal, (self.table, 1), (frame("spread", parts), 1)
        )
        self._stack = stacked(self.placeholder, self._sides)
        footer = frame("footer", row(self.summary))
        self.setLayout(column(self.banner, self._stack, footer, grow=self._stack))
        self.setFocusProxy(self.table)

        self.table.currentItemChanged.connect(self._show_field)
        self.histogram.picked.connect(
            lambda bar: self.filter_requested.emit(bar.path, bar.condition)
        )

    def read(self, database: Database, watch: Watch) -> Schema:
        return describe(database, self.namespace.collection, watch)

    def present(self, facts: Schema) -> None:
        chosen = self._field
        self.table.clear()
        self._schema = facts
        items = {
            field.path: self.table.add(field.path, _types(field), _percent(field.presence))
            for field in facts.fields
        }
        self.banner.hide()
        self.summary.setText(self._summary())
        self.placeholder.say(
            "This collection is empty", "Its fields show here once it has documents."
        )
        self._stack.setCurrentWidget(self._sides if items else self.placeholder)
        if items:
            telling = (f.path for f in facts.fields if f.histogram and f.path != "_id")
            first = next(telling, facts.fields[0].path)
            self.table.setCurrentItem(
                items[chosen.path if chosen and chosen.path in items else first]
            )

    @property
    def _field(self) -> Field | None:
        place = self.table.current_row
        return self._schema.fields[place] if place >= 0 else None

    def _show_field(self) -> None:
        if not (field := self._field):
            return
        self.heading.setText(field.path)
        self.histogram.show_bars(field.histogram)
        if field.histogram:
            self.advice.setText("Click a bar to see its documents.")
        elif "object" in field.types | field.element_types:
            self.advice.setText("It holds other fields. Choose one of those to see its values.")
        else:
            self.advice.setText("It has no numbers, dates or short texts to count.")

    def _summary(self) -> str:
        schema = self._schema
        total = self.state.contents.size_of(self.namespace) or 0
        documents = counted(schema.sampled, "document")
        source = (
            f"a random sample of {documents} out of {total:,}"
            if total > schema.sampled
            else documents
        )
        text = f"{counted(len(schema.fields), 'field')} in {source}"
        if not schema.is_complete:
            text += f". Only the first {MOST_FIELDS} are shown"
        if schema.unreachable:
            names = ", ".join(f"“{name[:40]}”" for name in schema.unreachable[:_MOST_NAMED])
            more = "…" if len(schema.unreachable) > _MOST_NAMED else ""
            text += f". Left out, since a query cannot name them: {names}{more}"
        return text


def _types(field: Field) -> str:
    elements = " or ".join(_TYPE_WORDS.get(name, name) for name in field.element_types)
    words = _TYPE_WORDS | ({"array": f"array of {elements}"} if elements else {})
    total = sum(field.types.values())
    return ", ".join(
        words.get(name, name) + (f" {_percent(count / total)}" if count < total else "")
        for name, count in field.types.items()
    )


def _percent(share: float) -> str:
    """Only all is 100%, and nothing that exists is 0%."""
    if share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"
