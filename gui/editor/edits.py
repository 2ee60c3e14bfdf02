"""Indenting and commenting. Each edit is one step to undo."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtGui import QTextBlock, QTextCursor

from mapfold.core.javascript.editing.formatting import indent_of
from mapfold.gui.editor.highlights import selection
from mapfold.gui.editor.tokens import PAIRS, tokens_of


def break_line(cursor: QTextCursor) -> None:
    """Keep the indent, one step deeper after an opening bracket."""
    with one_step(cursor):
        cursor.removeSelectedText()
        margin = _margin(cursor.block())[: cursor.positionInBlock()]
        before = [t for t in tokens_of(cursor.block())[0] if t.start < cursor.positionInBlock()]
        code = [token for token in before if token.kind != "comment"]
        opener = code[-1].text if code and _ends_code(cursor, code[-1].start + 1) else ""
        cursor.insertText("\n" + margin + (_step(cursor) if opener in PAIRS else ""))
        if cursor.document().characterAt(cursor.position()) == PAIRS.get(opener):
            inside = cursor.position()
            cursor.insertText("\n" + margin)
            cursor.setPosition(inside)


def close_bracket(cursor: QTextCursor, bracket: str) -> None:
    """Step back out first, if the line is blank."""
    with one_step(cursor):
        if not cursor.hasSelection() and cursor.block().text().isspace():
            dedent(cursor)
        cursor.insertText(bracket)


def indent(cursor: QTextCursor) -> None:
    step = _step(cursor)
    if not cursor.hasSelection():
        cursor.insertText(step)
        return
    with one_step(cursor):
        for line in _lines(cursor):
            _splice(line, 0, 0, step)


def dedent(cursor: QTextCursor) -> None:
    step = _step(cursor)
    with one_step(cursor):
        for line in _lines(cursor):
            _splice(line, 0, len(step) if line.text().startswith(step) else _tab(line), "")


def toggle_comment(cursor: QTextCursor) -> None:
    lines = [line for line in _lines(cursor) if line.text().strip()]
    commented = all(line.text().lstrip().startswith("//") for line in lines)
    depth = min((len(_margin(line)) for line in lines), default=0)
    with one_step(cursor):
        for line in lines:
            if commented:
                marker = "// " if line.text().lstrip().startswith("// ") else "//"
                _splice(line, len(_margin(line)), len(marker), "")
            else:
                _splice(line, depth, 0, "// ")


@contextmanager
def one_step(cursor: QTextCursor) -> Iterator[None]:
    cursor.beginEditBlock()
    try:
        yield
    finally:
        cursor.endEditBlock()


def _step(cursor: QTextCursor) -> str:
    return indent_of(cursor.document().toPlainText())


def _ends_code(cursor: QTextCursor, offset: int) -> bool:
    """Whether only space or a comment lies between `offset` in the line and the cursor."""
    span = QTextCursor(cursor)
    span.setPosition(cursor.block().position() + offset, QTextCursor.MoveMode.KeepAnchor)
    return span.selectedText().strip()[:2] in ("", "//")


def _margin(line: QTextBlock) -> str:
    text = line.text()
    return text[: len(text) - len(text.lstrip())]


def _tab(line: QTextBlock) -> int:
    return min(1, len(_margin(line)))


def _lines(cursor: QTextCursor) -> list[QTextBlock]:
    """The selected lines, without a last one of which nothing is selected."""
    document, start = cursor.document(), cursor.selectionStart()
    first = document.findBlock(start).blockNumber()
    last = document.findBlock(max(start, cursor.selectionEnd() - 1)).blockNumber()
    return [document.findBlockByNumber(number) for number in range(first, last + 1)]


def _splice(line: QTextBlock, offset: int, length: int, text: str) -> None:
    start = line.position() + offset
    selection(line.document(), start, start + length).insertText(text)
