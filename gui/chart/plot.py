"""A figure, drawn by pyqtgraph, on screen or into a file's bytes."""

from __future__ import annotations

import html
import math
from collections import defaultdict
from itertools import chain
from typing import Any

import pyqtgraph
from PySide6.QtCore import QBuffer, QEvent, QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QToolTip, QWidget

from mapfold.core.charts.bar_layout import PlacedBar, lanes_of, placed_bars
from mapfold.core.charts.choice import KINDS
from mapfold.core.charts.figure import Figure
from mapfold.core.charts.marks import Point
from mapfold.core.charts.ticks import MOST_TICKS, date_ticks, number_texts
from mapfold.core.charts.wording import rounded
from mapfold.gui import theme
from mapfold.gui.widgets.layout import column
from mapfold.gui.widgets.text import tooltip

_TINTS = ("map", "reduce", "write", "finalize", "error", "string", "text", "read")
_BAR_PITCH, _TALLEST_BAR_PITCH, _AXIS_HEIGHT = 18, 44, 72
_LANE_PITCH = 17
_NAME_WIDTH = 240
_LEGEND_WIDTH, _SWATCH_WIDTH = 440, 36
_MOST_DOTS = 60
_REACH = 16
_SHARPNESS = 2
_SAVED_WIDTH, _SAVED_HEIGHT, _HEADING_HEIGHT = 960, 540, 64


