"""Has the workspace prepare a job's fields while its tab is open."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QObject

from mapfold.core.database import Database
from mapfold.core.mapreduce.job import Job, input_of
from mapfold.core.watch import Watch
from mapfold.gui.state.tasks import LatestTask, debounced
from mapfold.gui.tabs.job.insight.context import JobContext

_PAUSE_MS = 700


class ReadAhead(QObject):
    """It starts once typing pauses. A job that cannot be prepared fails when it is run."""

    def __init__(self, context: JobContext) -> None:
        super().__init__(context)
        self._context = context
        self._latest = LatestTask(context.state.background, self)
        self._pause = debounced(self, _PAUSE_MS, self._start)
        context.changed.connect(self._pause.start)
        self._pause.start()

    def stop(self) -> None:
        """A run needs the cores, and fills the cache as it reads."""
        self._pause.stop()
        self._latest.abandon()

    def _start(self) -> None:
        now = self._context.now
        if now and not now.job.connection:
            database = self._context.state.servers.database_of(input_of(now.job))
            self._latest.start(partial(_prepare, database, now.job))


def _prepare(database: Database, job: Job, watch: Watch) -> None:
    command = job.command()
    database.command({"prepareMapReduce": command.pop("mapReduce"), **command}, watch)
