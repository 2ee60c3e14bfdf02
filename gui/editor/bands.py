"""Bands: labelled ranges of an editor's lines, which follow edits and can be folded."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject
from PySide6.QtGui import QTextCursor

from mapfold.gui.editor.editor import CodeEditor


@dataclass(frozen=True)
class EditorBand:
    """`kind` is map, reduce, finalize, call, stage or off. Lines count from 1, to the last."""

    kind: str
    label: str
    first_line: int
    last_line: int


class LiveBand:
    """A band in a document, held in place by cursors."""

    def __init__(self, editor: CodeEditor, band: EditorBand) -> None:
        self.band = band
        self.is_folded = False
        self.foldable = range(0)  # The lines that folding hides.
        last = editor.line(band.last_line)
        self._start, self._end = QTextCursor(editor.line(band.first_line)), QTextCursor(last)
        self._end.movePosition(QTextCursor.MoveOperation.EndOfBlock)
        self._end.setKeepPositionOnInsert(True)
        # This meets the end if the last line is deleted whole.
        self._next = QTextCursor(last.next()) if last.next().isValid() else None

    def follow_edits(self) -> bool:
        """False once all its text is gone."""
        first, last = self._start.blockNumber() + 1, self._end.blockNumber() + 1
        if self._next == self._end and self._end.atBlockStart():
            last -= 1
        if (first, last) != (self.band.first_line, self.band.last_line):
            self.band = replace(self.band, first_line=first, last_line=last)
        return self._start < self._end

    def holds(self, line: int) -> bool:
        return self.band.first_line <= line <= self.band.last_line


class Bands(QObject):
    def __init__(self, editor: CodeEditor) -> None:
        super().__init__(editor)
        self.all: list[LiveBand] = []  # From the top, each before those within it.
        self._editor = editor
        self._hidden: list[range] = []
        self._line_count = 0
        self._have_lines_changed = False
        editor.document().contentsChange.connect(self._follow_change)
        editor.edited.connect(self._follow_edit)
        editor.cursorPositionChanged.connect(self._reveal_caret)

    def set(self, bands: Sequence[EditorBand]) -> None:
        """A band stays folded if one of its kind still starts on its line."""
        folded = {(each.band.kind, each.band.first_line) for each in self.all if each.is_folded}
        ordered = sorted(bands, key=lambda band: (band.first_line, -band.last_line))
        self.all = [LiveBand(self._editor, band) for band in ordered]
        for each in self.all:
            each.is_folded = (each.band.kind, each.band.first_line) in folded
        self._locate()
        self._reveal_caret()
        self._hide_folded()

    def at(self, line: int) -> list[LiveBand]:
        """The outermost first."""
        return [each for each in self.all if each.holds(line)]

    def fold(self, band: LiveBand, is_folded: bool = True) -> None:
        if is_folded and self._editor.caret_line in band.foldable:
            self._editor.go_to(band.band.first_line)
        band.is_folded = is_folded and bool(band.foldable)
        self._hide_folded()

    def fold_at_caret(self) -> None:
        """The innermost band that is open, or all of them if the caret is in none."""
        around = self.at(self._editor.caret_line)
        still_open = [each for each in around if each.foldable and not each.is_folded]
        for each in still_open[-1:] if around else self.all:
            each.is_folded = bool(each.foldable)
            if self._editor.caret_line in each.foldable:
                self._editor.go_to(each.band.first_line)
        self._hide_folded()

    def unfold_at_caret(self) -> None:
        """The bands at the caret, or all of them if none of those is folded."""
        folded = [each for each in self.at(self._editor.caret_line) if each.is_folded]
        for each in folded or self.all:
            each.is_folded = False
        self._hide_folded()

    def reveal(self, line: int) -> None:
        for each in self.all:
            if each.is_folded and line in each.foldable:
                self.fold(each, is_folded=False)

    def _reveal_caret(self) -> None:
        self.reveal(self._editor.caret_line)

    def _follow_change(self, position: int, removed: int, added: int) -> None:
        """Typing within a line moves no band."""
        document = self._editor.document()
        is_one_line = document.findBlock(position).contains(position + added)
        if document.blockCount() != self._line_count or not is_one_line:
            self._have_lines_changed = True
            self._locate()

    def _follow_edit(self) -> None:
        if self._have_lines_changed:
            self._hide_folded()

    def _locate(self) -> None:
        self._line_count = self._editor.document().blockCount()
        self.all = [each for each in self.all if each.follow_edits()]
        starting = {each.band.first_line: each.band for each in reversed(self.all)}
        for each in self.all:
            first, last = each.band.first_line, each.band.last_line
            # As in `}, function (key, values) {`, where the next band's first line must stay.
            other = starting.get(last)
            is_shared = other and (other.last_line > last or each.band.kind != "call")
            each.foldable = range(first + 1, last if is_shared else last + 1)

    def _hide_folded(self) -> None:
        hidden = [each.foldable for each in self.all if each.is_folded]
        if hidden != self._hidden or (hidden and self._have_lines_changed):
            self._show_all_but({line for lines in hidden for line in lines})
        self._hidden, self._have_lines_changed = hidden, False
        self._editor.viewport().update()
        self._editor.gutter.update()

    def _show_all_but(self, hidden: Container[int]) -> None:
        document = self._editor.document()
        block, changed = document.firstBlock(), []
        for line in range(1, document.blockCount() + 1):
            if block.isVisible() == (line in hidden):
                block.setVisible(line not in hidden)
                changed.append(block.position())
            block = block.next()
        if changed:  # Qt counts the visible lines again only for a range of several.
            start = max(changed[0] - 1, 0)
            document.markContentsDirty(start, changed[-1] + 1 - start)
