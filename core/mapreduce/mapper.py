"""The map stage in one worker: feeding QuickJS, and handing over its groups as they grow."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

import orjson

from mapfold.core.errors import Error
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.runtime.interpreter import Interpreter
from mapfold.core.mapreduce.error_context import at_document, in_document
from mapfold.core.mapreduce.fold_report import FoldReport
from mapfold.core.mapreduce.handover import Handover
from mapfold.core.mapreduce.loading import Loader
from mapfold.core.mapreduce.ranking import Ranking
from mapfold.core.mapreduce.reading import Share, open_share
from mapfold.core.mapreduce.task import Input, Mapped, Order, RunPlan, RunStatistics, Snapshot
from mapfold.core.query.scan import Scan
from mapfold.core.query.selection import Selection
from mapfold.core.store.batches import Batch, read_document
from mapfold.core.values.stored import decode
from mapfold.core.workers.parent import tell_parent

if TYPE_CHECKING:
    from mapfold.core.mapreduce.columnar.grouping import SortedGroups

_SHARE_FOR_GROUPS = 0.4  # Of the heap. The rest is for documents, and for making text of groups.
_MOST_GROUP_BYTES = 160 * 2**20  # Sorting their keys takes about as much again.
_FEW_DOCUMENTS = 100  # For these, collecting garbage costs less than postponing that does.
_UNPACKED_GROWTH = 8  # Values may take so many times the room of their tokens.


class Mapper:
    def __init__(self, js: Interpreter, functions: Functions, plan: RunPlan, heap_mb: int) -> None:
        self.id_at: Callable[[int], Any] = lambda position: None  # In the batch being mapped.
        self.loader = Loader(js, plan)
        self.column_groups: SortedGroups | None = None  # Then JavaScript has none.
        self._js = js
        self._functions = functions
        self._plan = plan
        self._declined = ""
        self._heap = heap_mb * 2**20
        self._budget = min(int(self._heap * _SHARE_FOR_GROUPS), _MOST_GROUP_BYTES)
        self._full = self._budget
        self.handover = Handover(js, self._budget)
        self._tally = RunStatistics()
        self._start = perf_counter()
        self._has_spilled = self._met_odd_value = False
        self._ends_input = True  # If not, what others fold might follow an odd value of its own.

    def map_share(self, path: Path, input_: Input, number: int, ranking: Ranking | None) -> Mapped:
        """Map one of the plan's equal, contiguous parts of the input."""
        self._js.run("shareLayoutTags", number, self._plan.workers)
        self._ends_input = number == self._plan.workers - 1 and self._plan.order is Order.FOLLOWED
        with open_share(path, input_, number, self._plan.workers) as share:
            scan = share.scan
            documents = min(scan.collection.count, input_.limit or scan.collection.count)
            if documents > _FEW_DOCUMENTS:
                self._postpone_collection()
            self._js.run("placeShare", number, share.count, documents // share.count + 1)
            for batch in self._batches(share, ranking):
                self.id_at = partial(_stored_id, scan, cache(batch.chosen_numbers))
                try:
                    self.loader.load(scan.collection, batch)
                    if ranking and self._plan.order is Order.RESTORED:
                        self._js.run("loadRanks", orjson.dumps(ranking.ranks_in(batch)).decode())
                    if not self._map(len(batch.chosen)):
                        break
                except Error as error:
                    if (position := self._js.run("position")) < 0:
                        list(batch.documents())  # A damaged file is reported as that.
                        raise
                    self.loader.add_fields()
                    failed = batch.chosen_numbers()[position]
                    raise at_document(error, scan, failed, self.loader.fields) from None
        return self.end(frozenset({share.snapshot, (ranking or share).snapshot}))

    def map_documents(self, text: str) -> bool:
        """Map the next part of a stream. Return whether the plan still holds."""
        if not self._tally.input:
            self._postpone_collection()
        documents = cache(partial(decode, text))
        self.id_at = lambda position: documents()[position].get("_id")
        self.loader.load_documents(text)
        try:
            return self._map(self._js.run("documentCount"))
        except Error as error:
            position = self._js.run("position")
            raise (error if position < 0 else in_document(error, documents()[position])) from None

    def end(self, snapshots: frozenset[Snapshot] = frozenset()) -> Mapped:
        tally = self._tally
        tally.emit = self._js.run("emitCount")
        tally.read_time = perf_counter() - self._start - tally.map_time - tally.reduce_time
        if self._holds and not self._declined:
            self._sort(spills=not self._keeps_groups)
        self._js.run("endMapping")
        tally.keys = len(self.column_groups or self.handover.keys)
        sample = self.handover.sample() if self._plan.workers > 1 else []
        folded = FoldReport(**orjson.loads(self._js.run("foldReport")))
        met = self.loader.met_stored_code, self._met_odd_value
        is_grouped = self.column_groups is not None
        return Mapped(snapshots, tally, *met, folded, self._declined, sample, is_grouped)

    @property
    def _holds(self) -> bool:
        return not self._met_odd_value and (self._plan.is_plain or not self.loader.met_stored_code)

    @property
    def _keeps_groups(self) -> bool:
        plan = self._plan
        may_keep = plan.keys_are_independent if plan.workers > 1 else plan.order is Order.FOLLOWED
        if self._has_spilled or not may_keep:
            return False
        return not (plan.packs and self._js.heap_exceeds(self._heap // _UNPACKED_GROWTH))

    def _left_by_columns(self, scan: Scan) -> Iterator[Batch]:
        from mapfold.core.mapreduce.columnar.mapping import ColumnMapper, DeclinedError

        def note(count: int, seconds: float) -> None:
            self._tally.map_time += seconds
            self._tally.input += count
            self._met_odd_value = not self._ends_input and self._js.run("metOddValue")
            self._make_room()
            tell_parent("progress", self._tally.input)

        def keep(groups: SortedGroups) -> None:
            self.column_groups = groups

        fold, paths = self._plan.fold, self._plan.columns or ()
        assert fold
        job = self._functions, fold, paths, self._plan.order
        mapper = ColumnMapper(self._js, self.loader, *job, note, keep)
        try:
            yield from mapper.batches(scan)
        except DeclinedError as reason:
            self._declined = str(reason)

    def _batches(self, share: Share, ranking: Ranking | None) -> Iterator[Batch]:
        """If map asks for more fields, reading starts again and skips what has been mapped."""
        if self._plan.columns is not None:
            yield from self._left_by_columns(share.scan)
            return
        is_whole = share.count == 1 and self._plan.order is Order.FOLLOWED
        read = share.scan.batches if is_whole else share.as_stored
        if ranking:
            read = partial(ranking.batches, share)
        while True:
            for batch in Selection(skip=self._tally.input).window(read(self.loader.fields)):
                yield batch
                if self.loader.add_fields():
                    break
            else:
                return

    def _postpone_collection(self) -> None:
        self._js.postpone_collection(self._budget // 4)  # Each would walk all of the groups so far.

    def _map(self, count: int) -> bool:
        has_more = True
        while has_more and self._holds:
            start = perf_counter()
            has_more = self._js.run("map")
            self._met_odd_value = not self._ends_input and self._js.run("metOddValue")
            self._tally.map_time += perf_counter() - start
            self._make_room()
        self._tally.input += count
        tell_parent("progress", self._tally.input)
        return self._holds

    def _make_room(self) -> None:
        if self._js.heap_exceeds(self._full):
            self._sort(spills=True)
            self._has_spilled = True
            used = self._js.heap_size()  # By documents, and by the job's own variables.
            self._full = min(used + self._budget, (used + self._heap) // 2)

    def _sort(self, *, spills: bool) -> None:
        start = perf_counter()
        self.handover.sort()
        if spills:
            self.handover.send_all()
        self._tally.reduce_time += perf_counter() - start


def _stored_id(scan: Scan, numbers: Callable[[], Sequence[int]], position: int) -> Any:
    """Map may have been given the document without its `_id`, or have changed that."""
    return read_document(scan.collection, numbers()[position]).get("_id")
