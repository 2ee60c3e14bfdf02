"""A collection's query: its text, a Find button, and the builder beneath them."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QPushButton

from mapfold.core.errors import Error
from mapfold.core.insight.conditions import clause_for, conjunction
from mapfold.core.values.literal import parse_document
from mapfold.core.values.notation import shell_text
from mapfold.core.values.types import Document
from mapfold.gui.catalog import Catalog
from mapfold.gui.documents.sources import Namespace
from mapfold.gui.query.builder import QueryBuilder
from mapfold.gui.query.shape import Shape
from mapfold.gui.widgets.fields import CodeLine
from mapfold.gui.widgets.layout import INSET, column, row
from mapfold.gui.widgets.text import label


class QueryBar(QFrame):
    """`submitted` follows Enter, Find, `add_condition` and a change of sort or shown fields."""

    submitted = Signal()
    edited = Signal()

    def __init__(self, catalog: Catalog, namespace: Namespace) -> None:
        super().__init__()
        self.setObjectName("bar")
        self.line = CodeLine('{field: "value", other: {$gt: 10}}')
        self.line.setAccessibleName("Query")
        self.find_button = QPushButton("Find")
        self.builder = QueryBuilder(catalog, self.line)
        self.builder.set_namespace(namespace)
        self.shape = Shape(self.builder.fields)
        self.builder.add_side(self.shape)
        top = row(label("Query", "muted"), self.line, self.find_button, self.builder.toggle)
        layout = column(top, self.builder)
        layout.setContentsMargins(INSET)
        self.setLayout(layout)
        self.setFocusProxy(self.line)

        self.line.textChanged.connect(self.edited)
        self.shape.rearranged.connect(self.builder.rearrange)
        submitters = self.line.returnPressed, self.find_button.clicked, self.builder.submitted
        for signal in (*submitters, self.shape.edited):
            signal.connect(self.submitted)

    def text(self) -> str:
        return self.line.text()

    def set_text(self, text: str) -> None:
        self.line.show_text(text)

    def filter(self) -> Document:
        """Raises `Error` if the text, or a row of the builder, cannot be read."""
        if self.builder.fault:
            raise self.builder.fault
        return parse_document(self.text())

    def sort(self) -> Document:
        return self.shape.sort()

    def projection(self) -> Document:
        return self.shape.projection()

    def add_condition(self, path: str | tuple[str, ...], condition: Any) -> None:
        """Narrow the query to a value, or to operators such as `{"$gt": 1}`, and submit it."""
        try:
            filter = self.filter()
        except Error:
            self.mark_fault()  # The text is kept, and submitting it shows what is wrong.
        else:
            clause = clause_for(path, condition)
            present = {name: filter[name] for name in clause if name in filter}
            if shell_text(present) != shell_text(clause):
                self.set_text(shell_text(conjunction([filter, clause])))
        self.submitted.emit()

    def mark_fault(self) -> None:
        if not self.builder.fault:  # Otherwise the row at fault is marked already.
            self.line.mark_fault()
