"""What the editing dialogs share: a banner, one verb, and a question before typing is lost."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QMessageBox, QPushButton, QWidget

from mapfold.core.editing.target import EditedCollection
from mapfold.core.errors import Error
from mapfold.core.namespace import Namespace
from mapfold.gui.connections.marks import no_undo_warning
from mapfold.gui.state.tasks import Task
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.banner import Banner
from mapfold.gui.widgets.dialogs import Dialog, open_once
from mapfold.gui.widgets.layout import column, frame, row
from mapfold.gui.widgets.text import label

T = TypeVar("T")
DialogDraft = dict[str, Any]  # What a dialog holds, fit for JSON.


class EditingDialog(Dialog):
    """A dialog that stays open until its change is stored, so a failure loses nothing."""

    edited = Signal()

    def __init__(
        self, state: WindowState, namespace: Namespace, parent: QWidget, title: str, verb: str
    ) -> None:
        super().__init__(parent, f"{title} – {namespace.label}")
        self.state = state
        self.namespace = namespace
        self.banner = Banner()
        self.note = label(role="muted")
        self.cancel_button = QPushButton("Cancel", autoDefault=False)
        self.apply_button = QPushButton(verb, autoDefault=False)
        self.apply_button.setProperty("role", "primary")
        self.banner.button.setAutoDefault(False)
        self._body = QWidget()
        self._writing: Task | None = None

        self.cancel_button.clicked.connect(self.reject)
        self.apply_button.clicked.connect(lambda: self.apply())
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            QShortcut(QKeySequence(keys), self).activated.connect(self.apply_button.click)

    @property
    def modified(self) -> bool:
        return False

    def draft(self) -> DialogDraft:
        """Needed only of a dialog that can be `modified`."""
        raise NotImplementedError

    def apply(self) -> None:
        raise NotImplementedError

    def reject(self) -> None:
        if self._writing:
            self._writing.cancel()
        elif self.modified:
            self._ask_to_discard()
        else:
            super().reject()

    def lay_out(self, *parts: QWidget, grow: QWidget) -> None:
        self._body.setLayout(column(*parts, grow=grow))
        footer = frame(
            "footer", row(self.note, self.cancel_button, self.apply_button, grow=self.note)
        )
        layout = column(self.banner, self._body, footer, grow=self._body)
        if self.namespace.connection:
            layout.insertWidget(2, label(no_undo_warning(self.namespace.connection), "finality"))
        self.setLayout(layout)

    def write(
        self,
        step: str,
        work: Callable[[EditedCollection], T],
        failed: Callable[[Error], object],
        done: Callable[[T], object] = lambda _: None,
    ) -> Task:
        """Do `work` as one step to undo, and close if it succeeds."""

        def ended() -> None:
            self._writing = None
            self._body.setEnabled(True)
            self.apply_button.setEnabled(True)

        def succeeded(outcome: T) -> None:
            ended()
            done(outcome)
            self.accept()

        def refused(error: Error) -> None:
            ended()
            failed(error)

        self.banner.hide()
        self.apply_button.setEnabled(False)
        self._body.setEnabled(False)
        namespace = self.namespace
        self._writing = self.state.changes.run(
            step,
            lambda database, watch: work(EditedCollection(database, namespace, watch)),
            succeeded,
            refused,
            owner=self,
            connection=namespace.connection,
        )
        return self._writing

    def _ask_to_discard(self) -> None:
        box = QMessageBox(self, text="Discard what you typed?", textFormat=Qt.TextFormat.PlainText)
        box.setWindowTitle("mapfold")
        discard = box.addButton("Discard", QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(box.addButton("Keep editing", QMessageBox.ButtonRole.RejectRole))
        discard.clicked.connect(lambda: self.done(QDialog.DialogCode.Rejected))
        open_once(box)
