"""What the workspace holds, as last read. Changes go through here, so that every panel hears."""

from __future__ import annotations

from collections.abc import Callable, Container
from itertools import count

from PySide6.QtCore import QObject, Signal

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.mapreduce.job import Job
from mapfold.core.watch import Watch
from mapfold.core.workspace import Workspace
from mapfold.gui.documents.sources import Namespace, Query
from mapfold.gui.tasks import Task, Tasks

_Contents = tuple[dict[Namespace, int], dict[str, Job]]


class Catalog(QObject):
    changed = Signal()
    written = Signal(object)  # A namespace whose documents have changed.
    failed = Signal(object)

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace = workspace
        self.database = workspace.database
        self.tasks = Tasks(self)
        self.collections: dict[Namespace, int] = {}
        self.jobs: dict[str, Job] = {}
        self.promised: list[str] = []  # The collections that imports are about to fill.
        self._latest: Task | None = None

    @property
    def sizes(self) -> dict[str, int]:
        """The default database's collections, with those that are promised."""
        stored = {name.collection: n for name, n in self.collections.items() if name.is_default}
        return dict.fromkeys(self.promised, 0) | stored

    def refresh(self, then: Callable[[], object] | None = None) -> None:
        self.change(lambda: None, then)

    def note_written(self, namespace: Namespace, then: Callable[[], object] | None = None) -> None:
        self.written.emit(namespace)
        self.refresh(then)

    def change(self, write: Callable[[], object], then: Callable[[], object] | None = None) -> None:
        """Write after all earlier changes, even if the window closes, and read the contents."""

        def work(watch: Watch) -> _Contents:
            write()
            return _collections(self.database, watch), self.workspace.jobs()

        def done(contents: _Contents) -> None:
            self.collections, self.jobs = contents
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
