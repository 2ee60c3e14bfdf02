"""Questions for the user. None blocks: each calls back with the answer, unless cancelled."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QWidget,
)

from mapfold.gui.widgets.fields import captioned
from mapfold.gui.widgets.layout import DIALOG, GAP, column
from mapfold.gui.widgets.text import label


class Dialog(QDialog):
    """A titled dialog that is deleted when it closes."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.finished.connect(self.deleteLater)

    def event(self, event: QEvent) -> bool:
        """Grow for a message that wraps, which Qt leaves out of a window's least height."""
        if event.type() == QEvent.Type.LayoutRequest and (layout := self.layout()):
            needed = layout.minimumHeightForWidth(self.width())
            if self.isVisible() and needed > self.height():
                self.resize(self.width(), needed)
        return super().event(event)


def ask(
    parent: QWidget,
    question: str,
    answers: Mapping[str, Callable[[], object]],
    *,
    is_safe: bool = True,
    otherwise: Callable[[], object] = lambda: None,
) -> None:
    """Offer each answer as a button, beside Cancel. Enter gives the first if that is safe."""
    box = QMessageBox(parent, text=question, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle("mapfold")
    for caption, answer in answers.items():
        button = box.addButton(caption, QMessageBox.ButtonRole.AcceptRole)
        # Queued, so that the box has closed before the answer asks anything further.
        button.clicked.connect(lambda _=False, answer=answer: QTimer.singleShot(0, parent, answer))
    box.addButton(QMessageBox.StandardButton.Cancel)
    if not is_safe:
        box.setDefaultButton(QMessageBox.StandardButton.Cancel)

    def finished() -> None:
        if box.buttonRole(box.clickedButton()) != QMessageBox.ButtonRole.AcceptRole:
            otherwise()

    box.finished.connect(finished)
    open_once(box)


def confirm(
    parent: QWidget,
    question: str,
    verb: str,
    then: Callable[[], object],
    otherwise: Callable[[], object] = lambda: None,
) -> None:
    """Ask before something that Undo cannot take back; for the rest, `ask`. Enter cancels."""
    question = f"{question} This cannot be undone."
    ask(parent, question, {verb: then}, is_safe=False, otherwise=otherwise)


def ask_name(
    parent: QWidget,
    title: str,
    name: str,
    taken: Container[str],
    then: Callable[[str], object],
    warning: str = "",
) -> None:
    dialog = Dialog(parent, title)
    dialog.setMinimumWidth(380)
    field = QLineEdit(name)
    field.selectAll()
    error_label = label(role="error")
    buttons, accept = dialog_buttons(dialog, title)
    layout = column(captioned("Name", field), error_label, buttons, gap=GAP // 2, inset=DIALOG)
    if warning:
        layout.insertWidget(1, label(warning, "finality"))
    dialog.setLayout(layout)

    def validate(text: str) -> None:
        error_label.setText("That name is taken." if text.strip() in taken else "")
        accept.setEnabled(bool(text.strip()) and not error_label.text())

    field.textChanged.connect(validate)
    dialog.accepted.connect(lambda: then(field.text().strip()))
    dialog.open()


def dialog_buttons(
    dialog: QDialog, verb: str, accept: Callable[[], object] | None = None
) -> tuple[QDialogButtonBox, QPushButton]:
    """Cancel, and a button that calls `accept` or else accepts the dialog."""
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    button = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
    buttons.accepted.connect(accept or dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons, button


def open_once(dialog: QDialog) -> None:
    """It is deleted when it closes."""
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
