"""Which documents a built job reads: all of the collection, or those that its query matches."""

from __future__ import annotations

from PySide6.QtWidgets import QPushButton, QWidget

from mapfold.core.browsing.sources import Query
from mapfold.core.errors import Error
from mapfold.core.javascript.literal import parse_document
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from mapfold.core.wording import counted
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.layout import GAP, row
from mapfold.gui.widgets.text import label

_SHOWN_LENGTH = 200


class SourceChoice(QWidget):
    def __init__(self, state: WindowState, namespace: Namespace, query_text: str) -> None:
        super().__init__()
        self._query = query_text
        database, total = state.servers.database_of(namespace), state.contents.size_of(namespace)
        documents = "documents" if total is None else counted(total, "document")
        self.all = _option(f"All {documents}")
        self.all.setChecked(True)
        self.matches = _option("Only the matches")
        self._about = label(f"of {query_text[:_SHOWN_LENGTH]}", "muted", shrinks=True)
        choices = self.all, self.matches, self._about
        self.setLayout(row(label(f"From {namespace.label}", "muted"), *choices, None, gap=GAP))

        def count(watch: Watch) -> int:
            return Query(database, namespace, parse_document(query_text)).count(watch)

        if query_text.strip():
            state.tasks.start(count, self._show_count, self._refuse, owner=self)
        else:
            for choice in choices:
                choice.hide()

    @property
    def query_text(self) -> str:
        return self._query if self.matches.isChecked() else ""

    def _show_count(self, count: int) -> None:
        self.matches.setText(f"Only the {count:,} {'match' if count == 1 else 'matches'}")

    def _refuse(self, error: Error) -> None:
        self.all.setChecked(True)
        self.matches.setEnabled(False)
        self._about.setText(f"The query cannot be used: {error}")


def _option(caption: str) -> QPushButton:
    button = QPushButton(caption, autoDefault=False)
    button.setCheckable(True)
    button.setAutoExclusive(True)
    button.setObjectName("unfold")
    return button
