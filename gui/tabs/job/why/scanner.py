"""The odd values in each step's rows, found in the background after a run or a check."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from mapfold.core.causes.scan import OddValueScan, quick_scan, scan_job, scan_rows
from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.jobs.script import Script, Step
from mapfold.core.mapreduce.job import input_of
from mapfold.core.watch import Watch
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.tabs.job.insight.context import JobContext, JobSnapshot
from mapfold.gui.tabs.script.runs import FinishedStep, StepResults

_MOST_STEPS = 20


@dataclass(frozen=True)
class StepScan:
    """It is of the rows of `finished`, or else of those that a check made. It may be quick."""

    script: Script
    asked: JobSnapshot
    finished: FinishedStep | None
    scan: OddValueScan
    is_quick: bool = False


class OddValueScanner(QObject):
    changed = Signal()

    def __init__(self, context: JobContext, steps: StepResults) -> None:
        super().__init__(context)
        self._context, self._steps = context, steps
        self._found: dict[int, StepScan] = {}
        self._task = LatestTask(context.state.background, self)
        self.is_awaited = False
        steps.changed.connect(self.changed)  # Rows may have gone stale.

    @property
    def is_running(self) -> bool:
        return self._task.is_running

    @property
    def all(self) -> list[StepScan]:
        count = len(self._context.document.steps)
        return [self._found[number] for number in sorted(self._found) if number < count]

    def of(self, finished: FinishedStep | None) -> OddValueScan:
        """That of these rows. Until it is ready, only the look of a value tells."""
        found = self._found.get(finished.step.number) if finished else None
        return found.scan if found and found.finished is finished else OddValueScan()

    def is_stale(self, found: StepScan) -> bool:
        if found.finished:
            is_old = bool(self._steps.staleness(found.asked.step.number))
        else:
            is_old = self._context.snapshot_of(found.asked.step) != found.asked
        return is_old or found.script != self._context.document.script

    def stop(self) -> None:
        self._task.cancel()

    def forget(self) -> None:
        self._task.abandon()
        self._found.clear()
        self.changed.emit()

    def scan_results(self) -> None:
        """A server's input is read again only when the user asks, so its rows get a quick scan."""
        self._start(list(self._work(is_check=False)), is_awaited=False)

    def scan_for_check(self) -> None:
        self._start(list(self._work(is_check=True)), is_awaited=True)

    def _work(self, *, is_check: bool) -> Iterator[Callable[[Watch], StepScan | None]]:
        document = self._context.document
        for step in document.steps[:_MOST_STEPS]:
            found, finished = self._found.get(step.number), self._steps.of(step.number)
            if found and not found.is_quick and not self.is_stale(found):
                continue
            is_current = finished and finished.script == document.script
            rows = finished if is_current and not self._steps.staleness(step.number) else None
            rows = rows if is_check else finished
            if rows or is_check:
                step, script = (rows.step, rows.script) if rows else (step, document.script)
                database = self._context.state.servers.database_of(input_of(step.job))
                subject = StepScan(script, self._context.snapshot_of(step), rows, OddValueScan())
                may_read = is_check or not step.job.connection
                yield partial(_scanned, subject, database, list(document.steps), may_read)

    def _start(self, work: list[Callable[[Watch], StepScan | None]], *, is_awaited: bool) -> None:
        self.is_awaited = is_awaited
        task = self._task.start(lambda watch: [each(watch) for each in work], self._take, _ignore)
        task.ended.connect(self.changed)
        self.changed.emit()

    def _take(self, scans: list[StepScan | None]) -> None:
        self._found |= {each.asked.step.number: each for each in scans if each}


def _scanned(
    subject: StepScan, database: Database, steps: list[Step], may_read: bool, watch: Watch
) -> StepScan | None:
    """A job's failures are for its run and its check to report."""
    step, finished = subject.asked.step, subject.finished
    with suppress(Error):
        if not finished:
            return replace(subject, scan=scan_job(database, step, steps, watch))
        if may_read:
            with closing(finished.outcome.rows.documents(None, watch)) as rows:
                return replace(subject, scan=scan_rows(database, step, steps, rows, watch))
    watch.check()
    if finished:
        with suppress(Error), closing(finished.outcome.rows.documents(None, watch)) as rows:
            return replace(subject, scan=quick_scan(step, rows, watch), is_quick=True)
    return None


def _ignore(error: Error) -> None:
    """Only Stop ends the task early."""
