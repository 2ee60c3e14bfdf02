"""Imports and exports run one after another, and show in a corner of the window."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtWidgets import QFrame, QToolButton

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import Task
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.layout import INSET, row
from mapfold.gui.widgets.progress import Progress

T = TypeVar("T")


class TransferQueue(QFrame):
    filled = TypedSignal[Namespace]()  # By an import or a copy, and now listed.

    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._contents, self._changes = state.contents, state.changes
        self._notifications = state.notifications
        self._captions: dict[Task, str] = {}
        self._earlier_notes: list[str] = []  # Since the queue was last empty, the newest first.
        self.progress = Progress(is_stacked=True)
        self.stop_button = QToolButton()
        self.stop_button.setText("Stop")
        self.stop_button.clicked.connect(self._stop)
        self.setLayout(row(self.progress, self.stop_button, grow=self.progress, inset=INSET))
        self.hide()

    def add(
        self,
        caption: str,
        work: Callable[[Database, Watch], T],
        done: Callable[[T], object],
        failed: Callable[[Error], object],
        label: str = "",
        connection: str = "",
        fills: Sequence[Namespace] = (),
    ) -> Task:
        """`label` names what `work` writes, for Undo. The names in `fills` count as taken."""
        contents = self._contents
        if not self._captions:
            self._earlier_notes = []

        def release() -> None:
            for name in fills:
                contents.pending_imports.remove(name)

        def fail(error: Error) -> None:
            if error.code == ErrorCode.Interrupted:
                notes = [error.message] if error.may_have_written else []
                self._notifications.success("Stopped", notes)
            else:
                failed(error)

        task = self._changes.run(
            label,
            work,
            done,
            fail,
            after=next(reversed(self._captions), None),
            connection=connection,
        )
        task.progressed.connect(lambda _, done, total: self.progress.advance(caption, done, total))
        task.ended.connect(self._show_first)
        if fills:
            contents.pending_imports += fills
            task.ended.connect(lambda: contents.refresh(release))
        self._captions[task] = caption
        self._show_first()
        return task

    def report_filled(self, namespace: Namespace, summary: str, notes: Sequence[str]) -> None:
        """Each report replaces the one before, so it repeats what there was no time to read."""
        self._contents.refresh(lambda: self.filled.emit(namespace))
        self._notifications.success(summary, [*notes, *self._earlier_notes])
        if notes:
            self._earlier_notes[:0] = [f"{summary}.", *notes]

    def _show_first(self) -> None:
        self._captions = {task: text for task, text in self._captions.items() if not task.has_ended}
        self.progress.advance(next(iter(self._captions.values()), ""))
        self.setVisible(bool(self._captions))

    def _stop(self) -> None:
        for task in self._captions:
            task.cancel()
