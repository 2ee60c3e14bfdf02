"""A run, as the process that supervises its workers sees it."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from time import perf_counter

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.js.source import check_function
from mapfold.core.js.workers import Worker
from mapfold.core.mapreduce.planning import plan_run
from mapfold.core.mapreduce.session import KEYS_PER_STEP, Session
from mapfold.core.mapreduce.sources import Source
from mapfold.core.mapreduce.task import Functions, Plan, Tally
from mapfold.core.query.writer import Entry
from mapfold.core.watch import Watch


@dataclass(frozen=True)
class Results:
    """The finished rows, still in their worker. They can be taken once."""

    plan: Plan
    tally: Tally
    worker: Worker
    watch: Watch

    def texts(self) -> Iterator[str]:
        """Arrays of rows, as stored text."""
        return (self.worker.call("rows", start) for start in self._steps())

    def entries(self) -> Iterator[list[Entry]]:
        return (self.worker.call("entries", start) for start in self._steps())

    def reduced_with(self, pairs: list[tuple[str, str]]) -> list[Entry]:
        entries: list[Entry] = self.worker.call("reduce_with_stored", pairs) if pairs else []
        return entries

    def _steps(self) -> Iterator[int]:
        for start in range(0, self.tally.keys, KEYS_PER_STEP):
            self.watch.progress("write", start, self.tally.keys)
            yield start


class _Replan(Exception):
    def __init__(self, plan: Plan) -> None:
        self.plan = plan


@contextmanager
def running(
    functions: Functions, source: Source, watch: Watch, plan: Plan | None = None
) -> Iterator[Results]:
    """Map, reduce and finalize, by the best plan unless one is given."""
    for stage in ("map", "reduce", "finalize"):
        if (text := getattr(functions, stage)) is not None:
            check_function(stage, text)
    plan = plan or plan_run(functions, source)
    while True:
        with ExitStack() as stack:
            start = functools.partial(Worker, watch, Session, functions, plan)
            workers = [stack.enter_context(start()) for _ in range(plan.workers)]
            try:
                results = _run(workers, plan, functions, source, watch)
            except _Replan as change:
                plan = change.plan
                continue
            yield results
            return


def _run(
    workers: list[Worker],
    plan: Plan,
    functions: Functions,
    source: Source,
    watch: Watch,
) -> Results:
    try:
        tally = _map(workers, plan, source, watch)
        _reduce(workers[0], tally, functions, watch)
    except Error as error:
        if error.code == ErrorCode.ExceededMemoryLimit and plan.workers > 1:
            reason = "the job needs all of the memory in one place"
            raise _Replan(replace(plan, workers=1, reason=reason)) from None
        raise
    return Results(plan, tally, workers[0], watch)


def _map(workers: list[Worker], plan: Plan, source: Source, watch: Watch) -> Tally:
    start = perf_counter()
    done = [0] * len(workers)

    def note(share: int, count: int) -> None:
        done[share] = count
        watch.progress("map", sum(done), source.total)

    note(0, 0)
    for share, worker in enumerate(workers):
        worker.on_progress = functools.partial(note, share)
    shares = source.map(workers, plan.fields)
    if any(share.met_stored_code for share in shares) and not plan.is_plain:
        raise _Replan(Plan(reason="the documents hold JavaScript"))
    if len({share.snapshot for share in shares}) > 1:
        raise _Replan(replace(plan, workers=1, reason="the collection is being written to"))
    for worker in workers[1:]:
        workers[0].call("absorb", *worker.call("groups"))
        worker.close()
    elapsed = perf_counter() - start
    slowest = max((share.tally for share in shares), key=lambda t: t.read_time + t.map_time)
    return Tally(
        input=sum(share.tally.input for share in shares),
        emit=sum(share.tally.emit for share in shares),
        read_time=slowest.read_time,
        map_time=slowest.map_time,
        emit_loop=elapsed,
    )


def _reduce(worker: Worker, tally: Tally, functions: Functions, watch: Watch) -> None:
    start = perf_counter()
    watch.progress("reduce", 0, 0)
    tally.keys = worker.call("sort_keys")
    worker.on_progress = lambda count: watch.progress("reduce", count, tally.keys)
    tally.reduce = worker.call("reduce")
    tally.reduce_time = perf_counter() - start
    if functions.finalize is not None:
        worker.on_progress = lambda count: watch.progress("finalize", count, tally.keys)
        worker.call("finalize")
        tally.finalize_time = perf_counter() - start - tally.reduce_time