class Plot(QWidget):
    def __init__(self, figure: Figure) -> None:
        super().__init__()
        self.figure = figure
        self._view = pyqtgraph.GraphicsLayoutWidget()
        self._view.setBackground(theme.colour("surface"))
        self._view.setAntialiasing(True)
        self._view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._view.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._view.ci.setContentsMargins(12, 12, 24, 12)
        self._plot = self._view.addPlot(row=1, col=0, enableMenu=False)
        self._plot.hideButtons()
        self.setLayout(column(self._view))
        x, y = figure.name(figure.choice.x), ", ".join(map(figure.name, figure.choice.measures))
        self.setAccessibleName(f"{KINDS[figure.choice.kind]} chart of {y} by {x}")
        self._bars = placed_bars(figure) if figure.choice.has_bars else {}
        if self._bars:
            self._style_axes(bottom=y, left="", right="")
            self._draw_bars()
        else:
            self._style_axes(bottom=x, left=y)
            self._draw_points()

    @classmethod
    def titled(cls, figure: Figure, title: str) -> Plot:
        """A plot to save. Its size does not depend on the window's."""
        plot = cls(figure)
        plot._add_title(title)
        height = max(_SAVED_HEIGHT, plot.minimumHeight() + _HEADING_HEIGHT)
        plot.setFixedSize(_SAVED_WIDTH, height)
        plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        plot.show()
        plot.grab()  # Axes find their sizes as they are first painted.
        plot._view.ci.layout.activate()
        plot.hide()
        return plot

    def png(self) -> bytes:
        image = QImage(self.size() * _SHARPNESS, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_SHARPNESS)
        self._paint(QPainter(image))
        buffer = QBuffer()
        QImageWriter(buffer, b"png").write(image)
        return bytes(buffer.data().data())

    def svg(self) -> bytes:
        buffer, drawing = QBuffer(), QSvgGenerator()
        drawing.setOutputDevice(buffer)
        drawing.setResolution(self.logicalDpiX())
        drawing.setSize(self.size())
        drawing.setViewBox(self.rect())
        drawing.setTitle(self.accessibleName())
        drawing.setDescription(" ".join(self.figure.notes))
        self._paint(QPainter(drawing))
        return bytes(buffer.data().data())

    def place_of(self, point: Point) -> QPoint:
        """Where a dot, or the middle of a bar, is in this widget."""
        for bar in chain.from_iterable(self._bars.values()):
            if bar.point is point:
                return self._place((bar.start + bar.end) / 2, bar.middle)
        return self._place(point.x, point.y)

    def _place(self, x: float, y: float) -> QPoint:
        place: QPoint = self._view.mapFromScene(self._plot.vb.mapViewToScene(QPointF(x, y)))
        return place

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            point = self._point_at(event.pos())
            QToolTip.showText(event.globalPos(), tooltip(point.caption) if point else "", self)
            return True
        return super().event(event)

    def _point_at(self, place: QPoint) -> Point | None:
        def off_bar(bar: PlacedBar) -> tuple[float, float]:
            """The nearest lane counts first, so that a short bar is as easy to find as any."""
            ends = self._place(bar.start, bar.middle), self._place(bar.end, bar.middle)
            left, right = sorted(end.x() for end in ends)
            return abs(ends[0].y() - place.y()), max(left - place.x(), place.x() - right)

        def distance(point: Point) -> float:
            gap = self._place(point.x, point.y) - place
            return math.hypot(gap.x(), gap.y())

        if self._bars:
            bar = min(chain.from_iterable(self._bars.values()), key=off_bar)
            return bar.point if off_bar(bar)[0] <= _REACH else None
        nearest = min(chain.from_iterable(self.figure.series.values()), key=distance)
        return nearest if distance(nearest) <= _REACH else None

    def _add_title(self, title: str) -> None:
        heading = html.escape(self._elided(title, _SAVED_WIDTH // 2))
        notes = html.escape(" ".join(self.figure.notes))
        self._plot.setTitle(
            f'<b style="font-size: 18px">{heading}</b><br>{notes}', color=theme.colour("text")
        )
        self._plot.titleLabel.setMaximumHeight(_HEADING_HEIGHT)
        self._plot.layout.setRowFixedHeight(0, _HEADING_HEIGHT)

    def _style_axes(self, **titles: str) -> None:
        for side, text in titles.items():
            axis = self._plot.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.tickStrings = number_texts
            axis.setPen(theme.colour("outline"))
            axis.setTextPen(theme.colour("muted"))
            axis.setStyle(maxTickLevel=0, tickTextOffset=6, hideOverlappingLabels=False)
            axis.setZValue(-1000)
            if text:
                axis.setLabel(html.escape(text), color=theme.colour("muted").name())

    def _draw_bars(self) -> None:
        """Lying down, so that every name can be read."""
        items = {
            name: pyqtgraph.BarGraphItem(
                x0=[bar.start for bar in bars],
                y=[bar.middle for bar in bars],
                width=[bar.point.y for bar in bars],
                height=bars[0].thickness,
                brush=_tint(number),
                pen=(0, 0, 0, 0),
            )
            for number, (name, bars) in enumerate(self._bars.items())
            if bars
        }
        for item in items.values():
            self._plot.addItem(item)
        count, lanes = len(self.figure.names), lanes_of(self.figure)
        ends, totals = [0.0], defaultdict[float, float](float)
        for bar in chain.from_iterable(self._bars.values()):
            ends.append(bar.end)
            totals[bar.middle] += bar.point.y
        self._plot.invertY()
        self._plot.setYRange(-0.6, count - 0.4, padding=0)
        self._plot.setXRange(min(ends) * 1.03, max(ends) * 1.03, padding=0)
        self._plot.showGrid(x=True, alpha=0.5)
        names = self._name_ticks("left", 1, _NAME_WIDTH)
        amounts = rounded(list(totals.values()))
        self._plot.showAxis("right")
        self._plot.getAxis("right").setTicks([list(zip(totals, amounts, strict=True))])
        self._plot.getAxis("right").setPen(None)
        self._plot.getAxis("right").setTextPen(theme.colour("text"))
        for side, texts in {"left": names, "right": amounts}.items():
            widest = max(map(self.fontMetrics().horizontalAdvance, texts))
            self._plot.getAxis(side).setWidth(widest + 16)
        pitch = _BAR_PITCH if lanes == 1 else lanes * _LANE_PITCH
        rest = _AXIS_HEIGHT + self._add_legend(items)
        self.setMinimumHeight(count * pitch + rest)
        self.setMaximumHeight(count * max(_TALLEST_BAR_PITCH, pitch * 3 // 2) + rest)

    def _draw_points(self) -> None:
        self._plot.showGrid(y=True, alpha=0.5)
        self._plot.getAxis("left").setWidth(72)
        if names := self.figure.names:
            self._name_ticks("bottom", math.ceil(len(names) / MOST_TICKS), _NAME_WIDTH // 2)
            self._plot.setXRange(-0.5, len(names) - 0.5, padding=0)  # Room for the outer names.
        elif self.figure.scale == "date":
            seconds = (point.x for points in self.figure.series.values() for point in points)
            self._plot.getAxis("bottom").setTicks([date_ticks(seconds)])
        items = {}
        is_line = self.figure.choice.kind == "line"
        for number, (name, points) in enumerate(self.figure.series.items()):
            tint, has_dots = _tint(number), not is_line or len(points) <= _MOST_DOTS
            items[name] = self._plot.plot(
                [point.x for point in points],
                [point.y for point in points],
                pen=pyqtgraph.mkPen(tint, width=2 if has_dots else 1) if is_line else None,
                symbol="o" if has_dots else None,
                symbolSize=6,
                symbolBrush=tint,
                symbolPen=None,
                antialias=True,
                useCache=False,  # Or dots would be bitmaps in an SVG file.
            )
        self._add_legend(items)

    def _add_legend(self, items: dict[str, Any]) -> int:
        """Above the plot, where it takes none of a narrow pane's width. Gives its height."""
        if len(self.figure.series) < 2:
            return 0
        names = [self._elided(name, _NAME_WIDTH * 3 // 4) for name in items]
        widest = max(map(self.fontMetrics().horizontalAdvance, names)) + _SWATCH_WIDTH
        legend = pyqtgraph.LegendItem(
            labelTextColor=theme.colour("text"), frame=False, colCount=_LEGEND_WIDTH // widest or 1
        )
        for name, item in zip(names, items.values(), strict=True):
            legend.addItem(item, html.escape(name))
        size = legend.effectiveSizeHint(Qt.SizeHint.PreferredSize)
        legend.setMaximumSize(size)
        self._view.addItem(legend, row=0, col=0)
        self._view.ci.layout.setAlignment(legend, Qt.AlignmentFlag.AlignHCenter)
        return int(size.height()) + 1

    def _name_ticks(self, side: str, stride: int, width: int) -> list[str]:
        names = [self._elided(name, width) for name in self.figure.names]
        self._plot.getAxis(side).setTicks([list(enumerate(names))[::stride]])
        return names

    def _elided(self, text: str, width: int) -> str:
        return self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, width)

    def _paint(self, painter: QPainter) -> None:
        area = QRectF(self.rect())
        with painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(area, theme.colour("surface"))
            self._view.scene().prepareForPaint()
            self._view.scene().render(painter, area, area)


def _tint(number: int) -> QColor:
    return theme.colour(_TINTS[number])
