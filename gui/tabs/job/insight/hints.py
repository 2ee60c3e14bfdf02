"""The list of likely mistakes in the last run. Unlike faults, they may be intended."""

from __future__ import annotations

import re
from collections.abc import Container
from functools import partial

from PySide6.QtCore import QMargins, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea, QWidget

from mapfold.core.insight.hints.hint import Hint
from mapfold.core.wording import counted
from mapfold.gui.tabs.job.insight.async_result import AsyncResult
from mapfold.gui.widgets.buttons import icon_button
from mapfold.gui.widgets.layout import BAR, INSET, column, frame, row
from mapfold.gui.widgets.text import label

_TALLEST = 240


class Hints(QFrame):
    dismissed = Signal()
    variable_chosen = Signal(str)

    def __init__(self, hinting: AsyncResult[list[Hint]], parent: QWidget) -> None:
        super().__init__(parent)
        self._hinting = hinting
        self.rows: list[HintRow] = []
        self.title, self.age = label(role="strong"), label(role="caption", shrinks=True)
        dismiss = icon_button("Dismiss the hints", "close")
        dismiss.clicked.connect(self.dismissed)
        self._scroller = QScrollArea(self, widgetResizable=True)
        self._scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._header = frame("part", row(self.title, self.age, dismiss, grow=self.age), BAR)
        self.setLayout(column(self._header, self._scroller))
        hinting.context.changed.connect(self._show_age)

    def show_hints(self, hints: list[Hint], defined: Container[str]) -> None:
        """`defined` has the names whose definitions came with the job's script."""
        self.title.setText(counted(len(hints), "hint"))
        self.rows = [HintRow(hint, hint.variable in defined) for hint in hints]
        for each in self.rows:
            each.line_chosen.connect(self._hinting.context.go_to)
            each.variable_chosen.connect(self.variable_chosen)
        if old := self._scroller.takeWidget():
            old.deleteLater()
        self._scroller.setWidget(frame("hints", column(*self.rows, None), QMargins()))
        self._show_age()
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        content = self._scroller.widget()
        needed = content.heightForWidth(self.width()) if content else 0
        return QSize(0, self._header.sizeHint().height() + min(needed, _TALLEST) + 1)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        # A layout under way would miss the new height.
        QTimer.singleShot(0, self, self.updateGeometry)

    def _show_age(self) -> None:
        self.age.setText("from before the last change" if self._hinting.is_stale else "")


class HintRow(QFrame):
    line_chosen = Signal(str, int)
    variable_chosen = Signal(str)

    def __init__(self, hint: Hint, is_defined: bool) -> None:
        super().__init__()
        self.setObjectName("hint")
        self._hint = hint
        self.message = label(re.sub(r"`([^`]*)`", r"“\1”", hint.message), wraps=True, shrinks=True)
        buttons = row()
        if hint.stage and hint.line:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
            buttons.addWidget(place := QPushButton(f"{hint.stage}, line {hint.line}", flat=True))
            place.clicked.connect(self._go)
        buttons.addStretch()
        if hint.variable:
            buttons.addWidget(
                move := QPushButton("Move to scope" if is_defined else "Add to scope")
            )
            move.clicked.connect(partial(self.variable_chosen.emit, hint.variable))
        self.setLayout(column(self.message, buttons, gap=4, inset=INSET))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._go()

    def _go(self) -> None:
        if self._hint.stage and self._hint.line:
            self.line_chosen.emit(self._hint.stage, self._hint.line)
