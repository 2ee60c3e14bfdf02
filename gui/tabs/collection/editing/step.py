"""One step of an update: a verb, a field and what the verb needs."""

from __future__ import annotations

from typing import Any

from PySide6.QtWidgets import (
    QLineEdit,
    QWidget,
)

from mapfold.core.editing.elements import MATCHING
from mapfold.core.insight.schema.description import Field
from mapfold.core.javascript.literal import parse_literal
from mapfold.core.javascript.notation import shell_text
from mapfold.gui.widgets.fields import Choice
from mapfold.gui.widgets.layout import row, stacked
from mapfold.gui.widgets.rows import FormRow
from mapfold.gui.widgets.text import label
from mapfold.gui.widgets.values import ValueEditor

_VERBS = {"$set": "Set", "$unset": "Remove", "$rename": "Rename", "$inc": "Increase"}
_LINKS = {"$set": "to", "$unset": "", "$rename": "to", "$inc": "by"}


class UpdateStep(FormRow[None]):
    def __init__(self, fields: dict[str, Field]) -> None:
        super().__init__("step")
        self._fields = fields
        self._paths = Choice({}, "Field")
        self._paths.setEditable(True)
        self._paths.setInsertPolicy(Choice.InsertPolicy.NoInsert)
        self._paths.setFixedWidth(220)
        self.field = QLineEdit(placeholderText="field")
        self._paths.setLineEdit(self.field)
        self.verb = Choice(_VERBS, "Step")
        self._link = label(role="muted")
        self._link.setFixedWidth(18)
        self._value = ValueEditor()
        self._example: Any = ""  # A number that is typed takes its exact type.
        self._amount = ValueEditor(1, "Amount")
        self._amount.kind.hide()
        self._name = QLineEdit(placeholderText="new name")
        self._name.setAccessibleName("New name")
        self._operands = stacked(self._value, QWidget(), self._name, self._amount)
        self._operands.setFixedHeight(self._value.sizeHint().height())
        parts = (self.verb, self._paths, self._link, self._operands, self.remove)
        self.setLayout(row(*parts, grow=self._operands))
        self.setFocusProxy(self._paths)
        self._follow_verb()
        self.offer_fields()

        self.verb.changed.connect(self._follow_verb)
        self.field.textChanged.connect(self._follow_field)
        edits = (self._value.edited, self._amount.edited, self._name.textChanged)
        for signal in (self.verb.changed, self.field.textChanged, *edits):
            signal.connect(self.edited)

    @property
    def operand(self) -> QWidget | None:
        return self._operands.currentWidget()

    @property
    def is_blank(self) -> bool:
        return not (self.field.text() or self._name.text() or self._value.line.text())

    def draft(self) -> dict[str, Any]:
        return {
            "verb": self.verb.chosen,
            "field": self.field.text(),
            "name": self._name.text(),
            "example": shell_text(self._example),
            "kind": self._value.kind.chosen,
            "value": self._value.line.text(),
            "amount": self._amount.line.text(),
        }

    def restore(self, draft: dict[str, Any]) -> None:
        self.verb.choose(draft["verb"])
        self.field.setText(draft["field"])
        self._name.setText(draft["name"])
        self._example = parse_literal(draft["example"])
        self._value.expect(self._example)
        self._value.kind.choose(draft["kind"])
        self._value.line.setText(draft["value"])
        self._amount.line.setText(draft["amount"])

    def offer_fields(self) -> None:
        typed = self.field.text()
        self._paths.addItems(list(self._fields))
        self._paths.setCurrentIndex(-1)
        self.field.setText(typed)

    def path(self) -> str:
        """The field, in the matching elements of the arrays on the way to it."""
        path = self.field.text()
        for array in reversed(self._fields[path].arrays if path in self._fields else ()):
            path = f"{array}.{MATCHING}{path.removeprefix(array)}"
        return path

    def argument(self) -> Any:
        if isinstance(operand := self.operand, ValueEditor):
            return operand.value()
        return self._name.text() if self.verb.chosen == "$rename" else ""

    def _follow_verb(self) -> None:
        self._operands.setCurrentIndex(self.verb.currentIndex())
        self._link.setText(_LINKS[self.verb.chosen])

    def _follow_field(self, path: str) -> None:
        if field := self._fields.get(path):
            self._value.suggest(field.frequent)
            examples = [value for value in field.frequent if value is not None]
            if examples and self._value.is_blank:
                self._example = examples[0]
                self._value.set_value(self._example)
                self._value.line.clear()
