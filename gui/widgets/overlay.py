"""Widgets that float over another, and so never move it."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QMargins, QObject, QSize, Qt
from PySide6.QtWidgets import QStyle, QWidget

BOTTOM_LEFT = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignLeft
BOTTOM_RIGHT = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight
TOP = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignHCenter

_MARGINS = QMargins(8, 8, 8, 8)
# Not the card's own Resize: its layout would go on to use the size in that event.
_OF_CARD = (QEvent.Type.Show, QEvent.Type.LayoutRequest)
_OF_HOST = (QEvent.Type.Show, QEvent.Type.Resize)


class Overlay(QObject):
    """Keeps `card` at an edge of `host`, as wide as `width` or else as its contents.

    The card starts hidden, and its host must not be a splitter, which would adopt it.
    """

    def __init__(
        self,
        card: QWidget,
        host: QWidget,
        edge: Qt.AlignmentFlag,
        margins: QMargins = _MARGINS,
        width: int = 0,
    ) -> None:
        super().__init__(card)
        self._card, self._host = card, host
        self._edge, self._margins, self._width = edge, margins, width
        card.setProperty("floats", True)
        card.setParent(host)
        card.hide()
        card.installEventFilter(self)
        host.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        followed = _OF_CARD if watched is self._card else _OF_HOST
        if event.type() in followed and not self._card.isHidden():
            self._place()
            if event.type() == QEvent.Type.Show:
                self._card.raise_()
        return False

    def _place(self) -> None:
        card, room = self._card, self._host.rect().marginsRemoved(self._margins)
        width = min(self._width or card.sizeHint().width(), room.width())
        height = card.heightForWidth(width) if card.hasHeightForWidth() else 0
        height = max(height or card.sizeHint().height(), card.minimumHeight())
        size = QSize(width, min(height, room.height()))
        card.setGeometry(QStyle.alignedRect(card.layoutDirection(), self._edge, size, room))
