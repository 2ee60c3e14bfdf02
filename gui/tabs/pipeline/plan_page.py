"""The page that says how a pipeline or a query finds its documents."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QWidget

from mapfold.core.errors import Error
from mapfold.core.insight.explain.query import QueryPlan
from mapfold.core.javascript.notation import shell_text
from mapfold.core.jobs.pipelines.job import PipelineJob
from mapfold.core.jobs.pipelines.preview import explain_step
from mapfold.core.values.types import Document
from mapfold.gui.actions import Action
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.widgets.layout import column, frame, panel
from mapfold.gui.widgets.placeholder import Placeholder, PlaceholderStack
from mapfold.gui.widgets.text import label
from mapfold.gui.widgets.veil import Veil

_ADVICE = "An index on the fields that it first filters or sorts by can make this quicker."


class PlanPage(QWidget):
    def __init__(self, state: WindowState, document: ScriptDocument, parent: QWidget) -> None:
        super().__init__(parent)
        self._document = document
        self._explained: PipelineJob | None = None
        self._task = LatestTask(state.tasks, self)
        self.summary = label(role="strong", wraps=True)
        self.advice = label(_ADVICE, "muted", wraps=True)
        self.details = CodeEditor("Plan", parent=self)
        self.details.setReadOnly(True)
        self.details.setLineWrapMode(CodeEditor.LineWrapMode.WidgetWidth)
        words = frame("views", column(self.summary, self.advice, gap=2))
        self._content = panel(column(words, self.details, grow=self.details))
        self.veil = Veil(self._content)
        invitation = "See which index it would use. No document is read."
        self.placeholder = Placeholder("No plan yet", invitation, state.actions[Action.EXPLAIN])
        self._pages = PlaceholderStack(self.placeholder, self._content)
        self.setLayout(column(self._pages))
        document.step_changed.connect(self._show_staleness)

    def explain(self, job: PipelineJob) -> None:
        work = partial(explain_step, self._document.database, job)
        self._task.start(work, partial(self._show, job), self._fail)

    def _show(self, job: PipelineJob, answer: tuple[QueryPlan, Document]) -> None:
        self._explained, (plan, reply) = job, answer
        self.summary.setText(f"{plan}.")
        self.advice.setVisible(plan.is_slow)
        self.details.set_code(shell_text(reply, indent=""))
        self._pages.setCurrentWidget(self._content)
        self._show_staleness()

    def _fail(self, error: Error) -> None:
        step = self._document.step
        self._pages.say("No plan", str(step.locate(error) if step else error))

    def _show_staleness(self) -> None:
        self.veil.say("The code has changed since." * (self._explained != self._document.job))
