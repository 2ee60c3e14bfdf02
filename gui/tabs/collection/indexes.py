"""A collection's size and its indexes, to add to, hide and drop."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QPushButton

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.insight.indexes.form import IndexForm
from mapfold.core.insight.indexes.listing import IndexListing, is_built_in, list_indexes
from mapfold.core.insight.indexes.wording import fields_text, properties_text
from mapfold.core.javascript.notation import shell_text
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.wording import counted
from mapfold.gui import theme
from mapfold.gui.connections.marks import read_only_reason
from mapfold.gui.state.tasks import Task
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.indexes_dialog import IndexDialog
from mapfold.gui.tabs.collection.report import ReportPage, ReportTable
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.layout import column, frame, row
from mapfold.gui.widgets.placeholder import Placeholder, PlaceholderStack
from mapfold.gui.widgets.text import ElidedLabel, byte_size, label, tooltip

_NAME, _USES, _SIZE = 1, 3, 4


class IndexesPage(ReportPage):
    def __init__(self, state: WindowState, namespace: Namespace) -> None:
        super().__init__(state, namespace)
        self._listing = IndexListing()
        self._changing: Task | None = None
        self._unfinished = IndexForm()  # That of an index which was refused, to be corrected.
        self.add_button = QPushButton("New index…")
        self.hide_button = QPushButton("Hide index")
        self.drop_button = QPushButton("Drop index")
        self.stop_button = QPushButton("Stop building")
        self.table = ReportTable("Indexes", "Fields", "Name", "Properties", "Uses", "Size")
        self.table.set_figures(_USES, _SIZE)
        self.table.set_width(0, 260)
        self.table.set_width(_NAME, 200)
        self.table.setColumnHidden(_USES, not namespace.connection)
        self.pages = PlaceholderStack(Placeholder(), self.table)
        self.pages.setCurrentWidget(self.table)
        self.summary = ElidedLabel()
        self.summary.say("Measuring…")
        hint = label("An index makes filtering and sorting by its fields quick.", "caption")
        buttons = (self.add_button, self.hide_button, self.drop_button, self.stop_button)
        bar = frame("bar", row(*buttons, None, hint))
        footer = frame("footer", row(self.summary))
        self.setLayout(column(bar, self.banner, self.pages, footer, grow=self.pages))
        self.setFocusProxy(self.table)
        self.hide_button.setVisible(bool(namespace.connection))

        self.add_button.clicked.connect(self._ask_for_index)
        self.hide_button.clicked.connect(self._toggle_hidden)
        self.drop_button.clicked.connect(self._drop)
        self.stop_button.clicked.connect(self._stop)
        self.table.currentItemChanged.connect(self._enable)
        state.contents.changed.connect(self._enable)
        self._enable()

    def read(self, database: Database, watch: Watch) -> IndexListing:
        return list_indexes(database, self.namespace.collection, watch)

    def present(self, facts: IndexListing) -> None:
        chosen = self._chosen.get("name")
        self.table.clear()
        self._listing = facts
        for index in facts.indexes:
            self._add_row(index, is_chosen=index["name"] == chosen)
        if facts.kind == "view":
            self.pages.say("A view has no indexes", "It uses those of the collection it reads.")
        elif "indexes" in facts.missing:
            self.pages.say("The indexes could not be read", facts.missing["indexes"])
        else:
            self.pages.setCurrentWidget(self.table)
        self.summary.say(_summary(facts), "\n".join(facts.missing.values()))
        self._enable()

    def _add_row(self, index: Document, *, is_chosen: bool) -> None:
        usage = self._listing.usage.get(index["name"])
        size = self._listing.sizes.get("indexSizes", {}).get(index["name"])
        properties = ["being built" if usage and usage.is_building else "", properties_text(index)]
        item = self.table.add(
            fields_text(index),
            index["name"],
            ", ".join(filter(None, properties)),
            f"{usage.operations:,}" if usage else "–",
            "–" if size is None else byte_size(size),
        )
        item.setToolTip(_NAME, tooltip(shell_text(index, indent="")))
        if usage:
            since = f"since {usage.since:%Y-%m-%d %H:%M} UTC"
            item.setToolTip(_USES, tooltip(f"{counted(usage.operations, 'use')} {since}"))
        if index.get("hidden"):
            item.setIcon(0, theme.icon("eye-off-outline"))
        if is_chosen:
            self.table.setCurrentItem(item)

    @property
    def _chosen(self) -> Document:
        place = self.table.current_row
        return self._listing.indexes[place] if place >= 0 else {}

    def _enable(self) -> None:
        name, index = self.namespace.connection, self._chosen
        is_busy = self._changing is not None and not self._changing.has_ended
        is_writable = self.state.servers.is_writable(name)
        can_change = is_writable and not is_busy and self._listing.kind != "view"
        self.add_button.setEnabled(can_change)
        for button in (self.hide_button, self.drop_button):
            button.setEnabled(can_change and bool(index) and not is_built_in(index))
        self.hide_button.setText("Unhide index" if index.get("hidden") else "Hide index")
        for button in (self.add_button, self.hide_button, self.drop_button):
            button.setToolTip("" if is_writable else tooltip(read_only_reason(name)))
        if not is_busy:
            self.stop_button.hide()

    def _ask_for_index(self) -> None:
        dialog = IndexDialog(self.state, self.namespace, self._unfinished, self)
        self._unfinished = IndexForm()
        dialog.specified.connect(self._create)
        dialog.open()

    def _create(self, form: IndexForm) -> None:
        def keep_form(_: Error) -> None:
            self._unfinished = form

        command = {"createIndexes": self.namespace.collection, "indexes": [form.specification()]}
        self._change("create index", command).failed.connect(keep_form)
        self.stop_button.show()

    def _toggle_hidden(self) -> None:
        change = {"name": self._chosen["name"], "hidden": not self._chosen.get("hidden")}
        self._change("hide index", {"collMod": self.namespace.collection, "index": change})

    def _drop(self) -> None:
        name = self._chosen["name"]
        command = {"dropIndexes": self.namespace.collection, "index": name}
        drop = partial(self._change, "drop index", command)
        if self.namespace.connection:
            dialogs.confirm(
                self, f"Drop the index {name} of “{self.namespace.label}”?", "Drop", drop
            )
        else:
            drop()

    def _stop(self) -> None:
        if self._changing:
            self._changing.abandon()

    def _change(self, what: str, command: Document) -> Task:
        def work(database: Database, watch: Watch) -> Document:
            return database.use(self.namespace.database).command(command, watch)

        self.banner.hide()
        self._changing = self.state.changes.run(
            what, work, self._report, self.banner.show_error, connection=self.namespace.connection
        )
        self._changing.ended.connect(self._enable)
        self._enable()
        return self._changing

    def _report(self, reply: Document) -> None:
        if "numIndexesAfter" in reply and reply["numIndexesAfter"] == reply["numIndexesBefore"]:
            self.banner.show_note("That index exists already.")


def _summary(listing: IndexListing) -> str:
    """A time series counts its buckets, and not the measurements in them."""
    parts = []
    if sizes := listing.sizes:
        if "timeseries" in sizes:
            parts.append(counted(sizes["timeseries"].get("bucketCount", 0), "bucket"))
        elif "count" in sizes:
            parts.append(counted(int(sizes["count"]), "document"))
        parts.append(f"{byte_size(sizes.get('size', 0))} of data")
        if "avgObjSize" in sizes and "timeseries" not in sizes:
            parts.append(f"{byte_size(sizes['avgObjSize'])} a document")
        parts.append(f"{byte_size(sizes.get('totalIndexSize', 0))} of indexes")
    if unread := [part for part in listing.missing if part != "indexes"]:
        parts.append(f"{' and '.join(unread).capitalize()} could not be read")
    return "  ·  ".join(parts)
