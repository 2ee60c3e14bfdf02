"""What a job's output would do to documents that the user may want to keep."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from mapfold.core.browsing.sources import Query
from mapfold.core.command_options import Options
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.mapreduce.job import Job
from mapfold.core.mapreduce.request import OutOption
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.wording import counted
from mapfold.core.workspace import Edition, Run, Workspace
from mapfold.gui.connections.marks import finality
from mapfold.gui.tabs.job.run import input_of

_EFFECTS = {
    "replace": ("Replace", "Its {} will be replaced by the result."),
    "merge": ("Merge", "Any of its {} that has a row's key will be overwritten."),
    "reduce": ("Reduce", "Any of its {} that has a row's key will be reduced with that row."),
}


@dataclass(frozen=True)
class Target:
    mode: str
    namespace: Namespace

    @property
    def full_name(self) -> str:
        return f"{self.namespace.database}.{self.namespace.collection}"

    def edition(self, workspace: Workspace) -> Edition | None:
        return workspace.edition(self.namespace.database, self.namespace.collection)


@dataclass(frozen=True)
class Objection:
    question: str
    verb: str


def target_of(job: Job, database: Database) -> Target | None:
    """Read from the command, since a job's options may have the last word on `out`."""
    command = job.command()
    options = Options("mapReduce", command, command)
    if options.value("out", None) is None:  # The collection is a new one, with a name of its own.
        return None
    if not (
        output := OutOption.parse(command["out"]).resolve(
            options.text("$db", database.default_database)
        )
    ):
        return None
    return Target(
        output.mode, Namespace(output.target.database, output.target.collection, job.connection)
    )


def objection_on_server(database: Database, job: Job, watch: Watch) -> Objection | None:
    """Nothing tells who made a server's collection, so every write to one is asked about."""
    if not (target := target_of(job, database)):
        return None
    name, (verb, effect) = target.namespace, _EFFECTS[target.mode]
    try:
        size = Query(database, name).count(watch)
    except Error as error:
        if error.code != ErrorCode.Unauthorized:
            raise
        size = None
    if size == 0:
        return Objection(
            f"The rows will be written to “{name.label}”. {finality(job.connection)}", "Write"
        )
    held = "documents" if size is None else counted(size, "document")
    reason = "is this job's own input" if name == input_of(job) else "exists"
    question = f"“{name.label}” {reason}. {effect.format(held)} {finality(job.connection)}"
    return Objection(question, verb)


def objection_to(
    workspace: Workspace, job: Job, is_own: Callable[[Run], bool], watch: Watch
) -> Objection | None:
    target = target_of(job, workspace.database)
    if not target or not (edition := target.edition(workspace)):
        return None
    name = target.namespace
    if not (size := Query(workspace.database, name).count(watch)):
        return None
    makers = list(_makers(workspace.runs_into(target.full_name), edition))
    if target.mode == "reduce" and (repeats := _repeats(workspace, job, makers, watch)):
        return Objection(
            f"“{name.label}” already holds the result of a run whose query matches {repeats:,} of "
            f"these documents in “{input_of(job).label}”. "
            "Reducing them into it again counts them twice.",
            "Reduce again",
        )
    if target.mode == "reduce" and (lost := _lost_input(workspace, makers)):
        return Objection(
            f"“{name.label}” holds the result of a run on “{lost.label}”, which has since been "
            "renamed or dropped. Any of its documents that this run reads again will count twice.",
            "Reduce",
        )
    if name == input_of(job):
        reason = "is this job's own input"
    elif not any(map(is_own, makers)):
        reason = "was not made by this job"
    elif target.mode == "replace" and not (is_own(makers[0]) and _left(makers[0], edition)):
        reason = "has changed since this job made it"
    elif target.mode == "reduce" and not _left(makers[0], edition):
        reason = "has changed since the last run here, and may hold these documents already"
    else:
        return None
    verb, effect = _EFFECTS[target.mode]
    return Objection(f"“{name.label}” {reason}. {effect.format(counted(size, 'document'))}", verb)


def _left(run: Run, edition: Edition) -> bool:
    return run.output is not None and run.output.after == edition


def _makers(runs: list[Run], edition: Edition) -> Iterator[Run]:
    """The runs whose rows this edition holds: not those undone, replaced or dropped since."""
    for run in runs:
        assert run.output
        after = run.output.after
        if after and after.storage == edition.storage and after.stamp <= edition.stamp:
            yield run
            if run.output.before is None:
                return
            edition = run.output.before


def _lost_input(workspace: Workspace, makers: list[Run]) -> Namespace | None:
    """The input of one of these runs, if no collection has its name now."""
    sources = dict.fromkeys(input_of(run.job) for run in makers)
    return next((s for s in sources if not workspace.edition(s.database, s.collection)), None)


def _repeats(workspace: Workspace, job: Job, makers: list[Run], watch: Watch) -> int:
    source = input_of(job)
    earlier = {run.job.query: run for run in makers if input_of(run.job) == source}
    if not earlier:
        return 0
    read_before = {"$or": [run.job.document("query") for run in earlier.values()]}
    both: Document = {"$and": [job.document("query"), read_before]}
    return Query(workspace.database, source, both).count(watch)
