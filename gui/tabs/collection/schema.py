"""The fields of the documents that a query matches, beside a histogram of the chosen field."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.insight.schema.description import SAMPLE_SIZE, Schema, describe
from mapfold.core.insight.schema.wording import sample_text
from mapfold.core.javascript.literal import parse_document
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from mapfold.gui import theme
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.report import ReportPage
from mapfold.gui.tabs.collection.schema_bars import Histogram
from mapfold.gui.tabs.collection.schema_tree import FieldTree
from mapfold.gui.widgets.buttons import icon_button
from mapfold.gui.widgets.fields import SearchLine
from mapfold.gui.widgets.layout import column, frame, row, splitter
from mapfold.gui.widgets.placeholder import Placeholder, PlaceholderStack
from mapfold.gui.widgets.text import ElidedLabel, label


class SchemaPage(ReportPage):
    filter_requested = TypedSignal[str, Any]()

    def __init__(self, state: WindowState, namespace: Namespace, query: Callable[[], str]) -> None:
        """`query` gives the text of the tab's query."""
        super().__init__(state, namespace)
        self._query = query
        self._asked = ""
        self._sampled = 0
        self.table = FieldTree()
        self.search = SearchLine("Find a field", 200)
        self.follows = QCheckBox("Only the matches of")
        self.follows.setChecked(True)
        self.query_label = ElidedLabel()
        self.query_label.setFont(theme.code_font())
        self.histogram = Histogram()
        self.heading = label(role="heading", wraps=True, shrinks=True)
        self.advice = label(role="caption", wraps=True, shrinks=True)
        self.summary = label(role="muted", wraps=True, shrinks=True)
        fold = icon_button("Fold all", "unfold-less-horizontal", self.table.collapseAll)
        unfold = icon_button("Unfold all", "unfold-more-horizontal", self.table.expandAll)
        bar = frame("bar", row(self.search, fold, unfold, self.follows, self.query_label, None))
        parts = column(self.heading, self.advice, self.histogram, grow=self.histogram, gap=6)
        self._sides = splitter(
            Qt.Orientation.Horizontal, (self.table, 2), (frame("spread", parts), 1)
        )
        self.pages = PlaceholderStack(Placeholder("Reading a sample…"), self._sides)
        footer = frame("footer", row(self.summary))
        self.setLayout(column(bar, self.banner, self.pages, footer, grow=self.pages))
        self.setFocusProxy(self.table)

        self.search.textChanged.connect(self.table.search)
        self.follows.toggled.connect(self.reload)
        self.table.currentItemChanged.connect(self._show_field)
        self.histogram.picked.connect(
            lambda bar: self.filter_requested.emit(bar.path, bar.condition)
        )

    def reload(self) -> None:
        text = self._query().strip()
        self.query_label.say(" ".join(text.split()))
        self.follows.setVisible(bool(text))
        asked = text if self.follows.isChecked() else ""
        if asked != self._asked:
            self._say("Reading a sample…")
        self._asked = asked
        super().reload()

    def showEvent(self, event: QShowEvent) -> None:
        self.is_stale |= self.query_label.text() != " ".join(self._query().split())
        super().showEvent(event)

    def read(self, database: Database, watch: Watch) -> tuple[Schema, int]:
        """With the number of documents that the sample was drawn from."""
        name, query = self.namespace.collection, parse_document(self._asked)
        schema = describe(database, name, watch, query)
        if schema.sampled < SAMPLE_SIZE:
            return schema, schema.sampled
        count = {"count": name} | ({"query": query} if query else {})
        return schema, int(database.command(count, watch)["n"])

    def present(self, facts: tuple[Schema, int]) -> None:
        schema, total = facts
        self._sampled = schema.sampled
        self.table.show_fields(schema.fields)
        if schema.fields:
            self.pages.setCurrentWidget(self._sides)
        elif self._asked:
            self._say("No documents match", "Change the query, or untick it above.")
        else:
            self._say("This collection is empty", "Its fields show here once it has documents.")
        self.summary.setText(sample_text(schema, total, is_filtered=bool(self._asked)))

    def fail(self, error: Error) -> None:
        self._say("The documents could not be read", str(error))

    def _say(self, heading: str, advice: str = "") -> None:
        self.pages.say(heading, advice)
        self.summary.clear()

    def _show_field(self) -> None:
        if not (field := self.table.chosen):
            return
        self.heading.setText(field.path)
        self.histogram.show_bars(field.histogram, self._sampled)
        if field.histogram:
            self.advice.setText("Click a bar to see its documents.")
        elif "object" in field.types | field.element_types:
            self.advice.setText("It holds other fields. Choose one of those to see its values.")
        else:
            self.advice.setText("It has no numbers, dates or short texts to count.")
