"""What the cleaning dialogs share: their scope, a preview that follows the form, and Stop."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

from PySide6.QtWidgets import QWidget

from mapfold.core.cleaning.writing import WriteCounts
from mapfold.core.editing.differences import described
from mapfold.core.editing.target import EditedCollection
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.core.wording import counted
from mapfold.gui.state.tasks import LatestTask, debounced
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.editing.dialog import EditingDialog
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.layout import column, frame
from mapfold.gui.widgets.text import label

Plan = TypeVar("Plan")

_PAUSE_MS = 200


class CleaningDialog(EditingDialog, Generic[Plan]):
    """Its button writes the very plan that is on show, and works only while that is up to date."""

    def __init__(
        self,
        state: WindowState,
        namespace: Namespace,
        parent: QWidget,
        query: Document,
        title: str,
        verb: str,
    ) -> None:
        super().__init__(state, namespace, parent, title, verb)
        self.query = query
        self.plan: Plan | None = None
        self._verb = verb
        self.tally = label(role="heading", shrinks=True)
        self.scope = label(role="muted", wraps=True, selectable=True)
        self.header = frame("bar", column(self.tally, self.scope, gap=4))
        self._previewing = LatestTask(state.tasks, self)
        self._pause = debounced(self, _PAUSE_MS, self.refresh)
        self.show_scope(None)
        self.resize(860, 560)

    @property
    def is_settled(self) -> bool:
        return not (self._pause.isActive() or self._previewing.is_running)

    def planner(self) -> Callable[[EditedCollection], Plan] | None:
        """The work of planning what the form says, or None while that is incomplete."""
        raise NotImplementedError

    def show_plan(self, plan: Plan | None) -> None:
        raise NotImplementedError

    def show_scope(self, matched: int | None) -> None:
        which = "the documents" if matched is None else f"the {counted(matched, 'document')}"
        if self.query:
            verb = "matches" if matched == 1 else "match"
            self.scope.setText(f"Applies to {which} that {verb} {described(self.query)}")
        else:
            size = "" if matched is None else f": {counted(matched, 'document')}"
            self.scope.setText(f"No query, so this applies to the whole collection{size}")

    def await_pause(self) -> None:
        self.banner.hide()
        self._forget_plan()
        self._pause.start()

    def refresh(self) -> None:
        self._forget_plan()
        try:
            work = self.planner()
        except Error as error:
            self.refuse(error)
            return
        if not work:
            self.show_plan(None)
            return
        database = self.state.servers.database_of(self.namespace)
        target = partial(EditedCollection, database, self.namespace)
        self.tally.setText("Reading…")
        task = self._previewing.start(lambda watch: work(target(watch)), self._planned, self.refuse)
        task.progressed.connect(self._show_progress)

    def refuse(self, error: Error) -> None:
        self.show_plan(None)
        self.tally.setText("No preview")
        self.banner.show_error(error)

    def write_out(
        self, step: str, past: str, work: Callable[[EditedCollection], WriteCounts]
    ) -> None:
        """`step` names the change, and `past` is its verb once it is done."""

        def done(outcome: WriteCounts) -> None:
            text, notifications = (
                f"{past} {counted(outcome.written, 'document')}",
                self.state.notifications,
            )
            if outcome.skipped:
                text += f", and left {outcome.skipped:,} that had changed meanwhile"
            notifications.success(text)

        def write() -> None:
            self.cancel_button.setText("Stop")
            self.write(step, work, self._interrupted, done).progressed.connect(self._show_progress)

        if self.namespace.connection:
            question = f"{step[0].upper()}{step[1:]} in “{self.namespace.label}”?"
            dialogs.confirm(self, question, self._verb, write)
        else:
            write()

    def _interrupted(self, error: Error) -> None:
        self.cancel_button.setText("Cancel")
        kept = "Any documents changed so far stay changed"
        kept += "." if self.namespace.connection else "; one Undo takes them all back."
        if error.code == ErrorCode.Interrupted:
            self.banner.show_note(f"Stopped. {kept}")
        else:
            self.banner.show_error(f"{error}\n{kept}")
        self.read_afresh()

    def read_afresh(self) -> None:
        self.refresh()

    def _forget_plan(self) -> None:
        self._previewing.abandon()
        self.plan = None
        self.apply_button.setEnabled(False)
        self.apply_button.setText(self._verb)

    def _planned(self, plan: Any) -> None:
        self.plan = plan
        self.show_plan(plan)

    def _show_progress(self, stage: str, done: int, total: int) -> None:
        self.tally.setText(f"{stage}… {done * 100 // total}%" if total else f"{stage}…")
