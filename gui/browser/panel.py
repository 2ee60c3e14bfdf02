"""The list of collections, saved jobs and past runs, with a filter."""

from __future__ import annotations

from datetime import date
from itertools import groupby

from PySide6.QtCore import QEvent, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from mapfold.core.database import DEFAULT_DATABASE
from mapfold.core.workspace import Run
from mapfold.gui import theme
from mapfold.gui.catalog import Catalog
from mapfold.gui.tabs import Subject
from mapfold.gui.widgets.layout import GAP, column
from mapfold.gui.widgets.text import tooltip


class _Entry(QTreeWidgetItem):
    def __init__(self, subject: Subject | Run, name: str, icon: str, count: str = "") -> None:
        super().__init__([name, count])
        self.subject = subject
        self.setIcon(0, theme.icon(icon))
        about = tooltip(_account(subject) if isinstance(subject, Run) else str(subject))
        self.setToolTip(0, about)
        self.setToolTip(1, about)
        self.setForeground(1, theme.colour("muted"))
        self.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)


def _run_entry(run: Run) -> _Entry:
    started = run.started.astimezone()
    when = f"{started:%H:%M}" if started.date() == date.today() else f"{started.day} {started:%b}"
    rows = "" if run.error else f"{run.counts['output']:,}"
    entry = _Entry(run, f"{when}  {run.name}", "history", rows)
    if run.error:
        entry.setIcon(0, theme.icon("alert-circle-outline", "error"))
        entry.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, "Failed")
    return entry


def _account(run: Run) -> str:
    counts = " → ".join(f"{count:,} {stage}" for stage, count in run.counts.items())
    when = f"{run.started.astimezone():%Y-%m-%d %H:%M:%S}, {run.milliseconds:,.0f} ms"
    return f"{run.name}\n{when}\n{run.error[:400] or counts}"


class Browser(QWidget):
    chosen = Signal(object)
    menu_requested = Signal(object, QPoint)

    def __init__(self, catalog: Catalog) -> None:
        super().__init__()
        self._catalog = catalog
        self._current: Subject | None = None
        self._entries: list[_Entry] = []
        self.filter = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter collections, jobs and history")
        self.filter.addAction(theme.icon("magnify"), QLineEdit.ActionPosition.LeadingPosition)
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setAccessibleName("Collections, jobs and history")
        self.tree.setHeaderHidden(True)
        self.tree.setIndentation(0)
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        layout = column(self.filter, self.tree, gap=GAP // 2)
        layout.setContentsMargins(GAP, GAP, GAP, 0)
        self.setLayout(layout)
        self.setMinimumWidth(180)

        catalog.changed.connect(self._fill)
        self.filter.textChanged.connect(self._fill)
        self.filter.returnPressed.connect(self._choose_first)
        self.tree.itemClicked.connect(self._choose)
        self.tree.itemActivated.connect(self._choose)
        self.tree.customContextMenuRequested.connect(self._request_menu)

    def highlight(self, subject: Subject | None) -> None:
        self._current = subject
        for entry in self._entries:
            entry.setSelected(entry.subject == subject)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self._entries:
            self._fill()

    def _fill(self) -> None:
        scrolled = self.tree.verticalScrollBar().value()
        self._entries = []
        self.tree.clear()
        counts = self._catalog.collections
        if not counts:
            self._add_section("COLLECTIONS", [], "Import a file to begin")
        for database, namespaces in groupby(counts, lambda namespace: namespace.database):
            entries = [_Entry(n, n.collection, "table", f"{counts[n]:,}") for n in namespaces]
            suffix = "" if database == DEFAULT_DATABASE else f" IN {database}"
            self._add_section(f"COLLECTIONS{suffix}", entries, "")
        jobs = [_Entry(name, name, "code-braces") for name in self._catalog.jobs]
        self._add_section("JOBS", jobs, "Save a job to keep it here")
        runs = [_run_entry(run) for run in self._catalog.history]
        self._add_section("HISTORY", runs, "Each run is kept here")
        if not self.tree.topLevelItemCount():
            self._add_caption("Nothing matches the filter", "faint")
        self.highlight(self._current)
        self.tree.doItemsLayout()
        self.tree.verticalScrollBar().setValue(scrolled)

    def _add_section(self, title: str, entries: list[_Entry], advice: str) -> None:
        wanted = self.filter.text().strip().casefold()
        matches = [entry for entry in entries if wanted in entry.text(0).casefold()]
        if wanted and not matches:
            return
        heading = self._add_caption(title, "muted")
        font = QFont(self.font())
        font.setPixelSize(11)
        font.setBold(True)
        heading.setFont(0, font)
        heading.setSizeHint(0, QSize(0, 36))
        for entry in matches:
            self.tree.addTopLevelItem(entry)
            entry.setFirstColumnSpanned(not entry.text(1))
        self._entries += matches
        if not matches:
            self._add_caption(advice, "faint")

    def _add_caption(self, text: str, tint: str) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self.tree, [text])
        item.setFlags(Qt.ItemFlag.NoItemFlags)
        item.setForeground(0, theme.colour(tint))
        item.setFirstColumnSpanned(True)
        return item

    def _choose(self, item: QTreeWidgetItem) -> None:
        if isinstance(item, _Entry):
            self.chosen.emit(item.subject)

    def _choose_first(self) -> None:
        if self._entries:
            self._choose(self._entries[0])
            self.filter.clear()

    def _request_menu(self, position: QPoint) -> None:
        item = self.tree.itemAt(position)
        if isinstance(item, _Entry) and not isinstance(item.subject, Run):
            self.menu_requested.emit(item.subject, self.tree.viewport().mapToGlobal(position))
