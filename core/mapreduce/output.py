"""A run's rows, written to a collection: whole, or not at all."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from mapfold.core.mapreduce.results import FinishedRows
from mapfold.core.namespace import Namespace
from mapfold.core.query.context import Context
from mapfold.core.query.encoding import EncodedDocument
from mapfold.core.query.staging import replace_collection
from mapfold.core.query.writer import Writer
from mapfold.core.store import catalog
from mapfold.core.store.collection import Collection
from mapfold.core.store.spool import Spool

WriteMode = Literal["replace", "merge", "reduce"]


class OutputCollection(Struct, frozen=True):
    """Where a run writes its rows, and how they join the documents there."""

    mode: WriteMode
    target: Namespace
    temporary: bool = False


def write_rows(context: Context, output: OutputCollection, results: FinishedRows) -> int:
    """Return the size of the collection."""
    if output.mode == "replace":
        replace_collection(context, output.target, results.entries(), temporary=output.temporary)
        return results.tally.keys
    file, rows_to_add = context.file, Spool(results.entries())
    # Users' JavaScript runs before the write lock is taken, and again only if it has to.
    with file.reading():
        before = catalog.find(file, output.target)
        merged = Spool(_merged(output.mode, results, rows_to_add, before))
    with file.writing(results.watch):
        now = catalog.find(file, output.target)
        writer = Writer(now or catalog.create(file, output.target), context)
        for batch in merged if now == before else _merged(output.mode, results, rows_to_add, now):
            results.watch.check()
            writer.save(batch)
        return catalog.require(file, output.target).count


def _merged(
    mode: WriteMode,
    results: FinishedRows,
    batches: Iterable[list[EncodedDocument]],
    target: Collection | None,
) -> Iterator[list[EncodedDocument]]:
    if mode == "merge" or not target:
        yield from batches
        return
    for batch in batches:
        old = target.with_keys([entry.key for entry in batch])
        yield [entry for entry in batch if entry.key not in old]
        yield results.reduced_with([(old[key].body, new) for key, new in batch if key in old])
