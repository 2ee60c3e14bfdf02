"""A histogram as a list of bars, so that keys and screen readers reach each one."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from mapfold.core.insight.schema.histograms import Bar
from mapfold.core.insight.schema.wording import percent
from mapfold.core.wording import counted
from mapfold.gui import theme
from mapfold.gui.signals import TypedSignal
from mapfold.gui.widgets.item_views import Index
from mapfold.gui.widgets.layout import GAP
from mapfold.gui.widgets.text import tooltip

_ROW = QSize(0, 30)
_FIGURE_WIDTH = 96
_PICKING_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


class Histogram(QListWidget):
    picked = TypedSignal[Bar]()

    def __init__(self) -> None:
        super().__init__()
        self.bars: Sequence[Bar] = ()
        self.shares: list[str] = []
        self.setAccessibleName("Histogram")
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_BarDelegate(self))
        self.clicked.connect(lambda index: self.picked.emit(self.bars[index.row()]))

    def show_bars(self, bars: Sequence[Bar], sampled: int) -> None:
        """Each bar's share is of the `sampled` documents."""
        self.clear()
        self.bars = bars
        self.shares = [percent(bar.count / sampled) for bar in bars]
        for bar in bars:
            text = f"{bar.label}: {counted(bar.count, 'document')}"
            item = QListWidgetItem(text, self)
            item.setToolTip(tooltip(text))
            item.setSizeHint(_ROW)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _PICKING_KEYS and self.currentRow() >= 0:
            self.picked.emit(self.bars[self.currentRow()])
        else:
            super().keyPressEvent(event)


class _BarDelegate(QStyledItemDelegate):
    def __init__(self, histogram: Histogram) -> None:
        super().__init__(histogram)
        self._histogram = histogram

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        bars, metrics, area = self._histogram.bars, option.fontMetrics, option.rect
        bar = bars[index.row()]
        widest = max(metrics.horizontalAdvance(each.label) for each in bars) + 2
        words = QRect(area.x(), area.y(), min(widest, area.width() // 2), area.height())
        track = area.adjusted(words.width() + 2 * GAP, 6, -_FIGURE_WIDTH, -6)
        longest = max(each.count for each in bars)
        track.setWidth(max(track.width() * bar.count // longest, 2))
        figure = QRect(track.right() + GAP, area.y(), _FIGURE_WIDTH, area.height())
        text = metrics.elidedText(bar.label, Qt.TextElideMode.ElideRight, words.width())
        flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine

        painter.save()
        if option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus):
            painter.fillRect(area, theme.colour("hover"))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(theme.colour("text"))
        painter.drawText(words, flags, text)
        painter.setPen(theme.colour("muted"))
        painter.drawText(figure, flags, f"{bar.count:,}  ·  {self._histogram.shares[index.row()]}")
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("accent" if bar.count else "border"))
        painter.drawRoundedRect(track, 3, 3)
        painter.restore()
