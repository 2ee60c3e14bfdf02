"""The Summarise page: a query, a form, and the answer, which follows every change."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QMargins, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.script import Script
from mapfold.core.namespace import Namespace
from mapfold.core.summaries.answer import Answer
from mapfold.core.summaries.census import Census, take_census
from mapfold.core.summaries.choices import Summary
from mapfold.core.summaries.columns import title_of
from mapfold.core.summaries.conditions import query_notices
from mapfold.core.summaries.fields import Fields, fitted
from mapfold.core.summaries.jobs.script import job_script
from mapfold.core.summaries.notices import Notice, census_notices, open_question
from mapfold.core.summaries.pipeline import pipeline_of
from mapfold.core.summaries.saving import pipeline_script
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.keys import key_text
from mapfold.gui.query.bar import QueryBar
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask, debounced
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.summary.footer import SummaryFooter
from mapfold.gui.tabs.collection.summary.form import SummaryForm
from mapfold.gui.tabs.collection.summary.joining import Samples
from mapfold.gui.tabs.collection.summary.notices import NoticeList
from mapfold.gui.tabs.collection.summary.results import SummaryResults
from mapfold.gui.widgets.layout import column, frame, scrolling, splitter

_PAUSE_MS = 120
_SLOW_MS = 400
_FORM_WIDTH = 360


def restored(choices: str, source: Namespace) -> Summary:
    """The summary in a draft, or else a new one."""
    try:
        return replace(Summary.from_json(choices), collection=source.collection)
    except (KeyError, TypeError, ValueError):
        return Summary(source.collection)


class SummaryPage(QWidget):
    """`asked` is the summary that is being answered, or None while the choices make none."""

    changed = Signal()  # Its enabled actions.
    edited = Signal()
    save_requested = Signal()
    script_requested = TypedSignal[Script, str]()

    def __init__(
        self, state: WindowState, source: Namespace, first: Summary, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.state, self.source = state, source
        self.asked: Summary | None = None
        self._job: Script | None = None
        self._running = LatestTask(state.tasks, self)
        self._pause = debounced(self, _PAUSE_MS, self._follow_choices)
        self._slow_notice = debounced(self, _SLOW_MS, lambda: self.results.veil.say("Working…"))
        self._samples = Samples(state, source, self)
        self.query = QueryBar(state, source, self)
        self.query.set_text(first.query)
        self.query.shape.hide()
        self.query.find_button.hide()
        self.form = SummaryForm(self._samples, first)
        self.notices = NoticeList()
        self.results = SummaryResults(state, self)
        self.footer = SummaryFooter()
        choices = scrolling(self.form)
        side = frame("side", column(choices, self.notices, grow=choices), QMargins())
        side.setMinimumWidth(_FORM_WIDTH)
        panes = splitter(Qt.Orientation.Horizontal, (side, 0), (self.results, 1))
        panes.setStretchFactor(1, 1)
        self.setLayout(column(self.query, panes, self.footer, grow=panes))
        self.results.say("Reading the fields…")
        self.query.restore_builder()

        for signal in (self.form.edited, self.query.submitted):
            signal.connect(self._pause.start)
            signal.connect(self.edited)
        self._samples.loaded.connect(self._pause.start)
        self._samples.failed.connect(self._refuse)
        self.notices.remedied.connect(self.show_summary)
        self.results.changed.connect(self.changed)
        self.footer.save.clicked.connect(self.save_requested)
        self.footer.as_pipeline.clicked.connect(self._open_pipeline)
        self.footer.as_job.clicked.connect(self._open_job)
        state.contents.written.connect(self._note_written)

    @property
    def chosen(self) -> Summary:
        return replace(self.form.summary, query=self.query.text())

    @property
    def is_settled(self) -> bool:
        return not (self._pause.isActive() or self.state.tasks.busy)

    def enabled_actions(self) -> Handlers:
        handlers = {Action.RUN: self.reload, **self.results.exported_view.enabled_actions()}
        if self._running.is_running:
            handlers[Action.STOP] = partial(
                self._say, "Stopped", f"Press {key_text('F5')} to start again."
            )
        if self.footer.save.isEnabled():
            handlers[Action.SAVE] = self.save_requested.emit
        return handlers

    def set_query(self, text: str) -> None:
        if text != self.query.text():
            self.query.set_text(text)
            self._pause.start()

    def show_summary(self, summary: Summary) -> None:
        self.query.set_text(summary.query)
        self.form.show_summary(summary)

    def reload(self) -> None:
        self.asked = None
        self._samples.forget()
        self._pause.start()

    def showEvent(self, event: QShowEvent) -> None:
        self._pause.start()

    def _note_written(self, namespace: Namespace) -> None:
        joined = [self.source.beside(join.collection) for join in self.form.summary.joins]
        if namespace in (self.source, *joined):
            self.reload()

    def _follow_choices(self) -> None:
        fields = self._samples.fields(self.form.summary.joins) if self.isVisible() else None
        if fields is None:
            return
        try:
            summary = self._checked(fields)
        except Error as error:
            self._refuse(error)
            return
        if question := open_question(summary, fields):
            self._say("Which comes first, the day or the month?", "Choose under the form.")
            self.notices.show_notices([question])
        elif summary != self.asked:
            self.asked, self._job = summary, None
            self._slow_notice.start()
            self.notices.setEnabled(False)  # Their remedies would undo this change.
            self.footer.show_working(can_save=not self.state.workspace.is_read_only)
            self._running.start(
                partial(Answer, self.state.servers.use(self.source), summary),
                partial(self._show, fields),
                self._refuse,
            ).ended.connect(self.changed)
            self.changed.emit()

    def _checked(self, fields: Fields) -> Summary:
        if self.form.fault:
            raise self.form.fault
        if not self.form.summary.measures:
            raise Error(ErrorCode.BadValue, "Choose what to measure.")
        try:
            self.query.filter()
        except Error as error:
            raise Error(error.code, f"query: {error}") from error
        summary = fitted(self.chosen, fields)
        pipeline_of(summary)
        return summary

    def _show(self, fields: Fields, answer: Answer) -> None:
        self._slow_notice.stop()
        self.results.show_answer(answer)
        self.footer.show_answer(answer)
        census = partial(take_census, answer.database, answer.summary)
        show = partial(self._show_census, answer.summary, fields)
        self._running.start(census, show, self._lack_census).ended.connect(self.changed)

    def _show_census(self, summary: Summary, fields: Fields, census: Census) -> None:
        self.notices.show_notices(
            [*query_notices(summary, fields), *census_notices(summary, fields, census)]
        )
        try:
            self._job = job_script(summary, self.source, census)
            self.footer.offer_job("")
        except Error as error:
            self.footer.offer_job(str(error))

    def _lack_census(self, error: Error) -> None:
        self.notices.show_notices([Notice(f"What was left out could not be counted: {error}")])

    def _refuse(self, error: Error) -> None:
        self._say("No answer", str(error))

    def _say(self, heading: str, advice: str) -> None:
        self.asked = self._job = None
        self._running.abandon()
        self._slow_notice.stop()
        self.results.say(heading, advice)
        self.notices.show_notices([])
        self.footer.clear()
        self.changed.emit()

    def _open_pipeline(self) -> None:
        if self.asked:
            self.script_requested.emit(
                pipeline_script(self.asked, self.source), title_of(self.asked)
            )

    def _open_job(self) -> None:
        if self.asked and self._job:
            self.script_requested.emit(self._job, title_of(self.asked))
