"""A collection, the rows of a tab, or those selected in it, into a file."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from mapfold.core.browsing.cells import Column
from mapfold.core.browsing.rows import Rows
from mapfold.core.browsing.sources import Query, SortedSource
from mapfold.core.namespace import Namespace
from mapfold.core.wording import counted
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.tab import Tab
from mapfold.gui.transfer.advice import reworded
from mapfold.gui.transfer.queue import TransferQueue

if TYPE_CHECKING:  # The window starts without the writers and readers.
    from mapfold.core.browsing.exporting import PendingExport
    from mapfold.core.transfer.exporting import ExportReport

_WHOLE = "The whole collection"


class Exports:
    def __init__(self, state: WindowState, queue: TransferQueue, window: QWidget) -> None:
        self._state, self._queue, self._window = state, queue, window

    def enabled_actions(self, tab: Tab) -> Handlers:
        if not (view := tab.exported_view):
            return (
                self.collection_actions(tab.subject) if isinstance(tab.subject, Namespace) else {}
            )
        if not view.model.documents:
            return {}
        ask = partial(self._ask_for_view, view, tab)
        selection = {Action.EXPORT_SELECTION: partial(ask, selection_first=True)}
        return {Action.EXPORT: ask, **(selection if view.has_selection else {})}

    def collection_actions(self, namespace: Namespace) -> Handlers:
        """Every document and field, whatever a tab shows of them."""
        return {Action.EXPORT: lambda: self._ask(namespace.label, {_WHOLE: self._whole(namespace)})}

    def _whole(self, namespace: Namespace) -> SortedSource:
        return SortedSource(Query(self._state.servers.database_of(namespace), namespace))

    def _ask_for_view(self, view: DocumentView, tab: Tab, selection_first: bool = False) -> None:
        source, order = view.model.source, view.model.order
        assert source is not None
        assert view.source is not None
        in_view = SortedSource(source, order)
        if source is not view.source:
            choices = {"The rows in view": in_view, "All rows": SortedSource(view.source)}
        elif not (isinstance(source, Query) and source.namespace == tab.subject):
            choices = {"All rows": in_view}
        elif source.filter or source.projection or source.skip or source.limit:
            choices = {"All that the query finds": in_view, _WHOLE: self._whole(source.namespace)}
        else:
            choices = {_WHOLE: in_view}
        if view.has_selection:
            rows = view.selected_documents()
            selected = {counted(len(rows), "selected row"): SortedSource(Rows(rows))}
            choices = selected | choices if selection_first else choices | selected
        self._ask(tab.title.removesuffix(".js"), choices, view.shown_columns, view.hidden_columns)

    def _ask(
        self,
        name: str,
        choices: dict[str, SortedSource],
        shown: Sequence[Column] = (),
        hidden: Sequence[Column] = (),
    ) -> None:
        from mapfold.gui.transfer.export_dialog import ExportDialog

        dialog = ExportDialog(self._state.tasks, name, choices, shown, hidden, self._window)
        dialog.chosen.connect(self._start)
        dialog.open()

    def _start(self, export: PendingExport) -> None:
        notifications = self._state.notifications

        def done(report: ExportReport) -> None:
            summary = f"Exported {counted(report.count, 'row')} to {export.path.name}"
            remedy = ("Export as .xlsx", lambda: self._start(export.as_workbook()))
            offered = remedy if report.excel_would_change else None
            notifications.success(summary, [*map(reworded, report.notes)], offered)

        self._queue.add(
            f"Exporting {export.path.name}…",
            lambda _, watch: export.write(watch),
            done,
            notifications.error,
        )
