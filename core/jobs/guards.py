"""Warnings that a run would overwrite documents, or count its input twice."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from msgspec import Struct

from mapfold.core.browsing.sources import Query
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.literal import parse_document
from mapfold.core.jobs.execution import StepDestination
from mapfold.core.jobs.history import CollectionState, RunHistory, StepOutput
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from mapfold.core.wording import counted

_OWN_INPUT = "is this job's own input"
_EFFECTS = {
    "replace": "Its {documents} {be} replaced by the result.",
    "merge": "It holds {documents}, and any with a row's key {be} overwritten.",
    "reduce": "It holds {documents}, and any with a row's key {be} reduced with that row.",
}


class OverwriteWarning(Struct, frozen=True):
    """A `finding` about a run's output collection, and the `verb` for going on all the same.

    `effect` says what the run will do, for asking first, and `result` what it did, for afterwards.
    """

    finding: str
    verb: str
    effect: str = ""
    result: str = ""


def warning_on_server(
    destination: StepDestination, database: Database, connection: str, watch: Watch
) -> OverwriteWarning | None:
    """Nothing tells who made a server's collection, so every write to one gets a warning."""
    if not (target := destination.target):
        return None
    name = replace(target, connection=connection).label
    try:
        size = Query(database, target).count(watch)
    except Error as error:
        if error.code != ErrorCode.Unauthorized:
            raise
        size = None
    if size == 0 or destination.mode == "insert":
        return OverwriteWarning(f"The rows will be written to “{name}”.", "Write")
    reason = _OWN_INPUT if target == destination.source else "exists"
    return _overwriting(destination, name, reason, size)


def warning_in_workspace(
    destination: StepDestination,
    step: StepOutput,
    unrecorded: list[StepOutput],
    database: Database,
    history: RunHistory,
    watch: Watch,
) -> OverwriteWarning | None:
    """`step` is what is about to be written, and `unrecorded` what its run has, newest first."""
    source, _, target, mode = destination
    if not target or mode == "insert":
        return None
    try:
        if not (state := history.state_of(target)):
            return None
        if not (size := Query(database, target).count(watch)):
            return None
        writers = list(_writers([*unrecorded, *history.outputs_into(str(target))], state))
        if mode == "reduce":
            repeats = _repeats(database, destination, writers, watch)
            if warning := _counting_twice(source, target, repeats, writers, history):
                return warning
    except Error as error:  # Such as from an earlier query's `$where`. The run itself may be sound.
        watch.check()
        reason = f"may hold other rows, but mapfold cannot tell ({error})"
        return _overwriting(destination, target.label, reason, None)
    is_own = step.is_by_same_job
    if target == source:
        reason = _OWN_INPUT
    elif not any(map(is_own, writers)):
        reason = "was not made by this job"
    elif mode == "replace" and not (is_own(writers[0]) and writers[0].after == state):
        reason = "has changed since this job made it"
    elif mode == "reduce" and writers[0].after != state:
        reason = "has changed since the last run here, and may hold these documents already"
    else:
        return None
    return _overwriting(destination, target.label, reason, size)


def _counting_twice(
    source: Namespace,
    target: Namespace,
    repeats: int,
    earlier: list[StepOutput],
    history: RunHistory,
) -> OverwriteWarning | None:
    if repeats:
        return OverwriteWarning(
            f"“{target.label}” already holds the result of a run whose query matches "
            f"{repeats:,} of these documents in “{source.label}”.",
            "Reduce again",
            "Reducing them into it again counts them twice.",
            "They are now counted twice.",
        )
    for read in dict.fromkeys(Namespace.parse(each.source) for each in earlier):
        if not history.state_of(read):
            return OverwriteWarning(
                f"“{target.label}” holds the result of a run on “{read.label}”, which has "
                "since been renamed or dropped.",
                "Reduce",
                "Any of its documents that this run reads again will count twice.",
                "Any of its documents that this run read again now count twice.",
            )
    return None


def _overwriting(
    destination: StepDestination, name: str, reason: str, size: int | None
) -> OverwriteWarning:
    mode, held = destination.mode, "documents" if size is None else counted(size, "document")
    was = "were" if mode == "replace" and size != 1 else "was"
    effect, result = (_EFFECTS[mode].format(documents=held, be=be) for be in ("will be", was))
    return OverwriteWarning(f"“{name}” {reason}.", mode.title(), effect, result)


def _writers(outputs: list[StepOutput], state: CollectionState) -> Iterator[StepOutput]:
    """The steps whose rows are in this state: not those undone, replaced or dropped since."""
    for output in outputs:
        after = output.after
        if after and after.storage == state.storage and after.stamp <= state.stamp:
            yield output
            if output.before is None:
                return
            state = output.before


def _repeats(
    database: Database, new: StepDestination, earlier: list[StepOutput], watch: Watch
) -> int:
    """How many documents of the new input an earlier step's query matches too."""
    queries = {each.query for each in earlier if each.source == str(new.source)}
    if not queries:
        return 0
    both = {"$and": [new.query, {"$or": list(map(parse_document, queries))}]}
    return Query(database, new.source, both).count(watch)
