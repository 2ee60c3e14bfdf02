"""What is shown in place of the first window, if its workspace cannot be opened."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from mapfold.gui.widgets.file_dialogs import wait_for_workspace


def ask_for_another(reason: str) -> Path | None:
    """A workspace to open or create instead. It waits for the answer."""
    box = QMessageBox(text=reason, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle("Cannot open the workspace")
    choose = box.addButton("Use another…", QMessageBox.ButtonRole.AcceptRole)
    box.addButton("Quit", QMessageBox.ButtonRole.RejectRole)
    box.exec()
    return wait_for_workspace() if box.clickedButton() is choose else None
