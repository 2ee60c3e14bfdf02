"""Filling the column cache with a job's fields, so that its first run is as quick as later ones."""

from __future__ import annotations

from mapfold.core.javascript.effects.fields import DocumentUse
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.program import program_of
from mapfold.core.mapreduce.columnar.making import lacking_segments, make_columns
from mapfold.core.mapreduce.planning import plan_run
from mapfold.core.mapreduce.reading import selection_of
from mapfold.core.mapreduce.sources import CollectionSource
from mapfold.core.mapreduce.task import Input
from mapfold.core.query.context import Context
from mapfold.core.query.filters import Filter
from mapfold.core.query.scan import Scan
from mapfold.core.query.selection import Selection
from mapfold.core.store import catalog
from mapfold.core.store.batches import SqlCondition, extractable, read_block, read_numbered, union
from mapfold.core.store.collection import Collection
from mapfold.core.values.paths import Path

_SAMPLE = 512


def prepare(functions: Functions, input_: Input, context: Context) -> frozenset[str]:
    """Return the fields that were prepared: none, if a run would not read them throughout."""
    use, named = program_of(functions).effects.read
    selection = selection_of(input_, context)
    query, sort = selection.filter, selection.sort
    mapped = frozenset() if use is DocumentUse.EMITS_IT else named
    fields = extractable(union(mapped, query.fields, sort.fields))
    if not fields or (input_.limit and not sort.paths):
        return frozenset()
    with context.file.reading():
        collection = catalog.require(context.file, input_.namespace)
        scan = Scan(collection, selection, context)
        fields = frozenset() if scan.access else fields & _usual_fields(collection)
        sorted_paths = [path for path in scan.sorted_columns if path[0] in fields]
    if fields and (paths := plan_run(functions, CollectionSource(input_, context)).columns):
        _prepare_columns([path for path in paths if path[0] in fields], input_, query, context)
        return fields
    for block in collection.blocks[:-1] if fields else ():
        context.watch.check()
        with context.file.reading():  # A long read would hold up checkpoints.
            current = catalog.require(context.file, input_.namespace)
            list(read_block(current, block, fields, SqlCondition()))
    if sorted_paths:
        _prepare_columns(sorted_paths, input_, query, context)
    return fields


def _prepare_columns(paths: list[Path], input_: Input, query: Filter, context: Context) -> None:
    with context.file.reading():
        lacking = lacking_segments(catalog.require(context.file, input_.namespace), paths)
    for index in lacking:
        with context.file.reading():
            current = catalog.require(context.file, input_.namespace)
            make_columns(Scan(current, Selection(query), context), paths, [index])


def _usual_fields(collection: Collection) -> frozenset[str]:
    """A name that is still being typed must not get a column."""
    step = max(collection.last_number // _SAMPLE, 1)
    numbers = list(range(collection.last_number, 0, -step))
    batches = read_numbered(collection, numbers, None)
    return frozenset(name for batch in batches for each in batch.documents() for name in each)
