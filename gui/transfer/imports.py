"""Files, packs, dump folders and pasted text, each through its dialog and into a collection."""

from __future__ import annotations

import tempfile
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication, QWidget

from mapfold.core.errors import Error
from mapfold.core.namespace import DEFAULT_DATABASE, Namespace
from mapfold.core.transfer.importing import ImportReport, import_items
from mapfold.core.transfer.inventory import IMPORT_SUFFIXES, ImportItem, Inventory, take_inventory
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.watch import Watch
from mapfold.core.wording import counted, unused_name
from mapfold.gui.state.tasks import Task
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.transfer.advice import reworded
from mapfold.gui.transfer.dialog import ImportDialog, PendingImport, save_pasted
from mapfold.gui.transfer.pack_dialog import PackDialog
from mapfold.gui.transfer.queue import TransferQueue
from mapfold.gui.widgets import file_dialogs

_HOME = Namespace(DEFAULT_DATABASE, "")
_MOST_EDITABLE = 1 << 20
_SHARED_OPTIONS = ("encoding", "separator", "decimal", "date_order", "missing", "all_text", "trim")


class Imports:
    """A window's imports. Pasted texts and unpacked files last as long as `scratch`."""

    def __init__(
        self, state: WindowState, queue: TransferQueue, scratch: ExitStack, window: QWidget
    ) -> None:
        self._state, self._fail = state, state.notifications.error
        self._queue = queue
        self._window = window
        self._waiting: deque[PendingImport] = deque()
        self._views: list[ImportItem] = []
        self._asking: set[ImportDialog] = set()
        self._scratch = scratch

    def ask_for_files(self) -> None:
        kinds = f"Data ({' '.join(f'*{suffix}' for suffix in IMPORT_SUFFIXES)})"
        file_dialogs.ask_files(self._window, "Import data", kinds, self.add_files)

    def ask_for_dump(self) -> None:
        file_dialogs.ask_folder(self._window, "Import a mongodump folder", self.add_files)

    def add_files(self, paths: list[Path]) -> None:
        def look(watch: Watch) -> list[Inventory | Error]:
            found: list[Inventory | Error] = []
            for path in paths:
                try:
                    found.append(take_inventory(path, self._scratch, watch, by_folder=True))
                except Error as error:
                    watch.check()
                    found.append(error)
            return found

        self._state.tasks.start(look, self._offer, self._fail)

    def _offer(self, found: list[Inventory | Error]) -> None:
        files: list[ImportItem] = []
        for each in found:
            if isinstance(each, Error):
                self._fail(each)
            elif each.is_dump or each.notes or len(each.items) > 1:
                self._ask_about_pack(each)
            else:
                files += each.items
        self._review(files)

    def _review(self, items: list[ImportItem]) -> None:
        self._views += (item for item in items if item.is_view)
        files = (item for item in items if not item.is_view)
        self._add(PendingImport(i.path, i.collection, database=i.database) for i in files)
        self._start_views(_HOME, None)

    def _start_views(self, home: Namespace, database: str | None) -> None:
        """They have nothing to review, and follow the last file, from `database`, to its `home`."""
        if self._views and not (self._waiting or self._asking):
            views = [
                replace(v, database=None) if v.database == database else v for v in self._views
            ]
            self._views = []
            self._enqueue(
                views[0].path, home, views, partial(import_items, items=views), self._fail
            )

    def _add(self, files: Iterable[PendingImport]) -> None:
        self._waiting += files
        self._ask_about_next()

    def paste(self) -> None:
        copied = QApplication.clipboard().mimeData() or QMimeData()
        if files := [Path(url.toLocalFile()) for url in copied.urls() if url.isLocalFile()]:
            self.add_files(files)
            return
        if not (text := copied.text()).strip():
            self._fail("There is no text to paste. Copy JSON, shell output or cells first.")
            return
        given = {"encoding": "utf-8"}
        # One column from a spreadsheet has no tab in it, and its commas separate nothing.
        if "<table" in copied.html().lower() and not text.lstrip().startswith(("{", "[")):
            given["separator"] = "\t"

        def save(watch: Watch) -> PendingImport:
            folder = self._scratch.enter_context(tempfile.TemporaryDirectory(prefix="mapfold-"))
            save_pasted(path := Path(folder, "Pasted text"), text)
            return PendingImport(
                path, "pasted", given, text if len(text) < _MOST_EDITABLE else None
            )

        self._state.tasks.start(save, lambda saved: self._add([saved]), self._fail)

    def _ask_about_pack(self, pack: Inventory) -> None:
        def fail(error: Error) -> None:
            self._fail(f"{reworded(error.message)}. Choose “Review each” for more options.")

        def load(drop: bool) -> None:
            work = partial(import_items, items=dialog.chosen, omissions=pack.notes, drop=drop)
            self._enqueue(pack.path, _HOME, dialog.chosen, work, fail)

        sizes = self._state.contents.sizes_beside
        taken = [item for item in pack.items if item.collection in sizes(_place(_HOME, item))]
        dialog = PackDialog(pack, taken, self._window)
        dialog.import_chosen.connect(load)
        dialog.review_chosen.connect(lambda: self._review(dialog.chosen))
        dialog.open()

    def _ask_about_next(self) -> None:
        if self._waiting and not self._asking:
            pending = self._waiting.popleft()
            dialog = ImportDialog(self._state, pending, len(self._waiting), self._window)
            dialog.finished.connect(lambda answer: self._follow(dialog, answer))
            self._ask(dialog)

    def _ask(self, dialog: ImportDialog) -> None:
        self._asking.add(dialog)
        dialog.open()

    def _follow(self, dialog: ImportDialog, answer: int) -> None:
        self._asking.discard(dialog)
        if answer in (ImportDialog.DialogCode.Accepted, ImportDialog.ALL_ACCEPTED):
            self._start(dialog)
        else:
            dialog.deleteLater()
        while answer == ImportDialog.ALL_ACCEPTED and self._waiting:
            self._start_like(dialog, self._waiting.popleft())
        if answer == ImportDialog.DialogCode.Rejected:
            self._waiting.clear()
            self._views.clear()
        self._ask_about_next()
        self._start_views(dialog.destination.home, dialog.pending.database)

    def _start(self, dialog: ImportDialog) -> None:
        """The dialog waits out of sight, and comes back as it was if the import is refused."""
        items = [ImportItem(path := dialog.pending.path, dialog.destination.collection)]
        drop = dialog.destination.drops
        work = partial(import_items, items=items, drop=drop, options=dialog.options)

        def refused(error: Error) -> None:
            self._ask(dialog)
            dialog.show_error(error)

        def ended() -> None:
            if dialog not in self._asking:
                dialog.deleteLater()

        self._enqueue(path, dialog.destination.home, items, work, refused).ended.connect(ended)

    def _start_like(self, dialog: ImportDialog, pending: PendingImport) -> None:
        """Into a new collection beside the dialog's. A file that is refused gets its own dialog."""
        home, chosen = dialog.destination.home, dialog.options
        is_alike = pending.path.suffixes[-1:] == dialog.pending.path.suffixes[-1:]
        shared = {name: getattr(chosen, name) for name in _SHARED_OPTIONS if is_alike}
        options = ImportOptions(**{**shared, **pending.given}, on_duplicate=chosen.on_duplicate)
        item = ImportItem(pending.path, pending.collection, pending.database)
        taken = self._state.contents.sizes_beside(_place(home, item))
        items = [replace(item, collection=unused_name(item.collection, taken, "_"))]
        work = partial(import_items, items=items, options=options)

        def refused(error: Error) -> None:
            self._fail(reworded(error.message))
            self._add([pending])

        self._enqueue(pending.path, home, items, work, refused)

    def _enqueue(
        self,
        path: Path,
        home: Namespace,
        items: list[ImportItem],
        work: Callable[..., list[ImportReport]],
        failed: Callable[[Error], None],
    ) -> Task:
        return self._queue.add(
            f"Importing {path.name}…",
            lambda db, watch: work(db.use(home.database), watch=watch),
            partial(self._report, home),
            failed,
            f"import {path.name}",
            home.connection,
            [_place(home, item) for item in items],
        )

    def _report(self, home: Namespace, reports: list[ImportReport]) -> None:
        first, *others = (_place(home, report) for report in reports)
        count = counted(sum(report.count for report in reports), "document")
        views = sum(report.is_view for report in reports)
        filled = len(reports) - views
        target = first.label if filled == 1 else counted(filled, "collection")
        parts = [f"{count} into {target}"] * bool(filled) + [counted(views, "view")] * bool(views)
        notes = [reworded(note) for report in reports for note in report.notes]
        if notes and not others and reports[0].columns:
            notes.insert(0, reports[0].column_summary)
        self._queue.report_filled(first, f"Imported {', and '.join(parts)}", notes)


def _place(home: Namespace, each: ImportItem | ImportReport) -> Namespace:
    return Namespace(each.database or home.database, each.collection, home.connection)
