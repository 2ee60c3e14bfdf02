"""The parts of a form."""

from __future__ import annotations

from PySide6.QtWidgets import QLineEdit, QToolButton, QWidget

from mapfold.core.values.types import MAX_DOCUMENT_BYTES
from mapfold.gui import theme
from mapfold.gui.widgets.layout import column
from mapfold.gui.widgets.text import label


class CodeLine(QLineEdit):
    """One line of code, which stays marked as faulty until it is edited."""

    def __init__(self, example: str) -> None:
        super().__init__(placeholderText=example, maxLength=MAX_DOCUMENT_BYTES)
        self.setFont(theme.code_font())
        self.textChanged.connect(self.clear_fault)

    def show_text(self, text: str) -> None:
        self.setText(text)
        self.setCursorPosition(0)

    def mark_fault(self) -> None:
        set_faulty(self, True)
        self.setFocus()

    def clear_fault(self) -> None:
        set_faulty(self, False)


def set_faulty(widget: QWidget, faulty: bool) -> None:
    if bool(widget.property("faulty")) != faulty:
        widget.setProperty("faulty", faulty)
        widget.style().polish(widget)


def close_button(pane: QWidget) -> QToolButton:
    button = QToolButton()
    button.setIcon(theme.icon("close"))
    button.setAccessibleName("Close")
    button.clicked.connect(pane.hide)
    return button


def captioned(caption: str, field: QWidget) -> QWidget:
    field.setAccessibleName(caption)
    box = QWidget()
    box.setLayout(column(label(caption, "caption"), field, gap=4))
    return box
