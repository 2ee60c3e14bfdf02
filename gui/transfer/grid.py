"""A file's first rows, under each column's type."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from PySide6.QtCore import QMargins, Signal
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem

from mapfold.core.browsing.cells import MOST_COLUMNS, cell_text, columns_of, is_blank, value_at
from mapfold.core.browsing.places import value_within
from mapfold.core.transfer.options import ColumnType
from mapfold.core.transfer.preview import ImportPreview
from mapfold.core.values.types import MISSING, Document, is_number, type_name
from mapfold.gui import theme
from mapfold.gui.transfer.advice import TYPES
from mapfold.gui.widgets.fields import Choice
from mapfold.gui.widgets.layout import frame, row
from mapfold.gui.widgets.text import LEFT, RIGHT

_NARROWEST, _WIDEST, _PADDING = 112, 320, 32


class ReadOnlyGrid(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Preview")
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setDefaultAlignment(LEFT)
        self.verticalHeader().setDefaultAlignment(RIGHT)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)


class PreviewGrid(ReadOnlyGrid):
    retyped = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.types: dict[str, ColumnType] = {}
        self.choices: dict[str, Choice] = {}

    def show_preview(self, preview: ImportPreview) -> None:
        columns = list(islice(_columns(preview), MOST_COLUMNS))
        scrolled = self.horizontalScrollBar().value()
        focused = [name for name, choice in self.choices.items() if choice.hasFocus()]
        self.setRowCount(0)
        self.choices = {}
        self.setRowCount(len(preview.documents) + 1)
        self.setColumnCount(len(columns))
        self.setHorizontalHeaderLabels([cell_text(name) for name, _, _ in columns])
        self.setVerticalHeaderLabels(["Type", *map(str, range(1, self.rowCount()))])
        for section, (name, kind, values) in enumerate(columns):
            if preview.is_table:
                self._offer_types(section, name, kind)
            else:
                self.setItem(0, section, _item(kind, "muted"))
            self._fill(section, values)
        self.horizontalScrollBar().setValue(scrolled)
        for name in self.choices.keys() & focused:
            self.choices[name].setFocus()

    def _offer_types(self, section: int, name: str, kind: str) -> None:
        choice = self.choices[name] = Choice(
            {None: "Automatic" if name in self.types else kind, **TYPES}
        )
        choice.insertSeparator(1)
        choice.choose(self.types.get(name))
        choice.setAccessibleName(f"Type of {name}")
        choice.changed.connect(partial(self._retype, name))
        self.setCellWidget(0, section, frame("type", row(choice), QMargins(0, 4, 0, 4)))
        self.setRowHeight(0, choice.sizeHint().height() + 12)

    def _retype(self, name: str) -> None:
        if chosen := self.choices[name].chosen:
            self.types[name] = chosen
        else:
            self.types.pop(name, None)
        self.retyped.emit()

    def _fill(self, section: int, values: list[Any]) -> None:
        numeric = any(map(is_number, values))
        texts = list(map(cell_text, values))
        for line, (value, text) in enumerate(zip(values, texts, strict=True), 1):
            item = _item(text, "faint" if is_blank(value) else "text")
            right = is_number(value) or (numeric and is_blank(value))
            item.setTextAlignment(RIGHT if right else LEFT)
            self.setItem(line, section, item)
        longest = self.fontMetrics().horizontalAdvance(max(texts, key=len, default="")) + _PADDING
        widest = max(_NARROWEST, longest, self.horizontalHeader().sectionSizeHint(section))
        self.setColumnWidth(section, min(widest, _WIDEST))


def _columns(preview: ImportPreview) -> Iterator[tuple[str, str, list[Any]]]:
    """Each column's name, type and values. Only a table's columns have one type throughout."""
    documents = preview.documents
    if preview.is_table:
        for column in preview.columns:
            yield column.name, TYPES[column.type], [_value(row, column.name) for row in documents]
        return
    for path in columns_of(documents):
        values = [value_at(document, path) for document in documents]
        kinds = dict.fromkeys(type_name(value) for value in values if value is not MISSING)
        yield ".".join(path), ", ".join(kinds), values


def _item(text: str, tint: str) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    item.setForeground(theme.colour(tint))
    return item


def _value(document: Document, name: str) -> Any:
    """What a column such as `price`, `item.price` or `tags[0]` has put in the document."""
    path = tuple(re.sub(r"\[(\d+)\]", r".\1", name).split("."))
    return document[name] if name in document else value_within(document, path)
