"""The base of Trace and Why?: a page that shows an `AsyncResult`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Generic

from PySide6.QtWidgets import QPushButton, QStackedWidget, QWidget

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.source import SourcePlace
from mapfold.gui.tabs.job.insight.async_result import Answer, AsyncResult
from mapfold.gui.tabs.job.insight.context import JobContext
from mapfold.gui.tabs.job.insight.lines import Line, Span, heading, link, prose, remark
from mapfold.gui.tabs.job.insight.sheet import Sheet
from mapfold.gui.widgets.layout import BAR, column, frame, row
from mapfold.gui.widgets.placeholder import Placeholder
from mapfold.gui.widgets.progress import Progress
from mapfold.gui.widgets.text import label


class Panel(QWidget, Generic[Answer]):
    doing = ""
    invitation = ("", "")

    def __init__(
        self, result: AsyncResult[Answer], ask: Callable[[], object], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.result, self.context = result, result.context
        self.notice = label(wraps=True)
        self.again = QPushButton("Run again", flat=True)
        self.again.clicked.connect(lambda: ask())
        self._stale = frame("stale", row(self.notice, self.again, grow=self.notice), BAR)
        self.body = QStackedWidget(self)
        self.placeholder = Placeholder()
        self.sheet = Sheet(self.doing, self.body)
        self.body.addWidget(self.placeholder)
        self.body.addWidget(self.sheet)
        self._progress = Progress(width=120)
        self._footer = frame("progress", column(self._progress))
        self.setLayout(column(self._stale, self.body, self._footer, grow=self.body))
        result.changed.connect(self.present)
        result.progressed.connect(self._advance)
        self.context.changed.connect(self._follow_job)

    def show_answer(self, answer: Answer) -> None:
        raise NotImplementedError

    def failure_lines(self, error: Error) -> Iterator[Line]:
        error = self.result.located(error)
        yield heading(
            "The job failed", "error", *place_link(self.context, error.details.get("place"))
        )
        yield prose(str(error))

    def present(self) -> None:
        result = self.result
        self.body.setCurrentWidget(self.placeholder)
        self._footer.setVisible(result.is_running)
        self._show_staleness()
        if result.is_running:
            self.placeholder.say(f"{self.doing}…", "Nothing is written. Press Stop to end it.")
            self._progress.advance("Starting…")
        elif result.answer is not None:
            self.show_answer(result.answer)
        elif result.error is None:
            self.placeholder.say(*self.invitation)
        elif result.error.code == ErrorCode.Interrupted:
            self.placeholder.say("Stopped", self.invitation[1])
        else:
            self.show_lines(self.failure_lines(result.error))

    def show_lines(self, lines: Iterator[Line]) -> None:
        self.sheet.show_lines(lines)
        self.sheet.verticalScrollBar().setValue(0)
        self.body.setCurrentWidget(self.sheet)

    def _follow_job(self) -> None:
        """An edit may have moved the line that an error cites."""
        if self.result.error:
            self.present()
        else:
            self._show_staleness()

    def _show_staleness(self) -> None:
        result = self.result
        is_stopped = result.error and result.error.code == ErrorCode.Interrupted
        self._stale.setVisible(result.is_stale and not is_stopped)
        self.notice.setText(f"The {'job' if result.is_edited else 'data'} has changed since.")

    def _advance(self, stage: str, done: int, total: int) -> None:
        self._progress.advance(f"{done:,} of {total:,}" if total else f"{done:,}", done, total)


def place_link(context: JobContext, place: SourcePlace | None) -> list[Span]:
    """A link to a line of the script. A line of a loaded file is only named."""
    if place and not place.file:
        return [link(str(place), partial(context.go_to, place.line))]
    return [remark(str(place))] if place else []
