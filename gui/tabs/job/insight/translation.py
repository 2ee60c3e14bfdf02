"""The job as an aggregation pipeline, or the reason why it has none."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QPushButton, QWidget

from mapfold.core.errors import Error
from mapfold.core.translate.translation import Translation, Untranslatable
from mapfold.core.wording import counted
from mapfold.gui import theme
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.tabs.job.insight.async_result import AsyncResult
from mapfold.gui.tabs.job.insight.lines import Line, code, heading, plain, prose
from mapfold.gui.tabs.job.insight.panel import Panel, place_link
from mapfold.gui.tabs.job.insight.sheet import Sheet
from mapfold.gui.widgets.layout import GAP, column, frame, row, splitter
from mapfold.gui.widgets.text import label

Form = Literal["shell", "python", "json"]

_FORMS: dict[Form, str] = {"shell": "Shell", "python": "Python", "json": "JSON"}


class TranslationPanel(Panel[Translation]):
    verb = "Translate again"
    doing = "Translating"
    invitation = (
        "Not translated yet",
        "Press Translate, or F8, for an aggregation pipeline that gives the same rows.",
    )

    def __init__(
        self, result: AsyncResult[Translation], ask: Callable[[], object], parent: QWidget
    ) -> None:
        super().__init__(result, ask, parent)
        page = QWidget(self.body)
        self.compared = label(role="success", wraps=True)
        self.pipeline = CodeEditor("Pipeline", parent=page)
        self.pipeline.setLineWrapMode(CodeEditor.LineWrapMode.WidgetWidth)
        self.pipeline.setReadOnly(True)
        self.notes = Sheet("Notes", page)
        self.buttons = {form: QPushButton(name) for form, name in _FORMS.items()}
        for form, button in self.buttons.items():
            button.setAccessibleName(f"Copy as {button.text()}")
            button.clicked.connect(partial(self._copy, form))
        copying = row(label("Copy as", "muted"), *self.buttons.values(), None)
        self.run_button = QPushButton(theme.icon("play", "accent"), " Run the pipeline")
        self.run_button.clicked.connect(self._run)
        verdict = frame(
            "views", column(self.compared, row(self.run_button, None), copying, gap=GAP)
        )
        parts = splitter(Qt.Orientation.Vertical, (self.pipeline, 7), (self.notes, 3))
        page.setLayout(column(verdict, parts, grow=parts))
        self.body.addWidget(page)
        self._page = page
        self.context.changed.connect(self._follow_edits)

    def show_answer(self, answer: Translation) -> None:
        rows = counted(answer.rows_compared, "row")
        self.compared.setText(f"Ran both on your data: the same {rows}.")
        notes = [prose(note, "muted") for note in answer.notes]
        self.notes.show_lines([heading("On other data", "muted"), *notes])
        self.notes.setVisible(bool(answer.notes))
        self.pipeline.setPlainText(answer.text("shell"))
        self._follow_edits()
        self.body.setCurrentWidget(self._page)

    def failure_lines(self, error: Error) -> Iterator[Line]:
        if not isinstance(error, Untranslatable):
            yield from super().failure_lines(error)
            return
        error = self.result.located(error)
        place = error.details.get("place")
        yield heading("No pipeline", "warning", *place_link(self.context, place))
        if place and (step := self.result.step):
            lines = step.outlines[place.file].text.split("\n")
            yield from (code(plain(text.strip())) for text in lines[place.line - 1 : place.line])
        yield prose(error.details.get("reason", error.message))

    def _follow_edits(self) -> None:
        """A pipeline for other code is not offered."""
        asked = self.result.asked
        for button in (*self.buttons.values(), self.run_button):
            button.setEnabled(asked is not None and asked.has_job(self.context.job()))

    def _run(self) -> None:
        assert self.result.answer
        self.context.run_pipeline(self.result.answer.pipeline)

    def _copy(self, form: Form) -> None:
        assert self.result.answer
        QApplication.clipboard().setText(self.result.answer.text(form))
        self.context.state.notifications.success(f"Copied the pipeline as {_FORMS[form]}")
