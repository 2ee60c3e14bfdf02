"""A file's first rows, under each column's name and type."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem

from mapfold.core.browsing.cells import MOST_COLUMNS, cell_text, columns_of, is_blank, value_at
from mapfold.core.transfer.options import TYPES
from mapfold.core.transfer.preview import ImportPreview
from mapfold.core.values.paths import at
from mapfold.core.values.types import MISSING, Document, is_number, type_name
from mapfold.gui import theme
from mapfold.gui.transfer.column_edits import ColumnControls, ColumnEdits, HeadingEditor
from mapfold.gui.widgets.fields import set_faulty
from mapfold.gui.widgets.item_views import set_up_grid
from mapfold.gui.widgets.text import LEFT, RIGHT

_KINDS = {"string": "Text", "bool": "Boolean", "array": "Array", "null": "Null", **TYPES}
_KINDS |= dict.fromkeys(("int", "long", "double"), "Number")
_NARROWEST, _WIDEST, _PADDING = 140, 320, 32


class ReadOnlyGrid(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        set_up_grid(self, "Preview", 10)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.horizontalHeader().setDefaultAlignment(LEFT)
        self.verticalHeader().setDefaultAlignment(RIGHT)


class PreviewGrid(ReadOnlyGrid):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.edits = ColumnEdits()
        self.controls: dict[str, ColumnControls] = {}
        self.horizontalHeader().sectionDoubleClicked.connect(self._ask_name)

    def show_preview(self, preview: ImportPreview) -> None:
        columns = list(islice(_columns(preview, self.edits), MOST_COLUMNS))
        scrolled = self.horizontalScrollBar().value()
        focused = [name for name, each in self.controls.items() if each.kind.hasFocus()]
        self.setRowCount(0)
        self.controls = {}
        self.setRowCount(len(preview.documents) + 1)
        self.setColumnCount(len(columns))
        self.setVerticalHeaderLabels(["Type", *map(str, range(1, self.rowCount()))])
        for section, (name, kind, values) in enumerate(columns):
            self._add_controls(section, name, kind)
            self._fill(section, [MISSING] * len(values) if self.edits.is_omitted(name) else values)
        self.horizontalScrollBar().setValue(scrolled)
        for name in self.controls.keys() & focused:
            self.controls[name].kind.setFocus()

    def mark_fault(self, column: str | None) -> None:
        for section, (name, controls) in enumerate(self.controls.items()):
            set_faulty(controls.kind, name == column)
            if name == column:
                self.scrollTo(self.model().index(0, section))

    def _add_controls(self, section: int, name: str, kind: str) -> None:
        controls = self.controls[name] = ColumnControls(name, kind, self.edits)
        controls.kind.changed.connect(
            lambda: self._edit(self.edits.kinds, name, controls.kind.chosen)
        )
        controls.rename.clicked.connect(lambda: self._ask_name(section))
        self.setCellWidget(0, section, controls)
        self.setRowHeight(0, controls.kind.sizeHint().height() + 12)
        self._show_name(section, name)

    def _show_name(self, section: int, name: str) -> None:
        new_name = self.edits.names.get(name)
        heading = QTableWidgetItem(cell_text(f"{name} → {new_name}" if new_name else name))
        font = heading.font()
        font.setStrikeOut(True)
        if self.edits.is_omitted(name):
            heading.setFont(font)
        self.setHorizontalHeaderItem(section, heading)

    def _ask_name(self, section: int) -> None:
        name = list(self.controls)[section]

        def rename(text: str) -> None:
            self._edit(self.edits.names, name, "" if text == name else text)
            self._show_name(section, name)

        editor = HeadingEditor(self.horizontalHeader(), section, self.edits.names.get(name, name))
        editor.named.connect(rename)

    def _edit(self, edits: dict[str, Any], name: str, value: str | None) -> None:
        if value:
            edits[name] = value
        else:
            edits.pop(name, None)
        self.edited.emit()

    def _fill(self, section: int, values: list[Any]) -> None:
        numeric = any(map(is_number, values))
        texts = list(map(cell_text, values))
        for line, (value, text) in enumerate(zip(values, texts, strict=True), 1):
            item = QTableWidgetItem(text)
            item.setForeground(theme.colour("faint" if is_blank(value) else "text"))
            right = is_number(value) or (numeric and is_blank(value))
            item.setTextAlignment(RIGHT if right else LEFT)
            self.setItem(line, section, item)
        longest = self.fontMetrics().horizontalAdvance(max(texts, key=len, default="")) + _PADDING
        widest = max(_NARROWEST, longest, self.horizontalHeader().sectionSizeHint(section))
        self.setColumnWidth(section, min(widest, _WIDEST))


def _columns(preview: ImportPreview, edits: ColumnEdits) -> Iterator[tuple[str, str, list[Any]]]:
    """Each column's name, type and values. Only a table's columns have one type throughout."""
    documents = preview.documents
    if preview.is_table:
        for column in preview.columns:
            field = edits.names.get(column.name, column.name)
            yield column.name, TYPES[column.type], [_value(row, field) for row in documents]
        return
    for path in columns_of(documents):
        values = [value_at(document, path) for document in documents]
        kinds = [type_name(value) for value in values if value is not MISSING]
        yield ".".join(path), ", ".join({_KINDS.get(kind, kind): 0 for kind in kinds}), values


def _value(document: Document, name: str) -> Any:
    """What a column such as `price`, `item.price` or `tags[0]` has put in the document."""
    path = tuple(re.sub(r"\[(\d+)\]", r".\1", name).split("."))
    return document[name] if name in document else at(document, path)
