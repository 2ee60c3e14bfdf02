"""Copies a collection, its matches or a sample, to the workspace or to a server."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QMargins
from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QLineEdit, QSpinBox, QWidget

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.literal import parse_document
from mapfold.core.namespace import Namespace
from mapfold.core.remote.rights import permitted_listing
from mapfold.core.transfer.copying import CopyReport, copy_collection
from mapfold.core.watch import Watch
from mapfold.core.wording import counted, unused_name
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.transfer.advice import CAPTIONS, reworded
from mapfold.gui.transfer.destination import CLASHES
from mapfold.gui.transfer.queue import TransferQueue
from mapfold.gui.widgets.banner import Banner
from mapfold.gui.widgets.dialogs import dialog_buttons
from mapfold.gui.widgets.fields import Choice, CodeLine, captioned
from mapfold.gui.widgets.layout import GAP, column, frame, row
from mapfold.gui.widgets.text import label

_WIDTH = 520
_INSET = QMargins(12, 12, 12, 12)
_SAMPLE = 1000
_EXTENTS = {
    "all": "All documents",
    "matches": "The query’s matches",
    "sample": "A random sample",
    "sample matches": "A random sample of the query’s matches",
}


class CopyDialog(QDialog):
    """The Copy dialog. It starts on a new collection of the workspace, which risks nothing."""

    def __init__(
        self,
        state: WindowState,
        queue: TransferQueue,
        source: Namespace,
        query_text: str,
        window: QWidget,
    ) -> None:
        super().__init__(window)
        self._contents, self._servers = state.contents, state.servers
        self._queue, self._source = queue, source
        self.banner = Banner()
        self.extent = Choice(_EXTENTS)
        self.extent.choose("matches" if query_text.strip() not in ("", "{}") else "all")
        self.query = CodeLine('{status: "paid"}')
        self.query.show_text(query_text)
        self.sample = QSpinBox(minimum=1, maximum=100_000_000, value=_SAMPLE)
        self.sample.setGroupSeparatorShown(True)
        connections = self._servers.connections
        writable = {name: name for name in connections if connections[name].is_writable}
        self.place = Choice({"": "This workspace", **writable})
        self.database = QLineEdit(source.database)
        self.name = QLineEdit(source.collection)
        self.clash = Choice(CLASHES)
        self.on_duplicate = Choice(
            {"fail": "Copy nothing", "skip": "Skip the new one", "replace": "Replace the old one"}
        )
        self.indexes = QCheckBox("Copy the indexes")
        self.indexes.setChecked(True)
        self.outcome = label(role="muted", wraps=True, shrinks=True)
        self.warning = label("This changes the server, and cannot be undone.", "error")
        self._hint = label("A read-only connection is listed once you turn writing on.", "caption")
        buttons, self.copy_button = dialog_buttons(self, "Copy", self._start)
        self._cancel = buttons.button(QDialogButtonBox.StandardButton.Cancel)
        self._lay_out(buttons)
        self._hint.setVisible(len(writable) < len(connections))

        self.rejected.connect(self.deleteLater)
        self.place.changed.connect(lambda: state.servers.database_of(self.target))  # To list it.
        for choice in (self.extent, self.place, self.clash):
            choice.changed.connect(self._describe)
        for line in (self.database, self.name):
            line.textChanged.connect(self._describe)
        self._contents.changed.connect(self._describe)
        self._describe()

    @property
    def target(self) -> Namespace:
        typed = self._typed
        if self.clash.chosen != "keep":
            return typed
        return typed.beside(unused_name(typed.collection, self._contents.sizes_beside(typed), "_"))

    @property
    def _typed(self) -> Namespace:
        return Namespace(self.database.text().strip(), self.name.text().strip(), self.place.chosen)

    def _exists(self, namespace: Namespace) -> bool:
        return namespace.collection in self._contents.sizes_beside(namespace)

    def _lay_out(self, buttons: QDialogButtonBox) -> None:
        self.setWindowTitle("Copy")
        heading = label(f"Copy “{self._source.label}”", "heading", shrinks=True)
        self._sample_box = captioned("Documents in the sample", self.sample)
        self._query_box = captioned("Query", self.query)
        self._clash_box = captioned("If the collection exists", self.clash)
        self._duplicates_box = captioned(CAPTIONS["on_duplicate"], self.on_duplicate)
        what = captioned("What", self.extent)
        fields = column(
            row(what, self._sample_box, grow=what),
            self._query_box,
            column(captioned("To", self.place), self._hint, gap=4),
            row(captioned("Database", self.database), captioned("Collection", self.name)),
            row(self._clash_box, self._duplicates_box),
            self.indexes,
            gap=GAP + 4,
        )
        effects = column(self.outcome, self.warning, gap=2)
        top = frame("bar", row(heading))
        bottom = frame("footer", row(effects, buttons, grow=effects))
        for part in (top, form := frame("form", fields, _INSET), bottom):
            part.setFixedWidth(_WIDTH)
        self.setLayout(layout := column(top, self.banner, form, bottom))
        layout.setSizeConstraint(layout.SizeConstraint.SetFixedSize)

    def _describe(self) -> None:
        target, extent = self.target, self.extent.chosen
        adds = self._exists(target) and self.clash.chosen == "add"
        self._sample_box.setVisible("sample" in extent)
        self._query_box.setVisible("matches" in extent)
        self._clash_box.setVisible(self._exists(self._typed))
        self._duplicates_box.setVisible(adds)
        self.indexes.setVisible(not adds)
        self.warning.setVisible(bool(target.connection))
        self.outcome.setText(self._obstacle(target) or self._effect(target))
        self.copy_button.setEnabled(not self._obstacle(target))
        # Enter never changes what a server already holds.
        is_final = bool(target.connection) and self._exists(target)
        for button in (self._cancel, self.copy_button):
            button.setAutoDefault(False)
        self.copy_button.setDefault(not is_final)

    def _obstacle(self, target: Namespace) -> str:
        if not (target.database and target.collection):
            return "Name the database and the collection."
        return "A collection cannot be copied onto itself." if target == self._source else ""

    def _effect(self, target: Namespace) -> str:
        if not self._exists(target):
            return f"Creates “{target.label}”."
        size = self._contents.size_of(target)
        held = "documents" if size is None else counted(size, "document")
        verb = "Replaces “{}” and its {}." if self.clash.chosen == "replace" else "Adds to “{}”."
        return verb.format(target.label, held)

    def _work(self, target: Namespace) -> Callable[[Database, Watch], CopyReport]:
        source, extent, exists = self._source, self.extent.chosen, self._exists(target)
        copy = partial(
            copy_collection,
            self._servers.use(source),
            source.collection,
            query=parse_document(self.query.text()) if "matches" in extent else {},
            sample=self.sample.value() if "sample" in extent else 0,
            indexes=self.indexes.isChecked(),
            drop=exists and self.clash.chosen == "replace",
            on_duplicate=self.on_duplicate.chosen if exists else "fail",
        )

        def work(database: Database, watch: Watch) -> CopyReport:
            database = database.use(target.database)
            if not exists and permitted_listing(database, target.collection, watch):  # A new one.
                message = (
                    f"There is already a collection “{target.label}”. Choose what happens to it."
                )
                raise Error(ErrorCode.NamespaceExists, message)
            return copy(database, target.collection, watch=watch)

        return work

    def _start(self) -> None:
        """The dialog waits out of sight, and comes back as it was if the copy is refused."""
        target = self.target
        try:
            work = self._work(target)
        except Error as error:
            self.banner.show_error(f"Query: {error}")
            self.query.mark_fault()
            return

        def done(report: CopyReport) -> None:
            copied = "the view" if report.is_view else counted(report.count, "document")
            summary = f"Copied {copied} to {target.label}"
            self._queue.report_filled(target, summary, [*map(reworded, report.notes)])

        def refused(error: Error) -> None:
            self.open()
            self.banner.show_error(reworded(error.message))
            if target.connection:
                self._servers.named(target.connection).refresh()

        def ended() -> None:
            if self.isHidden():
                self.deleteLater()

        self.accept()
        self.banner.hide()
        caption, step = f"Copying {self._source.label}…", f"copy {self._source.label}"
        task = self._queue.add(caption, work, done, refused, step, target.connection, [target])
        task.ended.connect(ended)
