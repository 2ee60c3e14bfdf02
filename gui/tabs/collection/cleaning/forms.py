"""The few controls of each way to clean a column."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from mapfold.core.cleaning.cleaner import Cleaner
from mapfold.core.cleaning.converting import Convert, likely_type
from mapfold.core.cleaning.text import ChangeCase, Fill, Replace, Split, Trim
from mapfold.gui.widgets.fields import Choice, set_faulty
from mapfold.gui.widgets.layout import column, row
from mapfold.gui.widgets.text import label
from mapfold.gui.widgets.values import ValueEditor

_TYPES = {
    "number": "Number",
    "decimal": "Decimal",
    "date": "Date",
    "boolean": "True/false",
    "objectId": "ObjectId",
    "json": "JSON",
    "text": "Text",
}
_MARKS = {"point": "Point (1,234.5)", "comma": "Comma (1.234,5)"}
_CONVENTIONS = {
    "number": _MARKS,
    "decimal": _MARKS,
    "date": {"day-first": "Day first (31/12)", "month-first": "Month first (12/31)"},
}


class CleanerForm(QWidget):
    """A form that is made from the field's `name` and some of its `values`."""

    changed = Signal()

    title = icon = verb = past = ""
    prompt = ""  # What is lacking while there is no cleaner.

    def __init__(self, name: str, values: list[Any]) -> None:
        super().__init__()
        self.build(name, values)

    def build(self, name: str, values: list[Any]) -> None:
        raise NotImplementedError

    def cleaner(self) -> Cleaner | None:
        raise NotImplementedError

    def point_at_doubt(self) -> None:
        """Mark the control that settles an ambiguity."""

    def choice(self, captions: dict[str, str], name: str) -> Choice:
        choice = Choice(captions, name)
        choice.changed.connect(self.changed)
        return choice

    def tick(self, caption: str, *, is_on: bool = False) -> QCheckBox:
        box = QCheckBox(caption)
        box.setChecked(is_on)
        box.toggled.connect(self.changed)
        return box

    def line(self, name: str, text: str = "", hint: str = "") -> QLineEdit:
        line = QLineEdit(text, placeholderText=hint)
        line.setAccessibleName(name)
        line.textChanged.connect(self.changed)
        return line


class ConvertForm(CleanerForm):
    title, icon, verb, past = "Convert type", "swap-horizontal", "Convert", "Converted"

    def build(self, name: str, values: list[Any]) -> None:
        self.type = self.choice(_TYPES, "Type")
        self.convention = self.choice({}, "Spelling")
        self.convention.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self._link = label("Written as", "muted")
        self.setLayout(row(label("To", "muted"), self.type, self._link, self.convention, None))
        self.type.choose(likely_type(values))
        self.type.changed.connect(self._follow_type)
        self.changed.connect(lambda: set_faulty(self.convention, False))
        self._follow_type()

    def cleaner(self) -> Cleaner:
        return Convert(self.type.chosen, self.convention.chosen)

    def point_at_doubt(self) -> None:
        set_faulty(self.convention, True)

    def _follow_type(self) -> None:
        options = _CONVENTIONS.get(self.type.chosen, {})
        self.convention.set_options({"": "As the values show", **options})
        for part in (self._link, self.convention):
            part.setVisible(bool(options))


class TrimForm(CleanerForm):
    title, icon, verb, past = "Trim spaces", "content-cut", "Trim", "Trimmed"

    def build(self, name: str, values: list[Any]) -> None:
        self.collapses = self.tick("Also make each run of spaces within the text one space")
        self.setLayout(row(self.collapses, None))

    def cleaner(self) -> Cleaner:
        return Trim(self.collapses.isChecked())


