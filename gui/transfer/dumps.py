"""A database, or all those of the workspace or a server, into a folder for mongorestore."""

from __future__ import annotations

import re
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from mapfold.core.wording import unused_name
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.transfer.queue import TransferQueue
from mapfold.gui.widgets import file_dialogs


class Dumps:
    def __init__(self, state: WindowState, queue: TransferQueue, window: QWidget) -> None:
        self._state, self._queue, self._window = state, queue, window

    def enabled_actions(self, place: Namespace) -> Handlers:
        """`place` is a database or, if it names none, the whole workspace or server."""
        return {Action.DUMP: partial(self._ask, place)}

    def _ask(self, place: Namespace) -> None:
        name = place.database or place.connection or self._state.workspace.path.stem
        start = partial(self._start, place, name)
        file_dialogs.ask_folder(self._window, f"Dump {name} into a folder", start)

    def _start(self, place: Namespace, name: str, chosen: list[Path]) -> None:
        """The dump gets a new folder in the chosen one, so it replaces nothing."""
        from mapfold.core.transfer.dumping import DumpReport, dump_databases

        db, notifications = self._state.servers.database_of(place), self._state.notifications
        stem = re.sub(r"[^\w-]+", "_", f"dump-{name}-{date.today()}")

        def work(_: object, watch: Watch) -> tuple[Path, DumpReport]:
            taken = {each.name for each in chosen[0].glob("*")}
            folder = chosen[0] / unused_name(stem, taken, "_")
            return folder, dump_databases(db, folder, place.database or None, watch)

        def done(result: tuple[Path, DumpReport]) -> None:
            folder, report = result
            notifications.success(f"Dumped {report.summary} to {folder.name}", report.notes)

        self._queue.add(f"Dumping {name}…", work, done, notifications.error)
