"""A translucent cover that marks a widget's contents as out of date, and takes no clicks."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QObject, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from mapfold.gui import theme

_OPACITY = 0.5
_MARGIN = 22


class Veil(QWidget):
    def __init__(self, covered: QWidget) -> None:
        super().__init__(covered)
        self.text = ""
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        covered.installEventFilter(self)

    def say(self, text: str) -> None:
        """Cover the widget and give this reason, or with no text uncover it."""
        self.text = text
        self.setAccessibleName(text)
        self.setVisible(bool(text))
        self.raise_()
        self.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.setGeometry(watched.rect())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        fog = QColor(theme.colour("surface"))
        fog.setAlphaF(_OPACITY)
        pill = QRectF(0, 0, self.fontMetrics().horizontalAdvance(self.text) + 24, 26)
        pill.moveTo((self.width() - pill.width()) / 2, self.height() - pill.height() - _MARGIN)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), fog)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.colour("warning"))
            painter.setBrush(theme.colour("warning_tint"))
            painter.drawRoundedRect(pill, 13, 13)
            painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, self.text)
