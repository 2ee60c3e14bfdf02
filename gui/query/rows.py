"""The rows of the query builder: conditions, and groups of them."""

from __future__ import annotations

from PySide6.QtCore import QMargins, QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit

from mapfold.core.editing.value_kinds import kind_of
from mapfold.core.insight.builders.comparisons import OPERATORS
from mapfold.core.insight.builders.conditions import (
    JOINERS,
    ConditionGroup,
    FieldCondition,
    Item,
    Verbatim,
    shared_arrays,
)
from mapfold.core.javascript.notation import brief
from mapfold.core.values.types import MISSING
from mapfold.gui import theme
from mapfold.gui.query.fields import FieldBox, SampledFields
from mapfold.gui.widgets.buttons import link
from mapfold.gui.widgets.fields import Choice
from mapfold.gui.widgets.layout import GAP, column, row
from mapfold.gui.widgets.operators import OperatorBox
from mapfold.gui.widgets.rows import FormRow, RowList
from mapfold.gui.widgets.text import label, without_mnemonic
from mapfold.gui.widgets.values import ValueEditor


class BuilderRow(FormRow[Item]):
    submitted = Signal()


class ConditionRow(BuilderRow):
    def __init__(self, fields: SampledFields, condition: FieldCondition) -> None:
        super().__init__("condition")
        self._fields = fields
        # Until it is edited, a row stands for exactly what the text said.
        self._given = condition if condition.path else None
        self._columns = fields.columns | {condition.path: condition.column}
        self.field = FieldBox(list(fields.filterable), "Field", condition.path)
        self.operator = OperatorBox(fields.types(condition.path), condition.operator)
        self.value = ValueEditor()
        policy = self.value.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.value.setSizePolicy(policy)
        self.setLayout(row(self.field, self.operator, self.value, self.remove, grow=self.value))
        self.setFocusProxy(self.field)
        self._suit_operator()
        self.value.suggest(fields.frequent(condition.path))
        if condition.value is not MISSING and self._operand != "none":
            self.value.set_value(condition.value)

        self.field.currentTextChanged.connect(lambda path: self.operator.suit(fields.types(path)))
        self.field.currentTextChanged.connect(self._suit_field)
        self.operator.changed.connect(self._suit_operator)
        for signal in (self.field.currentTextChanged, self.operator.changed, self.value.edited):
            signal.connect(self._note_edit)
        self.value.submitted.connect(self.submitted)

    def item(self) -> Item | None:
        if self._given:
            return self._given
        path, needs_value = self.field.currentText(), self._operand != "none"
        if not path or (needs_value and self.value.is_blank):
            return None
        value = self.value.value() if needs_value else None
        return FieldCondition(path, self.operator.chosen, value, self._columns.get(path, ()))

    @property
    def _operand(self) -> str:
        return OPERATORS[self.operator.chosen].operand

    def _note_edit(self) -> None:
        self._given = None
        self.edited.emit()

    def _suit_field(self) -> None:
        frequent = self._fields.frequent(self.field.currentText())
        self.value.suggest(frequent)
        if not frequent or self._operand == "text":
            return
        kind = kind_of(frequent[0])
        with QSignalBlocker(self):
            # A whole number typed for a column of doubles should stay as it is typed.
            self.value.expect(0 if type(frequent[0]) is float else frequent[0])
            if self.operator.chosen in ("$eq", "day"):
                self.operator.choose("day" if kind == "date" else "$eq")

    def _suit_operator(self) -> None:
        was_text = not self.value.kind.isEnabled()
        self.value.suit(self._operand)
        if self._operand == "text":
            self.value.expect("")
        elif was_text:
            self._suit_field()
        self.value.suggest(self._fields.frequent(self.field.currentText()))


class VerbatimRow(BuilderRow):
    def __init__(self, verbatim: Verbatim) -> None:
        super().__init__("condition")
        self._verbatim = verbatim
        text = QLineEdit(brief(verbatim.filter, 400), readOnly=True)
        text.setAccessibleName("Condition")
        text.setFont(theme.code_font())
        text.setCursorPosition(0)
        self.setLayout(
            row(text, label("Edit this in the query", "caption"), self.remove, grow=text)
        )

    def item(self) -> Item:
        return self._verbatim


class GroupRow(BuilderRow):
    rearranged = Signal()

    def __init__(
        self, fields: SampledFields, group: ConditionGroup, *, is_nested: bool = False
    ) -> None:
        super().__init__("group")
        self.setObjectName("subgroup" if is_nested else "")
        self._fields = fields
        self.joiner = Choice(
            {name: f"Match {word}" for name, word in JOINERS.items()}, "Conditions to match"
        )
        self.joiner.choose(group.joiner)
        self.same_element = QCheckBox()
        self.same_element.setChecked(group.same_element)
        links = link("Add condition", self._add_condition), link("Add group", self._add_group)
        self._list = RowList[BuilderRow]()
        self.rows = self._list.rows
        heading = row(self.joiner, *links, self.same_element, None, self.remove, gap=2 * GAP)
        layout = column(
            heading, self._list, gap=4, inset=QMargins(2 * GAP if is_nested else 0, 0, 0, 0)
        )
        self.setLayout(layout)
        self.remove.setVisible(is_nested)
        for item in group.items or (FieldCondition(""),):
            self._add(item)
        self.setFocusProxy(self.joiner)
        self._offer_same_element(group)
        self._list.removed.connect(self.joiner.setFocus)
        self._list.removed.connect(self.rearranged)
        for signal in (self.joiner.changed, self.same_element.toggled, self._list.edited):
            signal.connect(self.edited)

    def item(self) -> ConditionGroup:
        items = tuple(filter(None, (each.item() for each in self.rows)))
        group = ConditionGroup(items, self.joiner.chosen, self.same_element.isChecked())
        self._offer_same_element(group)
        return group

    def _offer_same_element(self, group: ConditionGroup) -> None:
        arrays = shared_arrays(group, self._fields.always_arrays)
        self.same_element.setText(without_mnemonic(f"In the same element of {', '.join(arrays)}"))
        self.same_element.setVisible(bool(arrays))

    def _add_condition(self) -> None:
        self._add(FieldCondition("")).setFocus()
        self.rearranged.emit()

    def _add_group(self) -> None:
        joiner = "$or" if self.joiner.chosen == "$and" else "$and"
        self._add(ConditionGroup((FieldCondition(""), FieldCondition("")), joiner)).setFocus()
        self.rearranged.emit()

    def _add(self, item: Item) -> BuilderRow:
        added: BuilderRow
        if isinstance(item, ConditionGroup):
            added = GroupRow(self._fields, item, is_nested=True)
            added.rearranged.connect(self.rearranged)
        elif isinstance(item, FieldCondition):
            added = ConditionRow(self._fields, item)
        else:
            added = VerbatimRow(item)
        added.submitted.connect(self.submitted)
        return self._list.add(added)
