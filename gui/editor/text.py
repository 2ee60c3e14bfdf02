"""An editor's text, exactly. Qt would turn several characters into line breaks, or drop them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from PySide6.QtGui import QTextCursor, QTextDocument

from mapfold.core.javascript.editing.differences import differences
from mapfold.core.javascript.rewrite import Splice
from mapfold.gui.editor.edits import one_step
from mapfold.gui.editor.highlights import selection
from mapfold.gui.editor.tokens import units

# What Qt does not keep, and the symbol that is shown in its place if the text has no use for that.
_SYMBOLS = {
    "\r": "␍",
    "\u2028": "␤",
    "\u2029": "⁋",
    "\ufeff": "␣",
}
_SYMBOLS |= dict.fromkeys("\ufdd0\ufdd1\ufffe", "")
_PRIVATE_USE = range(0xE000, 0xF900)


class EditorText:
    """Offsets count the characters of `source`. Positions are Qt's, in UTF-16 units."""

    def __init__(self, document: QTextDocument) -> None:
        self._document = document
        self._line_end = "\n"
        self._originals: dict[str, str] = {}  # By the symbols that stand for them.

    @property
    def source(self) -> str:
        """The text with LF for each line end."""
        return self._restored(self._document.toRawText())

    @property
    def exact(self) -> str:
        return self.source.replace("\n", self._line_end)

    def adopt_line_ends(self, text: str) -> str:
        """Use the line ends of `text` from now on, and return it as `source` would."""
        if ends := text.count("\n"):
            self._line_end = "\r\n" if text.count("\r\n") == ends else "\n"
        return text.replace(self._line_end, "\n")

    def displayed(self, source: str) -> str:
        """What the document must hold for a piece of source."""
        symbols = {original: symbol for symbol, original in self._originals.items()}
        for character in [each for each in (*_SYMBOLS, *self._originals) if each in source]:
            if character not in symbols:
                taken = {*source, *self._document.toRawText(), *self._originals}
                choices = chain(_SYMBOLS.get(character, ""), map(chr, _PRIVATE_USE))
                symbols[character] = next(each for each in choices if each not in taken)
                self._originals[symbols[character]] = character
        return source.translate(str.maketrans(symbols)) if symbols else source

    def selected(self, cursor: QTextCursor) -> str:
        return self._restored(cursor.selectedText())

    def offset_of(self, position: int) -> int:
        return len(selection(self._document, 0, position).selectedText())

    def positions(self, offsets: Iterable[int]) -> Iterator[int]:
        """`offsets` must not descend."""
        source, done, position = self.source, 0, 0
        if not re.search("[\U00010000-\U0010ffff]", source):
            yield from offsets
            return
        for offset in offsets:
            position += units(source[done:offset])
            done = offset
            yield position

    def change_to(self, source: str) -> None:
        self.apply(differences(self.source, source))

    def apply(self, splices: list[Splice]) -> None:
        """As one step to undo. They are in the order of the text."""
        if not splices:
            return
        ends = list(self.positions(end for splice in splices for end in splice[:2]))
        cursor = QTextCursor(self._document)
        # Qt joins an insertion to the one before it, unless the document was saved between them.
        self._document.setModified(False)
        with one_step(cursor):
            for splice in reversed(splices):
                cursor.setPosition(ends.pop())
                cursor.setPosition(ends.pop(), QTextCursor.MoveMode.KeepAnchor)
                cursor.insertText(self.displayed(splice.text))
        self._document.setModified(False)

    def _restored(self, raw: str) -> str:
        text = raw.replace("\u2029", "\n")
        return text.translate(str.maketrans(self._originals)) if self._originals else text
