"""A worker's share of a collection, as batches."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from mapfold.core.javascript.runtime.scripts import own_scripts
from mapfold.core.mapreduce.task import Input, Snapshot
from mapfold.core.query.context import Context
from mapfold.core.query.language import parse_filter
from mapfold.core.query.scan import Scan
from mapfold.core.query.selection import Selection
from mapfold.core.query.sorting import Sort
from mapfold.core.store import catalog
from mapfold.core.store.batches import Batch, Fields
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.watch import Watch


class Share(Struct, frozen=True):
    """One of `count` equal, contiguous parts of what `scan` reads."""

    scan: Scan
    number: int
    count: int

    @property
    def snapshot(self) -> Snapshot:
        return self.scan.collection.id, self.scan.collection.version

    def of(self, total: int) -> slice:
        return slice(total * self.number // self.count, total * (self.number + 1) // self.count)

    def as_stored(self, fields: Fields) -> Iterator[Batch]:
        """The matches, without regard to a sort or a limit."""
        scan, blocks = self.scan, self.scan.collection.blocks
        own = blocks[self.of(len(blocks))]
        return replace(scan, selection=Selection(scan.selection.filter), blocks=own).batches(fields)


def selection_of(input_: Input, context: Context) -> Selection:
    query = parse_filter(input_.query, context)
    return Selection(query, Sort.parse(input_.sort), limit=input_.limit)


@contextmanager
def open_share(path: Path, input_: Input, number: int, count: int) -> Iterator[Share]:
    with WorkspaceFile(path, is_prepared=True) as file, file.reading():
        collection = catalog.require(file, input_.namespace)
        context = Context(file, collection.database, Watch(), own_scripts)
        yield Share(Scan(collection, selection_of(input_, context), context), number, count)
        context.close()
