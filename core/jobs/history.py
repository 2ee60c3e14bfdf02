"""The record of runs that a workspace keeps."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from mapfold.core.mapreduce.job import Job
from mapfold.core.namespace import Namespace
from mapfold.core.store import catalog
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.store.models import RunRow
from mapfold.core.watch import Watch

_LISTED_RUNS = 500
_KEPT_WRITING_RUNS = 10_000

# An older run is needed while its rows exist, to warn before they are counted twice.
_FORGET_OLD_RUNS = """
    DELETE FROM run WHERE id <= ? AND id NOT IN (
        SELECT id FROM run
        WHERE iif(json_valid(run), run ->> '$.output.after.storage', NULL)
            IN (SELECT id FROM collection)
        ORDER BY id DESC LIMIT ?
    )
"""


@dataclass(frozen=True)
class CollectionState:
    """One state of a collection's documents. Undoing a change brings back the one before it."""

    storage: int
    stamp: int


@dataclass(frozen=True)
class OutputChange:
    """What a run did to the collection `target`, a full name. None stands for no collection."""

    target: str
    before: CollectionState | None
    after: CollectionState | None


@dataclass(frozen=True)
class Run:
    """An entry of the history. `author` identifies the tab or file that the job came from."""

    name: str
    job: Job
    started: datetime
    milliseconds: float
    counts: dict[str, int] = field(default_factory=dict, hash=False)  # Empty after an error.
    error: str = ""
    author: str = ""
    output: OutputChange | None = None


class RunHistory:
    """A workspace's runs, and the states of the collections that they wrote."""

    def __init__(self, file: WorkspaceFile) -> None:
        self._file = file

    def latest(self) -> list[Run]:
        """The latest runs, newest first."""
        return self._read(RunRow.select().limit(_LISTED_RUNS))

    def runs_into(self, target: str) -> list[Run]:
        """The kept runs that wrote to the collection with this full name, newest first."""
        return self._read(RunRow.select().where(RunRow.target == target))

    def record(self, run: Run, watch: Watch | None = None) -> None:
        """Add a run, unless the workspace is read-only."""
        if self._file.is_read_only:
            return
        text = json.dumps(asdict(run), default=datetime.isoformat)
        with self._file.writing(watch):
            target = run.output.target if run.output else ""
            number = self._file.run(RunRow.insert(target=target, run=text))
            self._file.execute(_FORGET_OLD_RUNS, (number - _LISTED_RUNS, _KEPT_WRITING_RUNS))

    def state_of(self, namespace: Namespace) -> CollectionState | None:
        with self._file.reading():
            found = catalog.find(self._file, namespace)
        return CollectionState(found.id, found.stamp) if found else None

    def _read(self, query: Any) -> list[Run]:
        with self._file.reading():
            rows = list(self._file.run(query.order_by(RunRow.id.desc())))
            return [_read_run(**json.loads(row.run)) for row in rows]


def _read_run(job: Any, started: str, output: Any, **plain: Any) -> Run:
    if output:
        states = (output[side] and CollectionState(**output[side]) for side in ("before", "after"))
        output = OutputChange(output["target"], *states)
    return Run(job=Job(**job), started=datetime.fromisoformat(started), output=output, **plain)
