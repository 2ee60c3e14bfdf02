"""What the workspace holds, as last read. Changes go through here, so that every panel hears."""

from __future__ import annotations

from collections.abc import Callable, Container
from itertools import count
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.mapreduce.job import Job
from mapfold.core.watch import Watch
from mapfold.core.workspace import Run, Workspace
from mapfold.gui.documents.sources import Namespace, Query
from mapfold.gui.tasks import Task, Tasks
from mapfold.gui.undo import Change, UndoStack

_Contents = tuple[dict[Namespace, int], dict[str, Job], list[Run]]
T = TypeVar("T")


class Catalog(QObject):
    changed = Signal()
    written = Signal(object)  # A namespace whose documents have changed.
    failed = Signal(object)

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace = workspace
        self.database = workspace.database
        self.tasks = Tasks(self)
        self.background = Tasks(self)  # Work that nobody asked for, or waits for.
        self.collections: dict[Namespace, int] = {}
        self.jobs: dict[str, Job] = {}
        self.promised: list[str] = []  # The collections that imports are about to fill.
        self.history: list[Run] = []
        self.undo = UndoStack(self)
        self._latest: Task | None = None
        self._performing: set[Task] = set()

    @property
    def is_performing(self) -> bool:
        """Whether closing would cancel something that `perform` has started."""
        return any(not task.has_ended for task in self._performing)

    @property
    def sizes(self) -> dict[str, int]:
        """The default database's collections, with those that are promised."""
        stored = {name.collection: n for name, n in self.collections.items() if name.is_default}
        return dict.fromkeys(self.promised, 0) | stored

    def refresh(self, then: Callable[[], object] | None = None) -> None:
        self.change(lambda: None, then)

    def announce(self, written: list[Namespace]) -> None:
        for namespace in written:
            self.written.emit(namespace)
        self.refresh()

    def perform(
        self,
        label: str,
        work: Callable[[Database, Watch], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[Error], object] | None = None,
        *,
        owner: QObject | None = None,
        after: Task | None = None,
    ) -> Task:
        """Start `work`. All that it writes, even if it then fails, is one step to undo."""
        change = Change(label, self.database)
        touched: list[Namespace] | None = None

        def recorded(watch: Watch) -> T:
            nonlocal touched
            try:
                return work(change.recording, watch)
            finally:
                touched = change.touched()

        def ended() -> None:
            self._performing.remove(task)
            if touched is not None:
                self.undo.push(change)
                self.announce(touched)

        task = self.tasks.start(recorded, done, failed or self._fail, owner=owner, after=after)
        self._performing.add(task)
        task.ended.connect(ended)
        return task

    def change(self, write: Callable[[], object], then: Callable[[], object] | None = None) -> None:
        """Write after all earlier changes, even if the window closes, and read the contents."""

        def work(watch: Watch) -> _Contents:
            write()
            return (
                _collections(self.database, watch),
                self.workspace.jobs(),
                self.workspace.history(),
            )

        def done(contents: _Contents) -> None:
            self.collections, self.jobs, self.history = contents
            if then:
                then()
            self.changed.emit()

        self._latest = self.tasks.start(work, done, self._fail, after=self._latest)

    def _fail(self, error: Error) -> None:
        self.failed.emit(error)


def unused_name(name: str, taken: Container[str], joiner: str = " ") -> str:
    """`name`, or else `name` with the first number that makes it new."""
    candidates = (f"{name}{joiner}{number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if candidate not in taken)


def _collections(database: Database, watch: Watch) -> dict[Namespace, int]:
    namespaces = []
    for entry in database.command({"listDatabases": 1, "nameOnly": True}, watch)["databases"]:
        reply = database.use(entry["name"]).command({"listCollections": 1}, watch)
        namespaces += [Namespace(entry["name"], found["name"]) for found in database.rows(reply)]
    namespaces.sort(key=lambda name: (not name.is_default, name.database, name.collection.lower()))
    return {namespace: Query(database, namespace).count(watch) for namespace in namespaces}
