"""How bands look: a strip in the gutter, a rule, and a label in room that the code leaves free."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QMouseEvent, QPainter

from mapfold.gui import theme
from mapfold.gui.editor.bands import Bands, LiveBand
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.editor.gutter import GutterColumn, VisibleLine, visible_lines

_COLOURS = {
    "map": "map",
    "reduce": "reduce",
    "finalize": "finalize",
    "call": "orange",
    "stage": "accent",
    "off": "muted",
}
_STRIP, _PADDING, _GAP = 3, 6, 4


class BandView(QObject, GutterColumn):
    """The gutter's arrow folds the outermost band of its line, and a label folds its own."""

    def __init__(self, editor: CodeEditor, bands: Bands) -> None:
        super().__init__(editor)
        self.buttons: list[tuple[QRect, LiveBand]] = []  # The labels as last painted.
        self._editor, self._bands = editor, bands
        editor.overlays.append(self._paint_over_text)
        editor.viewport().installEventFilter(self)
        # Labels keep to the right edge and make way for text, which Qt's partial repaints miss.
        for signal in (
            editor.edited,
            editor.horizontalScrollBar().valueChanged,
            editor.verticalScrollBar().valueChanged,
        ):
            signal.connect(self._repaint)

    def width(self) -> int:
        return self._editor.fontMetrics().height() + _STRIP

    def paint(self, painter: QPainter, line: VisibleLine, cell: QRect) -> None:
        if not (around := self._bands.at(line.number)):
            return
        beside = QRect(0, cell.top(), cell.right() + 1, line.area.height())
        painter.fillRect(beside, _colour(around[-1], 0.08))
        painter.fillRect(beside.adjusted(beside.width() - _STRIP, 0, 0, 0), _colour(around[-1]))
        if starting := self._foldable_from(line.number):
            name = "chevron-right" if any(each.is_folded for each in starting) else "chevron-down"
            theme.icon(name).paint(painter, cell.adjusted(0, 0, -_STRIP, 0))

    def tip(self, line: int) -> str:
        return ", ".join(each.band.label for each in self._bands.at(line))

    def click(self, line: int) -> None:
        starting = self._foldable_from(line)
        for each in [each for each in starting if each.is_folded] or starting[:1]:
            self._bands.fold(each, not each.is_folded)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonPress:
            for area, band in self.buttons:
                is_hit = area.contains(event.position().toPoint())
                if is_hit and band.foldable and event.button() == Qt.MouseButton.LeftButton:
                    self._bands.fold(band, not band.is_folded)
                    return True
        return False

    def _repaint(self) -> None:
        self._editor.viewport().update()

    def _foldable_from(self, line: int) -> list[LiveBand]:
        return [
            each for each in self._bands.at(line) if each.foldable[:1] == range(line + 1, line + 2)
        ]

    def _paint_over_text(self, painter: QPainter) -> None:
        font = QFont(self._editor.window().font().family())
        font.setPixelSize(max(self._editor.font().pixelSize() - 3, 7))
        font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        self.buttons = []
        lines = list(visible_lines(self._editor))
        starting: dict[int, list[LiveBand]] = {}
        for each in self._bands.all:
            starting.setdefault(each.band.first_line, []).append(each)
        for index, line in enumerate(lines):
            if bands := starting.get(line.number):
                rule = QRect(line.area.topLeft(), line.area.topRight())
                painter.fillRect(rule, _colour(bands[0], 0.35))
                below = [
                    each
                    for each in lines[index + 1 :]
                    if all(band.holds(each.number) for band in bands)
                ]
                near = [*lines[max(index - 1, 0) : index], *below]
                spare = [each for each in near if each.number not in starting]
                self._paint_labels(painter, bands, [line, *spare])
                self._paint_fold(painter, bands, line)

    def _paint_labels(
        self, painter: QPainter, bands: Sequence[LiveBand], places: Sequence[VisibleLine]
    ) -> None:
        """On the first line that has room. With none, the gutter's tooltip names the bands."""
        widths = [_width(painter.fontMetrics(), each.band.label) + _GAP for each in bands]
        rooms = map(self._room_after, places)
        roomy = (room for room in rooms if room.width() >= sum(widths) and self._is_free(room))
        if (room := next(roomy, None)) is not None:
            left = room.right() - sum(widths)
            for band, width in zip(bands, widths, strict=True):
                area = QRect(left, room.top(), width - _GAP, room.height())
                self._paint_button(painter, area, band, band.band.label)
                left += width

    def _paint_fold(self, painter: QPainter, bands: Sequence[LiveBand], line: VisibleLine) -> None:
        if band := next((each for each in bands if each.is_folded), None):
            text = f"+{len(band.foldable):,}"
            area = self._room_after(line)
            area.setWidth(_width(painter.fontMetrics(), text))
            if not any(area.intersects(taken) for taken, _ in self.buttons):
                self._paint_button(painter, area, band, text)

    def _paint_button(self, painter: QPainter, area: QRect, band: LiveBand, text: str) -> None:
        self.buttons.append((area, band))
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        for colour in (theme.colour("surface"), _colour(band, 0.14)):
            painter.setBrush(colour)
            painter.drawRoundedRect(area.adjusted(0, 1, 0, 0), 4, 4)
        painter.setPen(_colour(band))
        painter.drawText(area.adjusted(0, 1, 0, 0), Qt.AlignmentFlag.AlignCenter, text)
        painter.restore()

    def _room_after(self, line: VisibleLine) -> QRect:
        """From the end of the line's text to the edge of the view."""
        layout = line.block.layout()
        text = layout.lineAt(layout.lineCount() - 1).naturalTextRect().toRect()
        left = text.right() + int(self._editor.contentOffset().x()) + _PADDING
        return QRect(left, line.area.top() + text.top(), line.area.right() - left, text.height())

    def _is_free(self, room: QRect) -> bool:
        return all(area.top() != room.top() for area, _ in self.buttons)


def _width(metrics: QFontMetrics, text: str) -> int:
    return metrics.horizontalAdvance(text) + 2 * _PADDING


def _colour(band: LiveBand, opacity: float = 1) -> QColor:
    colour = QColor(theme.colour(_COLOURS[band.band.kind]))
    colour.setAlphaF(opacity)
    return colour
