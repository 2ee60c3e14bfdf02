"""Backing up, checking and compacting the workspace, and clearing its history."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mapfold.core.values.types import Document
from mapfold.core.wording import counted
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.console.panel import Console
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.transfer.queue import TransferQueue
from mapfold.gui.widgets import dialogs, file_dialogs
from mapfold.gui.widgets.text import byte_size


class MaintenanceActions:
    def __init__(
        self, state: WindowState, queue: TransferQueue, console: Console, window: QWidget
    ) -> None:
        self._contents, self._notify = state.contents, state.notifications
        self._workspace, self._name = state.workspace, state.workspace.path.name
        self._queue, self._console, self._window = queue, console, window

    def enabled_actions(self) -> Handlers:
        handlers = {Action.BACK_UP: self._ask_where, Action.CHECK_INTEGRITY: self._check}
        writing = {Action.COMPACT: self._compact, Action.CLEAR_HISTORY: self._ask_to_clear}
        return handlers if self._workspace.is_read_only else handlers | writing

    def _ask_where(self) -> None:
        name = f"{self._workspace.path.stem} {datetime.now().astimezone():%Y-%m-%d %H.%M}"
        kinds = {"mapfold": "Workspaces"}
        file_dialogs.ask_export(self._window, "Back up workspace", name, kinds, self._back_up)

    def _back_up(self, path: Path, suffix: str) -> None:
        def done(reply: Document) -> None:
            saved = f"Backed up to {path} ({byte_size(reply['size'])})."
            self._notify.note(f"{saved} To go back to it, open it as a workspace.")

        # The file dialog has asked about a file that exists.
        self._start("Backing up", {"backup": str(path), "overwrite": path.exists()}, done)

    def _check(self) -> None:
        def done(reply: Document) -> None:
            if reply["valid"]:
                documents = counted(reply["nrecords"], "document")
                checked = f"{documents} in {counted(reply['nCollections'], 'collection')}"
                self._notify.note(f"No damage found in {self._name}: checked {checked}.")
            else:
                heading = f"Found {counted(len(reply['errors']), 'problem')} in {self._name}."
                self._notify.error("\n• ".join([heading, *reply["errors"]]))

        self._start("Checking", {"validate": 1}, done)

    def _compact(self) -> None:
        def done(reply: Document) -> None:
            freed, size = reply["bytesFreed"], byte_size(reply["size"])
            lines = [
                f"Freed {byte_size(freed)}: {self._name} now takes {size}."
                if freed
                else f"There was nothing to free: {self._name} takes {size}."
            ]
            if reply["isPending"]:
                lines.append("The file shrinks once the tasks that are reading it have ended.")
            if reply["holdsUndo"]:
                lines.append("Undo still works. To free its space too, reopen and compact again.")
            self._notify.note(" ".join(lines))

        self._start("Compacting", {"compact": 1}, done)

    def _ask_to_clear(self) -> None:
        question = (
            f"Clear the history of {self._name}? Every run, with its code, the recent queries "
            "and all that was entered in the console will be forgotten. Collections, saved jobs "
            "and saved queries stay."
        )
        # After a refresh, no input is still waiting to be recorded.
        clear = partial(self._contents.refresh, self._clear_history)
        dialogs.confirm(self._window, question, "Clear history", clear)

    def _clear_history(self) -> None:
        self._console.clear_history()
        self._queue.add(
            "Clearing the history…",
            lambda _, watch: self._workspace.clear_history(watch),
            lambda _: self._notify.note(f"Cleared the history of {self._name}."),
            self._notify.error,
        ).ended.connect(self._contents.refresh)

    def _start(self, verb: str, command: Document, done: Callable[[Document], None]) -> None:
        self._notify.clear()
        self._queue.add(
            f"{verb} {self._name}…",
            lambda _, watch: self._workspace.database.command(command, watch),
            done,
            self._notify.error,
        )
