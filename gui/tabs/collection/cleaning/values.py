"""The dialog that cleans a column's values, with what would change and what would fail."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QHeaderView, QWidget

from mapfold.core.browsing.cells import Column, cell_text, is_blank
from mapfold.core.cleaning.planning import (
    EXAMPLES,
    CleaningPlan,
    names_needed,
    plan_cleaning,
    values_in,
)
from mapfold.core.cleaning.reading import Snapshot, read_snapshot
from mapfold.core.cleaning.writing import write_plan
from mapfold.core.editing.ambiguity import AmbiguityError
from mapfold.core.editing.target import EditedCollection
from mapfold.core.errors import Error
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.core.wording import counted
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.cleaning.dialog import CleaningDialog
from mapfold.gui.tabs.collection.cleaning.forms import CleanerForm
from mapfold.gui.tabs.collection.editing.matches import PreviewTable
from mapfold.gui.widgets.layout import column, frame, panel
from mapfold.gui.widgets.text import RIGHT


class ExampleTable(PreviewTable):
    """Values, each with its outcome and a count."""

    def __init__(self, name: str, *headings: str) -> None:
        super().__init__(*headings, "Times")
        self.setAccessibleName(name)
        header = self.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(2, QHeaderView.ResizeMode.Fixed)
        self.setColumnWidth(2, 90)
        self.headerItem().setTextAlignment(2, RIGHT)

    def fill(self, lines: list[tuple[str, ...]]) -> None:
        self.clear()
        for line in lines:
            self.add(*line).setTextAlignment(2, RIGHT)


class ValuesDialog(CleaningDialog[CleaningPlan]):
    def __init__(
        self,
        state: WindowState,
        namespace: Namespace,
        parent: QWidget,
        query: Document,
        field: Column,
        kind: type[CleanerForm],
        sample: list[Document],
    ) -> None:
        self._name = cell_text(".".join(field))
        super().__init__(state, namespace, parent, query, f"{kind.title}: {self._name}", kind.verb)
        self._field = field
        self._snapshot: Snapshot | None = None
        values = (value for document in sample for value in values_in(document, field))
        self.form = kind(field[-1], [value for value in values if not is_blank(value)])
        self.changes = ExampleTable("Changes", f"{self._name}, before", "After")
        self.failures = ExampleTable("Failures", "Stays as it is", "Because it is")
        self.failures.hide()
        tables = column(self.changes, self.failures)
        tables.setStretch(0, 2)
        tables.setStretch(1, 1)
        preview = panel(tables)
        self.lay_out(self.header, frame("bar", column(self.form)), preview, grow=preview)
        self.form.changed.connect(self.await_pause)
        self.form.setFocus()
        self.refresh()

    def planner(self) -> Callable[[EditedCollection], CleaningPlan] | None:
        if not (cleaner := self.form.cleaner()):
            return None
        names = names_needed(self._field, cleaner)

        def work(target: EditedCollection) -> CleaningPlan:
            snapshot = self._snapshot
            if not snapshot or snapshot.names != names:
                snapshot = self._snapshot = read_snapshot(target, self.query, names)
            return plan_cleaning(snapshot, self._field, cleaner, target.watch)

        return work

    def read_afresh(self) -> None:
        self._snapshot = None
        super().read_afresh()

    def refuse(self, error: Error) -> None:
        super().refuse(error)
        if isinstance(error, AmbiguityError):
            self.tally.setText("Choose how the values are written")
            self.banner.show_note(error.message)
            self.form.point_at_doubt()

    def show_plan(self, plan: CleaningPlan | None) -> None:
        self.changes.fill(plan.changed.lines if plan else [])
        self.failures.fill(plan.failed.lines if plan else [])
        self.failures.setVisible(bool(plan and plan.failed.count))
        if not plan:
            self.tally.setText(self.form.prompt)
            self.note.clear()
            return
        changed, failed = plan.changed.count, plan.failed.count
        changes = f"{counted(changed, 'value')} will change" if changed else "Nothing to change"
        self.tally.setText(
            f"{changes}  ·  {counted(failed, 'failure') if failed else 'no failures'}"
        )
        self.show_scope(len(plan.snapshot.ids))
        is_cut = EXAMPLES in (len(plan.changed.examples), len(plan.failed.examples))
        self.note.setText(f"{plan.note} {f'Up to {EXAMPLES} values are listed.' * is_cut}".strip())
        if changed:
            self.apply_button.setText(f"{self.form.verb} {counted(changed, 'value')}")
            self.apply_button.setEnabled(True)

    def apply(self) -> None:
        if plan := self.plan:
            step = (
                f"{self.form.verb.lower()} {counted(plan.changed.count, 'value')} of {self._name}"
            )
            self.write_out(
                step, f"{self.form.past} {self._name} in", partial(write_plan, plan=plan)
            )
