"""The Debug page: the calls that were found, the step buttons, and the moment that they lead to."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from PySide6.QtCore import QMargins, QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QSlider, QToolButton, QWidget

from mapfold.core.insight.debugger.breakpoints import points_at
from mapfold.core.insight.debugger.search import MOST_HITS, Hit
from mapfold.core.wording import counted, shortened
from mapfold.gui import theme
from mapfold.gui.actions import Action
from mapfold.gui.keys import key_text
from mapfold.gui.tabs.job.debugger.inspector import Inspector
from mapfold.gui.tabs.job.debugger.moment_view import MomentView
from mapfold.gui.tabs.job.debugger.other_file import OtherFile
from mapfold.gui.tabs.job.debugger.session import DebugSession
from mapfold.gui.widgets.buttons import bound, icon_button, link
from mapfold.gui.widgets.layout import BAR, column, frame, row, splitter, stacked
from mapfold.gui.widgets.placeholder import Placeholder
from mapfold.gui.widgets.progress import Progress
from mapfold.gui.widgets.text import ElidedLabel, label, tooltip

_STEPS = (
    *(Action.REVERSE, Action.STEP_BACK, Action.STEP_OVER),
    *(Action.STEP_INTO, Action.STEP_OUT, Action.CONTINUE),
)
_ROW = QMargins(6, 3, 6, 3)
_INVITATION = (
    "Step through the job",
    "Click a line number to set a breakpoint, or right-click it to give a condition. Debug then"
    " finds the documents and keys that reach it. Nothing is written.",
)


class DebugPage(QWidget):
    def __init__(
        self,
        session: DebugSession,
        inspector: Inspector,
        again: Callable[[], object],
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self._session, self._inspector = session, inspector
        self._listed: tuple[Hit, ...] = ()
        actions = session.context.state.actions
        self.calls = QComboBox(minimumContentsLength=8)
        self.calls.setAccessibleName("Calls found")
        self.calls.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.summary = ElidedLabel("strong")
        self.position = ElidedLabel()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Moment")
        self.notice, self.faults = label(wraps=True), label(wraps=True, selectable=True)
        self.moment = MomentView(inspector, self)
        self.other_file = OtherFile(inspector, self)
        self.placeholder = Placeholder("", "", actions[Action.DEBUG], actions[Action.LINE_COUNTS])
        self._progress = Progress(width=120)

        turns = (self._button(Action.PREVIOUS_CALL), self._button(Action.NEXT_CALL))
        end = self._button(Action.END_DEBUGGING)
        outcome = row(self.summary, end, grow=self.summary, inset=QMargins(8, 0, 0, 0))
        choice = row(turns[0], self.calls, turns[1], grow=self.calls, gap=2)
        found = column(outcome, choice, gap=2)
        scale = row(self.slider, self.position, grow=self.slider, inset=QMargins(8, 0, 6, 0))
        self._found = frame("views", found, _ROW)
        self._steps = frame(
            "views", row(*map(self._button, _STEPS), scale, grow=scale, gap=2), _ROW
        )
        stale = row(self.notice, link("Debug again", again), grow=self.notice)
        self._stale = frame("stale", stale, BAR)
        self._faults = frame("faults", row(self.faults), QMargins(12, 6, 12, 6))
        self._footer = frame("progress", column(self._progress))
        self._snapshot = splitter(Qt.Orientation.Vertical, (self.other_file, 2), (self.moment, 3))
        self._body = stacked(self.placeholder, self._snapshot)
        rows = (self._found, self._steps, self._stale, self._body, self._faults, self._footer)
        self.setLayout(column(*rows, grow=self._body))
        self.setFocusProxy(self.moment)

        self.calls.activated.connect(session.open)
        self.slider.valueChanged.connect(self._slide)
        session.progressed.connect(self._advance)
        for signal in (session.changed, inspector.changed, session.context.changed):
            signal.connect(self._show)
        self._show()

    def _button(self, action: Action) -> QToolButton:
        shown = self._session.context.state.actions[action]
        button = bound(icon_button(shown.iconText(), action.value.icon), shown)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if action is Action.CONTINUE:
            button.setToolTip(f"Continue ({key_text('F5')})")
        return button

    def _show(self) -> None:
        session = self._session
        self._found.setVisible(bool(session.findings.hits))
        self._steps.setVisible(bool(session.findings.hits))
        self._list_calls()
        self.summary.setText(self._summary())
        self.summary.setToolTip(tooltip(self.summary.text()))
        self.notice.setText(session.staleness)
        self._stale.setVisible(bool(session.staleness))
        self.faults.setText(faults := "\n".join(self._fault_lines()))
        self._faults.setVisible(bool(faults))
        if not session.is_busy:
            self._progress.advance("Starting…")
        self._footer.setVisible(session.is_searching or (session.is_busy and not session.cursor))
        self._body.setCurrentWidget(self._snapshot if session.cursor else self.placeholder)
        self.placeholder.say(*self._why_empty())
        self.other_file.show_snapshot(self._inspector.snapshot, session.step)
        self.slider.setEnabled(bool(session.cursor) and not session.is_edited)
        if cursor := session.cursor:
            with QSignalBlocker(self.slider):
                self.slider.setRange(0, cursor.last)
                self.slider.setValue(cursor.moment)
            last = f"{cursor.last + 1:,}{'+' if cursor.recording.is_cut else ''}"
            self.position.setText(f"moment {cursor.moment + 1:,} of {last}")
            widest = self.fontMetrics().horizontalAdvance(f"moment {last} of {last} ")
            self.position.setFixedWidth(widest)

    def _list_calls(self) -> None:
        hits = self._session.findings.hits
        if hits[: len(self._listed)] != self._listed:
            self._listed = ()
            self.calls.clear()
        for hit in hits[len(self._listed) :]:
            look = ("alert-circle", "error") if hit.error else ("circle-medium", hit.call.stage)
            caption = f"{self.calls.count() + 1}.  {shortened(str(hit.call), 100)}"
            self.calls.addItem(theme.icon(*look), caption)
        self._listed = hits
        self.calls.setCurrentIndex(self._session.index)

    def _summary(self) -> str:
        session, findings = self._session, self._session.findings
        if session.searched is None:
            count = len(findings.hits)
            first = "The first " if count == MOST_HITS else ""
            return f"{first}{counted(count, 'document')}" if count > 1 else "One call"
        is_partial = session.is_searching or session.is_stopped
        is_cut = len(findings.hits) < sum(findings.found.values())
        listed = f"; {len(findings.hits):,} are listed" if is_cut else ""
        return findings.summary + (" so far" if is_partial else "") + listed

    def _fault_lines(self) -> Iterator[str]:
        session, cursor = self._session, self._session.cursor
        if cursor and (error := session.error or self._inspector.error):
            yield error.message
        if cursor and cursor.recording.error:
            place = cursor.recording.point(cursor.last).place
            yield f"This call throws at {place}: {shortened(cursor.recording.error, 300)}"
        if cursor and cursor.recording.is_cut:
            yield f"The recording is cut: the call goes on past these {cursor.last + 1:,} steps."
        for fault in session.findings.faults:
            yield (
                f"The condition at {fault.breakpoint.place} threw {counted(fault.count, 'time')},"
                f" first in {fault.call}: {shortened(fault.reason, 300)}"
            )
        for each in session.searched or ():
            if session.debuggee and not points_at(session.debuggee.listing, each.place):
                yield f"The breakpoint at {each.place} is in no function that this step runs."

    def _why_empty(self) -> tuple[str, str]:
        session = self._session
        if session.is_busy:
            doing = "Searching" if session.is_searching else "Recording the call"
            return f"{doing}…", "Nothing is written. Press Stop to end it."
        if session.error:
            return "It cannot be debugged", session.error.message
        searched = session.findings.summary and f"Found in {session.findings.summary}."
        if session.is_stopped:
            return "Stopped", searched
        if session.searched is not None:
            return (
                "No call reaches a breakpoint" if session.searched else "No call throws",
                searched,
            )
        return ("The input is empty", "Check the query.") if session.script else _INVITATION

    def _slide(self, moment: int) -> None:
        if cursor := self._session.cursor:
            self._session.move(cursor.to(moment))

    def _advance(self, stage: str, done: int, total: int) -> None:
        noun = "documents" if stage == "map" else f"keys in {stage}"
        count = f"{done:,} of {total:,}" if total else f"{done:,}"
        self._progress.advance(f"{count} {noun}", done, total)
