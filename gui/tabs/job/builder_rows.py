"""The job builder's rows: a field to group by, and a measure."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.insight.builders.choices import MEASURES, Key, Measure
from mapfold.core.insight.builders.job import DATE_PARTS
from mapfold.gui.query.fields import FieldBox, SampledFields
from mapfold.gui.widgets.buttons import icon_button
from mapfold.gui.widgets.fields import Choice
from mapfold.gui.widgets.layout import row

_NUMBERS = {"int", "long", "double", "decimal"}


class KeyRow(QWidget):
    edited = Signal()

    def __init__(self, fields: SampledFields) -> None:
        super().__init__()
        self._fields = fields
        self.field = FieldBox(list(fields.known), "Group by")
        self.date_part = Choice({part: f"by {part}" for part in DATE_PARTS} | {"": "exactly"})
        self.date_part.setAccessibleName("Part of the date")
        self.date_part.choose("month")
        self.remove = icon_button("Remove field", "close")
        self.setLayout(row(self.field, self.date_part, None, self.remove))
        self.setFocusProxy(self.field)
        self.date_part.hide()
        self.field.currentTextChanged.connect(self._suit_field)
        self.date_part.changed.connect(self.edited)

    def key(self) -> Key | None:
        part = "" if self.date_part.isHidden() else self.date_part.chosen
        return Key(path, part) if (path := self.field.currentText()) else None

    def _suit_field(self, path: str) -> None:
        self.date_part.setVisible("date" in self._fields.types(path))
        self.edited.emit()


class MeasureRow(QWidget):
    edited = Signal()

    def __init__(self, fields: SampledFields, *, is_first: bool) -> None:
        super().__init__()
        self._fields = fields
        self.kind = Choice({kind: caption.capitalize() for kind, caption in MEASURES.items()})
        self.kind.setAccessibleName("Measure")
        self.kind.choose("count" if is_first else "sum")
        numbers_first = sorted(fields.known, key=lambda path: not fields.types(path) & _NUMBERS)
        self.field = FieldBox(numbers_first, "Field to measure")
        self.remove = icon_button("Remove measure", "close")
        self.setLayout(row(self.kind, self.field, None, self.remove))
        self.setFocusProxy(self.kind)
        self._suit_kind()
        self.kind.changed.connect(self._suit_kind)
        self.field.currentTextChanged.connect(self.edited)

    def measure(self) -> Measure | None:
        kind, path = self.kind.chosen, self.field.currentText()
        if kind == "count":
            return Measure(kind)
        types = self._fields.types(path)
        of_dates = kind in ("min", "max") and "date" in types and not types & _NUMBERS
        return Measure(kind, path, of_dates) if path else None

    def doubt(self) -> str:
        """Why this measure may find nothing to measure."""
        measure = self.measure()
        if not measure or measure.of_dates or measure.kind in ("count", "distinct"):
            return ""
        has_numbers = self._fields.types(measure.path) & _NUMBERS
        return "" if has_numbers else f"No sampled document has a number in {measure.path}."

    def _suit_kind(self) -> None:
        self.field.setVisible(self.kind.chosen != "count")
        self.edited.emit()
