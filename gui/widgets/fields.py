"""The parts of a form."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QFocusEvent, QKeySequence, QPaintEvent, QValidator, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QSpinBox,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QWidget,
)

from mapfold.core.values.types import MAX_DOCUMENT_BYTES
from mapfold.gui import theme
from mapfold.gui.widgets.layout import column, panel
from mapfold.gui.widgets.text import label

AUTOMATIC = "Automatic"


class CodeLine(QLineEdit):
    """One line of code, which stays marked as faulty until it is edited."""

    def __init__(self, example: str) -> None:
        super().__init__(placeholderText=example, maxLength=MAX_DOCUMENT_BYTES)
        self.setFont(theme.code_font())
        self.setAcceptDrops(False)  # A dropped file is for the window to open or import.
        self.textChanged.connect(self.clear_fault)

    def show_text(self, text: str) -> None:
        self.setText(text)
        self.setCursorPosition(0)

    def mark_fault(self) -> None:
        set_faulty(self, True)
        self.setFocus()

    def clear_fault(self) -> None:
        set_faulty(self, False)


class SearchLine(QLineEdit):
    """A box for text to look for. Esc empties it."""

    def __init__(self, name: str, width: int = 140) -> None:
        super().__init__(placeholderText=name, clearButtonEnabled=True)
        self.setAccessibleName(name)
        self.setFixedWidth(width)
        self.addAction(theme.icon("magnify"), QLineEdit.ActionPosition.LeadingPosition)
        self.leave = QAction(self, shortcutContext=Qt.ShortcutContext.WidgetShortcut)
        self.leave.setShortcut(QKeySequence("Esc"))
        self.leave.triggered.connect(self.clear)
        self.addAction(self.leave)

    def begin(self) -> None:
        self.setFocus()
        self.selectAll()


class Choice(QComboBox):
    """One of several values, each with its caption."""

    changed = Signal()

    def __init__(self, captions: Mapping[Any, str], name: str = "") -> None:
        super().__init__(maxVisibleItems=16)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(name)
        self.set_options(captions)
        self.currentIndexChanged.connect(self.changed)

    def set_options(self, captions: Mapping[Any, str], chosen: object = None) -> None:
        """Replace the list without a signal. If `chosen` is not in it, the first is chosen."""
        with QSignalBlocker(self):
            self.clear()
            for value, caption in captions.items():
                self.addItem(caption, value)
            self.choose(chosen)

    @property
    def chosen(self) -> Any:
        return self.currentData()

    def choose(self, value: object) -> None:
        self.setCurrentIndex(max(0, self.findData(value)))

    def show_found(self, text: str) -> None:
        self.setItemText(0, f"{AUTOMATIC} ({text})")

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past it must not change how data is read.


class NameBox(QComboBox):
    """A list of qualified names. One that is too long loses its start, since its end says most."""

    @property
    def shown(self) -> str:
        field = self.style().subControlRect(
            QStyle.ComplexControl.CC_ComboBox,
            self._option(),
            QStyle.SubControl.SC_ComboBoxEditField,
            self,
        )
        metrics = self.fontMetrics()
        return metrics.elidedText(self.currentText(), Qt.TextElideMode.ElideLeft, field.width() - 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.currentIndex() < 0:
            super().paintEvent(event)  # The placeholder.
            return
        option = self._option()
        option.currentText = self.shown
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def _option(self) -> QStyleOptionComboBox:
        self.initStyleOption(option := QStyleOptionComboBox())
        return option


class Count(QSpinBox):
    """A whole number, or None while it is left to be worked out."""

    changed = Signal()

    def __init__(self, zero: str) -> None:
        super().__init__()
        self._zero = zero
        self.setRange(-1, 1_000_000)
        self.setSpecialValueText(AUTOMATIC)
        self.setValue(-1)
        self.valueChanged.connect(self.changed)

    @property
    def chosen(self) -> int | None:
        return None if self.value() < 0 else self.value()

    def choose(self, value: int | None) -> None:
        self.setValue(-1 if value is None else value)

    def show_found(self, text: str) -> None:
        self.setSpecialValueText(f"{AUTOMATIC} ({text})")

    def textFromValue(self, value: int) -> str:
        return str(value or self._zero)

    def valueFromText(self, text: str) -> int:
        return 0 if text == self._zero else super().valueFromText(text)

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        if text == self._zero:
            return QValidator.State.Acceptable, text, position
        return super().validate(text, position)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        QTimer.singleShot(0, self, self.selectAll)  # So that a number can be typed over the words.


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects on."""
    if (widget.property(name) or None) != (value or None):
        widget.setProperty(name, value)
        widget.style().polish(widget)


def set_faulty(widget: QWidget, faulty: bool) -> None:
    restyle(widget, "faulty", faulty)


def captioned(caption: str, field: QWidget) -> QWidget:
    field.setAccessibleName(caption)
    return panel(column(label(caption, "caption"), field, gap=4))
