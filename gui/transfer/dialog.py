"""Shows what an import would make of a file, and lets the user correct it first."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from PySide6.QtCore import QMargins, QSize
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QWidget

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.transfer.preview import ImportPreview, likely_records, preview_file
from mapfold.core.transfer.readers.xlsx import xlsx_grid
from mapfold.core.transfer.source import ImportSource
from mapfold.core.watch import Watch
from mapfold.core.wording import counted
from mapfold.gui import theme
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.transfer.advice import CAPTIONS, named_options, reworded
from mapfold.gui.transfer.column_edits import ColumnEdits
from mapfold.gui.transfer.destination import ImportTargetForm
from mapfold.gui.transfer.grid import PreviewGrid
from mapfold.gui.transfer.read_options import ReadOptionsForm
from mapfold.gui.widgets.banner import Banner
from mapfold.gui.widgets.dialogs import dialog_buttons
from mapfold.gui.widgets.fields import set_faulty
from mapfold.gui.widgets.layout import GAP, column, frame, row, scrolling
from mapfold.gui.widgets.placeholder import Placeholder, PlaceholderStack
from mapfold.gui.widgets.progress import Progress
from mapfold.gui.widgets.text import label

_SIZE = QSize(1120, 680)
_SIDE_WIDTH = 248
_FORM_INSET = QMargins(12, 12, 12, 12)
_TEXT_HEIGHT = 160
# These may change which columns there are.
_RESHAPING = {"sheet", "records", "separator", "header_row", "encoding", "format", "text"}


class PendingImport(Struct, frozen=True):
    """A file to import. `given` holds the options that are known for certain.

    A file that holds pasted `text` is written again whenever the user edits that.
    """

    path: Path
    collection: str
    given: Mapping[str, Any] = field(default_factory=dict)
    text: str | None = None
    database: str | None = None


def save_pasted(path: Path, text: str) -> None:
    try:
        path.write_bytes(text.encode(errors="replace"))
    except OSError as error:
        message = f"cannot hold the pasted text: {error.strerror}"
        raise Error(ErrorCode.FileStreamFailed, message) from None


class ImportDialog(QDialog):
    SKIPPED, ALL_ACCEPTED = 2, 3

    def __init__(
        self, state: WindowState, pending: PendingImport, waiting: int, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.pending = pending
        self._tasks = state.tasks
        self._previewing = LatestTask(state.tasks, self)
        self._is_readable = False
        self.destination = ImportTargetForm(
            pending.collection, state.contents, state.servers, pending.database
        )
        self.reading = ReadOptionsForm(pending.given)
        self.heading = label(pending.path.name, "heading", shrinks=True)
        self.text = QPlainTextEdit(pending.text or "")
        self.text.setObjectName("pasted")
        self.text.setAccessibleName("Pasted text")
        self.text.setFont(theme.code_font())
        self.text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.text.setFixedHeight(_TEXT_HEIGHT)
        self._edited_text: str | None = None
        self.banner = Banner()
        self.grid = PreviewGrid()
        self.placeholder = Placeholder("Reading…")
        self._pages = PlaceholderStack(self.placeholder, self.grid)
        self._tally = label(role="muted")
        self._progress = Progress()
        self._controls = {**self.reading.controls, "on_duplicate": self.destination.on_duplicate}

        buttons, self.import_button = dialog_buttons(self, "Import")
        self.skip_button = buttons.addButton("Skip", QDialogButtonBox.ButtonRole.ActionRole)
        self.all_button = buttons.addButton(
            f"Import all {waiting + 1:,}", QDialogButtonBox.ButtonRole.ActionRole
        )
        for button in (self.skip_button, self.all_button):
            button.setVisible(bool(waiting))
        cancel = buttons.button(QDialogButtonBox.StandardButton.Cancel)
        for button in (self.skip_button, self.all_button, cancel):
            button.setAutoDefault(False)
        self._lay_out(buttons, waiting)
        self.import_button.setDefault(True)  # Only a button that is in the dialog can be.

        self.skip_button.clicked.connect(lambda: self.done(self.SKIPPED))
        self.destination.changed.connect(self._validate)
        self.reading.changed.connect(self._follow)
        self.all_button.clicked.connect(lambda: self.done(self.ALL_ACCEPTED))
        self.grid.edited.connect(self._read)
        self.text.textChanged.connect(self._follow_text)
        self._validate()
        find = partial(likely_records, pending.path, self.options)
        self._previewing.enqueue(find, self._start_with, lambda error: self._read())

    @property
    def options(self) -> ImportOptions:
        chosen: dict[str, Any] = {"on_duplicate": self.destination.on_duplicate.chosen}
        return ImportOptions(**chosen, **self.grid.edits.options, **self.reading.chosen)

    def show_error(self, error: Error) -> None:
        """Give the cause, and mark the control that settles it."""
        self.banner.show_error(reworded(error.message))
        advised = [error.details.get("option"), *named_options(error.message)]
        options = [option for option in advised if option in self._controls]
        if error.details.get("column"):  # Its own control cures it, and the others only might.
            self.reading.reveal(options)
            options = [option for option in options if option == error.details["option"]]
        self.reading.reveal(options)
        self.grid.mark_fault(error.details.get("column"))
        for option in options:
            set_faulty(self._controls[option], True)
        if options and self.focusWidget() not in self._controls.values():
            self._controls[options[0]].setFocus()

    def _lay_out(self, buttons: QDialogButtonBox, waiting: int) -> None:
        self.setWindowTitle("Import")
        self.resize(self.screen().availableSize().boundedTo(_SIZE))
        form = frame("form", column(self.destination, self.reading, None, gap=GAP), _FORM_INSET)
        scroller = scrolling(form)
        side = frame("side", column(scroller), QMargins(0, 0, 1, 0))
        side.setFixedWidth(_SIDE_WIDTH)
        shown = column(self.text, self.banner, self._pages, grow=self._pages)
        body = row(side, shown, grow=shown, gap=0)
        queued = label(f"{waiting:,} more to come" if waiting else "", "muted")
        top = frame("bar", row(self.heading, self._progress, self._tally, grow=self.heading))
        outcome = self.destination.outcome
        bottom = frame("footer", row(outcome, queued, buttons, grow=outcome))
        self.setLayout(column(top, body, bottom, grow=body))
        self.text.setVisible(self.pending.text is not None)

    def _start_with(self, record_paths: list[str]) -> None:
        if record_paths:
            self.reading.list_records(record_paths)
        else:
            self._read()

    def _follow_text(self) -> None:
        # Plain text would turn the no-break spaces in numbers into spaces.
        self._edited_text = self.text.document().toRawText().replace("\u2029", "\n")
        self._follow("text")

    def _follow(self, option: str) -> None:
        if option in _RESHAPING:
            self.grid.edits = ColumnEdits()
        self._read()

    def _read(self) -> None:
        self._previewing.abandon()
        self._is_readable = False
        self._validate()
        self._tally.hide()
        self._progress.advance("")
        self._progress.show()
        read = partial(_preview, self.pending.path, self._edited_text, self.options)
        task = self._previewing.enqueue(read, self._show_preview, self._show_failure)
        task.progressed.connect(lambda _, *amounts: self._progress.advance("", *amounts))

    def _show_preview(self, preview: ImportPreview) -> None:
        self._end_reading()
        self._is_readable = True
        self.reading.show_found(preview)
        self.grid.show_preview(preview)
        self.placeholder.say("No documents", "The collection will be empty.")
        self._pages.setCurrentWidget(self.grid if self.grid.columnCount() else self.placeholder)
        self._tally.setText(f"Preview of {counted(len(preview.documents), 'row')}")
        self._tally.show()
        if preview.notes:
            self.banner.show_note("\n".join(map(reworded, preview.notes)))
            self.reading.reveal(named_options(*preview.notes))
        self._validate()

    def _show_failure(self, error: Error) -> None:
        self._end_reading()
        self.reading.offer_everything()
        if ".xlsx" in map(str.lower, self.pending.path.suffixes):  # Another sheet may be fine.
            sheets = partial(_sheets, self.pending.path)
            self._tasks.start(sheets, self.reading.list_sheets, owner=self)
        self.show_error(error)
        if not self.grid.edits:  # Otherwise the grid holds the control that undoes the fault.
            caption = CAPTIONS.get(error.details.get("option", ""))
            advice = f"Set “{caption}” on the left." if caption else "Nothing was imported."
            self._pages.say("No preview", advice)

    def _end_reading(self) -> None:
        self._progress.hide()
        self.banner.hide()
        self.grid.mark_fault(None)
        for control in self._controls.values():
            set_faulty(control, False)

    def _validate(self) -> None:
        for button in (self.import_button, self.all_button):
            button.setEnabled(self._is_readable and not self.destination.obstacle)


def _preview(path: Path, text: str | None, options: ImportOptions, watch: Watch) -> ImportPreview:
    if text is not None:
        save_pasted(path, text)
    return preview_file(path, options, watch)


def _sheets(path: Path, watch: Watch) -> tuple[str, ...]:
    return xlsx_grid(ImportSource(path, ImportOptions(), watch)).sheets
