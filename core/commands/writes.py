"""Commands that add and remove documents. Each is one transaction, on disk when it returns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from mapfold.core.command_options import Options
from mapfold.core.commands.request import Request, command
from mapfold.core.commands.statements import WriteTarget, run_all, statements, write_errors
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.encoding import EncodedBatch, Row, encoded, encoded_together
from mapfold.core.query.language import parse_filter
from mapfold.core.query.salvage import quarantine_if_damaged
from mapfold.core.query.selection import Selection
from mapfold.core.query.writer import Writer
from mapfold.core.store import catalog
from mapfold.core.values.types import Document, whole

_ENCODED_TOGETHER = 256  # So many stay in the processor's cache from one pass to the next.


@command("insert", options="documents ordered bypassDocumentValidation bypassEmptyTsReplacement")
def insert(request: Request) -> Document:
    """mongorestore sends `bypassEmptyTsReplacement`. Timestamps are stored as given anyway."""
    ordered = request.flag("ordered", True)
    entries, places, failures = _entries(request, ordered)
    with request.file.writing(request.watch):
        refusals = _insert_each(request, entries)
        refused = list(islice(refusals, 1 if ordered else None))
    count = refused[0][0] if ordered and refused else len(entries) - len(refused)
    failures = sorted(failures + [(places[at], error) for at, error in refused], key=lambda f: f[0])
    return {"n": count, **write_errors(failures[: 1 if ordered else None])}


@command("delete", options="deletes ordered let")
def delete(request: Request) -> Document:
    target = WriteTarget(request)
    batch = [
        (each.document("q"), _delete_limit(each), each.value("hint", None))
        for each in statements(request, "deletes", "q limit hint")
    ]

    def run(statement: tuple[Document, int, Any]) -> int:
        query, limit, hint = statement
        selection = Selection(parse_filter(query, request.context), limit=limit, hint=hint)
        if not (writer := target.existing_writer()):
            return 0
        if quarantine_if_damaged(writer.collection, query):
            return 1
        count = 0
        for documents in target.chosen(query, selection, with_bodies=writer.needs_old_bodies):
            writer.delete(documents)
            count += len(documents)
        return count

    counts, errors = run_all(target, batch, run)
    return {"n": sum(counts.values()), **errors}


def _insert_each(request: Request, entries: Sequence[Row]) -> Iterator[tuple[int, Error]]:
    try:
        collection = catalog.find_or_create(request.file, request.namespace)
    except Error as error:
        if error.code != ErrorCode.CommandNotSupportedOnView:
            raise
        return enumerate([error] * len(entries))
    return Writer(collection, request.context).insert_each(entries)


def _delete_limit(statement: Options) -> int:
    limit = whole(statement.value("limit"))
    if limit not in (0, 1):
        message = "delete: limit must be 0, for all matches, or 1, for the first"
        raise Error(ErrorCode.FailedToParse, message)
    return limit


def _entries(
    request: Request, ordered: bool
) -> tuple[Sequence[Row], Sequence[int], list[tuple[int, Error]]]:
    """The documents that can be stored with their places in the batch, and the others' errors."""
    if isinstance(ready := request.value("documents"), EncodedBatch):
        return ready, range(len(ready)), []
    documents = request.batch("documents")
    entries: list[Row] = []
    places: list[int] = []
    failures = []
    for start in range(0, len(documents), _ENCODED_TOGETHER):
        request.watch.check()
        part = documents[start : start + _ENCODED_TOGETHER]
        if rows := encoded_together(part):
            entries += rows
            places += range(start, start + len(rows))
            continue
        for place, document in enumerate(part, start):
            try:
                entries.append(encoded(document))
                places.append(place)
            except Error as error:
                failures.append((place, error))
                if ordered:
                    return entries, places, failures
    return entries, places, failures
