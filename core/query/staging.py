"""Replacing a collection atomically through a hidden one, so that write locks stay short."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.query.context import Context
from mapfold.core.query.encoding import EncodedDocument
from mapfold.core.query.indexes.building import copy_indexes
from mapfold.core.query.writer import Writer
from mapfold.core.store import catalog
from mapfold.core.store.collection import Collection
from mapfold.core.watch import Watch


def replace_collection(
    context: Context,
    target: Namespace,
    batches: Iterable[Sequence[EncodedDocument]],
    *,
    temporary: bool = False,
) -> None:
    """Until the last batch is in, `target` stays as it was. It keeps its indexes and options."""
    file, watch = context.file, context.watch
    with _hidden(context, target) as hidden:
        for batch in batches:
            watch.check()
            with file.writing(watch):
                Writer(hidden, context).insert(batch)
        with file.writing(watch):
            if old := catalog.find(file, target):
                if old.stored_options != hidden.stored_options:
                    message = f"the options of {target} changed while its replacement was written"
                    raise Error(ErrorCode.WriteConflict, message)
                copy_indexes(
                    old, catalog.require(file, Namespace(hidden.database, hidden.name)), watch
                )
            catalog.publish(hidden, target, temporary=temporary)


def entries_of(
    collection: Collection, watch: Watch
) -> Generator[list[EncodedDocument], None, None]:
    sql = f"SELECT key, body FROM {collection.table} WHERE {collection.verified()} ORDER BY number"
    with collection.selecting(sql) as rows:
        while batch := rows.fetchmany(500):
            watch.check()
            yield [EncodedDocument(*row) for row in batch]


@contextmanager
def _hidden(context: Context, target: Namespace) -> Iterator[Collection]:
    file, name = context.file, Namespace.unique(target.database, "tmp.fill.")
    with file.writing(context.watch):
        old = catalog.find(file, target)
        hidden = catalog.create(file, name, old.options if old else None, hidden=True)
    try:
        yield hidden
    except BaseException:
        # What cannot be dropped now is swept up when the workspace closes.
        with suppress(Error), file.writing(Watch().within(500)):
            catalog.abandon(hidden)
        raise
