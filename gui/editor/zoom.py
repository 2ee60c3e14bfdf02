"""The size of code. All editors share it, and it is remembered."""

from __future__ import annotations

import functools

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtGui import QFont

from mapfold.gui import theme
from mapfold.gui.actions import Action, Handlers

_SMALLEST, _LARGEST = 8, 40


class Zoom(QObject):
    changed = Signal()

    def font(self) -> QFont:
        font = theme.code_font()
        font.setPixelSize(int(str(QSettings().value("code_size", font.pixelSize()))))
        return font

    def enabled_actions(self) -> Handlers:
        return {
            Action.ZOOM_IN: lambda: self.step(1),
            Action.ZOOM_OUT: lambda: self.step(-1),
            Action.ZOOM_RESET: self.reset,
        }

    def step(self, pixels: int) -> None:
        size = min(max(self.font().pixelSize() + pixels, _SMALLEST), _LARGEST)
        QSettings().setValue("code_size", size)
        self.changed.emit()

    def reset(self) -> None:
        QSettings().remove("code_size")
        self.changed.emit()


@functools.cache
def zoom() -> Zoom:
    return Zoom()
