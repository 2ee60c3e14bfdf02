"""Icons drawn from qtawesome's Material Design font.

qtawesome itself is not imported: it loads every class of Qt and a dozen fonts, which takes a
quarter of the second in which the window should open.
"""

from __future__ import annotations

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPixmap

_FILL = 0.875  # Of the icon's height.


class Glyph(QIconEngine):
    """An icon drawn from the font. It reads its colours each time, so it follows the theme."""

    def __init__(self, name: str, colour: QColor, disabled: QColor) -> None:
        super().__init__()
        self._family, codes = _font()
        self._character = chr(int(codes[name], 16))
        self._colour, self._disabled = colour, disabled

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        font = QFont(self._family)
        font.setPixelSize(max(1, round(rect.height() * _FILL)))
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
        painter.save()
        painter.setFont(font)
        painter.setPen(self._disabled if mode == QIcon.Mode.Disabled else self._colour)
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, self._character)
        painter.restore()

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap


@cache
def _font() -> tuple[str, dict[str, str]]:
    """Its family, and each name's code point in hexadecimal."""
    package = find_spec("qtawesome")
    assert package
    assert package.origin
    folder = Path(package.origin).with_name("fonts")
    [font], [codes] = (folder.glob(f"materialdesignicons6-*.{kind}") for kind in ("ttf", "json"))
    number = QFontDatabase.addApplicationFontFromData(font.read_bytes())
    return QFontDatabase.applicationFontFamilies(number)[0], json.loads(codes.read_bytes())
