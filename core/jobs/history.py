"""The record of runs that a workspace keeps, and of what their steps wrote."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Self

from mapfold.core.javascript.script.logins import has_login, without_passwords
from mapfold.core.javascript.source import code_digest
from mapfold.core.jobs.execution import StepDestination
from mapfold.core.jobs.pipelines.job import PipelineJob
from mapfold.core.mapreduce.job import Job
from mapfold.core.namespace import Namespace
from mapfold.core.query.pipeline.views import InputState, input_state
from mapfold.core.rejections import without_secret_key
from mapfold.core.store import catalog, format_1
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.store.models import JobRow, OutputRow, RunRow
from mapfold.core.watch import Watch

_LISTED_RUNS = 500
_RUNS_PER_SAVED_JOB = 20
_KEPT_OUTPUTS = 10_000

_FORGET_OLD_RUNS = """
    DELETE FROM run WHERE id IN (
        SELECT id FROM (
            SELECT id, author, row_number() OVER (PARTITION BY author ORDER BY id DESC) AS age
            FROM run
        )
        WHERE id <= ? AND (age > ? OR author NOT IN (
            SELECT ifnull(job ->> '$.id', '') FROM job WHERE json_valid(job)
        ))
    )
"""
# An output is needed while its rows exist, or may come back by an undo.
_FORGET_OLD_OUTPUTS = """
    DELETE FROM step_output WHERE id <= ?1 - ?2
        OR id <= ?1 - ?3 AND iif(json_valid(output), output ->> '$.after.storage', 0)
            NOT IN (SELECT id FROM collection)
"""


@dataclass(frozen=True)
class Run:
    """An entry of the history. `author` identifies the saved job, file or tab that was run.

    `counts` are those of the last step that finished.
    """

    name: str
    author: str
    text: str
    parameters: dict[str, str] = field(hash=False)
    started: datetime
    connection: str = ""
    database: str = ""
    milliseconds: float = 0
    counts: dict[str, int] = field(default_factory=dict, hash=False)
    error: str = ""


@dataclass(frozen=True)
class CollectionState:
    """One state of a collection's documents. Undoing a change brings back the one before it."""

    storage: int
    stamp: int


@dataclass(frozen=True)
class StepOutput:
    """What a step did to the collection `target`. A state of None stands for no collection.

    The step read those documents of `source` that match `query`, a shell literal. Both names are
    full ones. `code` is a digest of its functions or stages.
    """

    target: str
    source: str
    query: str
    code: str
    author: str
    before: CollectionState | None = None
    after: CollectionState | None = None

    @classmethod
    def of(cls, job: Job, destination: StepDestination, author: str) -> Self:
        is_pipeline = isinstance(job, PipelineJob)
        code = code_digest(*([job.options] if is_pipeline else [job.map, job.reduce, job.finalize]))
        return cls(str(destination.target), str(destination.source), job.query, code, author)

    def is_by_same_job(self, other: StepOutput) -> bool:
        is_same_step = (self.code, self.source) == (other.code, other.source)
        return is_same_step or self.author == other.author


class RunHistory:
    """A workspace's runs, and the states of the collections that they wrote."""

    def __init__(self, file: WorkspaceFile) -> None:
        self._file = file

    def latest(self, author: str | None = None) -> list[Run]:
        """The latest runs, or those of one job, newest first."""
        query = RunRow.select(RunRow.run).order_by(RunRow.id.desc()).limit(_LISTED_RUNS)
        with self._file.reading():
            if self._file.version == 1:
                names = {row.name for row in self._file.run(JobRow.select(JobRow.name))}
                stored = [json.loads(row.run) for row in self._file.run(query)]
                runs = [format_1.run_entry(run, run["name"] in names) for run in stored]
            else:
                query = query.where(RunRow.author == author) if author else query
                runs = [json.loads(row.run) for row in self._file.run(query)]
        return [
            Run(**{**run, "started": datetime.fromisoformat(run["started"])})
            for run in runs
            if author in (None, run["author"])
        ]

    def outputs_into(self, target: str) -> list[StepOutput]:
        """What steps wrote to the collection with this full name, newest first."""
        if self._file.is_read_only:
            return []
        query = OutputRow.select().where(OutputRow.target == target).order_by(OutputRow.id.desc())
        with self._file.reading():
            outputs = [json.loads(row.output) for row in self._file.run(query)]
        for output in outputs:
            for side in ("before", "after"):
                output[side] = output[side] and CollectionState(**output[side])
        return [StepOutput(**output) for output in outputs]

    def record(
        self, run: Run, outputs: Iterable[StepOutput] = (), watch: Watch | None = None
    ) -> None:
        """Add a run, unless the workspace is read-only."""
        if self._file.is_read_only:
            return
        parameters = {} if has_login(run.text) else run.parameters
        run = replace(run, text=without_passwords(run.text), parameters=parameters)
        run = replace(run, error=without_secret_key(run.error))
        text = json.dumps(asdict(run), default=datetime.isoformat)
        with self._file.writing(watch):
            number = self._file.run(RunRow.insert(author=run.author, run=text))
            self._file.execute(_FORGET_OLD_RUNS, (number - _LISTED_RUNS, _RUNS_PER_SAVED_JOB))
            for output in outputs:
                row = OutputRow.insert(target=output.target, output=json.dumps(asdict(output)))
                number = self._file.run(row)
                self._file.execute(_FORGET_OLD_OUTPUTS, (number, _KEPT_OUTPUTS, _LISTED_RUNS))

    def input_state(self, namespace: Namespace) -> InputState:
        return input_state(self._file, namespace)

    def state_of(self, namespace: Namespace) -> CollectionState | None:
        with self._file.reading():
            found = catalog.entry(self._file, namespace)
        return CollectionState(found.id, found.stamp) if found else None
