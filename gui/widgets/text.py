"""Qt reads markup in labels, tooltips and titles. These keep users' text as it is."""

from __future__ import annotations

import html

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel


class ElidedLabel(QLabel):
    """One muted line of plain text, which ends in an ellipsis where it has no room."""

    def __init__(self, role: str = "muted") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)

    @property
    def shown(self) -> str:
        metrics = self.fontMetrics()
        return metrics.elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), self.shown)


def label(text: str = "", role: str = "") -> QLabel:
    """A plain-text label. The style sheet gives each role its look."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    return widget


def tooltip(text: str) -> str:
    wrap = "pre-wrap" if any(len(line) > 80 for line in text.splitlines()) else "pre"
    return f'<p style="white-space: {wrap}">{html.escape(text)}</p>'


def without_mnemonic(text: str) -> str:
    return text.replace("&", "&&")
