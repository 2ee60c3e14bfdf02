"""What Trace, Check and Translate share: a page that shows how an inquiry stands."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Generic

from PySide6.QtWidgets import QPushButton, QStackedWidget, QWidget

from mapfold.core.errors import Error, ErrorCode
from mapfold.gui.tabs.job.insight.inquiry import Answer, Inquiry
from mapfold.gui.tabs.job.insight.lines import Line, Span, heading, link, prose, remark
from mapfold.gui.tabs.job.insight.sheet import Sheet
from mapfold.gui.tabs.job.insight.study import TEXTS, Study
from mapfold.gui.widgets.layout import BAR, column, frame, row
from mapfold.gui.widgets.placeholder import Placeholder
from mapfold.gui.widgets.progress import Progress
from mapfold.gui.widgets.text import label


class Panel(QWidget, Generic[Answer]):
    verb = ""  # On the button that asks again.
    doing = ""
    invitation = ("", "")

    def __init__(
        self, inquiry: Inquiry[Answer], ask: Callable[[], object], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.inquiry, self.study = inquiry, inquiry.study
        self.notice = label(wraps=True)
        self.again = QPushButton(self.verb, flat=True)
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
        inquiry.changed.connect(self.present)
        inquiry.progressed.connect(self._advance)
        self.study.changed.connect(self._show_staleness)

    def show_answer(self, answer: Answer) -> None:
        raise NotImplementedError

    def failure_lines(self, error: Error) -> Iterator[Line]:
        yield heading("The job failed", "error", *place_of(self.study, error))
        yield prose(str(error))

    def present(self) -> None:
        inquiry = self.inquiry
        self.body.setCurrentWidget(self.placeholder)
        self._footer.setVisible(inquiry.is_running)
        self._show_staleness()
        if inquiry.is_running:
            advice = "" if inquiry.is_background else "Press Stop to end it."
            self.placeholder.say(f"{self.doing}…", f"Nothing is written. {advice}".strip())
            self._progress.advance("Starting…")
        elif inquiry.answer is not None:
            self.show_answer(inquiry.answer)
        elif inquiry.error is None:
            self.placeholder.say(*self.invitation)
        elif inquiry.error.code == ErrorCode.Interrupted:
            self.placeholder.say("Stopped", self.invitation[1])
        else:
            self.show_lines(self.failure_lines(inquiry.error))

    def show_lines(self, lines: Iterator[Line]) -> None:
        self.sheet.show_lines(lines)
        self.sheet.verticalScrollBar().setValue(0)
        self.body.setCurrentWidget(self.sheet)

    def _show_staleness(self) -> None:
        inquiry = self.inquiry
        is_stopped = inquiry.error and inquiry.error.code == ErrorCode.Interrupted
        self._stale.setVisible(inquiry.is_stale and not is_stopped)
        is_edited = inquiry.asked and inquiry.asked.job != self.study.job()
        self.notice.setText(f"The {'job' if is_edited else 'data'} has changed since.")

    def _advance(self, stage: str, done: int, total: int) -> None:
        self._progress.advance(f"{done:,} of {total:,}" if total else f"{done:,}", done, total)


def place_of(study: Study, error: Error) -> list[Span]:
    return place(study, error.details.get("stage"), error.details.get("line"))


def place(study: Study, stage: str | None, line: int | None) -> list[Span]:
    """A link to a line of the job, as far as that is known."""
    if stage in TEXTS and line:
        return [link(f"{stage}, line {line}", partial(study.go_to, stage, line))]
    return [remark(stage)] if stage else []
