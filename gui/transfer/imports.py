"""Files, folders and pasted text, each through its dialog and into a collection."""

from __future__ import annotations

import tempfile
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication, QWidget

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import DEFAULT_DATABASE, Namespace
from mapfold.core.transfer.importing import (
    ImportReport,
    collection_name,
    import_paths,
)
from mapfold.core.transfer.readers.formats import IMPORT_SUFFIXES
from mapfold.core.watch import Watch
from mapfold.core.wording import counted
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.state.tasks import Task
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.transfer.advice import reworded
from mapfold.gui.transfer.dialog import ImportDialog, PendingImport
from mapfold.gui.transfer.dump import Dump, read_dump
from mapfold.gui.transfer.queue import TransferQueue
from mapfold.gui.widgets import dialogs, file_dialogs


class Imports:
    def __init__(self, state: WindowState, queue: TransferQueue, window: QWidget) -> None:
        self._state, self._fail = state, state.notifications.error
        self._queue = queue
        self._window = window
        self._waiting: deque[PendingImport] = deque()
        self._asking: set[ImportDialog] = set()
        self._pastes: list[tempfile.TemporaryDirectory[str]] = []

    def enabled_actions(self) -> Handlers:
        kinds = f"Data ({' '.join(f'*{suffix}' for suffix in IMPORT_SUFFIXES)})"
        return {
            Action.IMPORT: partial(
                file_dialogs.ask_files, self._window, "Import data", kinds, self.add_files
            ),
            Action.IMPORT_DUMP: partial(
                file_dialogs.ask_folder, self._window, "Import a mongodump folder", self.add_files
            ),
            Action.IMPORT_PASTED: self._paste,
        }

    def add_files(self, paths: list[Path]) -> None:
        folders = [path for path in paths if path.is_dir()]
        for folder in folders:
            self._state.tasks.start(partial(read_dump, folder), self._ask_about_dump, self._fail)
        self._add(PendingImport(p, collection_name(p), {}) for p in paths if p not in folders)

    def _add(self, files: Iterable[PendingImport]) -> None:
        self._waiting += files
        self._ask_about_next()

    def close(self) -> None:
        for folder in self._pastes:
            folder.cleanup()

    def _paste(self) -> None:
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
            try:
                self._pastes.append(folder := tempfile.TemporaryDirectory(prefix="mapfold-"))
                (path := Path(folder.name, "Pasted text")).write_bytes(text.encode())
            except OSError as error:
                message = f"cannot hold the pasted text: {error.strerror}"
                raise Error(ErrorCode.FileStreamFailed, message) from None
            return PendingImport(path, "pasted", given)

        self._state.tasks.start(save, lambda saved: self._add([saved]), self._fail)

    def _ask_about_dump(self, dump: Dump) -> None:
        def load(drop: bool) -> None:
            def fail(error: Error) -> None:
                self._fail(f"{reworded(error.message)}. Choose “Review each” for more options.")

            work = partial(import_paths, paths=[dump.folder], drop=drop)
            self._enqueue(
                dump.folder, Namespace(DEFAULT_DATABASE, ""), list(dump.files), work, fail
            )

        files = [PendingImport(path, name, {}) for name, path in dump.files.items()]
        review = {"Review each": partial(self._add, files)}
        answers = {"Import": partial(load, False), **review}
        if taken := [name for name in dump.files if name in self._state.contents.sizes]:
            answers = {
                **review,
                "Add to existing": partial(load, False),
                "Replace existing": partial(load, True),
            }
        dialogs.ask(self._window, dump.question(taken), answers)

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
        if answer == ImportDialog.DialogCode.Accepted:
            self._start(dialog)
        else:
            dialog.deleteLater()
        if answer == ImportDialog.DialogCode.Rejected:
            self._waiting.clear()
        self._ask_about_next()

    def _start(self, dialog: ImportDialog) -> None:
        """The dialog waits out of sight, and comes back as it was if the import is refused."""
        path, name = dialog.pending.path, dialog.destination.collection
        read = partial(import_paths, paths=[path], collection=name)
        work = partial(read, drop=dialog.destination.drops, options=dialog.options)

        def refused(error: Error) -> None:
            self._ask(dialog)
            dialog.show_error(error)

        def ended() -> None:
            if dialog not in self._asking:
                dialog.deleteLater()

        self._enqueue(path, dialog.destination.home, [name], work, refused).ended.connect(ended)

    def _enqueue(
        self,
        path: Path,
        home: Namespace,
        names: list[str],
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
            [home.beside(name) for name in names],
        )

    def _report(self, home: Namespace, reports: list[ImportReport]) -> None:
        first, *others = (home.beside(report.collection) for report in reports)
        count = counted(sum(report.count for report in reports), "document")
        target = counted(len(reports), "collection") if others else first.label
        notes = [reworded(note) for report in reports for note in report.notes]
        self._queue.report_filled(first, f"Imported {count} into {target}", notes)
