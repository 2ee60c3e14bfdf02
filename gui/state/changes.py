"""Runs whatever writes documents, records it for Undo, and announces what it touched."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.namespace import Namespace
from mapfold.core.remote.confirmation import ConfirmingDatabase
from mapfold.core.servers.writes import WriteTrackingDatabase
from mapfold.core.watch import Watch
from mapfold.gui.actions import Action
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.contents import Contents
from mapfold.gui.state.notifications import Notifications
from mapfold.gui.state.servers import Servers
from mapfold.gui.state.tasks import Task, Tasks
from mapfold.gui.state.undo import UndoStack, UndoStep
from mapfold.gui.widgets.banner import Remedy

T = TypeVar("T")


class ChangeRunner(QObject):
    """Runs a window's writes, to the workspace or to a server."""

    renamed = TypedSignal[Namespace, Namespace, bool]()  # Old, new, and whether that is undone.

    def __init__(
        self,
        workspace: Database,
        contents: Contents,
        servers: Servers,
        tasks: Tasks,
        notifications: Notifications,
    ) -> None:
        super().__init__(contents)
        self.undo = UndoStack(contents, tasks, notifications)
        self._workspace, self._contents, self._servers = workspace, contents, servers
        self._tasks, self._notifications = tasks, notifications
        self._running: set[Task] = set()

    @property
    def is_running(self) -> bool:
        return any(not task.has_ended for task in self._running)

    def run(
        self,
        label: str,
        work: Callable[[Database, Watch], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[Error], object] | None = None,
        *,
        owner: QObject | None = None,
        after: Task | None = None,
        connection: str = "",
        on_reversed: Callable[[bool], object] | None = None,
        on_written: Callable[[list[Namespace]], object] = lambda touched: None,
        raw_replies: bool = False,
    ) -> Task:
        """Start `work`. All that it writes, even if it then fails, is one step to undo.

        On a `connection` nothing can be undone, which the caller must have said. A write that is
        not confirmed there is an error, unless `work` wants `raw_replies` and looks for itself.
        `on_written` hears last, of the collections that it may have changed. A success that it or
        `done` posts gets an Undo button. For `on_reversed`, see `UndoStep`.
        """

        undo: Remedy | None = None

        def report(result: T) -> None:
            with self._notifications.offering(undo):
                if done:
                    done(result)

        def start(call: Callable[[Watch], T], ended: Callable[[], object]) -> Task:
            fail = failed or self._notifications.error
            task = self._tasks.start(call, report, fail, owner=owner, after=after)
            self._running.add(task)
            task.ended.connect(lambda: self._running.remove(task))
            task.ended.connect(ended)
            return task

        if connection:
            server = self._servers.named(connection)
            server.open_if_closed()
            log = WriteTrackingDatabase(server.database, connection, is_writable=server.is_writable)

            def announce() -> None:
                if log.touched:
                    self._contents.announce(log.touched)
                    server.refresh(log.touched)
                    on_written(list(log.touched))

            task = start(partial(work, log if raw_replies else ConfirmingDatabase(log)), announce)
            server.cancel_at_logout(task)
            return task

        step = UndoStep(label, self._workspace, on_reversed)
        touched: list[Namespace] | None = None

        def recorded(watch: Watch) -> T:
            nonlocal touched, undo
            try:
                return work(step.recording, watch)
            finally:
                if (touched := step.touched()) is not None:
                    undo = self.undo.button(Action.UNDO, step)

        def push() -> None:
            if touched is not None:
                self.undo.push(step)
                self._contents.announce(touched)
                self._contents.refresh()
                with self._notifications.offering(undo):
                    on_written(touched)

        return start(recorded, push)
