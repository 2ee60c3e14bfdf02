"""A collection's query: its text, a Find button, and the builder beneath them."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QMargins, QSettings, Signal
from PySide6.QtWidgets import QFrame, QWidget

from mapfold.core.errors import Error
from mapfold.core.insight.builders.conditions import clause_for, conjunction
from mapfold.core.javascript.literal import parse_document
from mapfold.core.javascript.notation import shell_text
from mapfold.core.jobs.queries import TypedQuery
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.gui.query.arrangement import SortAndFields
from mapfold.gui.query.builder import QueryBuilder
from mapfold.gui.state.tasks import debounced
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.buttons import primary_button
from mapfold.gui.widgets.fields import CodeLine
from mapfold.gui.widgets.layout import column, row
from mapfold.gui.widgets.text import label

_PAUSE_MS = 300
_BUILDER_HEIGHT = 60  # With one condition.
_IS_OPEN = "query_builder_open"


class QueryBar(QFrame):
    """The query box. `submitted` follows Enter, Find, `add_condition` and the builder's edits."""

    submitted = Signal()
    edited = Signal()

    def __init__(
        self, state: WindowState, namespace: Namespace, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self.line = CodeLine('{field: "value", other: {$gt: 10}}')
        self.line.setAccessibleName("Query")
        self.find_button = primary_button("Find")
        self.builder = QueryBuilder(state, self.line)
        self.builder.set_namespace(namespace)
        self.shape = SortAndFields(self.builder.fields)
        self.builder.add_side(self.shape)
        self._top = top = row(
            label("Query", "muted"), self.line, self.find_button, self.builder.toggle
        )
        self.setLayout(column(top, self.builder, inset=QMargins(12, 5, 8, 5)))
        self.builder.setViewportMargins(0, 4, 0, 0)
        if self._was_left_open():  # Its room is taken now, so that the rows do not move later.
            self.builder.setMinimumHeight(_BUILDER_HEIGHT)
            self.builder.show()
        self.setFocusProxy(self.line)
        self._applied = ""
        self._pause = debounced(self, _PAUSE_MS, self._apply_rows)

        self.builder.toggle.toggled.connect(lambda is_open: QSettings().setValue(_IS_OPEN, is_open))
        self.builder.rewritten.connect(self._pause.start)
        self.line.textChanged.connect(self._pause.stop)
        self.submitted.connect(self._note_applied)
        self.line.textChanged.connect(self.edited)
        self.shape.rearranged.connect(self.builder.rearrange)
        submitters = self.line.returnPressed, self.find_button.clicked, self.builder.submitted
        for signal in (*submitters, self.shape.edited):
            signal.connect(self.submitted)

    def restore_builder(self) -> None:
        """Open it, unless the user last left it closed."""
        self.builder.toggle.setChecked(self._was_left_open())
        self.release_room()

    def release_room(self) -> None:
        """Give up the room that was kept for a builder which has not opened."""
        self.builder.setVisible(self.builder.toggle.isChecked())

    def text(self) -> str:
        return self.line.text()

    def set_text(self, text: str) -> None:
        self.line.show_text(text)
        self._note_applied()

    def filter(self) -> Document:
        """Raises `Error` if the text, or a row of the builder, cannot be read."""
        if self.builder.fault:
            raise self.builder.fault
        return parse_document(self.text())

    def typed(self) -> TypedQuery:
        return self.shape.typed(self.text())

    def show_query(self, query: TypedQuery) -> None:
        self.shape.show_query(query)
        self.set_text(query.filter)

    def add_beside_text(self, widget: QWidget) -> None:
        self._top.insertWidget(2, widget)

    def add_condition(self, path: str | tuple[str, ...], condition: Any) -> None:
        """Narrow the query to a value, or to operators such as `{"$gt": 1}`, and submit it."""
        self.add_clause(clause_for(path, condition))

    def add_clause(self, clause: Document) -> None:
        try:
            filter = self.filter()
        except Error:
            self.mark_fault()  # The text is kept, and submitting it shows what is wrong.
        else:
            present = {name: filter[name] for name in clause if name in filter}
            if shell_text(present) != shell_text(clause):
                self.set_text(shell_text(conjunction([filter, clause])))
        self.submitted.emit()

    def mark_fault(self) -> None:
        if not self.builder.fault:  # Otherwise the row at fault is marked already.
            self.line.mark_fault()

    def _was_left_open(self) -> bool:
        return bool(QSettings().value(_IS_OPEN, True, bool))

    def _apply_rows(self) -> None:
        if not self.builder.fault and self.text() != self._applied:
            self.submitted.emit()

    def _note_applied(self) -> None:
        self._applied = self.text()
