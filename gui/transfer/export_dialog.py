"""Shows what an export would write, and lets the user choose its rows, columns and format."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMargins, QSettings, QSize
from PySide6.QtWidgets import QDialogButtonBox, QWidget

from mapfold.core.browsing.cells import MOST_COLUMNS, Column
from mapfold.core.browsing.exporting import PendingExport, sample_of
from mapfold.core.browsing.refining import size_of
from mapfold.core.browsing.sources import SortedSource
from mapfold.core.errors import Error
from mapfold.core.transfer.export_options import ExportOptions
from mapfold.core.transfer.export_preview import ExportPreview, ExportSample, preview_export
from mapfold.core.transfer.exporting import FORMATS
from mapfold.core.wording import counted
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask, Tasks
from mapfold.gui.transfer.export_columns import ExportColumns
from mapfold.gui.transfer.export_preview import ExportPreviewPane
from mapfold.gui.transfer.option_form import OptionForm
from mapfold.gui.widgets import file_dialogs
from mapfold.gui.widgets.dialogs import Dialog, dialog_buttons
from mapfold.gui.widgets.fields import Choice, captioned
from mapfold.gui.widgets.layout import GAP, column, frame, row
from mapfold.gui.widgets.text import label

_SIZE = QSize(1120, 680)
_SIDE_WIDTH = 360
_OFFERED = ("csv", "xlsx", "tsv", "json", "jsonl", "bson")
_LAST_FORMAT = "export_format"
_FIRST_OPTIONS = ExportOptions(arrays="joined", other_fields=True)


class ExportDialog(Dialog):
    """`choices` are the rows to choose from, by caption. The rest is as for `ExportColumns`."""

    chosen = TypedSignal[PendingExport]()

    def __init__(
        self,
        tasks: Tasks,
        name: str,
        choices: Mapping[str, SortedSource],
        shown: Sequence[Column],
        hidden: Sequence[Column],
        parent: QWidget,
    ) -> None:
        super().__init__(parent, f"Export {name}")
        self._name, self._choices = name, choices
        self._sampling, self._counting, self._previewing = (LatestTask(tasks, self) for _ in "123")
        self._sample: ExportSample | None = None
        self._total: int | None = None
        self._width = 0
        self.format = Choice({suffix: FORMATS[suffix].caption for suffix in _OFFERED})
        self.format.choose(QSettings().value(_LAST_FORMAT))
        self.rows = Choice({caption: caption for caption in choices})
        self.unwind = Choice({"": "No array: a row for each document"})
        self.form = OptionForm(
            _FIRST_OPTIONS, ["unwind", "arrays", "join_with"], {"unwind": self.unwind}
        )
        self.columns = ExportColumns(shown, hidden)
        self.others = OptionForm(_FIRST_OPTIONS, ["other_fields"])
        self.others.setToolTip(
            "The list has the first documents’ fields. Later ones may have more."
        )
        self.preview = ExportPreviewPane()
        self.tally = label(role="muted", shrinks=True)
        buttons, self.export_button = dialog_buttons(self, "Export…", self._ask_where)
        buttons.button(QDialogButtonBox.StandardButton.Cancel).setAutoDefault(False)
        self._lay_out(buttons)
        self.export_button.setDefault(True)

        self.rows.changed.connect(self._read)
        self.columns.all_ticked.connect(self.others.controls["other_fields"].choose)
        for part in (self.format, self.form, self.columns, self.others):
            part.changed.connect(self._follow)
        self._read()

    @property
    def options(self) -> ExportOptions:
        options = ExportOptions(**self.form.chosen, **self.others.chosen)
        if options.other_fields and self.columns.is_untouched:
            return options  # Each document keeps its own order of fields.
        return replace(options, fields=self.columns.ticked, omit=self.columns.omitted)

    def _lay_out(self, buttons: QDialogButtonBox) -> None:
        self.resize(self.screen().availableSize().boundedTo(_SIZE))
        rows = captioned("Rows", self.rows)
        first = row(captioned("Format", self.format), rows, grow=rows)
        parts = first, self.form, self.columns, self.others
        side = frame("side", column(*parts, grow=self.columns, gap=GAP), QMargins(12, 12, 13, 12))
        side.setFixedWidth(_SIDE_WIDTH)
        body = row(side, self.preview, grow=self.preview, gap=0)
        bottom = frame("footer", row(self.tally, buttons, grow=self.tally))
        self.setLayout(column(body, bottom, grow=body))

    def _read(self) -> None:
        rows = self._choices[self.rows.chosen]
        self._sample = self._total = None
        self._sampling.start(partial(sample_of, rows), self._take_sample, self._fail)
        self._counting.start(partial(size_of, rows.source), self._take_total)
        self.preview.say("Reading…")
        self._follow()

    def _take_sample(self, sample: ExportSample) -> None:
        self._sample = sample
        self.columns.add(sample.fields)
        for path in sample.arrays[:MOST_COLUMNS]:
            if self.unwind.findData(path) < 0:
                self.unwind.addItem(path, path)
        self._follow()

    def _take_total(self, total: int) -> None:
        self._total = total
        self._show_tally()

    def _follow(self) -> None:
        format, options = self.format.chosen, self.options
        is_table = FORMATS[format].is_table
        self.form.show_option("unwind", self.unwind.count() > 1)
        self.form.show_option("arrays", is_table)
        self.form.show_option("join_with", is_table and options.arrays == "joined")
        self._previewing.abandon()
        self.export_button.setEnabled(bool(self._sample))
        if self._sample and not (options.fields or options.other_fields):
            self._fail("Tick at least one column.")
        elif self._sample:
            work = partial(preview_export, self._sample, format, options)
            self._previewing.start(work, self._show_preview, self._fail)

    def _show_preview(self, preview: ExportPreview) -> None:
        self.preview.show_preview(preview)
        self._width = len(preview.headers)
        self._show_tally()

    def _fail(self, error: Error | str) -> None:
        self.export_button.setEnabled(False)
        self.preview.say("Nothing to export", str(error))
        self._width = 0
        self._show_tally()

    def _show_tally(self) -> None:
        documents = "" if self._total is None else counted(self._total, "document")
        columns = counted(self._width, "column") if self._width else ""
        if columns and self._sample and (read := len(self._sample.documents)) != self._total:
            columns += f" in the first {read:,}"
        self.tally.setText("  ·  ".join(filter(None, [documents, columns])))

    def _ask_where(self) -> None:
        format = self.format.chosen
        kinds = {format: FORMATS[format].caption}
        file_dialogs.ask_export(self, "Export", self._name, kinds, self._finish)

    def _finish(self, path: Path, format: str) -> None:
        QSettings().setValue(_LAST_FORMAT, format)
        typed = Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")
        format = typed if typed in FORMATS else format
        rows = self._choices[self.rows.chosen]
        self.chosen.emit(PendingExport(rows, path, format, self.options, self._total or 0))
        self.accept()
