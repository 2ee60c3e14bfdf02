"""The rows of a tab, or those selected in it, into a file."""

from __future__ import annotations

import os
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.transfer.exporting import FORMATS, ExportReport, export_file
from mapfold.core.watch import Watch
from mapfold.core.wording import counted
from mapfold.gui.actions import EXPORTS, Action, Offers
from mapfold.gui.documents.rows import Rows
from mapfold.gui.documents.sources import Order, Source
from mapfold.gui.tabs import Tab
from mapfold.gui.transfer.queue import TransferQueue
from mapfold.gui.widgets import file_dialogs

_KINDS = {
    "csv": "CSV",
    "xlsx": "Excel workbook",
    "json": "JSON",
    "jsonl": "JSON Lines",
    "bson": "BSON",
}


@dataclass(frozen=True)
class _Export:
    source: Source
    order: Order | None
    path: Path
    format: str

    def write(self, watch: Watch) -> ExportReport:
        with closing(self.source.documents(self.order, watch)) as documents:
            return export_file(documents, self.path, format=self.format, watch=watch)

    def as_workbook(self) -> _Export:
        """The same rows in a file beside this one, under a name that overwrites nothing."""
        endings = chain([""], (f" {number}" for number in count(2)))
        paths = (self.path.with_name(f"{self.path.stem}{ending}.xlsx") for ending in endings)
        path = next(path for path in paths if not os.path.lexists(path))
        return _Export(self.source, self.order, path, "xlsx")


class Exports(QObject):
    failed = Signal(object)

    def __init__(self, queue: TransferQueue, window: QWidget) -> None:
        super().__init__(window)
        self._queue = queue
        self._window = window

    def offers(self, tab: Tab) -> Offers:
        if not tab.view.model.documents:
            return {}
        offers = {action: partial(self._ask_for_all, tab, name) for action, name in EXPORTS.items()}
        if tab.view.table.selectionModel().hasSelection():
            offers[Action.EXPORT_SELECTION] = partial(self._ask_for_selection, tab)
        return offers

    def _ask_for_all(self, tab: Tab, suffix: str) -> None:
        model = tab.view.model
        assert model.source is not None
        self._ask("Export all rows", tab, model.source, model.order, {suffix: _KINDS[suffix]})

    def _ask_for_selection(self, tab: Tab) -> None:
        rows = tab.view.table.selected_documents()
        self._ask(f"Export {counted(len(rows), 'selected row')}", tab, Rows(rows), None, _KINDS)

    def _ask(
        self, title: str, tab: Tab, source: Source, order: Order | None, kinds: dict[str, str]
    ) -> None:
        def chosen(path: Path, suffix: str) -> None:
            typed = Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")
            self._start(_Export(source, order, path, typed if typed in FORMATS else suffix))

        file_dialogs.ask_export(self._window, title, tab.title.removesuffix(".js"), kinds, chosen)

    def _start(self, export: _Export) -> None:
        def done(report: ExportReport) -> None:
            summary = f"Exported {counted(report.count, 'row')} to {export.path.name}"
            remedy = ("Export as .xlsx", lambda: self._start(export.as_workbook()))
            offered = remedy if report.excel_would_change else None
            self._queue.finished.emit(summary, list(report.notes), offered)

        self._queue.add(
            f"Exporting {export.path.name}…",
            lambda _, watch: export.write(watch),
            done,
            self.failed.emit,
        )
