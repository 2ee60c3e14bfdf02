"""Imports and exports. They run one after another, and show in the status bar."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QToolButton, QWidget

from mapfold.core.database import DEFAULT_DATABASE
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.exporting import ExportReport, export_file
from mapfold.core.transfer.importing import (
    IMPORT_SUFFIXES,
    ImportReport,
    collection_name,
    import_file,
)
from mapfold.core.watch import Watch
from mapfold.gui.actions import EXPORTS
from mapfold.gui.catalog import Catalog, unused_name
from mapfold.gui.documents.sources import Namespace
from mapfold.gui.tabs import Tab
from mapfold.gui.tasks import Task
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.progress import Progress
from mapfold.gui.widgets.text import counted

T = TypeVar("T")


class Transfers(QWidget):
    imported = Signal(object)
    finished = Signal(str, list)  # What was done, and any notes on it.
    failed = Signal(object)

    def __init__(self, catalog: Catalog) -> None:
        super().__init__()
        self._catalog = catalog
        self._queue: dict[Task, str] = {}
        self._progress = Progress()
        self.stop_button = QToolButton()
        self.stop_button.setText("Stop")
        self.stop_button.clicked.connect(self._stop)
        self.setLayout(row(self._progress, self.stop_button))
        self.hide()

    def ask_to_import(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in IMPORT_SUFFIXES)
        dialogs.ask_files(self.window(), "Import data", f"Data ({patterns})", self.import_files)

    def import_files(self, paths: list[Path]) -> None:
        taken = {found.collection for found in self._catalog.collections if found.is_default}
        for position, path in enumerate(paths):
            name = collection_name(path)
            if name in taken:
                self._ask_about_clash(path, name, taken, rest=paths[position + 1 :])
                return
            taken.add(name)
            self._import(path, name, drop=False)

    def ask_to_export(self, tab: Tab, suffix: str) -> None:
        source, order = tab.view.model.source, tab.view.model.order
        assert source is not None

        def write(path: Path, watch: Watch) -> ExportReport:
            typed = path.suffix.lower().removeprefix(".")
            chosen = typed if typed in EXPORTS.values() else suffix
            with closing(source.documents(order, watch)) as documents:
                return export_file(documents, path, format=chosen, watch=watch)

        def export(path: Path) -> None:
            def done(report: ExportReport) -> None:
                summary = f"Exported {counted(report.count, 'row')} to {path.name}"
                self.finished.emit(summary, list(report.notes))

            self._enqueue(f"Exporting {path.name}…", partial(write, path), done)

        name = tab.title.removesuffix(".js")
        dialogs.ask_destination(self.window(), "Export rows", name, suffix, export)

    def _ask_about_clash(self, path: Path, name: str, taken: set[str], rest: list[Path]) -> None:
        def proceed(target: str, drop: bool) -> None:
            self._import(path, target, drop)
            self.import_files(rest)

        answers = {
            "Keep both": partial(proceed, unused_name(name, taken, "_"), False),
            "Add to it": partial(proceed, name, False),
            "Replace it": partial(proceed, name, True),
        }
        dialogs.ask(self.window(), f"There is a collection named “{name}” already.", answers)

    def _import(self, path: Path, name: str, drop: bool) -> None:
        def read(watch: Watch) -> ImportReport:
            return import_file(self._catalog.database, path, name, drop=drop, watch=watch)

        def done(report: ImportReport) -> None:
            namespace = Namespace(DEFAULT_DATABASE, report.collection)
            self._catalog.note_written(namespace, lambda: self.imported.emit(namespace))
            summary = f"Imported {counted(report.count, 'document')} into {report.collection}"
            self.finished.emit(summary, list(report.notes))

        self._enqueue(f"Importing {path.name}…", read, done)

    def _enqueue(self, caption: str, work: Callable[[Watch], T], done: Callable[[T], None]) -> None:
        previous = next(reversed(self._queue), None)
        task = self._catalog.tasks.start(work, done, self._fail, after=previous)
        task.progressed.connect(lambda _, done, total: self._progress.advance(caption, done, total))
        task.ended.connect(self._show_queue)
        self._queue[task] = caption
        self._show_queue()

    def _show_queue(self) -> None:
        self._queue = {task: caption for task, caption in self._queue.items() if not task.has_ended}
        self._progress.advance(next(iter(self._queue.values()), ""))
        self.setVisible(bool(self._queue))

    def _stop(self) -> None:
        for task in self._queue:
            task.cancel()

    def _fail(self, error: Error) -> None:
        if error.code == ErrorCode.Interrupted:
            self.finished.emit("Stopped", [])
        else:
            self.failed.emit(error)
