"""What is shown in place of the first window, if its workspace cannot be opened."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox


def ask_for_another(reason: str) -> Path | None:
    """A workspace to open or create instead. It waits for the answer."""
    box = QMessageBox(text=reason, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle("Cannot open the workspace")
    choose = box.addButton("Use another…", QMessageBox.ButtonRole.AcceptRole)
    box.addButton("Quit", QMessageBox.ButtonRole.RejectRole)
    box.exec()
    if box.clickedButton() is not choose:
        return None
    dialog = QFileDialog(None, "Open or create a workspace", str(Path.home()))
    dialog.setNameFilter("Workspaces (*.mapfold)")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # One that exists is only opened.
    dialog.setLabelText(QFileDialog.DialogLabel.Accept, "Open")
    dialog.setDefaultSuffix("mapfold")
    return Path(dialog.selectedFiles()[0]) if dialog.exec() else None
