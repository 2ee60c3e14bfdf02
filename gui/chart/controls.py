"""The controls above a chart, which choose its kind, its measures and its axis."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QComboBox, QMenu, QWidget

from mapfold.core.charts.choice import KINDS, ChartFields, ChartSpec
from mapfold.core.charts.figure import Figure
from mapfold.core.charts.marks import MOST_SERIES
from mapfold.core.values.paths import Path
from mapfold.gui.signals import TypedSignal
from mapfold.gui.widgets.buttons import menu_button, show_label
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.text import label, without_mnemonic


class ChartControls(QWidget):
    picked = TypedSignal[ChartSpec]()

    _survey: ChartFields
    _drawn: Figure

    def __init__(self) -> None:
        super().__init__()
        self.kind, self.measure, self.axis = map(self._list, ("Kind of chart", "Value", "By"))
        self.kind.addItems(list(KINDS.values()))
        self.kind.setMinimumWidth(self.fontMetrics().horizontalAdvance(KINDS["grouped"]) + 44)
        self.more = menu_button("Add measures", "plus", self._list_measures)
        of, by = label("of", "muted"), label("by", "muted")
        self.setLayout(row(self.kind, of, self.measure, self.more, by, self.axis, gap=6))

    def show_choice(self, survey: ChartFields, drawn: Figure) -> None:
        self._survey, self._drawn = survey, drawn
        self.kind.setCurrentIndex(list(KINDS).index(drawn.choice.kind))
        for box, paths, chosen in (
            (self.measure, survey.measures, drawn.choice.y),
            (self.axis, list(survey.scales), drawn.choice.x),
        ):
            box.clear()
            box.addItems([drawn.name(path) for path in paths])
            box.setCurrentIndex(paths.index(chosen))
        self.more.setText(str(len(drawn.choice.more) or ""))
        show_label(self.more, bool(drawn.choice.more))
        self.more.setVisible(len(survey.measures) > 1)

    def _list(self, name: str) -> QComboBox:
        box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        box.setAccessibleName(name)
        box.setMinimumWidth(80)
        box.setMaximumWidth(220)
        box.activated.connect(self._pick)
        return box

    def _pick(self) -> None:
        before, y = self._drawn.choice, self._survey.measures[self.measure.currentIndex()]
        choice = ChartSpec(
            list(KINDS)[self.kind.currentIndex()],
            list(self._survey.scales)[self.axis.currentIndex()],
            y,
            tuple(path for path in before.more if path != y),
        )
        self.picked.emit(choice if choice.kind == before.kind else self._survey.divided(choice))

    def _list_measures(self, menu: QMenu) -> None:
        choice = self._drawn.choice
        for path in self._survey.measures:
            name, is_shown = without_mnemonic(self._drawn.name(path)), path in choice.measures
            action = menu.addAction(name, partial(self._toggle, path))
            action.setCheckable(True)
            action.setChecked(is_shown)
            action.setEnabled(bool(choice.more) if is_shown else len(choice.measures) < MOST_SERIES)

    def _toggle(self, path: Path) -> None:
        choice = self._drawn.choice
        others = [each for each in choice.measures if each != path]
        y, *more = others if path in choice.measures else [*others, path]
        self.picked.emit(replace(choice, y=y, more=tuple(more)))
