"""Commands that write documents. Each is one transaction, on disk when it returns."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import islice

from mapfold.core.commands.request import Request, command
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.writer import Entry, Writer
from mapfold.core.store import catalog
from mapfold.core.values.types import Document


@command("insert", options="documents ordered bypassDocumentValidation")
def insert(request: Request) -> Document:
    namespace, ordered = request.namespace, request.flag("ordered", True)
    entries, places, failures = _entries(request, ordered)
    with request.file.writing(request.watch):
        refusals = Writer(catalog.find_or_create(request.file, namespace)).refusals(entries)
        refused = list(islice(refusals, 1 if ordered else None))
    count = refused[0][0] if ordered and refused else len(entries) - len(refused)
    failures = sorted(failures + [(places[at], error) for at, error in refused], key=lambda f: f[0])
    return {"n": count, **write_errors(failures[: 1 if ordered else None])}


def write_errors(failures: list[tuple[int, Error]]) -> Document:
    errors = [
        {"index": index, "code": error.code, "errmsg": error.message, **error.details}
        for index, error in failures
    ]
    return {"writeErrors": errors} if errors else {}


def _entries(
    request: Request, ordered: bool
) -> tuple[list[Entry], list[int], list[tuple[int, Error]]]:
    """The documents that can be stored with their places in the batch, and what ails the rest."""
    documents = request.value("documents")
    if not isinstance(documents, list | tuple) or not all(
        isinstance(d, Mapping) for d in documents
    ):
        raise Error(ErrorCode.TypeMismatch, "insert: documents must be an array of documents")
    if not documents:
        raise Error(ErrorCode.InvalidLength, "insert needs at least one document")
    entries, places, failures = [], [], []
    for place, document in enumerate(documents):
        if not place % 1024:
            request.watch.check()
        try:
            entries.append(Entry.of(document))
            places.append(place)
        except Error as error:
            failures.append((place, error))
            if ordered:
                break
    return entries, places, failures
