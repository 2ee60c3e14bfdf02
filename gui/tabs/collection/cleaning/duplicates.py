"""The dialog that finds duplicates, and removes all but one of each set."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QHeaderView, QListWidget, QListWidgetItem, QWidget

from mapfold.core.browsing.cells import Column, cell_text
from mapfold.core.cleaning.duplicates import Duplicates, find_duplicates, remove_duplicates
from mapfold.core.cleaning.planning import EXAMPLES
from mapfold.core.editing.target import EditedCollection
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.core.wording import counted
from mapfold.gui import theme
from mapfold.gui.documents.delegates import EndingDelegate
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.cleaning.dialog import CleaningDialog
from mapfold.gui.tabs.collection.editing.matches import PreviewTable
from mapfold.gui.widgets.fields import Choice
from mapfold.gui.widgets.item_views import TICKS
from mapfold.gui.widgets.layout import INSET, column, frame, panel, row
from mapfold.gui.widgets.text import label


class DuplicatesDialog(CleaningDialog[Duplicates]):
    """It starts by comparing whole documents, the strictest test; `field` starts ticked."""

    def __init__(
        self,
        state: WindowState,
        namespace: Namespace,
        parent: QWidget,
        query: Document,
        field: Column,
        columns: list[Column],
    ) -> None:
        super().__init__(state, namespace, parent, query, "Remove duplicates", "Remove")
        self._columns = [each for each in dict.fromkeys([field, *columns]) if each != ("_id",)]
        self.compared = Choice({"all": "Every field but _id", "some": "Chosen fields"}, "Compare")
        self.kept = Choice({"first": "The first", "last": "The last"}, "Keep")
        self.fields = QListWidget()
        self.fields.setAccessibleName("Fields to compare")
        self.fields.setObjectName("checklist")
        self.fields.setFixedWidth(200)
        self.fields.setSpacing(4)
        for each in self._columns:
            item = QListWidgetItem(cell_text(".".join(each)), self.fields)
            item.setCheckState(TICKS[each == field])
        self.table = PreviewTable("", "Document", "_id")
        self.table.header().setStretchLastSection(False)
        self.table.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.table.setColumnWidth(0, 88)
        self.table.setColumnWidth(2, 110)
        self.table.setItemDelegateForColumn(2, EndingDelegate(self))
        form = row(
            label("Compare", "muted"), self.compared, label("Keep", "muted"), self.kept, None
        )
        side = panel(column(self.fields, inset=INSET))
        side.hide()
        preview = panel(row(side, self.table, grow=self.table, gap=0))
        self.lay_out(self.header, frame("bar", column(form)), preview, grow=preview)

        self.compared.changed.connect(lambda: side.setHidden(self.compared.chosen == "all"))
        for signal in (self.compared.changed, self.kept.changed, self.fields.itemChanged):
            signal.connect(self.await_pause)
        self.refresh()

    def planner(self) -> Callable[[EditedCollection], Duplicates] | None:
        columns: list[Column] = []
        if self.compared.chosen == "some":
            ticks = (self.fields.item(n).checkState() for n in range(self.fields.count()))
            columns = [c for c, t in zip(self._columns, ticks, strict=True) if t == TICKS[True]]
            if not columns:
                return None
        keeps_last = self.kept.chosen == "last"
        return partial(find_duplicates, query=self.query, columns=columns, keeps_last=keeps_last)

    def show_plan(self, plan: Duplicates | None) -> None:
        self.table.clear()
        self.note.clear()
        if not plan:
            self.tally.setText("Tick the fields to compare")
            return
        for line in plan.lines:
            item = self.table.add(*line)
            for place in range(3) if line[0] == "Remove" else ():
                item.setForeground(place, theme.colour("muted" if place else "error"))
        self.show_scope(plan.matched)
        notes = [f"Not compared: {plan.blank:,} with nothing in these fields."] * bool(plan.blank)
        notes += [f"The first {EXAMPLES} sets are listed."] * (len(plan.sets) > EXAMPLES)
        self.note.setText(" ".join(notes))
        amount = counted(plan.count, "duplicate")
        sets = counted(len(plan.sets), "set")
        self.tally.setText(f"{amount} to remove, from {sets}" if plan.count else "No duplicates")
        if plan.count:
            self.apply_button.setText(f"Remove {amount}")
            self.apply_button.setEnabled(True)

    def apply(self) -> None:
        if plan := self.plan:
            step = f"remove {counted(plan.count, 'duplicate')}"
            self.write_out(step, "Removed", partial(remove_duplicates, duplicates=plan))
