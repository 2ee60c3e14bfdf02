"""The page that says whether a pipeline gives its job's rows, with the translator's notes."""

from __future__ import annotations

from PySide6.QtCore import QMargins, Qt, Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.comparing.changes import ChangeCounts
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.script import Script
from mapfold.core.wording import counted
from mapfold.gui import theme
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.pipeline.verifier import Sides, Verifier
from mapfold.gui.tabs.script.changes.view import ChangesView
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.widgets.buttons import link, picture
from mapfold.gui.widgets.layout import GAP, column, frame, row, scrolling, splitter
from mapfold.gui.widgets.text import label
from mapfold.gui.widgets.veil import Veil

_ICONS = {"success": "check-circle", "warning": "alert", "error": "close-circle"}
_CHANGED = "The pipeline has changed since it was verified."


class VerifyPage(QWidget):
    job_wanted = Signal()

    def __init__(
        self, state: WindowState, document: ScriptDocument, verifier: Verifier, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._document, self._verifier = document, verifier
        self._verified: Script | None = None
        self._outcome = ("", "", "")
        self._job_title = ""
        self._icon = picture()
        self.verdict = label(role="strong", wraps=True, selectable=True)
        self.detail = label(role="muted", wraps=True, selectable=True)
        words = column(self.verdict, self.detail, gap=2)
        heading = row(self._icon, words, link("Open the job", self.job_wanted.emit), grow=words)
        self.changes = ChangesView(state.background)
        self.changes.hide()
        self.veil = Veil(self.changes)
        self.notes = label(wraps=True, selectable=True)
        self.gaps = link("Translate again, allowing for gaps", verifier.translate_for_gaps)
        self.gaps.setToolTip(
            "A longer pipeline, which stays right where later documents lack a field"
        )
        lines = column(
            label("On other data", "strong"), self.notes, row(self.gaps, None), None, gap=GAP
        )
        notes = scrolling(frame("notes", lines, QMargins(12, 12, 12, 8)))
        parts = splitter(Qt.Orientation.Vertical, (self.changes, 3), (notes, 1))
        self.setLayout(column(frame("views", heading, QMargins(6, 8, 4, 8)), parts, grow=parts))

        verifier.changed.connect(self._show_origin)
        verifier.started.connect(self._show_start)
        verifier.fetched.connect(self._compare)
        verifier.failed.connect(self._show_failure)
        self.changes.summarised.connect(self._show_counts)
        document.edited.connect(self._present)
        self._show_origin()

    def show_translated(self, rows: int) -> None:
        """The translator has just compared the script that the tab has."""
        assert self._verifier.origin
        self._verified, self._job_title = self._document.script, self._verifier.origin.title
        self._show_counts(ChangeCounts(unchanged=rows))

    def _show_origin(self) -> None:
        if origin := self._verifier.origin:
            nothing = "The translator noted nothing that other documents could change."
            self.notes.setText("\n\n".join(origin.notes) or nothing)
            self.gaps.setVisible(not origin.allows_gaps)
            self.gaps.setEnabled(not self._verifier.stop)
            if not self._outcome[0]:
                self._say(f"Translated from {origin.title}", "Press Verify to compare their rows.")

    def _show_start(self, doing: str) -> None:
        self._verified = self._document.script
        self.changes.hide()
        self._say(doing, "Nothing is written. Press Stop to end it.")

    def _compare(self, sides: Sides) -> None:
        self._job_title = sides.title
        self.changes.compare(sides.job, sides.pipeline, "Job", "Pipeline")
        self.changes.show()

    def _show_counts(self, counts: ChangeCounts, wording: str = "") -> None:
        same, title = counted(counts.unchanged, "row"), self._job_title
        self.changes.setVisible(bool(counts.differing))
        if counts.differing:
            self._say(f"Not the rows of {title}", f"{wording}; {same} the same.", "warning")
        elif counts.unchanged:
            self._say(
                f"The same {same} as {title}",
                "Both ran on your data, and wrote nothing.",
                "success",
            )
        else:
            self._say(f"No rows, like {title}", "So this data tests nothing.", "warning")

    def _show_failure(self, error: Error) -> None:
        if error.code == ErrorCode.Interrupted:
            self._say("Stopped", "Nothing was written.")
        else:
            self._say("Not verified", str(error), "error")

    def _say(self, verdict: str, detail: str, tone: str = "") -> None:
        self._outcome = verdict, detail, tone
        self._present()

    def _present(self) -> None:
        verdict, detail, tone = self._outcome
        verified, script = self._verified, self._document.script
        is_stale = bool(tone and verified and _without_folder(verified) != _without_folder(script))
        if is_stale:
            verdict, detail, tone = _CHANGED, "Press Verify to compare it with the job again.", ""
        self.verdict.setText(verdict)
        self.detail.setText(detail)
        self._icon.setIcon(theme.icon(_ICONS.get(tone, "swap-horizontal"), tone or "muted"))
        self.veil.say(_CHANGED * is_stale)


def _without_folder(script: Script) -> tuple[object, ...]:
    """Saving it elsewhere changes only its folder."""
    return script.text, script.parameters, script.connection, script.database
