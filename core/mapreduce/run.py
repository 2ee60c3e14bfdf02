"""A run, as the process that supervises its workers sees it."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from time import perf_counter

from msgspec import Struct

from mapfold.core.errors import Error
from mapfold.core.javascript.functions import Functions
from mapfold.core.mapreduce.dispatch import results_in_order
from mapfold.core.mapreduce.fold_report import may_follow
from mapfold.core.mapreduce.planning import plan_on_documents, plan_run
from mapfold.core.mapreduce.reducer import Reduced
from mapfold.core.mapreduce.results import FinishedRows, decoded_rows
from mapfold.core.mapreduce.session import Session
from mapfold.core.mapreduce.shuffle import Shuffle, range_bounds
from mapfold.core.mapreduce.sources import InputSource
from mapfold.core.mapreduce.task import Mapped, Order, RunPlan, RunStatistics
from mapfold.core.store.spool import Spool
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.workers.pool import Worker, cores

_KEYS_PER_STEP = 4096
_KEYS_PER_WORKER = 16_384  # Of groups from columns. Fewer would not repay its start.


class _Replan(Exception):
    def __init__(self, plan: RunPlan) -> None:
        self.plan = plan


@contextmanager
def running(
    functions: Functions,
    source: InputSource,
    watch: Watch,
    plan: RunPlan | None = None,
    *,
    decodes: bool = False,
) -> Iterator[FinishedRows]:
    """Map, reduce and finalize, by the best plan unless one is given.

    With `decodes`, the rows are decoded into a list while reduce still runs.
    """
    functions.check()
    plan = plan or plan_run(functions, source)
    while True:
        with ExitStack() as stack:
            start = functools.partial(Worker, watch, Session, functions, plan)
            workers = [stack.enter_context(start()) for _ in range(plan.workers)]
            try:
                results = _Attempt(workers, plan, functions, watch, [] if decodes else None).run(
                    source
                )
            except _Replan as change:
                plan = change.plan
                continue
            yield results
            return


class _Attempt(Struct, frozen=True):
    workers: list[Worker]
    plan: RunPlan
    functions: Functions
    watch: Watch
    decoded: list[Document] | None

    def run(self, source: InputSource) -> FinishedRows:
        shuffle = Shuffle(self.functions.heap_mb)
        tally = None
        try:
            tally, shares = self._map(source, shuffle)
            with ExitStack() as stack:
                batches = self._reduce(shuffle, shares, tally, stack)
        except Error as error:
            self.watch.check()
            is_reordered = self.plan.order is not Order.FOLLOWED
            is_divided = self.plan.workers > 1 or self.plan.columns is not None
            if "heapLimitMB" in error.details and (is_reordered or is_divided):
                reason = "the job needs all of the memory in one place"
            elif is_reordered and not tally:
                reason = "a document fails, and only the sort can tell which comes first"
            else:
                raise
            raise _Replan(self.plan.on_one_worker(reason)) from None
        return FinishedRows(self.plan, tally, batches, self.decoded, self.workers[0], self.watch)

    def _map(self, source: InputSource, shuffle: Shuffle) -> tuple[RunStatistics, list[Mapped]]:
        start, plan = perf_counter(), self.plan
        done = [0] * plan.workers

        def note(share: int, count: int) -> None:
            done[share] = count
            self.watch.progress("map", sum(done), source.total)

        note(0, 0)
        for share, worker in enumerate(self.workers):
            worker.on_progress = functools.partial(note, share)
            worker.on_part = functools.partial(shuffle.add, share)
        shares: list[Mapped] = []
        for mapped in source.map(self.workers, plan):
            if mapped.met_stored_code and not plan.is_plain:
                raise _Replan(RunPlan(reason="the documents hold JavaScript"))
            if plan.columns is not None and (mapped.declined or mapped.met_odd_value):
                plan = plan_on_documents(self.functions, source)
            if mapped.declined:
                raise _Replan(plan.because(mapped.declined))
            if mapped.met_odd_value or not may_follow(
                mapped.folded, [each.folded for each in shares]
            ):
                raise _Replan(plan.without_fold("some values do not fold with the others"))
            shares.append(mapped)
        if len({snapshot for share in shares for snapshot in share.snapshots}) > 1:
            raise _Replan(plan.on_one_worker("the collection is being written to"))
        tallies = [share.tally for share in shares]
        slowest = max(tallies, key=lambda each: each.read_time + each.map_time + each.reduce_time)
        tally = replace(
            slowest,
            input=sum(each.input for each in tallies),
            emit=sum(each.emit for each in tallies),
            emit_loop=perf_counter() - start - slowest.reduce_time,
        )
        return tally, shares

    def _exchange(self, shares: list[Mapped]) -> list[bytes]:
        """Return the bounds of the ranges, if each worker has kept the values for its own."""
        bounds = range_bounds([share.key_sample for share in shares])
        for number, worker in enumerate(self.workers):
            worker.send("hand_over", bounds, number)
        layouts = [worker.receive(meanwhile=self.workers) for worker in self.workers]
        for worker in self.workers:
            worker.call("learn_layouts", layouts)
        return bounds

    def _reduce(
        self, shuffle: Shuffle, shares: list[Mapped], tally: RunStatistics, stack: ExitStack
    ) -> Spool[str]:
        start = perf_counter()
        bounds = self._exchange(shares)
        tally.shuffled, tally.spilled = shuffle.count > 0, shuffle.bytes_on_disk
        workers = self.workers if self.plan.keys_are_independent else self.workers[:1]
        parts: Iterable[tuple[object, int]]
        if bounds:
            parts = shuffle.ranges_between(bounds)
        elif tally.shuffled:
            parts = shuffle.ranges(len(workers))
        elif shares[0].is_grouped and (count := min(cores(), tally.keys // _KEYS_PER_WORKER)) > 1:
            job = self.functions, replace(self.plan, workers=count)
            others = [
                stack.enter_context(Worker(self.watch, Session, *job)) for _ in range(1, count)
            ]
            parts = Spool((workers[0].call("groups_text", at), n) for at, n in _steps(tally.keys))
            workers = [*workers, *others]
        else:
            parts = _steps(tally.keys)
        total = shuffle.count or tally.keys
        finished = self._each("reduce", workers, parts, total, in_turn=bool(bounds))
        if self.functions.finalize is not None and not self.plan.keys_are_independent:
            waiting = Spool(finished)
            total = sum(each.count for each in waiting)
            finished = self._each("finalize", workers, ((r, r.count) for r in waiting), total)
        batches: Spool[str] = Spool()
        tally.keys, finalizing = 0, 0.0
        for reduced in finished:
            batches.append(reduced.text)
            if self.decoded is not None:
                self.decoded.extend(decoded_rows(reduced.text))
            tally.keys += reduced.count
            tally.reduce += reduced.calls
            finalizing += reduced.finalize_time
        tally.finalize_time = finalizing / len(workers)
        tally.reduce_time += perf_counter() - start - tally.finalize_time
        return batches

    def _each(
        self,
        stage: str,
        workers: list[Worker],
        parts: Iterable[tuple[object, int]],
        total: int,
        *,
        in_turn: bool = False,
    ) -> Iterator[Reduced]:
        def reported() -> Iterator[object]:
            done = 0
            for part, count in parts:
                self.watch.progress(stage, done, total)
                yield part
                done += count

        for reduced in results_in_order(workers, stage, reported(), in_turn=in_turn):
            if reduced is None:
                reason = "some keys are equal numbers of different types, and the first one stands"
                raise _Replan(self.plan.on_one_worker(reason))
            yield reduced


def _steps(count: int) -> Iterator[tuple[slice, int]]:
    """The parts of a lone worker's keys, which never left it."""
    for start in range(0, count, _KEYS_PER_STEP):
        end = min(start + _KEYS_PER_STEP, count)
        yield slice(start, end), end - start
