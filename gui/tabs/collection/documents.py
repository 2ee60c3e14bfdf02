"""The page that queries a collection, and changes what it finds."""

from __future__ import annotations

from PySide6.QtCore import QMargins, Qt, Signal
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from mapfold.core.browsing.sources import Query
from mapfold.core.errors import Error
from mapfold.core.namespace import Namespace
from mapfold.core.wording import counted
from mapfold.gui import theme
from mapfold.gui.actions import DOCUMENT_MENU, Action, Handlers
from mapfold.gui.connections.marks import read_only_reason
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.query.bar import QueryBar
from mapfold.gui.state.server import LOST
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.editing.edits import DocumentEdits, shows_stored_values
from mapfold.gui.tabs.collection.plan import PlanLine
from mapfold.gui.widgets.banner import Banner
from mapfold.gui.widgets.buttons import icon_button
from mapfold.gui.widgets.layout import column, frame, row
from mapfold.gui.widgets.text import label, tooltip

_BUTTONS = {
    Action.INSERT_DOCUMENT: ("Insert", "plus"),
    Action.EDIT_DOCUMENT: ("Edit", "pencil-outline"),
    Action.CLONE_DOCUMENT: ("Clone", "content-duplicate"),
    Action.DELETE_DOCUMENTS: ("Delete", "delete-outline"),
    Action.UPDATE_MATCHES: ("Update all", "playlist-edit"),
    Action.DELETE_MATCHES: ("Delete all", "playlist-remove"),
}


class DocumentsPage(QWidget):
    changed = Signal()  # Its enabled actions.

    def __init__(self, state: WindowState, namespace: Namespace, parent: QWidget) -> None:
        super().__init__(parent)
        self._servers, self._contents = state.servers, state.contents
        self._namespace = namespace
        self._counting = LatestTask(state.tasks, self)
        self._count: int | None = None
        self.query = QueryBar(state, namespace, self)
        self.banner = Banner()
        self.banner.setParent(self)  # Before the view, for the order of Tab.
        self.view = DocumentView(state.tasks, self)
        self.view.can_filter = True
        self.view.menu_extras = self._extend_menu
        self.edits = DocumentEdits(state, namespace, self.view, self._typed_query)
        self.tally = label()
        self.plan = PlanLine(state.servers, state.tasks)
        self._buttons = {action: self._button(action) for action in _BUTTONS}
        buttons = row(*self._buttons.values(), gap=4)
        status = row(self.tally, self.plan, buttons, grow=self.plan, gap=12)
        footer = frame("footer", status, QMargins(12, 4, 8, 4))
        self.setLayout(column(self.query, self.banner, self.view, footer, grow=self.view))
        self.setFocusProxy(self.query)

        self.query.submitted.connect(self.search)
        self.view.filter_requested.connect(self.query.add_condition)
        # Not sooner, or sampling the fields would hold up the first page.
        once = Qt.ConnectionType.SingleShotConnection
        self.view.model.loaded.connect(self.query.restore_builder, once)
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
        handlers = {Action.RUN: self.search, **self.edits.enabled_actions()}
        busy = self.view.model.loading or self._counting.is_running
        return {**handlers, Action.STOP: self._stop} if busy else handlers

    def search(self) -> None:
        if not (query := self._typed_query()):
            return
        self.banner.hide()
        self.edits.projection = query.projection
        self._enable_buttons()
        if query.filter:
            self.view.load(query, ("No documents match", "Change the query, or clear it."))
        else:
            self.view.load(
                query, ("This collection is empty", "Insert a document, or import a file.")
            )
        self._measure(query)

    def _typed_query(self) -> Query | None:
        try:
            parts = self.query.filter(), self.query.sort(), self.query.projection()
        except Error as error:
            self.banner.show_error(f"query: {error}")
            self.query.mark_fault()
            return None
        return Query(self._servers.database_of(self._namespace), self._namespace, *parts)

    def _measure(self, query: Query) -> None:
        self._abandon_count()
        self.tally.setText("Searching…")
        self._counting.start(query.count, self._note_count).ended.connect(self.changed)
        self.plan.describe(self._namespace, query.filter, query.sort)

    def _note_count(self, count: int) -> None:
        self._count = count
        self._show_count()

    def _show_count(self) -> None:
        count, source = self._count, self.view.model.source
        if count is not None and isinstance(source, Query):
            total = self._contents.size_of(self._namespace)
            if total is None or not source.filter:
                self.tally.setText(counted(count, "document"))
            else:
                self.tally.setText(f"{count:,} of {counted(total, 'document')}")

    def _abandon_count(self) -> None:
        self._counting.abandon()
        self._count = None
        self.tally.clear()

    def _stop(self) -> None:
        self._abandon_count()
        self.view.clear("Stopped", "Press Find to search again.")

    def _show_failure(self, error: Error) -> None:
        self._abandon_count()
        if error.code in LOST:
            self.view.clear("No connection", str(error))
        else:
            self.banner.show_error(error)
            self.view.clear("The query failed", "Correct it, and press Find.")

    def _reload_if_written(self, namespace: Namespace) -> None:
        if namespace == self._namespace and isinstance(source := self.view.model.source, Query):
            self.view.reload()
            self._measure(source)

    def _button(self, action: Action) -> QToolButton:
        caption, icon = _BUTTONS[action]
        if action is Action.DELETE_DOCUMENTS:  # Like the key, it takes only what is selected.
            button = icon_button("Delete the selected values or documents", icon)
            button.clicked.connect(self.edits.delete_selection)
        else:
            button = icon_button(action.value.text.replace("&", "").rstrip("…"), icon)
            button.clicked.connect(lambda: self.edits.enabled_actions()[action]())
        button.setText(caption)
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return button

    def _enable_buttons(self) -> None:
        name = self._namespace.connection
        is_writable = self._servers.is_writable(name)
        self.view.editable = is_writable and shows_stored_values(self.edits.projection)
        handlers = self.edits.enabled_actions()
        for action, button in self._buttons.items():
            button.setEnabled(action in handlers)
            button.setToolTip(
                button.accessibleName() if is_writable else tooltip(read_only_reason(name))
            )

    def _extend_menu(self, menu: QMenu) -> None:
        handlers = self.edits.enabled_actions()
        for action in DOCUMENT_MENU:
            if action and action in handlers:
                menu.addAction(theme.icon(action.value.icon), action.value.text, handlers[action])
