"""A part of the summary's form: a heading, a link that adds a row, and the rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QSizePolicy, QWidget

from mapfold.gui.query.fields import FieldBox
from mapfold.gui.widgets.buttons import link
from mapfold.gui.widgets.layout import column, row
from mapfold.gui.widgets.rows import FormRow, RowList
from mapfold.gui.widgets.text import label

Item = TypeVar("Item")
Box = TypeVar("Box", bound=QComboBox)


class Section(QWidget, Generic[Item]):
    """`make` gives the row for an item, or a blank one for None. `adding` captions the link."""

    edited = Signal()

    def __init__(
        self, title: str, adding: str, make: Callable[[Item | None], FormRow[Item]]
    ) -> None:
        super().__init__()
        self._make = make
        self.add = link(adding, lambda: self._add_blank())
        self._list = RowList[FormRow[Item]]()
        self.rows = self._list.rows
        self.setLayout(column(row(label(title, "strong"), None, self.add), self._list, gap=2))
        self.add.setVisible(bool(adding))
        self._list.edited.connect(self.edited)
        self._list.removed.connect(self.add.setFocus)

    def items(self) -> tuple[Item, ...]:
        return tuple(item for each in self.rows if (item := each.item()) is not None)

    def show_items(self, items: Iterable[Item | None]) -> None:
        self._list.clear()
        for item in items:
            self._list.add(self._make(item))

    def _add_blank(self) -> None:
        self._list.add(self._make(None)).setFocus()
        self.edited.emit()


def flexible(box: Box, name: str) -> Box:
    """A list that takes the room that is left, however long its entries are."""
    box.setAccessibleName(name)
    box.setMinimumWidth(60)
    box.setMaximumWidth(10_000)
    box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    box.view().setMinimumWidth(200)
    return box


class PathBox(FieldBox):
    """A field's box that tells of a choice once it is picked or typed in full."""

    chosen = Signal()

    def __init__(self, paths: list[str], name: str, path: str = "") -> None:
        super().__init__(paths, name, path)
        flexible(self, name)
        self.line.setCursorPosition(0)
        self.activated.connect(self.commit)
        self.line.editingFinished.connect(self.commit)

    def offer(self, paths: list[str], path: str) -> None:
        super().offer(paths, path)
        self.path = path

    def commit(self) -> None:
        text = self.currentText()
        path = text if self.findText(text) >= 0 else text.strip()
        if path != self.path:
            self.path = path
            self.chosen.emit()
