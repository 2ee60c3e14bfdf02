"""An editor's breakpoints. They are drawn on its line numbers, and follow its edits."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QObject, QRect, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QPainter, QTextCursor
from PySide6.QtWidgets import QLineEdit, QWidget

from mapfold.core.errors import Error
from mapfold.core.insight.debugger.breakpoints import Breakpoint, checked_condition
from mapfold.core.javascript.source import SourcePlace
from mapfold.gui import theme
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.editor.floating import PADDING, FloatingPanel
from mapfold.gui.editor.gutter import LineNumbers, VisibleLine, line_at
from mapfold.gui.editor.highlights import selection
from mapfold.gui.widgets.fields import set_faulty
from mapfold.gui.widgets.layout import column, row
from mapfold.gui.widgets.text import RIGHT, label

_MARGIN = 3


class Breakpoints(QObject):
    """`conditions` has one for each line with a breakpoint, which is empty if it always stops."""

    changed = Signal()

    def __init__(self, editor: CodeEditor, holder: QWidget) -> None:
        """`holder` is the widget around the editor."""
        super().__init__(editor)
        self.file = ""
        self.conditions: dict[int, str] = {}
        self._editor, self._holder = editor, holder
        self._anchored: list[tuple[QTextCursor, str]] = []
        self.prompt: ConditionPrompt | None = None
        gutter, numbers = editor.gutter, _Numbers(editor, self)
        gutter.columns[gutter.columns.index(gutter.numbers)] = gutter.numbers = numbers
        gutter.place()
        gutter.installEventFilter(self)
        editor.edited.connect(self._locate)

    @property
    def all(self) -> list[Breakpoint]:
        lines = sorted(self.conditions.items())
        return [Breakpoint(SourcePlace(line, self.file), condition) for line, condition in lines]

    def set(self, conditions: Iterable[tuple[int, str]]) -> None:
        self._anchored = [
            (self._anchor(line), condition)
            for line, condition in conditions
            if line <= self._editor.blockCount()
        ]
        self._locate()

    def toggle(self, line: int) -> None:
        others = [pair for pair in self.conditions.items() if pair[0] != line]
        self.set(others if line in self.conditions else [*others, (line, "")])

    def ask_condition(self, line: int) -> None:
        if not self.prompt:
            self.prompt = ConditionPrompt(self._editor, self._holder)
            self.prompt.chosen.connect(
                lambda at, text: self.set((self.conditions | {at: text}).items())
            )
        self.prompt.ask(line, self.conditions.get(line, ""))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QContextMenuEvent):
            return False
        if line := line_at(self._editor, event.pos().y()):
            self.ask_condition(line)
        return True

    def _anchor(self, line: int) -> QTextCursor:
        """It starts after the indent, so it goes with the code if the line is broken there."""
        block = self._editor.line(line)
        indent = len(block.text()) - len(block.text().lstrip())
        ends = block.position() + indent, block.position() + block.length() - 1
        return selection(self._editor.document(), *ends)

    def _locate(self) -> None:
        """One whose code is deleted stays where that was, so retyping a line keeps it."""
        document, before = self._editor.document(), self.conditions
        self.conditions = {
            document.findBlock(anchor.selectionStart()).blockNumber() + 1: condition
            for anchor, condition in self._anchored
        }
        if self.conditions != before:
            self._editor.viewport().update()
            self._editor.gutter.update()
            self.changed.emit()


class _Numbers(LineNumbers):
    def __init__(self, editor: CodeEditor, breakpoints: Breakpoints) -> None:
        super().__init__(editor)
        self.margin = _MARGIN
        self._breakpoints = breakpoints

    def paint(self, painter: QPainter, line: VisibleLine, cell: QRect) -> None:
        if (condition := self._breakpoints.conditions.get(line.number)) is None:
            super().paint(painter, line, cell)
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("orange" if condition else "red"))
        painter.drawRoundedRect(cell, 4, 4)
        painter.setPen(theme.colour("surface"))
        painter.drawText(cell.adjusted(0, 0, -self.margin, 0), RIGHT, str(line.number))

    def tip(self, line: int) -> str:
        if (condition := self._breakpoints.conditions.get(line)) is None:
            return "Click to set a breakpoint. Right-click for one with a condition."
        stops = f"Stops if {condition}" if condition else "Always stops"
        return f"{stops}\nClick to remove it. Right-click to edit its condition."

    def click(self, line: int) -> None:
        self._breakpoints.toggle(line)


class ConditionPrompt(FloatingPanel):
    chosen = Signal(int, str)

    def __init__(self, editor: CodeEditor, parent: QWidget) -> None:
        super().__init__(editor, parent, 460)
        self._line = 0
        self._caption = label(role="muted")
        self.fault = label(role="error", wraps=True)
        self.field = QLineEdit(placeholderText="a condition, such as this.score > 100")
        self.field.setAccessibleName("Condition")
        self.field.setFont(theme.code_font())
        self.setLayout(column(row(self._caption, self.field), self.fault, gap=4, inset=PADDING))
        self.field.returnPressed.connect(self._choose)
        self.field.textChanged.connect(lambda: self._say(""))

    def ask(self, line: int, condition: str) -> None:
        self._line = line
        self._caption.setText(f" Stop at line {line} if")
        self.field.setText(condition)
        self._say("")
        self.pop_up(self.field)

    def place(self) -> None:
        """Under its line, unless that is out of view."""
        super().place()
        view = self._text_view
        line = view.blockBoundingGeometry(view.document().findBlockByNumber(self._line - 1))
        top = round(line.bottom() + view.contentOffset().y()) + _MARGIN
        if top + self.height() > view.viewport().height():
            top -= self.height() + round(line.height()) + 2 * _MARGIN
        if 0 <= top <= view.viewport().height() - self.height():
            self.move(self.x(), view.y() + top)

    def _say(self, fault: str) -> None:
        self.fault.setText(fault)
        self.fault.setVisible(bool(fault))
        set_faulty(self.field, bool(fault))
        self.place()

    def _choose(self) -> None:
        try:
            condition = checked_condition(self.field.text())
        except Error as error:
            self._say(f"T{error.message[1:]}.")
            return
        self.dismiss()
        self.chosen.emit(self._line, condition)
