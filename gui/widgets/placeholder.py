"""What an empty pane shows: why it is empty, and what to do next."""

from __future__ import annotations

from PySide6.QtCore import QMargins, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QPushButton, QStackedWidget, QWidget

from mapfold.gui.widgets.layout import GAP, INSET, column, row
from mapfold.gui.widgets.text import label


class Placeholder(QFrame):
    def __init__(self, heading: str = "", advice: str = "", *actions: QAction) -> None:
        super().__init__()
        self.heading = label(heading, "heading")
        self.advice = label(advice, "muted")
        for line in (self.heading, self.advice):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
            line.setWordWrap(True)
        buttons = row(
            None, *map(_button, actions), None, inset=QMargins(0, GAP if actions else 0, 0, 0)
        )
        self.setLayout(column(None, self.heading, self.advice, buttons, None, gap=GAP, inset=INSET))

    def say(self, heading: str, advice: str = "") -> None:
        self.heading.setText(heading)
        self.advice.setText(advice)


class PlaceholderStack(QStackedWidget):
    """One of `pages`, or else a placeholder, which shows first."""

    def __init__(self, placeholder: Placeholder, *pages: QWidget) -> None:
        super().__init__()
        self.placeholder = placeholder
        for page in (placeholder, *pages):
            self.addWidget(page)

    def say(self, heading: str, advice: str = "") -> None:
        self.placeholder.say(heading, advice)
        self.setCurrentWidget(self.placeholder)


def _button(action: QAction) -> QPushButton:
    button = QPushButton(action.icon(), f" {action.iconText()}")
    button.clicked.connect(action.trigger)
    action.enabledChanged.connect(button.setVisible)
    if not action.isEnabled():
        button.hide()
    return button