class CaseForm(CleanerForm):
    title, icon, verb, past = "Change case", "format-letter-case", "Change", "Changed"

    def build(self, name: str, values: list[Any]) -> None:
        cases = {"lower": "lower case", "upper": "UPPER CASE", "title": "Title Case"}
        self.case = self.choice(cases, "Case")
        self.setLayout(row(label("To", "muted"), self.case, None))

    def cleaner(self) -> Cleaner:
        return ChangeCase(self.case.chosen)


class ReplaceForm(CleanerForm):
    title, icon, verb, past = "Find and replace", "find-replace", "Change", "Changed"
    prompt = "Type the text to find"

    def build(self, name: str, values: list[Any]) -> None:
        self.old, self.new = self.line("Find"), self.line("Replace with", hint="nothing")
        self.matches_case = self.tick("Match case", is_on=True)
        self.is_whole = self.tick("Whole value")
        self.is_pattern = self.tick("Regular expression")
        texts = row(label("Find", "muted"), self.old, label("Replace with", "muted"), self.new)
        ticks = row(self.matches_case, self.is_whole, self.is_pattern, None, gap=16)
        self.setLayout(column(texts, ticks, gap=8))
        self.setFocusProxy(self.old)

    def cleaner(self) -> Cleaner | None:
        if not self.old.text():
            return None
        return Replace(
            self.old.text(),
            self.new.text(),
            matches_case=self.matches_case.isChecked(),
            is_whole=self.is_whole.isChecked(),
            is_pattern=self.is_pattern.isChecked(),
        )


class SplitForm(CleanerForm):
    title, icon, verb, past = "Split", "call-split", "Split", "Split"
    prompt = "Type a separator"

    def build(self, name: str, values: list[Any]) -> None:
        texts = [value for value in values if type(value) is str]
        marks = {",": "Commas", ";": "Semicolons", "|": "Bars", "/": "Slashes", " ": "Spaces"}
        self.separator = self.choice({**marks, "": "Other text"}, "Separator")
        self.separator.choose(max(marks, key=lambda mark: sum(mark in text for text in texts)))
        self.other = self.line("Other separator")
        self.other.setFixedWidth(80)
        self.other.hide()
        self.shape = self.choice({"fields": "New fields", "array": "An array"}, "Into")
        stem = name.replace(",", "")
        self.names = self.line("New fields", f"{stem} 1, {stem} 2", "names, between commas")
        at, into = label("At", "muted"), label("into", "muted")
        parts = (at, self.separator, self.other, into, self.shape, self.names)
        self.setLayout(row(*parts, grow=self.names))
        self.separator.changed.connect(lambda: self.other.setVisible(not self.separator.chosen))
        self.shape.changed.connect(lambda: self.names.setEnabled(self.shape.chosen == "fields"))

    def cleaner(self) -> Cleaner | None:
        separator = self.separator.chosen or self.other.text()
        names = (
            map(str.strip, self.names.text().split(",")) if self.shape.chosen == "fields" else ()
        )
        return Split(separator, tuple(names)) if separator else None


class FillForm(CleanerForm):
    title, icon, verb, past = "Fill in missing values", "format-color-fill", "Fill in", "Filled in"
    prompt = "Type the value to fill in"

    def build(self, name: str, values: list[Any]) -> None:
        self.value = ValueEditor()
        self.value.expect(next(iter(values), ""))
        self.value.suggest(list(dict.fromkeys(v for v in values if type(v) is str))[:30])
        self.value.edited.connect(self.changed)
        self.nulls = self.tick("Nulls too", is_on=True)
        self.empties = self.tick("Empty text too", is_on=True)
        parts = (label("With", "muted"), self.value, self.nulls, self.empties)
        self.setLayout(row(*parts, grow=self.value))
        self.setFocusProxy(self.value)

    def cleaner(self) -> Cleaner | None:
        if self.value.is_blank:
            return None
        return Fill(self.value.value(), self.nulls.isChecked(), self.empties.isChecked())


FORMS = (ConvertForm, TrimForm, CaseForm, ReplaceForm, SplitForm, FillForm)
