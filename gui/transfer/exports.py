"""A collection, the rows of a tab, or those selected in it, into a file."""

from __future__ import annotations

import os
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mapfold.core.browsing.refining import Refined
from mapfold.core.browsing.rows import Rows
from mapfold.core.browsing.sources import ColumnSort, DocumentSource, Query
from mapfold.core.namespace import Namespace
from mapfold.core.transfer.exporting import FORMATS, ExportReport, export_file
from mapfold.core.watch import Watch
from mapfold.core.wording import counted
from mapfold.gui.actions import EXPORTS, Action, Handlers
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.notifications import Notifications
from mapfold.gui.state.servers import Servers
from mapfold.gui.tabs.tab import Tab
from mapfold.gui.transfer.advice import reworded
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
    source: DocumentSource
    order: ColumnSort | None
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


class Exports:
    def __init__(
        self, servers: Servers, notifications: Notifications, queue: TransferQueue, window: QWidget
    ) -> None:
        self._servers, self._notifications = servers, notifications
        self._queue, self._window = queue, window

    def enabled_actions(self, tab: Tab) -> Handlers:
        if not (view := tab.exported_view):
            return (
                self.collection_actions(tab.subject) if isinstance(tab.subject, Namespace) else {}
            )
        if not view.model.documents:
            return {}
        ask = partial(self._ask_for_view, view, tab.title)
        handlers = {action: partial(ask, suffix) for action, suffix in EXPORTS.items()}
        if view.has_selection:
            handlers[Action.EXPORT_SELECTION] = partial(self._ask_for_selection, view, tab.title)
        return handlers

    def collection_actions(self, namespace: Namespace) -> Handlers:
        """Every document and field, whatever a tab shows of them."""
        ask = partial(self._ask_for_collection, namespace)
        return {action: partial(ask, suffix) for action, suffix in EXPORTS.items()}

    def _ask_for_collection(self, namespace: Namespace, suffix: str) -> None:
        source = Query(self._servers.database_of(namespace), namespace)
        self._ask(_title(source), namespace.label, source, None, {suffix: _KINDS[suffix]})

    def _ask_for_view(self, view: DocumentView, name: str, suffix: str) -> None:
        source, order = view.model.source, view.model.order
        assert source is not None
        self._ask(_title(source), name, source, order, {suffix: _KINDS[suffix]})

    def _ask_for_selection(self, view: DocumentView, name: str) -> None:
        rows = view.selected_documents()
        title = f"Export {counted(len(rows), 'selected row')}{_fields(view.model.source)}"
        self._ask(title, name, Rows(rows), None, _KINDS)

    def _ask(
        self,
        title: str,
        name: str,
        source: DocumentSource,
        order: ColumnSort | None,
        kinds: dict[str, str],
    ) -> None:
        def chosen(path: Path, suffix: str) -> None:
            typed = Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")
            self._start(_Export(source, order, path, typed if typed in FORMATS else suffix))

        file_dialogs.ask_export(self._window, title, name.removesuffix(".js"), kinds, chosen)

    def _start(self, export: _Export) -> None:
        def done(report: ExportReport) -> None:
            summary = f"Exported {counted(report.count, 'row')} to {export.path.name}"
            remedy = ("Export as .xlsx", lambda: self._start(export.as_workbook()))
            offered = remedy if report.excel_would_change else None
            self._notifications.success(summary, [*map(reworded, report.notes)], offered)

        self._queue.add(
            f"Exporting {export.path.name}…",
            lambda _, watch: export.write(watch),
            done,
            self._notifications.error,
        )


def _title(source: DocumentSource) -> str:
    is_filtered = isinstance(source, Query) and source.filter
    if isinstance(source, Refined):
        return "Export the rows in view"
    return (
        f"Export {'the rows that match the query' if is_filtered else 'all rows'}{_fields(source)}"
    )


def _fields(source: DocumentSource | None) -> str:
    return ", with only the fields shown" if isinstance(source, Query) and source.projection else ""
