"""One document, followed through map, reduce and finalize while the job is typed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from mapfold.core.errors import Error
from mapfold.core.insight.preview.focus import AtDocument, AtKey, AtPosition, Focus
from mapfold.core.insight.preview.previewer import JobPreview
from mapfold.core.javascript.script.calls import STAGES
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document
from mapfold.core.wording import counted
from mapfold.gui.documents.tree import DocumentTree
from mapfold.gui.keys import key_text
from mapfold.gui.tabs.job.insight.calls import finalize_lines, reduce_lines
from mapfold.gui.tabs.job.insight.context import JobContext
from mapfold.gui.tabs.job.insight.emits import EmitTable
from mapfold.gui.tabs.job.insight.lines import (
    Line,
    code,
    heading,
    link,
    plain,
    prose,
    shown,
)
from mapfold.gui.tabs.job.insight.live_preview import LivePreview
from mapfold.gui.tabs.job.insight.panel import place_link
from mapfold.gui.tabs.job.insight.sheet import Sheet
from mapfold.gui.widgets.buttons import icon_button
from mapfold.gui.widgets.layout import BAR, column, frame, row, splitter
from mapfold.gui.widgets.text import label


class PreviewPanel(QWidget):
    def __init__(self, context: JobContext, parent: QWidget) -> None:
        super().__init__(parent)
        self._context = context
        self._shown = JobPreview()
        self._last_sound: dict[str, list[Line]] = {}
        self.live = LivePreview(context, self)
        self.previous = icon_button(f"Previous document ({key_text('Alt+Up')})", "chevron-left")
        self.next = icon_button(f"Next document ({key_text('Alt+Down')})", "chevron-right")
        self.pin = icon_button("Pin this document, whatever the query", "pin-outline")
        self.pin.setCheckable(True)
        self.caption = label(role="muted", shrinks=True)
        self.tree = DocumentTree()
        self.tree.setAccessibleName("Previewed document")
        self.tree.setColumnWidth(0, 150)
        self.tree.setColumnWidth(2, 110)
        self.emits = EmitTable(context.state.background, self)
        self.sheet = Sheet("Preview", self)
        parts = splitter(Qt.Orientation.Vertical, (self.tree, 7), (self.emits, 6), (self.sheet, 7))
        controls = row(self.caption, self.previous, self.next, self.pin, grow=self.caption, gap=2)
        self.setLayout(column(frame("views", controls, BAR), parts, grow=parts))

        self.previous.clicked.connect(partial(self.step, -1))
        self.next.clicked.connect(partial(self.step, 1))
        self.pin.clicked.connect(self._toggle_pin)
        self.live.previewed.connect(self._present)
        self.live.delayed.connect(self._show_delay)
        context.changed.connect(self._follow_lines)

    def look_at(self, focus: Focus) -> None:
        self._last_sound = {}
        self.live.look_at(focus)

    def step(self, distance: int) -> None:
        focus = self.live.focus
        position = focus.index if isinstance(focus, AtPosition) else self._shown.position
        if position is not None and (distance < 0 or self._shown.has_next):
            self.look_at(AtPosition(max(position + distance, 0)))

    def showEvent(self, event: QShowEvent) -> None:
        self.live.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self.live.stop()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowActivate:
            self._context.invalidate_data()
        return super().event(event)

    def _toggle_pin(self) -> None:
        document = self._shown.document
        if self.pin.isChecked() and document:
            self.live.look_at(AtDocument(document.get("_id")))
        else:
            self.live.look_at(AtPosition(self._shown.position or 0))

    def _follow_lines(self) -> None:
        """An edit may move the line of a failure, and leave the job as it was."""
        if self._shown.failure and self.live.is_settled:
            self.sheet.show_lines(self._lines(self._shown))

    def _show_delay(self) -> None:
        self.caption.setText("Reading…")
        self.sheet.dim()
        self.emits.view.setEnabled(False)

    def _present(self, preview: JobPreview) -> None:
        if self._context.document.error and preview.failure and self._last_sound:
            # The document's fields are most wanted while the script is half typed.
            preview = replace(preview, document=self._shown.document)
        self._show_document(preview.document)
        self._show_emits(preview)
        self._shown, focus = preview, self.live.focus
        is_pinned = not isinstance(focus, AtPosition)
        position = focus.index if isinstance(focus, AtPosition) else preview.position
        self.caption.setText(_caption(focus))
        self.previous.setEnabled(bool(position))
        self.next.setEnabled(preview.has_next)
        self.pin.setChecked(is_pinned)
        self.pin.setEnabled(is_pinned or preview.document is not None)
        self.sheet.show_lines(self._lines(preview))

    def _lines(self, preview: JobPreview) -> Iterator[Line]:
        """What a failure has cut off stays, faintly, so that half-typed code moves little."""
        failure = preview.failure
        stage = failure.details.get("stage") if failure else None
        sections = {
            "map": [],
            "reduce": list(reduce_lines(preview.reduce, self._noun)) if preview.reduce else [],
            "finalize": list(finalize_lines(preview.finalize)) if preview.finalize else [],
        }
        if preview.note:
            yield prose(preview.note, "muted")
        if not failure:
            self._last_sound = sections
        elif stage not in STAGES:
            yield from self._failure_lines(failure, [])
        for name, lines in sections.items():
            if failure and name == stage:
                yield from self._failure_lines(failure, lines[1:])
            else:
                yield from lines or (line.dimmed() for line in self._last_sound.get(name, []))
        if preview.printed:
            yield heading("printed", "muted")
            yield from (code(plain(text, "text")) for text in preview.printed)
        if other := preview.other_failure:
            yield from self._other_failure_lines(other)

    @property
    def _noun(self) -> str:
        return "document" if isinstance(self.live.focus, AtKey) else "sampled document"

    def _show_document(self, document: Document | None) -> None:
        """Branches that are open stay so, from one document to the next."""
        if encode(document) != encode(self._shown.document):
            self.tree.show_documents(0, [] if document is None else [document], afresh=False)
            self.tree.expand(root := self.tree.model().index(0, 0))
            self.tree.setRootIndex(root)

    def _show_emits(self, preview: JobPreview) -> None:
        """While map fails before it emits, its last emits stay, greyed."""
        has_failed = preview.failure and preview.failure.details.get("stage") not in STAGES[1:]
        is_kept = bool(has_failed and not preview.emits and self._last_sound)
        self.emits.view.setEnabled(not is_kept)
        if not is_kept:
            rows = [{"key": key, "value": value} for key, value in preview.emits]
            amount = counted(preview.emit_count, "value")
            part = f"; these are the first {len(rows)}" if len(rows) < preview.emit_count else ""
            is_silent = preview.document is not None and not has_failed
            nothing = "Map emits nothing for this document." if is_silent else ""
            self.emits.show_emits(rows, f"emits {amount}{part}" if rows else "", nothing)

    def _failure_lines(self, error: Error, reached: list[Line]) -> Iterator[Line]:
        stage, document = error.details.get("stage", ""), self._context.document
        if document.step and "place" not in error.details:
            error = document.step.locate(error)
        where = place_link(self._context, error.details.get("place"))
        if document.needs_reads:
            where = [link("Read from the server", lambda: document.when_evaluated(lambda: None))]
        yield heading(stage or "No preview", stage if stage in STAGES else "text", *where)
        yield from reached
        yield prose(error.details.get("reason", error.message), "warning")

    def _other_failure_lines(self, error: Error) -> Iterator[Line]:
        go = link("Show it", partial(self.look_at, AtDocument(error.details.get("_id"))))
        yield heading("map fails for another document", "warning", go)
        error = step.locate(error) if (step := self._context.document.step) else error
        yield prose(error.details.get("reason", error.message), "muted")


def _caption(focus: Focus) -> str:
    if isinstance(focus, AtPosition):
        return f"Document {focus.index + 1:,}"
    if isinstance(focus, AtKey):
        return f"Key {shown(focus.key, 60)}"
    return f"Document {shown({'_id': focus.id}, 60)}"
