"""One job tab's Why?: the marks in the rows, the entries under Problems, and the answer."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QMenu, QWidget

from mapfold.core.browsing.places import Path
from mapfold.core.causes.cause import Cause, OddCell
from mapfold.core.causes.finding import CauseFinder
from mapfold.core.database import Database
from mapfold.core.insight.debugger.cursor import Cursor
from mapfold.core.insight.inputs import as_read_only, documents_by_id
from mapfold.core.jobs.script import Step
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.types import MISSING, Document
from mapfold.core.watch import Watch
from mapfold.gui import theme
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.documents.odd_cells import OddCellMarks
from mapfold.gui.editor.highlights import tinted
from mapfold.gui.signals import TypedSignal
from mapfold.gui.tabs.job.debugger.debugger import Debugger
from mapfold.gui.tabs.job.insight.async_result import AsyncResult
from mapfold.gui.tabs.job.insight.context import JobContext, JobSnapshot
from mapfold.gui.tabs.job.insight.problems.gathering import Problems
from mapfold.gui.tabs.job.why.entries import OddValueEntries
from mapfold.gui.tabs.job.why.panel import Explanation, WhyPanel
from mapfold.gui.tabs.job.why.scanner import OddValueScanner
from mapfold.gui.tabs.script.results import ResultsPane
from mapfold.gui.tabs.script.runs import StepResults

_LOOK = Action.WHY.value


class Explainer(QObject):
    changed = Signal()  # Its enabled actions.
    page_wanted = TypedSignal[QWidget]()
    run_requested = Signal()

    def __init__(
        self,
        context: JobContext,
        steps: StepResults,
        pane: ResultsPane,
        problems: Problems,
        debugger: Debugger,
    ) -> None:
        super().__init__(context)
        self._context, self._steps, self._pane, self._debugger = context, steps, pane, debugger
        self._box: QWidget | None = None
        self._line: int | None = None  # The one that is tinted in the editor.
        self.scanner = scanner = OddValueScanner(context, steps)
        self.result: AsyncResult[Explanation] = AsyncResult(context)
        self.marks = OddCellMarks(pane.view, self._odd_cell)

        self.marks.followed.connect(self.ask)
        pane.view.menu_extras.insert(0, self._extend_menu)
        entries = OddValueEntries(context, scanner, self._ask_in_step, self._debug)
        problems.add_source(entries.all, scanner.changed, lambda: scanner.is_running)
        problems.check_begun.connect(scanner.scan_for_check)
        scanner.changed.connect(self.marks.refresh)
        self.result.changed.connect(self._show_line)
        context.document.edited.connect(lambda: self._tint(None))
        context.options.editor.editor.restyled.connect(lambda: self._tint(self._line))
        for signal in (scanner.changed, self.result.changed):
            signal.connect(self.changed)

    @property
    def stops(self) -> list[Callable[[], None]]:
        is_scanning = self.scanner.is_running and self.scanner.is_awaited
        return [self.result.stop] * self.result.is_running + [self.scanner.stop] * is_scanning

    def enabled_actions(self) -> Handlers:
        """For the current cell if that is odd, or else for the first odd value of the rows."""
        first = (cause.cell for cause, _ in self.scanner.of(self._steps.current).causes)
        cell = self.marks.current or next(first, None)
        return {Action.WHY: partial(self.ask, cell)} if cell else {}

    @cached_property
    def panel(self) -> WhyPanel:
        make = partial(WhyPanel, self.result, self.run_requested.emit, self._debug)
        panel, self._box = self._pane.add_under_rows("Why?", make, self.close, share=0.45)
        return panel

    def ask(self, cell: OddCell, about: JobSnapshot | None = None) -> None:
        """About the rows on show, unless another step is given."""
        context, finished = self._context, self._steps.current
        known = [cause for cause, _ in self.scanner.of(finished).causes if cause.reason]
        if not about:
            assert finished
            about = context.snapshot_of(finished.step)
        step, steps = about.step, list(context.document.steps)
        if (now := context.snapshot(step.number)) and about.has_job(now.job):
            step = now.step  # Other lines may have moved its own.
        is_unmoved = (
            finished and about.step is finished.step and finished.script == context.document.script
        )
        cause = next((each for each in known if each.cell == cell and is_unmoved), None)
        self.result.number = step.number  # The answer may lead the user to another step.
        self.result.ask(partial(_explained, cell, cause, step, steps), about)
        self.panel.present()
        assert self._box
        self._box.show()
        self.page_wanted.emit(self._pane.rows_page)

    def close(self) -> None:
        self.result.clear()
        if self._box:
            self._box.hide()

    def note_start(self) -> None:
        self.scanner.forget()
        self.close()

    def _odd_cell(self, row: Document, path: Path) -> OddCell | None:
        return self.scanner.of(self._steps.current).first_within(row, path)

    def _extend_menu(self, menu: QMenu) -> None:
        if cell := self.marks.current:
            text = f"{_LOOK.text}\t{_LOOK.keys[0]}"
            menu.addAction(theme.icon(_LOOK.icon), text, partial(self.ask, cell))

    def _ask_in_step(self, cell: OddCell, about: JobSnapshot) -> None:
        self._context.document.choose_step(about.step.number)
        self.ask(cell, about)

    def _debug(self, cause: Cause) -> None:
        def start(cursor: Cursor) -> int:
            return cause.moment_in(cursor.recording, Watch())

        assert cause.call
        self._tint(None)
        self._context.document.choose_step(cause.step)
        self._debugger.open_call(cause.call, start)

    def _show_line(self) -> None:
        """The focus stays in the rows, from where Tab leads to the answer's links."""
        place = answer.cause.place if (answer := self.result.answer) else None
        line = place.line if place and not place.file and not self.result.is_stale else None
        self._tint(line)
        if line:
            self._context.go_to(line)
            self._pane.view.setFocus()

    def _tint(self, line: int | None) -> None:
        self._line, editor = line, self._context.options.editor.editor
        tints = [tinted(QTextCursor(editor.line(line)), "warning_tint")] if line else []
        editor.highlight("cause", tints)


def _explained(
    cell: OddCell,
    known: Cause | None,
    step: Step,
    steps: list[Step],
    database: Database,
    job: Job,
    watch: Watch,
) -> Explanation:
    cause = known or CauseFinder(database, step, steps, watch).find(cell)
    if cause.document is MISSING:
        return Explanation(cause, None)
    source = as_read_only(job if cause.step == step.number else steps[cause.step].job)
    return Explanation(
        cause, next(iter(documents_by_id(database, source, [cause.document], watch)), None)
    )
