"""Commands that read documents."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from types import ModuleType

from mapfold.core.command_options import ROUTINE_FIELDS
from mapfold.core.commands.request import Request, command
from mapfold.core.query.language import parse_filter
from mapfold.core.query.point_queries import look_up
from mapfold.core.query.projection.parsing import parse_projection
from mapfold.core.query.scan import Scan
from mapfold.core.query.selection import Selection
from mapfold.core.query.sorting import Sort
from mapfold.core.store import catalog
from mapfold.core.store.batches import Fields
from mapfold.core.store.collection import Collection
from mapfold.core.values.order import distinct_by_key
from mapfold.core.values.paths import elements_at, split
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document, integer

_LATER_BATCH_SIZE = 2000
_LOOKUP_FIELDS = ROUTINE_FIELDS | {"find", "filter", "limit", "batchSize", "singleBatch"}


@command(
    "find",
    options="filter projection sort skip limit batchSize singleBatch allowDiskUse noCursorTimeout"
    " hint let allowPartialResults $stored",
)
def find(request: Request) -> Document:
    if request.fields.keys() <= _LOOKUP_FIELDS and (found := _looked_up(request)) is not None:
        return request.cursor(request.namespace.collection, iter(found), request)
    with request.file.reading():
        entry = catalog.entry(request.file, request.namespace)
        if entry and entry.is_view:
            return request.cursor(request.collection, _on_views().find(request), request)
        query = parse_filter(request.document("filter", {}), request.context)
        projection = parse_projection(request.document("projection", {}), request.context, query)
        scan = _scan(entry, request, "filter")
        if request.value("$stored", False):
            texts = _stored_texts(scan, projection.fields) if scan else iter(())
            return request.cursor(request.namespace.collection, texts, request)
        scan = scan and replace(scan, reads=projection.reads)
        rows = scan.documents(projection.fields) if scan else iter(())
        return request.cursor(request.namespace.collection, map(projection.apply, rows), request)


@command("count", options="query skip limit hint")
def count(request: Request) -> Document:
    with request.file.reading():
        entry = catalog.entry(request.file, request.namespace)
        if entry and entry.is_view:
            return {"n": integer(_on_views().count(request))}
        scan = _scan(entry, request, "query")
        return {"n": integer(scan.count() if scan else 0)}


@command("distinct", options="key query hint")
def distinct(request: Request) -> Document:
    path = split(request.text("key"))
    with request.file.reading():
        entry = catalog.entry(request.file, request.namespace)
        if entry and entry.is_view:
            documents = _on_views().rows(request, "query")
        elif not (scan := _scan(entry, request, "query")):
            documents = ()
        elif scan.columns and (values := scan.columns.distinct(path)) is not None:
            return {"values": values}
        else:
            documents = scan.documents(frozenset(path[:1]))
        found = distinct_by_key(value for each in documents for value in elements_at(each, path))
    return {"values": [found[key] for key in sorted(found)]}


@command("getMore", options="collection batchSize")
def get_more(request: Request) -> Document:
    size = request.count("batchSize", 0) or _LATER_BATCH_SIZE
    return request.cursors.more(request.count("getMore"), size, request.watch)


@command("killCursors", options="cursors")
def kill_cursors(request: Request) -> Document:
    return request.cursors.kill(request.fields)


def selection_for(request: Request, filter_name: str) -> Selection:
    return Selection(
        parse_filter(request.document(filter_name, {}), request.context),
        Sort.parse(request.document("sort", {})),
        request.count("skip", 0),
        request.count("limit", 0),
        request.value("hint", None),
    )


def scan_for(request: Request, filter_name: str) -> Scan | None:
    """For a view, it is the scan that feeds its pipeline."""
    collection = catalog.entry(request.file, request.namespace)
    if collection and collection.is_view:
        leading: Scan | None = _on_views().leading_scan(request, filter_name)
        return leading
    return _scan(collection, request, filter_name)


def _scan(collection: Collection | None, request: Request, filter_name: str) -> Scan | None:
    selection = selection_for(request, filter_name)
    return Scan(collection, selection, request.context) if collection else None


def _on_views() -> ModuleType:
    from mapfold.core.commands import view_reads  # Pipelines are slow to load.

    return view_reads


def _stored_texts(scan: Scan, fields: Fields) -> Iterator[Document]:
    """Each row has the stored `text` of an array of `count` documents, with at least `fields`."""
    for batch in scan.batches(fields):
        if scan.collection.has_checksums:
            text = batch.text(fields)
        else:  # Without checksums, only decoding finds damage.
            text = encode(list(batch.documents(fields)))
        scan.context.characters_read += len(text)
        if batch.chosen:
            yield {"count": len(batch.chosen), "text": text}


def _looked_up(request: Request) -> list[Document] | None:
    with request.file.reading():
        collection = catalog.entry(request.file, request.namespace)
        if not collection or collection.is_view:
            return None
        found = look_up(collection, request.document("filter", {}))
    return found and found[: request.count("limit", 0) or None]
