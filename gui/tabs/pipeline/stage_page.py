"""The page that shows what goes into the stage at the caret, and what comes out."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QMargins, Qt
from PySide6.QtWidgets import QWidget

from mapfold.core.browsing.rows import Rows
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.pipelines.job import is_output, name_of
from mapfold.core.jobs.pipelines.preview import Side, StagePreview
from mapfold.core.wording import counted
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.documents.bar import MODES
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.pipeline.previewer import PreviewRequest, StagePreviewer
from mapfold.gui.tabs.pipeline.stages import Stages
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.tabs.script.statistics import duration
from mapfold.gui.widgets.buttons import link
from mapfold.gui.widgets.fields import restyle
from mapfold.gui.widgets.layout import column, frame, panel, row, splitter
from mapfold.gui.widgets.placeholder import Placeholder, PlaceholderStack
from mapfold.gui.widgets.text import ElidedLabel, label
from mapfold.gui.widgets.veil import Veil

_HEADING_HEIGHT = 30


class SideView(DocumentView):
    """A stage's input or output."""

    def __init__(self, state: WindowState, title: str) -> None:
        super().__init__(state.tasks)
        self.title, self.extent = title, ElidedLabel("caption")
        self.setAccessibleName(title)
        self.add_control(self.extent)
        self.add_control(label(title, "strong"))
        self.finder.hide()  # It would search only the first documents, and take the count's room.
        self._side: Side | None = None

    def enabled_actions(self) -> Handlers:
        return {each: call for each, call in super().enabled_actions().items() if each in MODES}

    def show_side(self, side: Side, if_empty: str, *, is_sample: bool) -> None:
        shown = f"first {len(side.documents):,} of " * (len(side.documents) < side.count)
        self.extent.setText(f"{shown}{side.count:,}" + " in the sample" * is_sample)
        if side != self._side or not side.documents:
            self._side = side
            heading = f"No {self.title.lower()}" + " in the sample" * is_sample
            self.load(Rows(side.documents), (heading, if_empty))

    def show_error(self, error: Error) -> None:
        self._side = None
        self.clear("This stage fails", error.details.get("reason", error.message))


class StagePage(QWidget):
    def __init__(
        self,
        state: WindowState,
        document: ScriptDocument,
        stages: Stages,
        previewer: StagePreviewer,
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self._document, self._stages, self._previewer = document, stages, previewer
        self._shown: StagePreview | None = None
        self.name, self.counts = label(role="strong"), ElidedLabel()
        self.sample = label(role="sample")
        self.whole = link("Use all", partial(previewer.ask, is_whole=True))
        parts = row(self.name, self.counts, self.sample, self.whole, grow=self.counts)
        heading = frame("stage", parts, QMargins(12, 0, 4, 0))
        heading.setFixedHeight(_HEADING_HEIGHT)
        self.input, self.output = SideView(state, "Input"), SideView(state, "Output")
        sides = splitter(Qt.Orientation.Vertical, (self.input, 4), (self.output, 5))
        self._content = panel(column(heading, sides, grow=sides))
        self.veil = Veil(self._content)
        self.placeholder = Placeholder()
        self.invitation = Placeholder("", "", state.actions[Action.PREVIEW])
        self._pages = PlaceholderStack(self.placeholder, self.invitation, self._content)
        self.setLayout(column(self._pages))
        self.setFocusProxy(self.output)
        previewer.changed.connect(self._present)
        self._present()

    @property
    def focused_view(self) -> DocumentView:
        return self.input if self.input.isAncestorOf(self.window().focusWidget()) else self.output

    def _present(self) -> None:
        document, previewer, stage = self._document, self._previewer, self._stages.current
        question, answered = previewer.question, previewer.answered
        has_rows = self._pages.currentWidget() is self._content
        if document.lacks_input:
            self._pages.say("No input yet", "Choose a collection in the bar.")
        elif document.error and not document.needs_reads:
            self._cover("The script has an error", str(document.error), has_rows=has_rows)
        elif stage and not stage.is_on:
            self._pages.say(f"{stage.name} is switched off", "Documents go on to the next stage.")
        elif previewer.is_waiting and (
            document.needs_reads or question != answered or not question
        ):
            where = document.script.connection
            self.invitation.say("No preview yet", f"It reads from {where}, and writes nothing.")
            self._pages.setCurrentWidget(self.invitation)
        elif not stage:
            self._pages.say("No stage yet", "Add one from the bar, or type it.")
        elif not question or question != answered:
            is_same_stage = answered and answered.stage == stage.index
            is_slow = question and (question.is_whole or question.job.connection)
            if not (has_rows and is_same_stage) or is_slow:
                self._cover("Previewing…", "Nothing is written.", has_rows=has_rows)
        elif failure := previewer.failure:
            is_stopped = failure.code == ErrorCode.Interrupted
            self.invitation.say(*(("Stopped",) if is_stopped else ("No preview", str(failure))))
            self._pages.setCurrentWidget(self.invitation)
        elif previewer.preview:
            self._show(question, previewer.preview)

    def _cover(self, heading: str, advice: str, *, has_rows: bool) -> None:
        """The last rows stay in view, since they are what the user is typing from."""
        if has_rows:
            self.veil.say(heading)
        else:
            self._pages.say(heading, advice)

    def _show(self, question: PreviewRequest, preview: StagePreview) -> None:
        before, after, error = preview.input, preview.output, preview.error
        if error and (not before or error.details.get("stageIndex", 0) < question.stage):
            index = error.details.get("stageIndex")
            who = "The pipeline" if index is None else f"Stage {index + 1}"
            self._pages.say(f"{who} fails", error.details.get("reason", error.message))
            return
        assert before
        self.veil.say("")
        self._pages.setCurrentWidget(self._content)
        if preview is self._shown:
            return
        self._shown, stage = preview, question.job.stages[question.stage]
        is_sample = preview.sample is not None
        self.name.setText(f"{question.stage + 1}  {name_of(stage)}")
        self._show_counts(preview, is_written=is_output(stage))
        self._show_sample(preview)
        self.input.show_side(before, "No document gets this far.", is_sample=is_sample)
        if after:
            self.output.show_side(after, "No document comes out.", is_sample=is_sample)
        elif error:
            self.output.show_error(error)

    def _show_counts(self, preview: StagePreview, *, is_written: bool) -> None:
        before, after = preview.input, preview.output
        text = "Fails"
        if before and after:
            flow = f"{before.count:,} → {counted(after.count, 'document')}"
            flow = f"Would write {counted(after.count, 'document')}" if is_written else flow
            text = f"{flow} · {duration(preview.milliseconds)} up to here"
        self.counts.say(text)
        restyle(self.counts, "role", "muted" if after else "error")

    def _show_sample(self, preview: StagePreview) -> None:
        size, after = preview.sample or 0, preview.sampled_after
        self.sample.setText(f"Sample of {size:,}")
        origin = f"that stage {after} gives" if after else "of the input"
        self.sample.setToolTip(
            f"These rows and counts come from the first {size:,} documents {origin}.\n"
            "They are not the pipeline's answer. Run gives that."
        )
        for part in (self.sample, self.whole):
            part.setVisible(bool(size))
