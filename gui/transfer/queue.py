"""Imports and exports run one after another, and show in the status bar."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QToolButton, QWidget

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.watch import Watch
from mapfold.gui.state.catalog import Catalog
from mapfold.gui.state.tasks import Task
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.progress import Progress

T = TypeVar("T")


class TransferQueue(QWidget):
    finished = Signal(str, list, object)  # What was done, any notes on it, and a remedy or None.

    def __init__(self, catalog: Catalog) -> None:
        super().__init__()
        self._catalog = catalog
        self._captions: dict[Task, str] = {}
        self.progress = Progress()
        self.stop_button = QToolButton()
        self.stop_button.setText("Stop")
        self.stop_button.clicked.connect(self._stop)
        self.setLayout(row(self.progress, self.stop_button))
        self.hide()

    def add(
        self,
        caption: str,
        work: Callable[[Database, Watch], T],
        done: Callable[[T], object],
        failed: Callable[[Error], object],
        label: str = "",
        connection: str = "",
    ) -> Task:
        """`label` names what `work` writes, for Undo."""

        def fail(error: Error) -> None:
            if error.code == ErrorCode.Interrupted:
                notes = [error.message] if error.has_remains else []
                self.finished.emit("Stopped", notes, None)
            else:
                failed(error)

        task = self._catalog.perform(
            label,
            work,
            done,
            fail,
            after=next(reversed(self._captions), None),
            connection=connection,
        )
        task.progressed.connect(lambda _, done, total: self.progress.advance(caption, done, total))
        task.ended.connect(self._show_first)
        self._captions[task] = caption
        self._show_first()
        return task

    def _show_first(self) -> None:
        self._captions = {task: text for task, text in self._captions.items() if not task.has_ended}
        self.progress.advance(next(iter(self._captions.values()), ""))
        self.setVisible(bool(self._captions))

    def _stop(self) -> None:
        for task in self._captions:
            task.cancel()
