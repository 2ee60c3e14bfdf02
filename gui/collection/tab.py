"""A collection's documents, under a query box."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QPushButton

from mapfold.core.errors import Error
from mapfold.core.values.literal import parse_document
from mapfold.gui.actions import Action, Offers
from mapfold.gui.catalog import Catalog
from mapfold.gui.documents.sources import Namespace, Query
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.tabs import Tab
from mapfold.gui.tasks import Task
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.banner import Banner
from mapfold.gui.widgets.fields import CodeLine
from mapfold.gui.widgets.layout import column, frame, row
from mapfold.gui.widgets.text import counted, label


class CollectionTab(Tab):
    icon_name = "table"

    def __init__(self, catalog: Catalog, namespace: Namespace) -> None:
        super().__init__(catalog)
        self.namespace = namespace
        self._counting: Task | None = None
        self.query = CodeLine('{field: "value", other: {$gt: 10}}')
        self.query.setAccessibleName("Query")
        self.find_button = QPushButton("Find")
        self.banner = Banner()
        self.view = DocumentView(catalog.tasks)
        self.tally = label(role="muted")
        bar = frame("bar", row(label("Query", "muted"), self.query, self.find_button))
        hint = label("Double-click a row to see the whole document", "caption")
        footer = frame("footer", row(self.tally, None, hint))
        self.setLayout(column(bar, self.banner, self.view, footer, grow=self.view))
        self.setFocusProxy(self.query)

        self.query.returnPressed.connect(self.search)
        self.find_button.clicked.connect(self.search)
        self.view.model.changed.connect(self.changed)
        self.view.model.failed.connect(self._show_failure)
        catalog.written.connect(self._reload_if_written)
        catalog.changed.connect(self._leave_if_dropped)
        self.search()

    @property
    def title(self) -> str:
        return str(self.namespace)

    @property
    def subject(self) -> Namespace:
        return self.namespace

    def offers(self) -> Offers:
        offers = {Action.RUN: self.search, Action.DROP_COLLECTION: self._ask_to_drop}
        busy = self.view.model.loading or (self._counting and not self._counting.has_ended)
        return {**offers, Action.STOP: self._stop} if busy else offers

    def search(self) -> None:
        try:
            query = Query(self.catalog.database, self.namespace, parse_document(self.query.text()))
        except Error as error:
            self.banner.show_error(f"query: {error}")
            self.query.mark_fault()
            return
        self.banner.hide()
        self._abandon_count()
        self.tally.setText("Searching…")
        self._counting = self.catalog.tasks.start(query.count, self._show_count, owner=self)
        self._counting.ended.connect(self.changed)
        if query.filter:
            self.view.load(query, ("No documents match", "Change the query, or clear it."))
        else:
            self.view.load(query, ("This collection is empty", "Import a file to fill it."))

    def _show_count(self, count: int) -> None:
        total = self.catalog.collections.get(self.namespace, count)
        source = self.view.model.source
        filtered = isinstance(source, Query) and source.filter
        self.tally.setText(
            f"{count:,} of {counted(total, 'document')}" if filtered else counted(count, "document")
        )

    def _abandon_count(self) -> None:
        if self._counting:
            self._counting.abandon()
        self.tally.clear()

    def _stop(self) -> None:
        self._abandon_count()
        self.view.clear("Stopped", "Press Find to search again.")

    def _show_failure(self, error: Error) -> None:
        self._abandon_count()
        self.banner.show_error(error)
        self.view.clear("The query failed", "Correct it, and press Find.")

    def _reload_if_written(self, namespace: Namespace) -> None:
        if namespace == self.namespace:
            self.search()

    def _leave_if_dropped(self) -> None:
        if self.namespace not in self.catalog.collections:
            self.removed.emit()

    def _ask_to_drop(self) -> None:
        size = counted(self.catalog.collections.get(self.namespace, 0), "document")
        drop = {"drop": self.namespace.collection, "$db": self.namespace.database}
        change = partial(self.catalog.change, partial(self.catalog.database.command, drop))
        dialogs.confirm(self, f"Drop “{self.namespace}” and its {size}?", "Drop", change)
