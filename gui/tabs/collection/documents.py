"""The page that queries a collection, and changes what it finds."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtCore import QMargins, Qt, Signal
from PySide6.QtGui import QAction, QHideEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from mapfold.core.browsing.kinds import CollectionKind
from mapfold.core.browsing.sources import Query
from mapfold.core.errors import Error
from mapfold.core.insight.builders.columns import has_path
from mapfold.core.jobs.queries import TypedQuery
from mapfold.core.namespace import Namespace
from mapfold.core.wording import counted
from mapfold.gui import theme
from mapfold.gui.actions import DOCUMENT_MENU, Action, Handlers
from mapfold.gui.connections.marks import read_only_reason
from mapfold.gui.documents.memory import LayoutMemory
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.query.bar import QueryBar
from mapfold.gui.query.library import QueryLibrary
from mapfold.gui.state.server import LOST
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.cleaning.menu import CleaningMenu
from mapfold.gui.tabs.collection.editing.edits import DocumentEdits, shows_stored_values
from mapfold.gui.tabs.collection.plan import PlanLine
from mapfold.gui.tabs.collection.type_warnings import QueryTypeWarnings
from mapfold.gui.widgets.action_bar import ActionBar
from mapfold.gui.widgets.banner import Banner
from mapfold.gui.widgets.buttons import bound, tool_button
from mapfold.gui.widgets.layout import column, frame, row
from mapfold.gui.widgets.overlay import TOP, Overlay
from mapfold.gui.widgets.text import label, tooltip

_ON_SELECTION = {
    Action.INSERT_DOCUMENT: "Insert",
    Action.EDIT_DOCUMENT: "Edit",
    Action.CLONE_DOCUMENT: "Clone",
}
_ON_MATCHES = {
    Action.UPDATE_MATCHES: ("Update all", "playlist-edit"),
    Action.DELETE_MATCHES: ("Delete all", "playlist-remove"),
}
# For the kinds that do not take every edit: those that they take, and why not the rest.
_LIMITS = {
    CollectionKind.VIEW: ((), "A view is read-only. Change the documents of its source."),
    CollectionKind.TIME_SERIES: (
        (Action.INSERT_DOCUMENT, Action.DELETE_MATCHES),
        "A time series’ measurements can only be inserted, or deleted by a query.",
    ),
}


class DocumentsPage(QWidget):
    changed = Signal()  # Its enabled actions.

    def __init__(self, state: WindowState, namespace: Namespace, parent: QWidget) -> None:
        super().__init__(parent)
        self._servers, self._contents = state.servers, state.contents
        self._namespace, self._actions = namespace, state.actions
        self._counting = LatestTask(state.tasks, self)
        self._count: int | None = None
        self.query = QueryBar(state, namespace, self)
        self.library = QueryLibrary(state, namespace)
        self.query.add_beside_text(self.library)
        self.banner = Banner()
        self.view = DocumentView(state.tasks, self)
        Overlay(self.banner, self.view, TOP, width=720)
        self.view.can_filter = True
        self._memory = LayoutMemory(state.workspace.path, namespace)
        self.view.set_column_layout(self._memory.layout)
        self.view.menu_extras.append(self._extend_menu)
        self.edits = DocumentEdits(state, namespace, self.view, self._typed_query)
        CleaningMenu(state, self.view)
        self.type_warnings = QueryTypeWarnings(state, namespace)
        self.tally = label()
        self.plan = PlanLine(state)
        self._delete = QAction(theme.icon("delete-outline"), "Delete", self)
        self._delete.setToolTip("Delete the selected values or documents")
        self._delete.triggered.connect(self.view.delete_requested)  # As the key does.
        self._buttons: dict[Action, tuple[QToolButton, str]] = {}  # With their usual tooltips.
        buttons = row(*map(self._button_for_matches, _ON_MATCHES), gap=2)
        status = row(self.tally, self.plan, buttons, grow=self.plan, gap=12)
        footer = frame("footer", status, QMargins(12, 1, 6, 1))
        self.setLayout(column(self.query, self.view, self.type_warnings, footer, grow=self.view))
        self.setFocusProxy(self.query)

        self.query.submitted.connect(self._submit)
        for signal in (self.query.line.returnPressed, self.query.find_button.clicked):
            signal.connect(self.library.record_now)
        self.library.chosen.connect(self.query.show_query)
        self.library.chosen.connect(self.query.submitted)
        self.type_warnings.remedied.connect(lambda summary: self.query.set_text(summary.query))
        self.type_warnings.remedied.connect(self._submit)
        self.view.filter_requested.connect(self.query.add_condition)
        self.view.clause_requested.connect(self.query.add_clause)
        self.view.model.layout_edited.connect(self._memory.save)
        # Not sooner, or sampling the fields would hold up the first page.
        once = Qt.ConnectionType.SingleShotConnection
        self.view.model.loaded.connect(self.query.restore_builder, once)
        self.view.model.loaded.connect(lambda: self.plan.follow_order(self.view.model.order))
        self.view.model.changed.connect(self.changed)
        self.view.model.failed.connect(self._show_failure)
        self.view.selection_changed.connect(self.changed)
        self.edits.failed.connect(self.banner.show_error)
        self.changed.connect(self._enable_buttons)
        state.contents.changed.connect(self._show_count)
        state.contents.changed.connect(self._enable_buttons)
        state.contents.written.connect(self._reload_if_written)
        self.search()

    def enabled_actions(self) -> Handlers:
        saving = dict.fromkeys((Action.SAVE, Action.SAVE_QUERY), self._save)
        handlers = {Action.RUN: self._submit, **saving, **self._edit_actions()}
        if (typed := self.query.typed()).skip or typed.limit:  # They would reach unseen documents.
            handlers = {each: call for each, call in handlers.items() if each not in _ON_MATCHES}
        busy = self.view.model.loading or self._counting.is_running
        return {**handlers, Action.STOP: self._stop} if busy else handlers

    def add_buttons(self, bar: ActionBar) -> None:
        buttons = {each: bar.add(self._actions[each], text) for each, text in _ON_SELECTION.items()}
        buttons[Action.DELETE_DOCUMENTS] = bar.add(self._delete)
        self._buttons |= {action: (button, button.toolTip()) for action, button in buttons.items()}
        self._enable_buttons()

    def showEvent(self, event: QShowEvent) -> None:
        self._enable_buttons()

    def hideEvent(self, event: QHideEvent) -> None:
        self._delete.setEnabled(False)

    def shown_query(self) -> TypedQuery:
        """With the sort of the table's header, where that can take the place of its own."""
        typed, order = self.query.typed(), self.view.model.order
        if not order or typed.skip or typed.limit or not has_path(order.column):
            return typed
        return replace(typed, sort=((".".join(order.column), -1 if order.descending else 1),))

    def search(self) -> bool:
        """False if the query cannot be read."""
        if not (query := self._typed_query()):
            return False
        self.banner.hide()
        self.edits.projection = query.projection
        self._enable_buttons()
        if query.filter or query.skip:
            self.view.load(query, ("No documents match", "Change the query, or clear it."))
        elif self._kind is CollectionKind.VIEW:
            self.view.load(query, ("This view is empty", "Its pipeline gives no documents."))
        else:
            self.view.load(
                query, ("This collection is empty", "Insert a document, or import a file.")
            )
        self._measure(query)
        self.type_warnings.check(self.query.text() if query.filter else "")
        return True

    @property
    def _kind(self) -> CollectionKind:
        return self._contents.listed(self._namespace).kind

    def _edit_actions(self) -> Handlers:
        handlers = self.edits.enabled_actions()
        allowed = _LIMITS[self._kind][0] if self._kind in _LIMITS else handlers
        return {action: call for action, call in handlers.items() if action in allowed}

    def _submit(self) -> None:
        self.library.note_run(self.query.typed() if self.search() else None)

    def _save(self) -> None:
        if self._typed_query():
            self.library.save(self.shown_query())

    def _typed_query(self) -> Query | None:
        typed = self.query.typed()
        try:
            parts = self.query.filter(), dict(typed.sort), typed.projection, typed.skip, typed.limit
        except Error as error:
            self.banner.show_error(f"query: {error}")
            self.query.mark_fault()
            return None
        return Query(self._servers.database_of(self._namespace), self._namespace, *parts)

    def _measure(self, query: Query) -> None:
        self._abandon_count()
        self.tally.setText("Searching…")
        self._counting.start(query.count, self._note_count).ended.connect(self.changed)
        self.plan.describe(query, self.view.model.order)

    def _note_count(self, count: int) -> None:
        self._count = count
        self.plan.note_matches(count)
        self._show_count()

    def _show_count(self) -> None:
        count, source = self._count, self.view.model.source
        if count is not None and isinstance(source, Query):
            total = self._contents.size_of(self._namespace)
            if total is None or not (source.filter or source.bounds):
                tally = counted(count, "document")
            else:
                tally = f"{count:,} of {counted(total, 'document')}"
            bounds = (f"{name} {number:,}" for name, number in source.bounds.items())
            self.tally.setText("  ·  ".join([tally, *bounds]))

    def _abandon_count(self) -> None:
        self._counting.abandon()
        self._count = None
        self.tally.clear()

    def _stop(self) -> None:
        self._abandon_count()
        self.query.release_room()
        self.view.clear("Stopped", "Press Find to search again.")

    def _show_failure(self, error: Error) -> None:
        self._abandon_count()
        self.query.release_room()
        if error.code in LOST:
            self.view.clear("No connection", str(error))
        else:
            self.banner.show_error(error)
            self.view.clear("The query failed", "Correct it, and press Find.")

    def _reload_if_written(self, namespace: Namespace) -> None:
        if namespace == self._namespace and isinstance(source := self.view.model.source, Query):
            self.view.reload()
            self._measure(source)

    def _button_for_matches(self, action: Action) -> QToolButton:
        button = bound(tool_button(*_ON_MATCHES[action]), self._actions[action])
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._buttons[action] = button, button.toolTip()
        return button

    def _enable_buttons(self) -> None:
        name = self._namespace.connection
        allowed, reason = _LIMITS.get(self._kind, ((), ""))
        if not self._servers.is_writable(name) and self._kind is not CollectionKind.VIEW:
            allowed, reason = (), read_only_reason(name)
        self.view.editable = not reason and shows_stored_values(self.edits.projection)
        can_delete = Action.DELETE_DOCUMENTS in self._edit_actions()
        self._delete.setEnabled(can_delete and self.isVisible())
        for action, (button, tip) in self._buttons.items():
            button.setToolTip(tooltip(reason) if reason and action not in allowed else tip)

    def _extend_menu(self, menu: QMenu) -> None:
        handlers = self._edit_actions()
        for action in DOCUMENT_MENU:
            if action and action in handlers:
                menu.addAction(theme.icon(action.value.icon), action.value.text, handlers[action])
