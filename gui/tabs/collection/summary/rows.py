"""The rows for a key, a measure and a conversion."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QLineEdit, QMenu

from mapfold.core.summaries.choices import Conversion, Key, Measure
from mapfold.core.summaries.conversions import SPELLINGS
from mapfold.core.summaries.fields import Fields
from mapfold.core.summaries.formulas import quoted
from mapfold.core.summaries.keys import PARTS, parse_bounds
from mapfold.core.summaries.measures import MEASURES, WITHOUT_FIELD
from mapfold.gui.tabs.collection.summary.section import PathBox
from mapfold.gui.widgets.buttons import menu_button
from mapfold.gui.widgets.fields import Choice
from mapfold.gui.widgets.layout import column, panel, row
from mapfold.gui.widgets.rows import FormRow
from mapfold.gui.widgets.text import ElidedLabel, label, tooltip, without_mnemonic

_CHOICE_WIDTH = 124
_SIGNS = {"Times": "*", "Divided by": "/", "Plus": "+", "Minus": "-"}


class KeyRow(FormRow[Key]):
    def __init__(self, fields: Fields, key: Key | None) -> None:
        super().__init__("key")
        self._fields = fields
        key = key or Key("")
        self.field = PathBox(list(fields.known), "Group by", key.path)
        self.part = Choice({}, "Part of the field")
        self.part.setFixedWidth(_CHOICE_WIDTH)
        self.bounds = QLineEdit(_listed(key.bounds))
        self.bounds.setAccessibleName("Ranges")
        self.bounds.setPlaceholderText("Such as 0, 15, 60")
        self.bounds.setToolTip("One number is the width of each range. Several are their edges.")
        choices = row(self.field, self.part, self.remove, grow=self.field, gap=4)
        self._ranges = panel(row(label("Width or edges", "muted"), self.bounds))
        self.setLayout(column(choices, self._ranges, gap=4))
        self.setFocusProxy(self.field)
        self._offer_parts([key.part, *fields.parts(key.path)] if key.path else [""])

        self.field.chosen.connect(self._suit_field)
        self.part.changed.connect(self._suit_part)
        self.bounds.textEdited.connect(self.edited)

    def item(self) -> Key | None:
        path, part = self.field.path, self.part.chosen
        bounds = parse_bounds(self.bounds.text()) if path and part == "ranges" else ()
        return Key(path, part, bounds) if path else None

    def _offer_parts(self, parts: list[str]) -> None:
        self.part.set_options({p: PARTS[p].capitalize() for p in PARTS if p in parts}, parts[0])
        self.part.setVisible(self.part.count() > 1)
        self._ranges.setVisible(self.part.chosen == "ranges")

    def _suit_field(self) -> None:
        self.bounds.clear()
        self._offer_parts(self._fields.parts(self.field.path))
        self.edited.emit()

    def _suit_part(self) -> None:
        self._ranges.setVisible(self.part.chosen == "ranges")
        if not self.bounds.text():
            self.bounds.setText(_listed((self._fields.range_width(self.field.path),)))
        self.edited.emit()


class MeasureRow(FormRow[Measure]):
    def __init__(self, fields: Fields, measure: Measure | None) -> None:
        super().__init__("measure")
        self._fields = fields
        self._given = measure = measure or Measure("sum")
        self.kind = Choice(
            {kind: caption.capitalize() for kind, caption in MEASURES.items()}, "Measure"
        )
        self.kind.setFixedWidth(_CHOICE_WIDTH)
        self.kind.choose(measure.kind)
        self.field = PathBox([], "Field or formula", measure.formula or measure.path)
        combine = "Combine with another field"
        self.combine = menu_button(combine, "function-variant", self._list_combinations)
        buttons = row(self.combine, self.remove, gap=0)
        self.setLayout(row(self.kind, self.field, buttons, grow=self.field, gap=4))
        self.setFocusProxy(self.kind)
        self._suit_kind()

        self.kind.changed.connect(self._suit_kind)
        self.kind.changed.connect(self.edited)
        self.field.chosen.connect(self._suit_field)
        self.field.chosen.connect(self.edited)

    def item(self) -> Measure | None:
        kind, text = self.kind.chosen, self.field.path
        if text in self._fields.known or text in (self._given.path, quoted(text), ""):
            is_complete = text or kind in WITHOUT_FIELD
            return Measure(kind, text, self._given.type) if is_complete else None
        return Measure(kind, formula=text)

    def _holding(self, kind: str) -> list[str]:
        fields = self._fields
        return [path for path in fields.known if path != "_id" and fields.may_hold(path, kind)]

    def _suit_kind(self) -> None:
        known, is_optional = self._fields.known, self.kind.chosen in WITHOUT_FIELD
        sizes = [f"size({quoted(path)})" for path in known if self._fields.is_array(path)]
        likely = (
            [] if self.kind.chosen in ("count", "distinct") else self._holding("number") + sizes
        )
        paths = dict.fromkeys([""] * is_optional + likely + list(known))
        self.field.offer(list(paths), self.field.path)
        self.field.line.setPlaceholderText("Everything" if is_optional else "Field or formula")
        self._suit_field()

    def _suit_field(self) -> None:
        self.combine.setEnabled(bool(self.field.path))
        self.field.setToolTip(tooltip(self.field.path) if self.field.path else "")

    def _list_combinations(self, menu: QMenu) -> None:
        text = self.field.path
        is_field = text in self._fields.known
        left = quoted(text) if is_field else f"({text})" if "+" in text or "-" in text else text
        choices = {
            caption: {path: f"{left} {sign} {quoted(path)}" for path in self._holding("number")}
            for caption, sign in _SIGNS.items()
        }
        if text in (dates := self._holding("date")):
            choices = {"Days until": {p: f"days({left}, {quoted(p)})" for p in dates if p != text}}
        for caption, formulas in choices.items():
            inner = menu.addMenu(caption)
            inner.setEnabled(bool(formulas))
            for path, formula in formulas.items():
                inner.addAction(without_mnemonic(path), partial(self._take, formula))

    def _take(self, formula: str) -> None:
        self.field.setEditText(formula)
        self.field.commit()


class ConversionRow(FormRow[Conversion]):
    def __init__(self, conversion: Conversion | None) -> None:
        super().__init__("conversion")
        assert conversion
        self._conversion = conversion
        text = ElidedLabel("")
        text.setText(f"{conversion.path} is read as {SPELLINGS[conversion.spelling].caption}")
        self.setLayout(row(text, self.remove, grow=text))

    def item(self) -> Conversion:
        return self._conversion


def _listed(numbers: tuple[float, ...]) -> str:
    return ", ".join(f"{number:.15g}" for number in numbers)
