"""The controls that say how to read a file. Each shows only where it matters."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from mapfold.core.transfer.preview import ImportPreview
from mapfold.gui.transfer.advice import CAPTIONS, SEPARATORS
from mapfold.gui.widgets.fields import AUTOMATIC, Choice, Count, captioned
from mapfold.gui.widgets.layout import GAP, column, row

_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "mac-roman": "Western (Mac)",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
}
_OF_TABLES = {"header_row", "decimal", "date_order", "footer_rows", "missing"}


class _Texts(QLineEdit):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__(placeholderText="n/a, NULL")
        self.textChanged.connect(self.changed)

    @property
    def chosen(self) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, self.text().split(","))))


class ReadOptionsForm(QWidget):
    changed = Signal(str)  # The option.

    def __init__(self, given: Mapping[str, str]) -> None:
        super().__init__()
        self._sheet = _choice({})
        self._separator = _choice(SEPARATORS)
        self._header_row = Count("None")
        self.controls: dict[str, Choice | Count | _Texts] = {
            "sheet": self._sheet,
            "separator": self._separator,
            "header_row": self._header_row,
            "encoding": _choice(_ENCODINGS),
            "decimal": _choice({"point": "Point (1,234.5)", "comma": "Comma (1.234,5)"}),
            "date_order": _choice(
                {"day-first": "Day first (31/12)", "month-first": "Month first (12/31)"}
            ),
            "footer_rows": Count("0"),
            "missing": _Texts(),
        }
        self._boxes = {}
        for option, control in self.controls.items():
            if option in given and isinstance(control, Choice):
                control.choose(given[option])
            control.changed.connect(lambda option=option: self.changed.emit(option))
            self._boxes[option] = captioned(CAPTIONS[option], control)
        self._shown: set[str] = set()
        self._others: set[str] = set()
        self._more = QPushButton("More options", autoDefault=False, flat=True)
        self._more.clicked.connect(lambda: self.reveal(self._others))
        self.setLayout(column(*self._boxes.values(), row(self._more, None), gap=GAP))
        self.reveal(())

    @property
    def chosen(self) -> dict[str, Any]:
        return {option: control.chosen for option, control in self.controls.items()}

    def show_found(self, preview: ImportPreview) -> None:
        """Say what was worked out from the file, and show the controls that suit its kind."""
        self.list_sheets(preview.sheets)
        if preview.separator and self._separator.chosen is None:
            self._separator.show_found(SEPARATORS.get(preview.separator, preview.separator))
        if preview.header_row is not None and self._header_row.chosen is None:
            self._header_row.show_found(str(preview.header_row or "None"))
        self._others = set(_OF_TABLES if preview.is_table else ())
        if not preview.sheets:
            self._others.add("encoding")
        suits = {"separator": preview.separator, "header_row": preview.is_table}
        self.reveal(option for option, matters in suits.items() if matters)

    def list_sheets(self, sheets: Iterable[str]) -> None:
        for sheet in sheets:
            if self._sheet.findData(sheet) < 0:
                self._sheet.addItem(sheet, sheet)
            self.reveal(["sheet"])

    def offer_everything(self) -> None:
        """For a file that could not be read, and whose kind is therefore unknown."""
        self._others = self._others or self.controls.keys() - {"sheet"}
        self.reveal(())

    def reveal(self, options: Iterable[str]) -> None:
        self._shown.update(options)
        for option, box in self._boxes.items():
            box.setVisible(option in self._shown)
        self._more.setVisible(bool(self._others - self._shown))


def _choice(captions: Mapping[str, str]) -> Choice:
    return Choice({None: AUTOMATIC, **captions})
