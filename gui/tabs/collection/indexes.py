"""A collection's size and its indexes, to add to and drop."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtWidgets import QPushButton

from mapfold.core.database import Database
from mapfold.core.javascript.notation import brief
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document, exact, is_number
from mapfold.core.watch import Watch
from mapfold.core.wording import counted
from mapfold.gui.connections.marks import read_only_reason
from mapfold.gui.state.tasks import Task
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.indexes_dialog import IndexDialog
from mapfold.gui.tabs.collection.report import ReportPage, ReportTable
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.layout import column, frame, row
from mapfold.gui.widgets.text import byte_size, label, tooltip

_BUILT_IN = "_id_"


@dataclass(frozen=True)
class _IndexStatistics:
    indexes: list[Document]
    sizes: Document


class IndexesPage(ReportPage):
    def __init__(self, state: WindowState, namespace: Namespace) -> None:
        super().__init__(state, namespace)
        self._indexes: list[Document] = []
        self._changing: Task | None = None
        self.add_button = QPushButton("New index…")
        self.drop_button = QPushButton("Drop index")
        self.stop_button = QPushButton("Stop building")
        self.table = ReportTable("Indexes", "Fields", "Name", "Properties", "Size")
        self.summary = label("Measuring…", "muted")
        hint = label("An index makes filtering and sorting by its fields quick.", "caption")
        bar = frame("bar", row(self.add_button, self.drop_button, self.stop_button, None, hint))
        footer = frame("footer", row(self.summary))
        self.setLayout(column(bar, self.banner, self.table, footer, grow=self.table))
        self.setFocusProxy(self.table)

        self.add_button.clicked.connect(self._ask_for_index)
        self.drop_button.clicked.connect(self._drop)
        self.stop_button.clicked.connect(self._stop)
        self.table.currentItemChanged.connect(self._enable)
        state.contents.changed.connect(self._enable)
        self._enable()

    def read(self, database: Database, watch: Watch) -> _IndexStatistics:
        name = self.namespace.collection
        indexes = list(database.rows(database.command({"listIndexes": name}, watch)))
        return _IndexStatistics(indexes, database.command({"collStats": name}, watch))

    def present(self, facts: _IndexStatistics) -> None:
        self.table.clear()
        self._indexes, sizes = facts.indexes, facts.sizes
        for index in facts.indexes:
            size = byte_size(sizes["indexSizes"].get(index["name"], 0))
            fields = ", ".join(_field(*each) for each in index["key"].items())
            self.table.add(fields, index["name"], _properties(index), size)
        parts = (
            counted(sizes["count"], "document"),
            f"{byte_size(sizes['size'])} of data",
            f"{byte_size(sizes.get('avgObjSize', 0))} a document",
            f"{byte_size(sizes['totalIndexSize'])} of indexes",
        )
        self.summary.setText("  ·  ".join(parts))
        self._enable()

    @property
    def _is_busy(self) -> bool:
        return self._changing is not None and not self._changing.has_ended

    def _enable(self) -> None:
        place = self.table.current_row
        is_droppable = place >= 0 and self._indexes[place]["name"] != _BUILT_IN
        name = self.namespace.connection
        is_writable = self.state.servers.is_writable(name)
        self.drop_button.setEnabled(is_writable and is_droppable and not self._is_busy)
        self.add_button.setEnabled(is_writable and not self._is_busy)
        for button in (self.add_button, self.drop_button):
            button.setToolTip("" if is_writable else tooltip(read_only_reason(name)))
        if not self._is_busy:
            self.stop_button.hide()

    def _ask_for_index(self) -> None:
        dialog = IndexDialog(self.state, self.namespace, self)
        dialog.specified.connect(self._create)
        dialog.open()

    def _create(self, index: Document) -> None:
        self._change(
            "create index", {"createIndexes": self.namespace.collection, "indexes": [index]}
        )
        self.stop_button.show()

    def _drop(self) -> None:
        name = self._indexes[self.table.current_row]["name"]
        command = {"dropIndexes": self.namespace.collection, "index": name}
        drop = partial(self._change, "drop index", command)
        if self.namespace.connection:
            dialogs.confirm(
                self, f"Drop the index {name} of “{self.namespace.label}”?", "Drop", drop
            )
        else:
            drop()

    def _stop(self) -> None:
        if self._changing:
            self._changing.abandon()

    def _change(self, what: str, command: Document) -> None:
        def work(database: Database, watch: Watch) -> Document:
            return database.use(self.namespace.database).command(command, watch)

        self.banner.hide()
        self._changing = self.state.changes.run(
            what, work, self._report, self.banner.show_error, connection=self.namespace.connection
        )
        self._changing.ended.connect(self._enable)
        self._enable()

    def _report(self, reply: Document) -> None:
        if "numIndexesAfter" in reply and reply["numIndexesAfter"] == reply["numIndexesBefore"]:
            self.banner.show_note("That index exists already.")


def _field(path: str, direction: Any) -> str:
    if not is_number(direction):
        return f"{path} ({direction})"
    return f"{path} (descending)" if exact(direction) < 0 else path


def _properties(index: Document) -> str:
    if index["name"] == _BUILT_IN:
        return "unique, built in"
    words = [flag for flag in ("unique", "sparse") if index.get(flag)]
    if partial := index.get("partialFilterExpression"):
        words.append(f"only where {brief(partial)}")
    if (seconds := index.get("expireAfterSeconds")) is not None:
        words.append(f"expires after {brief(seconds)} s")
    return ", ".join(words)
