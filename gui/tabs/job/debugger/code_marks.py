"""A moment, shown in an editor: its line tinted, values beside the lines, and values on hover."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt
from PySide6.QtGui import QFont, QHelpEvent, QPainter, QTextCursor
from PySide6.QtWidgets import QToolTip

from mapfold.core.insight.debugger.annotations import hovered, variables_by_line
from mapfold.core.insight.debugger.recording import RecordedVariable
from mapfold.core.insight.debugger.scopes import VariableScope
from mapfold.core.insight.debugger.values import ValuePreview
from mapfold.gui import theme
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.editor.gutter import VisibleLine, visible_lines
from mapfold.gui.editor.highlights import selection, tinted
from mapfold.gui.tabs.job.debugger.breakpoints import Breakpoints
from mapfold.gui.tabs.job.debugger.inspector import FrameSnapshot, Inspector
from mapfold.gui.widgets.text import LEFT, tooltip

_CONTEXT_LINES = 2  # In view above and below the current one.
_GAP = 14
_LEAST_ROOM = 40
_LABEL_WIDTH = 66
_HOVERED_MEMBERS = 16


class CodeMarks(QObject):
    def __init__(self, editor: CodeEditor, breakpoints: Breakpoints, inspector: Inspector) -> None:
        super().__init__(editor)
        self.line: int | None = None
        self.values: dict[int, list[RecordedVariable]] = {}
        self._editor, self._breakpoints, self._inspector = editor, breakpoints, inspector
        self._snapshot: FrameSnapshot | None = None
        self._labelled = 0  # The line that may have a band's label at its right.
        editor.overlays.insert(0, self._paint)  # The bands' labels lie over it.
        editor.viewport().installEventFilter(self)
        editor.restyled.connect(self._tint)

    def show(self, snapshot: FrameSnapshot | None) -> None:
        """A moment in another file leaves only the line that led there."""
        old, self._snapshot = self._snapshot, snapshot
        self.line, self.values = None, {}
        if snapshot:
            moments = snapshot.recording.stack(snapshot.moment)[snapshot.level :]
            places = (snapshot.recording.point(moment).place for moment in moments)
            self.line = next((at.line for at in places if at.file == self._breakpoints.file), None)
            if snapshot.point.place.file == self._breakpoints.file:
                self.values = variables_by_line(snapshot.point, snapshot.variables or ())
                self._labelled = snapshot.point.source.start.line * snapshot.point.source.is_stage
        if self.line and snapshot and (not old or _place_of(old) != _place_of(snapshot)):
            block = self._editor.line(self.line)
            start = block.position() + len(block.text()) - len(block.text().lstrip())
            self._editor.show_cursor(selection(self._editor.document(), start, start))
            caret = self._editor.cursorRect()
            room = self._editor.viewport().height() - caret.bottom()
            if min(caret.top(), room) < _CONTEXT_LINES * caret.height():
                self._editor.centerCursor()
        self._tint()
        self._editor.viewport().update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QHelpEvent) and (snapshot := self._snapshot)):
            return False
        cursor, text = self._editor.cursorForPosition(event.pos()), self._editor.text
        is_after = self._editor.cursorRect(cursor).left() > event.pos().x()
        offset = text.offset_of(max(cursor.position() - is_after, 0))
        found = hovered(
            snapshot.recording, snapshot.moment, text.source, self._breakpoints.file, offset
        )
        if found:
            show = partial(self._show_tip, event.globalPos(), found.expression)
            self._inspector.fetch([found.expression], 0, show, found.level)
        return found is not None

    def _show_tip(self, place: QPoint, expression: str, value: ValuePreview) -> None:
        lines = [f"{expression} = {value.brief(0 if value.members else 400)}"]
        if value.kind == "failure":
            lines = [f"{expression}: {value.text}"]
        elif members := value.members[:_HOVERED_MEMBERS]:
            lines = [expression, *(f"  {name}: {member.brief(70)}" for name, member in members)]
            lines += [f"  … {value.size - len(members):,} more"] * (value.size > len(members))
        QToolTip.showText(place, tooltip("\n".join(lines)), self._editor)

    def _tint(self) -> None:
        marks = []
        if (snapshot := self._snapshot) and self.line:
            has_thrown = snapshot.recording.error and snapshot.moment == len(snapshot.recording) - 1
            is_here = not snapshot.level and snapshot.point.place.file == self._breakpoints.file
            tint = ("error_tint" if has_thrown else "match") if is_here else "success_tint"
            marks = [tinted(QTextCursor(self._editor.line(self.line)), tint)]
        self._editor.highlight("debugger", marks)

    def _paint(self, painter: QPainter) -> None:
        if not (self.values or any(self._breakpoints.conditions.values())):
            return
        font = QFont(self._editor.font())
        font.setPixelSize(max(font.pixelSize() - 1, 7))
        font.setItalic(True)
        painter.setFont(font)
        for line in visible_lines(self._editor):
            notes = [_note(each) for each in self.values.get(line.number, ())]
            if condition := self._breakpoints.conditions.get(line.number):
                notes.append((f"if {condition}", "orange"))
            if notes:
                self._paint_notes(painter, line, notes)

    def _paint_notes(
        self, painter: QPainter, line: VisibleLine, notes: list[tuple[str, str]]
    ) -> None:
        layout, metrics = line.block.layout(), painter.fontMetrics()
        code = layout.lineAt(layout.lineCount() - 1).naturalTextRect().toRect()
        left = code.right() + int(self._editor.contentOffset().x()) + _GAP
        right = line.area.right() - (_LABEL_WIDTH if line.number == self._labelled else 0)
        for text, colour in notes:
            if (room := right - left) < _LEAST_ROOM:
                break
            shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)
            painter.setPen(theme.colour(colour))
            painter.drawText(
                QRect(left, line.area.top() + code.top(), room, code.height()), LEFT, shown
            )
            left += metrics.horizontalAdvance(shown) + _GAP


def _place_of(snapshot: FrameSnapshot) -> tuple[object, ...]:
    return snapshot.recording, snapshot.moment, snapshot.level


def _note(variable: RecordedVariable) -> tuple[str, str]:
    if variable.scope is VariableScope.OUTCOME:
        verb = variable.name.strip("()")
        return f"{verb} {variable.value.brief()}", "error" if verb == "throws" else "accent"
    return f"{variable.name} = {variable.value.brief(40)}", "accent" if variable.before else "muted"
