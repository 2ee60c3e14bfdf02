"""The controls that say how to read a file. Each shows only where it matters."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.transfer.options import SEPARATORS, ImportOptions
from mapfold.core.transfer.preview import ImportPreview
from mapfold.gui.transfer.advice import records_caption
from mapfold.gui.transfer.option_form import OptionForm
from mapfold.gui.widgets.buttons import link
from mapfold.gui.widgets.fields import Choice, Count
from mapfold.gui.widgets.layout import GAP, column, row

_OF_FILES = ("sheet", "records")  # Their choices come from the file.
_OF_ANY = ("format", "encoding", "decimal", "date_order", "trim")
_OF_TABLES = ("header_row", "footer_rows", "missing", "all_text")
_ORDER = (*_OF_FILES, "separator", _OF_TABLES[0], *_OF_ANY[:-1], *_OF_TABLES[1:], "trim")


class ReadOptionsForm(QWidget):
    changed = Signal(str)  # The option.

    def __init__(self, given: Mapping[str, Any]) -> None:
        super().__init__()
        self._form = OptionForm(ImportOptions(**given), _ORDER)
        self.controls = self._form.controls
        for option, control in self.controls.items():
            control.changed.connect(lambda option=option: self.changed.emit(option))
        self._shown: set[str] = set()
        self._others: set[str] = set()
        self._more = link("More options", lambda: self.reveal(self._others))
        self.setLayout(column(self._form, row(self._more, None), gap=GAP))
        self.reveal(())

    @property
    def chosen(self) -> dict[str, Any]:
        return self._form.chosen

    def show_found(self, preview: ImportPreview) -> None:
        """Say what was worked out from the file, and show the controls that suit its kind."""
        self.list_sheets(preview.sheets)
        found = {
            "separator": SEPARATORS.get(preview.separator or "", preview.separator),
            "header_row": str(preview.header_row or "None") if preview.is_table else None,
        }
        for option, text in found.items():
            control = self.controls[option]
            if text and isinstance(control, Choice | Count) and control.chosen is None:
                control.show_found(text)
        self._others = {*_OF_ANY, *(_OF_TABLES if preview.is_table else ())}
        if preview.sheets:
            self._others -= {"encoding", "format"}
        suits = {"separator": preview.separator, "header_row": preview.is_table}
        self.reveal(option for option, matters in suits.items() if matters)

    def list_sheets(self, sheets: Iterable[str]) -> None:
        self._offer("sheet", {sheet: sheet for sheet in sheets})

    def list_records(self, paths: list[str]) -> None:
        """The first is chosen."""
        choice = self._offer("records", {path: records_caption(path) for path in paths})
        choice.choose(paths[0])

    def _offer(self, option: str, captions: Mapping[str, str]) -> Choice:
        choice = self.controls[option]
        assert isinstance(choice, Choice)
        for value, caption in captions.items():
            if choice.findData(value) < 0:
                choice.addItem(caption, value)
            self.reveal([option])
        return choice

    def offer_everything(self) -> None:
        """For a file that could not be read, and whose kind is therefore unknown."""
        self._others = self._others or self.controls.keys() - {*_OF_FILES}
        self.reveal(())

    def reveal(self, options: Iterable[str]) -> None:
        self._shown.update(options)
        for option in self.controls:
            self._form.show_option(option, option in self._shown)
        self._more.setVisible(bool(self._others - self._shown))
