"""An editor that floats over a cell. Unlike a delegate, it keeps its text through a reload."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QEvent, QMargins, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QFrame, QWidget

from mapfold.core.browsing.places import Path
from mapfold.core.editing.pasting import copied_cell
from mapfold.core.editing.value_kinds import kind_of, reads_like
from mapfold.core.errors import Error
from mapfold.core.values.paths import at
from mapfold.core.values.types import MISSING, Document
from mapfold.gui import theme
from mapfold.gui.signals import TypedSignal
from mapfold.gui.widgets.buttons import icon_button
from mapfold.gui.widgets.layout import column, row
from mapfold.gui.widgets.text import label
from mapfold.gui.widgets.values import ValueEditor

_NARROWEST = 420
_MARGIN = 4
_PLAIN_KINDS = ("number", "date", "bool", "objectId")


class CellEditor(QFrame):
    committed = TypedSignal[Document, Path, Any]()  # With the new value.
    closed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.has_typing = False
        self.field = ValueEditor()
        self.error_label = label(role="error", wraps=True)
        self.holder = parent
        self._cell = QRect()
        self._subject: tuple[Document, Path] = ({}, ())
        self._usual: Any = None  # While stray text is edited: a value of its column's type.
        save = icon_button("Save the value", "check", self.commit)
        cancel = icon_button("Cancel the edit", "close", self.cancel)
        controls = row(self.field, save, cancel, grow=self.field, gap=_MARGIN)
        inset = QMargins(_MARGIN, _MARGIN, _MARGIN, _MARGIN)
        self.setLayout(column(controls, self.error_label, gap=_MARGIN, inset=inset))
        self.hide()

        self.field.edited.connect(self._note_typing)
        self.field.line.textChanged.connect(self._follow_column)
        self.field.kind.activated.connect(self._keep_kind)
        theme.application().focusChanged.connect(self._commit_if_left)

    def begin(self, document: Document, path: Path, cell: QRect, like: Any) -> bool:
        """False if it stays on another cell.

        A null or missing value takes the type of `like`. So does stray text, such as "tbc" among
        numbers, whenever what is typed can be read as that type.
        """
        if is_free := self.commit():
            value = at(document, path)
            is_absent = value is None or value is MISSING
            self._subject, self._cell = (document, path), cell
            self._keep_kind()
            self.field.set_value(like if is_absent else value)
            if is_absent:
                self.field.line.clear()
            elif kind_of(value) == "string" and kind_of(like) in _PLAIN_KINDS:
                self._usual = None if reads_like(value, like, plainly=True) else like
            self.field.line.selectAll()
            self.has_typing = False
            self._say("")
            self.show()
        self.raise_()
        self.field.setFocus()
        return is_free

    def type_over(self, text: str) -> None:
        """Replace the value's text, as if this had been typed."""
        self.field.line.setText(text)
        self._note_typing()

    def paste(self, text: str) -> None:
        """Save one copied cell as the value."""
        if (cell := copied_cell(text)) is None:
            self._say("That is several cells or lines. Paste again to make them one value.")
        else:
            self.type_over(cell)
            self.commit()

    def commit(self) -> bool:
        """Whether the editor has closed. Text that cannot be read keeps it open."""
        if not self.has_typing:
            self.cancel()
            return True
        try:
            value = self.field.value()
        except Error as error:
            self._say(str(error))
            return False
        self.cancel()
        self.committed.emit(*self._subject, value)
        return True

    def cancel(self) -> None:
        self.has_typing = False
        if self.isAncestorOf(self.window().focusWidget() or self.holder):
            self.closed.emit()
        self.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.cancel()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.commit()

    def _follow_column(self, text: str) -> None:
        if self._usual is not None:
            self.field.expect(self._usual if reads_like(text, self._usual) else "")

    def _keep_kind(self) -> None:
        self._usual = None

    def _note_typing(self) -> None:
        self.has_typing = True
        self._say("")

    def _commit_if_left(self, before: QWidget | None, now: QWidget | None) -> None:
        is_elsewhere = now is not None and not self.isAncestorOf(now)
        if is_elsewhere and not self.isHidden() and not QApplication.activePopupWidget():
            self.commit()

    def _say(self, message: str) -> None:
        self.error_label.setText(message)
        self.error_label.setVisible(bool(message))
        QApplication.sendEvent(self, QEvent(QEvent.Type.LayoutRequest))
        room = self.holder.size()
        width = min(max(self._cell.width(), _NARROWEST), room.width())
        height = self.heightForWidth(width) if message else self.sizeHint().height()
        left = min(self._cell.left() - _MARGIN, room.width() - width)
        top = min(self._cell.top() - 2 * _MARGIN, room.height() - height)
        self.setGeometry(max(0, left), max(0, top), width, height)
