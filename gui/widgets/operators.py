"""The list of operators, narrowed to those that suit a field's types."""

from __future__ import annotations

from mapfold.core.insight.builders.comparisons import OPERATORS
from mapfold.gui.widgets.fields import Choice

_ALWAYS = {"$eq", "$ne", "exists", "missing", "null"}
_COMPARING = {"$gt", "$gte", "$lt", "$lte", "$in", "$nin"}
_SEARCHING = {name for name, operator in OPERATORS.items() if operator.operand == "text"}
_BY_TYPE: dict[str, set[str]] = {
    "string": {*_COMPARING, *_SEARCHING, "empty"},
    "date": {*_COMPARING, "day"},
    "bool": set(),
    "object": set(),
}


class OperatorBox(Choice):
    def __init__(self, types: set[str], operator: str) -> None:
        """`operator` is listed even if it does not suit, since the query's text may use any."""
        super().__init__({}, "Operator")
        self.setFixedWidth(self.fontMetrics().horizontalAdvance(OPERATORS["lacks"].caption) + 48)
        self._offer(_suited(types) | {operator}, operator)

    def suit(self, types: set[str]) -> None:
        before = self.chosen
        self._offer(_suited(types), before)
        if self.chosen != before:
            self.changed.emit()

    def _offer(self, names: set[str], chosen: str) -> None:
        self.set_options({n: each.caption for n, each in OPERATORS.items() if n in names}, chosen)


def _suited(types: set[str]) -> set[str]:
    """All of them, for a field of which nothing is known."""
    return _ALWAYS.union(*(_BY_TYPE.get(t, _COMPARING) for t in types)) if types else {*OPERATORS}
