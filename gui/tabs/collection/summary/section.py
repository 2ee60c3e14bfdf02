"""A part of the summary's form: a heading, a link that adds a row, and the rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QSizePolicy, QWidget

from mapfold.gui.query.fields import FieldBox, discard
from mapfold.gui.widgets.buttons import icon_button, link
from mapfold.gui.widgets.layout import column, row
from mapfold.gui.widgets.text import label

Item = TypeVar("Item")
Box = TypeVar("Box", bound=QComboBox)


class FormRow(QWidget, Generic[Item]):
    edited = Signal()

    def __init__(self, noun: str) -> None:
        super().__init__()
        self.remove = icon_button(f"Remove {noun}", "close")

    def item(self) -> Item | None:
        """None while it is not filled in. What cannot be read raises `Error`."""
        raise NotImplementedError


class Section(QWidget, Generic[Item]):
    """`make` gives the row for an item, or a blank one for None. `adding` captions the link."""

    edited = Signal()

    def __init__(
        self, title: str, adding: str, make: Callable[[Item | None], FormRow[Item]]
    ) -> None:
        super().__init__()
        self.rows: list[FormRow[Item]] = []
        self._make = make
        self.add = link(adding, lambda: self._add_blank())
        self._list = column(gap=4)
        self.setLayout(column(row(label(title, "section"), None, self.add), self._list, gap=2))
        self.add.setVisible(bool(adding))

    def items(self) -> tuple[Item, ...]:
        return tuple(item for each in self.rows if (item := each.item()) is not None)

    def show_items(self, items: Iterable[Item | None]) -> None:
        while self.rows:
            discard(self.rows.pop())
        for item in items:
            self._append(item)

    def _add_blank(self) -> None:
        self._append(None).setFocus()
        self.edited.emit()

    def _append(self, item: Item | None) -> FormRow[Item]:
        self.rows.append(added := self._make(item))
        added.edited.connect(self.edited)
        added.remove.clicked.connect(lambda: self._remove(added))
        self._list.addWidget(added)
        added.show()
        return added

    def _remove(self, removed: FormRow[Item]) -> None:
        self.rows.remove(removed)
        self.add.setFocus()
        discard(removed)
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
        self.path = path
        line = self.lineEdit()
        assert line
        self.line = line
        line.setCursorPosition(0)
        self.activated.connect(self.commit)
        line.editingFinished.connect(self.commit)

    def offer(self, paths: list[str], path: str) -> None:
        self.clear()
        self.addItems(paths)
        self.setCurrentIndex(self.findText(path))
        self.setEditText(path)
        self.path = path

    def commit(self) -> None:
        text = self.currentText()
        path = text if self.findText(text) >= 0 else text.strip()
        if path != self.path:
            self.path = path
            self.chosen.emit()
