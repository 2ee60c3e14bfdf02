"""The strip above a result that has been filtered or grouped: what was done, and to what effect."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QMargins, Qt
from PySide6.QtWidgets import QFrame, QToolButton

from mapfold.core.browsing.cells import Column, cell_text
from mapfold.core.browsing.layout import ColumnLayout
from mapfold.core.browsing.refining import Refinement, RowGrouping, refined, size_of
from mapfold.core.browsing.sources import ColumnSort, DocumentSource
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.wording import counted
from mapfold.gui.documents.model import DocumentModel
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.widgets.buttons import tool_button
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.text import label, tooltip, without_mnemonic


class Refinements(QFrame):
    """A chip for each filter or grouping in `steps`. It loads the model with their result."""

    def __init__(self, model: DocumentModel) -> None:
        super().__init__()
        self.source: DocumentSource | None = None
        self.steps: list[Refinement] = []
        self.chips: list[QToolButton] = []
        self.tally = label(role="muted")
        self._model = model
        self._own_layout = model.layout  # The source's, while groups have another.
        self._counting = LatestTask(model.tasks, self)
        self._row = row(None, self.tally, gap=4, inset=QMargins(8, 3, 10, 3))
        self.setObjectName("views")
        self.setLayout(self._row)
        self.setMinimumWidth(1)
        self.hide()

    @property
    def is_grouped(self) -> bool:
        return bool(_groupings(self.steps))

    def load(self, source: DocumentSource, order: ColumnSort | None, *, keep: bool) -> None:
        self.source = source
        self._take(self.steps if keep else [])
        self._model.load(refined(source, self.steps), order)
        self.count()

    def clear(self) -> None:
        self.source = None
        self._take([])
        self.count()

    def set_columns(self, layout: ColumnLayout) -> None:
        self._own_layout = layout
        if not self.is_grouped:
            self._model.layout = layout

    def add(self, step: Refinement) -> None:
        if step not in self.steps:
            self._apply([*self.steps, step])

    def group_by(self, column: Column) -> None:
        numeric = filter(self._model.is_numeric, self._model.columns)
        self.add(RowGrouping(column, tuple(c for c in numeric if c != column and c[0] != "_id")))

    def open_group(self, group: Document) -> None:
        """Show its rows instead of the groups."""
        grouping = _groupings(self.steps)[-1]
        self._apply([*self.steps[: self.steps.index(grouping)], grouping.condition_for(group)])

    def count(self) -> None:
        self._counting.abandon()
        self.tally.clear()
        if self.source and self.steps:
            self._counting.start(partial(_tally, self.source, self.steps), self._show_tally)

    def _show_tally(self, text: str) -> None:
        self.tally.setText(text)

    def _remove(self, step: Refinement) -> None:
        """The steps after a grouping were about its groups, and go with it."""
        place = self.steps.index(step)
        later = [] if isinstance(step, RowGrouping) else self.steps[place + 1 :]
        self._apply(self.steps[:place] + later)

    def _apply(self, steps: list[Refinement]) -> None:
        if self.source:
            is_alike = _groupings(steps) == _groupings(self.steps)
            self._take(steps)
            order = self._model.order if is_alike else None
            self._model.load(refined(self.source, steps), order, keep_columns=is_alike)
            self.count()

    def _take(self, steps: list[Refinement]) -> None:
        if _groupings(steps) != _groupings(self.steps):
            self._model.layout = ColumnLayout() if _groupings(steps) else self._own_layout
        self.steps = steps
        for chip in self.chips:
            chip.hide()
            chip.deleteLater()
        self.chips = [self._chip(step) for step in steps]
        for place, chip in enumerate(self.chips):
            self._row.insertWidget(place, chip)
        self.setVisible(bool(steps))

    def _chip(self, step: Refinement) -> QToolButton:
        caption = cell_text(step.caption)
        chip = tool_button(without_mnemonic(caption), "close")
        chip.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
        chip.setMinimumWidth(48)
        chip.setProperty("chip", True)
        chip.setToolTip(tooltip(f"{caption}\nClick to remove"))
        chip.setAccessibleName(f"Remove: {caption}")
        chip.clicked.connect(lambda: self._remove(step))
        return chip


def _groupings(steps: list[Refinement]) -> list[RowGrouping]:
    return [step for step in steps if isinstance(step, RowGrouping)]


def _tally(source: DocumentSource, steps: list[Refinement], watch: Watch) -> str:
    size = size_of(refined(source, steps), watch)
    if _groupings(steps):
        return counted(size, "group")
    return f"{size:,} of {counted(size_of(source, watch), 'row')}"
