"""Widgets side by side, in as many rows as they need."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QMargins
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

_MARGINS = QMargins(12, 2, 8, 2)
_ROW_HEIGHT, _GAP = 30, 12


class FlowArea(QScrollArea):
    """A flow layout as tall as its rows, up to `most_rows`. Each part gets its size hint."""

    def __init__(self, name: str, most_rows: int, parent: QWidget) -> None:
        super().__init__(parent)
        self._name, self._most_rows = name, most_rows
        self._parts: Sequence[QWidget] = ()

    def set_parts(self, parts: Sequence[QWidget]) -> None:
        """The earlier parts are deleted."""
        self._parts, panel = parts, QFrame()
        panel.setObjectName(self._name)
        for part in parts:
            part.setParent(panel)
        self.setWidget(panel)
        panel.show()
        self.arrange()

    def arrange(self) -> None:
        if not (panel := self.widget()):
            return
        room = self.viewport().width() - _MARGINS.left() - _MARGINS.right()
        left = line = 0
        for part in self._parts:
            width = min(part.sizeHint().width(), room)
            if left and left + width > room:
                left, line = 0, line + 1
            top = _MARGINS.top() + line * _ROW_HEIGHT
            part.setGeometry(_MARGINS.left() + left, top, width, _ROW_HEIGHT)
            left += width + _GAP
        panel.resize(self.viewport().width(), _height(line + 1))
        self.setFixedHeight(_height(min(line + 1, self._most_rows)) + 2 * self.frameWidth())

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.arrange()
        return super().viewportEvent(event)


def _height(rows: int) -> int:
    return rows * _ROW_HEIGHT + _MARGINS.top() + _MARGINS.bottom()
