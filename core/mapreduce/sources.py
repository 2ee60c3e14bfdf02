"""Where a run's documents come from."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from math import inf
from typing import Protocol

from msgspec import Struct

from mapfold.core.columnar.policy import suits_columns
from mapfold.core.mapreduce.columnar.making import ColumnMaker, lacking_segments
from mapfold.core.mapreduce.reading import selection_of
from mapfold.core.mapreduce.task import Input, Mapped, Order, RunPlan
from mapfold.core.query.context import Context
from mapfold.core.query.scan import Scan
from mapfold.core.query.selection import Selection
from mapfold.core.store import catalog
from mapfold.core.store.batches import Fields, read_numbered
from mapfold.core.store.collection import BLOCK_SIZE
from mapfold.core.values.paths import Path
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document
from mapfold.core.workers.pool import Worker, cores

_SAMPLE = 32
_BLOCKS_PER_WORKER = 3  # With fewer, joining the workers' results costs more than sharing saves.


class InputSource(Protocol):
    @property
    def total(self) -> int:
        """How many documents there are, or 0 if that is not known."""

    @property
    def shares(self) -> int:
        """Among how many workers it is worth dividing."""

    @property
    def obstacle(self) -> str:
        """Why it cannot be divided all the same, if so."""

    @property
    def is_sorted(self) -> bool:
        """Whether its order is not that of its shares."""

    @property
    def can_add_fields(self) -> bool:
        """Whether a worker can fetch a field that the plan did not name."""

    def column_sample(self, fields: Fields) -> list[Document]:
        """A few documents from all over it, if typed columns are a way to read it."""

    def map(self, workers: Sequence[Worker], plan: RunPlan) -> Iterator[Mapped]:
        """Have each worker map a contiguous share, in order."""


class CollectionSource:
    """A collection of a workspace, which the workers read for themselves."""

    can_add_fields = True

    def __init__(self, input_: Input, context: Context) -> None:
        self._selection = selection_of(input_, context)
        query = self._selection.filter
        with context.file.reading():
            collection = catalog.require(context.file, input_.namespace)
        self._input, self._path = input_, context.file.path
        self._query, self._context = query, context
        self.total = 0 if input_.query else min(collection.count, input_.limit or collection.count)
        blocks = min(len(collection.blocks), input_.limit // BLOCK_SIZE if input_.limit else inf)
        self.shares = max(int(blocks) // _BLOCKS_PER_WORKER, 1)
        self.is_sorted = bool(input_.sort)
        self.obstacle = ""
        if query.fields is None:
            self.obstacle = "the query runs JavaScript, or uses the whole document"

    def column_sample(self, fields: Fields) -> list[Document]:
        if self._input.limit or self.obstacle:
            return []
        with self._context.file.reading():
            collection = catalog.require(self._context.file, self._input.namespace)
            scan = Scan(collection, Selection(self._query), self._context)
            if not suits_columns(collection) or scan.access:
                return []
            step = collection.last_number // _SAMPLE + 1
            batches = read_numbered(collection, [*range(collection.last_number, 0, -step)], fields)
            return [document for batch in batches for document in batch.documents(fields)]

    def map(self, workers: Sequence[Worker], plan: RunPlan) -> Iterator[Mapped]:
        if plan.columns:
            self._make_columns(workers, plan.columns)
        limit, ranking = self._input.limit, None
        is_as_given = plan.order is Order.FOLLOWED and len(workers) == 1
        if plan.order is Order.RESTORED or (limit and not is_as_given):
            self._make_columns(workers, self._sorted_paths())
            ranking = workers[0].call("rank", self._path, self._input)
        for share, worker in enumerate(workers):
            worker.send("map_share", self._path, self._input, share, ranking)
        # In order, so that of several failures the one earliest in the input is reported.
        return (worker.receive(meanwhile=workers) for worker in workers)

    def _sorted_paths(self) -> list[Path]:
        """Those whose typed columns the sort reads."""
        with self._context.file.reading():
            collection = catalog.require(self._context.file, self._input.namespace)
            return Scan(collection, self._selection, self._context).sorted_columns

    def _make_columns(self, at_hand: Sequence[Worker], paths: Sequence[Path]) -> None:
        if not paths:
            return
        with self._context.file.reading():
            collection = catalog.require(self._context.file, self._input.namespace)
            lacking = lacking_segments(collection, paths)
        if (count := min(cores(), len(lacking))) < 2:
            return
        with ExitStack() as stack:
            others = (Worker(self._context.watch, ColumnMaker) for _ in range(len(at_hand), count))
            workers = [*at_hand[:count], *map(stack.enter_context, others)]
            for at, worker in enumerate(workers):
                worker.send("make_columns", self._path, self._input, paths, lacking[at::count])
            for worker in workers:
                worker.receive()


class StreamSource(Struct, frozen=True):
    """Documents that this process fetches, such as a server's.

    `read(fields)` yields batches with at least those fields and `_id`. It may be called again.
    """

    total: int
    read: Callable[[Fields], Generator[list[Document], None, None]]
    shares: int = 1  # Fetching is slower than mapping.
    obstacle: str = ""
    is_sorted: bool = False  # It comes in order.
    can_add_fields: bool = False

    def column_sample(self, fields: Fields) -> list[Document]:
        return []

    def map(self, workers: Sequence[Worker], plan: RunPlan) -> Iterator[Mapped]:
        [worker] = workers
        with closing(self.read(plan.fields)) as batches:
            for text in map(encode, batches):  # Each is fetched while the last is being mapped.
                if worker.receive() is False:
                    break
                worker.send("map_documents", text)
        worker.receive()
        yield worker.call("end_stream")
