"""Questions for the user. None blocks: each calls back with the answer, unless cancelled."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping
from pathlib import Path

from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QWidget,
)

from mapfold.gui.widgets.fields import captioned
from mapfold.gui.widgets.layout import GAP, column
from mapfold.gui.widgets.text import label


def ask(parent: QWidget, question: str, answers: Mapping[str, Callable[[], object]]) -> None:
    """Offer each answer as a button, beside Cancel."""
    box = QMessageBox(parent, text=question, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle("mapfold")
    for caption, answer in answers.items():
        button = box.addButton(caption, QMessageBox.ButtonRole.AcceptRole)
        # Queued, so that the box has closed before the answer asks anything further.
        button.clicked.connect(lambda _=False, answer=answer: _soon(parent, answer))
    box.addButton(QMessageBox.StandardButton.Cancel)
    _open(box)


def ask_name(
    parent: QWidget, title: str, name: str, taken: Container[str], then: Callable[[str], object]
) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(380)
    field = QLineEdit(name)
    field.selectAll()
    objection = label(role="error")
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    accept = buttons.addButton(title, QDialogButtonBox.ButtonRole.AcceptRole)
    accept.setDefault(True)
    layout = column(captioned("Name", field), objection, buttons, gap=GAP // 2)
    layout.setContentsMargins(16, 16, 16, 16)
    dialog.setLayout(layout)

    def judge(text: str) -> None:
        objection.setText("That name is taken." if text.strip() in taken else "")
        accept.setEnabled(bool(text.strip()) and not objection.text())

    field.textChanged.connect(judge)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    dialog.accepted.connect(lambda: then(field.text().strip()))
    _open(dialog)


def ask_files(
    parent: QWidget, title: str, kinds: str, then: Callable[[list[Path]], object]
) -> None:
    dialog = _file_dialog(parent, title, f"{kinds};;All files (*)", then)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    _open(dialog)


def ask_destination(
    parent: QWidget, title: str, name: str, suffix: str, then: Callable[[Path], object]
) -> None:
    kinds = f"{suffix.upper()} files (*.{suffix})"
    dialog = _file_dialog(parent, title, kinds, lambda paths: then(paths[0]))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    stem = "".join("_" if letter in '/\\:*?"<>|' else letter for letter in name)
    dialog.selectFile(f"{stem}.{suffix}")
    _open(dialog)


def _file_dialog(
    parent: QWidget, title: str, kinds: str, then: Callable[[list[Path]], object]
) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(QSettings().value("folder", str(Path.home()))), kinds)

    def chosen() -> None:
        paths = [Path(name) for name in dialog.selectedFiles()]
        QSettings().setValue("folder", str(paths[0].parent))
        then(paths)

    dialog.accepted.connect(chosen)
    return dialog


def _soon(owner: QWidget, call: Callable[[], object]) -> None:
    QTimer.singleShot(0, owner, call)


def _open(dialog: QDialog) -> None:
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
