"""Messages about lines: an icon in the gutter, an underline and a tooltip. They follow edits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QEvent, QObject, QRect
from PySide6.QtGui import QHelpEvent, QPainter, QTextCursor
from PySide6.QtWidgets import QToolTip

from mapfold.gui import theme
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.editor.gutter import GutterColumn, VisibleLine, line_at
from mapfold.gui.editor.highlights import underlined
from mapfold.gui.widgets.text import tooltip

# The icon and the colour of each severity, the gravest first.
LOOKS = {
    "error": ("close-circle", "error"),
    "warning": ("alert", "warning"),
    "hint": ("lightbulb-outline", "accent"),
}


@dataclass(frozen=True)
class Mark:
    """A message about a line. `severity` is "error", "warning" or "hint"."""

    line: int
    severity: str
    message: str


class Marks(QObject, GutterColumn):
    def __init__(self, editor: CodeEditor) -> None:
        super().__init__(editor)
        self._editor = editor
        self._anchored: list[tuple[QTextCursor, Mark]] = []
        self._by_line: dict[int, list[Mark]] = {}
        editor.edited.connect(self._locate)
        editor.restyled.connect(self._recolour)
        editor.viewport().installEventFilter(self)

    @property
    def all(self) -> list[Mark]:
        """On the lines where they now are, from the top."""
        return [mark for line in sorted(self._by_line) for mark in self._by_line[line]]

    def set(self, marks: Sequence[Mark]) -> None:
        gravest_first = sorted(marks, key=lambda mark: list(LOOKS).index(mark.severity))
        lines = [(self._editor.line(mark.line), mark) for mark in gravest_first]
        underlines = [underlined(line, LOOKS[mark.severity][1]) for line, mark in lines]
        self._anchored = [
            (QTextCursor(underline.cursor), mark)
            for underline, mark in zip(underlines, gravest_first, strict=True)
        ]
        self._locate()
        self._editor.highlight("marks", underlines[::-1])

    def show_tip(self) -> None:
        """That of the caret's line."""
        place = self._editor.viewport().mapToGlobal(self._editor.cursorRect().bottomLeft())
        QToolTip.showText(place, tooltip(self.tip(self._editor.caret_line)), self._editor)

    def width(self) -> int:
        return self._editor.fontMetrics().height() + 2

    def paint(self, painter: QPainter, line: VisibleLine, cell: QRect) -> None:
        if marks := self._by_line.get(line.number):
            theme.icon(*LOOKS[marks[0].severity]).paint(painter, cell.adjusted(2, 0, 0, 0))

    def tip(self, line: int) -> str:
        return "\n".join(mark.message for mark in self._by_line.get(line, ()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return False
        tip = self.tip(line_at(self._editor, event.pos().y()) or 0)
        QToolTip.showText(event.globalPos(), tip and tooltip(tip), self._editor)
        return True

    def _recolour(self) -> None:
        self.set(self.all)

    def _locate(self) -> None:
        self._by_line = {}
        document = self._editor.document()
        for anchor, mark in self._anchored:
            line = document.findBlock(anchor.selectionStart()).blockNumber() + 1
            self._by_line.setdefault(line, []).append(replace(mark, line=line))
