"""Where a job's editors stand: in one column or two, above a strip of the folded ones."""

from __future__ import annotations

from collections.abc import Mapping

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QWidget

from mapfold.gui.tabs.job.part import Part
from mapfold.gui.widgets.layout import column, row

_WIDE = 960
_ON_THE_RIGHT = ("reduce", "finalize")
_RULE = 1  # The frame's own colour shows through the gaps.


class Stack(QFrame):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._parts: Mapping[str, Part] = {}
        self._is_wide = False
        self._left, self._right, self._strip = column(gap=_RULE), column(gap=_RULE), row(gap=_RULE)
        self._sides = row(self._left, self._right, gap=_RULE)
        self.setLayout(column(self._sides, self._strip, grow=self._sides, gap=_RULE))

    @property
    def needed_height(self) -> int:
        sides = (self._left, self._right)
        tallest = max(sum(map(side.stretch, range(side.count()))) for side in sides)
        return tallest + self._strip.sizeHint().height()

    def hold(self, parts: Mapping[str, Part]) -> None:
        """The parts are its children already."""
        self._parts = parts
        for part in parts.values():
            part.reshaped.connect(self._arrange)
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._is_wide != (self.width() >= _WIDE):
            self._is_wide = not self._is_wide
            self._arrange()

    def _arrange(self) -> None:
        for name, part in self._parts.items():
            for layout in (self._left, self._right, self._strip):
                layout.removeWidget(part)
            if part.editor.isHidden():
                self._strip.addWidget(part, 1)
            else:
                side = self._right if self._is_wide and name in _ON_THE_RIGHT else self._left
                side.addWidget(part, part.needed_height)
        self._sides.setStretch(0, 1)
        self._sides.setStretch(1, self._is_wide)
