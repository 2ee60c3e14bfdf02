"""Qt reads markup in labels, tooltips and titles. These keep users' text as it is."""

from __future__ import annotations

import html

from PySide6.QtCore import QLocale, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class ElidedLabel(QLabel):
    """One muted line of plain text, which ends in an ellipsis where it has no room."""

    def __init__(self, role: str = "muted") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)

    def say(self, text: str, details: str = "") -> None:
        """Its tooltip has the `details`, or else the whole text."""
        self.setText(text)
        self.setToolTip(tooltip(details or text))

    @property
    def shown(self) -> str:
        metrics = self.fontMetrics()
        return metrics.elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), self.shown)


def label(
    text: str = "",
    role: str = "",
    *,
    wraps: bool = False,
    shrinks: bool = False,
    selectable: bool = False,
) -> QLabel:
    """A plain-text label, styled by its role. One that `shrinks` never widens its window."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wraps)
    widget.setProperty("role", role)
    widget.setMinimumWidth(int(shrinks))
    if selectable:
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget


def byte_size(count: int) -> str:
    return QLocale.c().formattedDataSize(int(count), 1, QLocale.DataSizeFormat.DataSizeSIFormat)


def tooltip(text: str) -> str:
    wrap = "pre-wrap" if any(len(line) > 80 for line in text.splitlines()) else "pre"
    return f'<p style="white-space: {wrap}">{html.escape(text)}</p>'


def without_mnemonic(text: str) -> str:
    return text.replace("&", "&&")
