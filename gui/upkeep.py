"""Backing up, checking and compacting the workspace, and clearing its history."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QMainWindow

from mapfold.core.values.types import Document
from mapfold.core.wording import counted
from mapfold.gui.actions import Action, Offers
from mapfold.gui.console.panel import Console
from mapfold.gui.state.catalog import Catalog
from mapfold.gui.transfer.queue import TransferQueue
from mapfold.gui.widgets import dialogs, file_dialogs
from mapfold.gui.widgets.banner import Banner


class Upkeep:
    def __init__(
        self,
        catalog: Catalog,
        queue: TransferQueue,
        console: Console,
        banner: Banner,
        window: QMainWindow,
    ) -> None:
        self._catalog = catalog
        self._console = console
        self._workspace = catalog.workspace
        self._name = catalog.workspace.path.name
        self._queue = queue
        self._banner = banner
        self._window = window

    def offers(self) -> Offers:
        offers = {Action.BACK_UP: self._ask_where, Action.CHECK_INTEGRITY: self._check}
        writing = {Action.COMPACT: self._compact, Action.CLEAR_HISTORY: self._ask_to_clear}
        return offers if self._workspace.is_read_only else offers | writing

    def _ask_where(self) -> None:
        name = f"{self._workspace.path.stem} {datetime.now().astimezone():%Y-%m-%d %H.%M}"
        kinds = {"mapfold": "Workspaces"}
        file_dialogs.ask_export(self._window, "Back up workspace", name, kinds, self._back_up)

    def _back_up(self, path: Path, suffix: str) -> None:
        def done(reply: Document) -> None:
            saved = f"Backed up to {path} ({_size(reply['size'])})."
            self._banner.show_note(f"{saved} To go back to it, open it as a workspace.")

        # The file dialog has asked about a file that exists.
        self._start("Backing up", {"backup": str(path), "overwrite": path.exists()}, done)

    def _check(self) -> None:
        def done(reply: Document) -> None:
            if reply["valid"]:
                documents = counted(reply["nrecords"], "document")
                checked = f"{documents} in {counted(reply['nCollections'], 'collection')}"
                self._banner.show_note(f"No damage found in {self._name}: checked {checked}.")
            else:
                heading = f"Found {counted(len(reply['errors']), 'problem')} in {self._name}."
                self._banner.show_error("\n• ".join([heading, *reply["errors"]]))

        self._start("Checking", {"validate": 1}, done)

    def _compact(self) -> None:
        def done(reply: Document) -> None:
            freed, size = reply["bytesFreed"], _size(reply["size"])
            lines = [
                f"Freed {_size(freed)}: {self._name} now takes {size}."
                if freed
                else f"There was nothing to free: {self._name} takes {size}."
            ]
            if reply["isPending"]:
                lines.append("The file shrinks once the tasks that are reading it have ended.")
            if reply["holdsUndo"]:
                lines.append("Undo still works. To free its space too, reopen and compact again.")
            self._banner.show_note(" ".join(lines))

        self._start("Compacting", {"compact": 1}, done)

    def _ask_to_clear(self) -> None:
        question = (
            f"Clear the history of {self._name}? Every run, with its code, and all that was "
            "entered in the console will be forgotten. Collections and saved jobs stay."
        )
        # After a refresh, no input is still waiting to be recorded.
        clear = partial(self._catalog.refresh, self._clear_history)
        dialogs.confirm(self._window, question, "Clear history", clear)

    def _clear_history(self) -> None:
        if conversation := self._console.conversation:
            conversation.terminal._set_history([])  # qtconsole has no public way.
        self._queue.add(
            "Clearing the history…",
            lambda _, watch: self._workspace.clear_history(watch),
            lambda _: self._banner.show_note(f"Cleared the history of {self._name}."),
            self._banner.show_error,
        ).ended.connect(self._catalog.refresh)

    def _start(self, verb: str, command: Document, done: Callable[[Document], None]) -> None:
        self._banner.hide()
        self._window.statusBar().clearMessage()
        self._queue.add(
            f"{verb} {self._name}…",
            lambda _, watch: self._workspace.database.command(command, watch),
            done,
            self._banner.show_error,
        )


def _size(count: int) -> str:
    return QLocale().formattedDataSize(int(count), 1, QLocale.DataSizeFormat.DataSizeSIFormat)
