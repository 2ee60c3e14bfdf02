"""A figure, drawn by pyqtgraph, on screen or into a file's bytes."""

from __future__ import annotations

import html
import math

import pyqtgraph
from PySide6.QtCore import QBuffer, QEvent, QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QToolTip, QWidget

from mapfold.core.charts.figure import Figure, Point
from mapfold.core.charts.ticks import MOST_TICKS, date_ticks, number_texts
from mapfold.core.charts.wording import rounded
from mapfold.gui import theme
from mapfold.gui.widgets.layout import column
from mapfold.gui.widgets.text import tooltip

_TINTS = ("map", "reduce", "write", "finalize", "error", "string", "read", "text")
_BAR_PITCH, _TALLEST_BAR_PITCH, _AXIS_HEIGHT = 18, 44, 72
_NAME_WIDTH = 240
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
        self._plot = self._view.addPlot(enableMenu=False)
        self._plot.hideButtons()
        self.setLayout(column(self._view))
        x, y = figure.name(figure.choice.x), figure.name(figure.choice.y)
        self.setAccessibleName(f"{figure.choice.kind.capitalize()} chart of {y} by {x}")
        if figure.choice.kind == "bar":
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
        """Where a dot, or the end of a bar, is in this widget."""
        is_bar = self.figure.choice.kind == "bar"
        value = QPointF(point.y, point.x) if is_bar else QPointF(point.x, point.y)
        place: QPoint = self._view.mapFromScene(self._plot.vb.mapViewToScene(value))
        return place

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            point = self._point_at(event.pos())
            QToolTip.showText(event.globalPos(), tooltip(point.caption) if point else "", self)
            return True
        return super().event(event)

    def _point_at(self, place: QPoint) -> Point | None:
        def distance(point: Point) -> float:
            gap = self.place_of(point) - place
            return (
                abs(gap.y()) if self.figure.choice.kind == "bar" else math.hypot(gap.x(), gap.y())
            )

        nearest = min((p for points in self.figure.series.values() for p in points), key=distance)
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
        [points] = self.figure.series.values()
        lengths = [point.y for point in points]
        bars = pyqtgraph.BarGraphItem(
            x0=0, y=range(len(points)), width=lengths, height=0.7, brush=_tint(0), pen=(0, 0, 0, 0)
        )
        self._plot.addItem(bars)
        self._plot.invertY()
        self._plot.setYRange(-0.6, len(points) - 0.4, padding=0)
        self._plot.setXRange(min(0, *lengths) * 1.03, max(0, *lengths) * 1.03, padding=0)
        self._plot.showGrid(x=True, alpha=0.5)
        names = self._name_ticks("left", 1, _NAME_WIDTH)
        amounts = rounded(lengths)
        self._plot.showAxis("right")
        self._plot.getAxis("right").setTicks([list(enumerate(amounts))])
        self._plot.getAxis("right").setPen(None)
        self._plot.getAxis("right").setTextPen(theme.colour("text"))
        for side, texts in {"left": names, "right": amounts}.items():
            widest = max(map(self.fontMetrics().horizontalAdvance, texts))
            self._plot.getAxis(side).setWidth(widest + 16)
        self.setMinimumHeight(len(points) * _BAR_PITCH + _AXIS_HEIGHT)
        self.setMaximumHeight(len(points) * _TALLEST_BAR_PITCH + _AXIS_HEIGHT)

    def _draw_points(self) -> None:
        self._plot.showGrid(y=True, alpha=0.5)
        self._plot.getAxis("left").setWidth(72)
        if names := self.figure.names:
            self._name_ticks("bottom", math.ceil(len(names) / MOST_TICKS), _NAME_WIDTH // 2)
        elif self.figure.scale == "date":
            seconds = (point.x for points in self.figure.series.values() for point in points)
            self._plot.getAxis("bottom").setTicks([date_ticks(seconds)])
        legend = pyqtgraph.LegendItem(labelTextColor=theme.colour("text"), frame=False)
        is_line = self.figure.choice.kind == "line"
        for number, (name, points) in enumerate(self.figure.series.items()):
            tint, has_dots = _tint(number), not is_line or len(points) <= _MOST_DOTS
            marks = self._plot.plot(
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
            legend.addItem(marks, html.escape(self._elided(name, _NAME_WIDTH)))
        if len(self.figure.series) > 1:
            self._view.addItem(legend)
            size = legend.effectiveSizeHint(Qt.SizeHint.PreferredSize).toSize()
            self._view.ci.layout.setColumnFixedWidth(1, size.width())
            self.setMinimumHeight(size.height() + _AXIS_HEIGHT // 4)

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
