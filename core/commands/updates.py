"""Commands that change documents. Each is one transaction, on disk when it returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from msgspec import Struct

from mapfold.core.command_options import Options
from mapfold.core.commands.reads import selection_for
from mapfold.core.commands.request import Request, command
from mapfold.core.commands.statements import WriteTarget, run_all, statements
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.encoding import EncodedDocument
from mapfold.core.query.language import parse_filter, uses
from mapfold.core.query.projection.parsing import parse_projection
from mapfold.core.query.selection import Selection
from mapfold.core.query.sorting import Sort
from mapfold.core.query.updates.update import Update, parse_update
from mapfold.core.store.collection import StoredDocument
from mapfold.core.values.stored import decode
from mapfold.core.values.types import Document

_PENDING_CHARACTERS = 8 * 2**20


class _Statement(Struct, frozen=True):
    query: Document
    change: Document | list[Document]
    array_filters: list[Document]
    constants: Document
    sort: Document
    hint: Any
    upsert: bool
    multi: bool

    @classmethod
    def of(cls, options: Options, query: Document, change_name: str) -> _Statement:
        change = options.value(change_name)
        if type(change) not in (dict, list):
            message = f"{options.owner}: {change_name} must be a document or a pipeline"
            raise Error(ErrorCode.FailedToParse, message)
        if options.flag("multi") and options.document("sort", {}):
            raise Error(ErrorCode.FailedToParse, f"{options.owner}: sort cannot go with multi")
        return cls(
            query,
            options.documents(change_name) if type(change) is list else change,
            options.documents("arrayFilters", []),
            options.document("c", {}),
            options.document("sort", {}),
            options.value("hint", None),
            options.flag("upsert"),
            options.flag("multi"),
        )


@dataclass
class _Outcome:
    """A statement's counts, and the texts of its last document `before` and `after`."""

    matched: int = 0
    modified: int = 0
    before: str | None = None
    after: str | None = None

    @property
    def upserted(self) -> Document:
        """`{_id: …}` if a document was inserted, and otherwise empty."""
        return {"_id": decode(self.after)["_id"]} if self.after and not self.matched else {}


@command("update", options="updates ordered let bypassDocumentValidation bypassEmptyTsReplacement")
def update(request: Request) -> Document:
    batch = [
        _Statement.of(each, each.document("q"), "u")
        for each in statements(request, "updates", "q u c upsert multi arrayFilters hint sort")
    ]
    target = WriteTarget(request, [each.query for each in batch if not each.multi])
    variables = request.context.variables

    def run(statement: _Statement) -> tuple[int, int, Document]:
        if statement.constants and type(statement.change) is not list:
            raise Error(51198, "c holds the variables of a pipeline, and this update is not one")
        request.context.variables = variables | statement.constants
        outcome = _run(target, statement)
        return outcome.matched, outcome.modified, outcome.upserted

    outcomes, errors = run_all(target, batch, run)
    upserted = [{"index": place, **new} for place, (_, _, new) in outcomes.items() if new]
    return {
        "n": sum(matched for matched, _, _ in outcomes.values()) + len(upserted),
        **({"upserted": upserted} if upserted else {}),
        **errors,
        "nModified": sum(modified for _, modified, _ in outcomes.values()),
    }


@command(
    "findAndModify",
    "findandmodify",
    options="query sort remove update new fields upsert arrayFilters hint let"
    " bypassDocumentValidation",
)
def find_and_modify(request: Request) -> Document:
    query, fields = request.document("query", {}), request.document("fields", {})
    removes, wants_new = request.flag("remove"), request.flag("new")
    if removes == (request.value("update", None) is not None):
        raise Error(ErrorCode.FailedToParse, "findAndModify needs either update or remove: true")
    if removes and (wants_new or request.flag("upsert") or "arrayFilters" in request.fields):
        message = "findAndModify: remove cannot go with new, upsert or arrayFilters"
        raise Error(ErrorCode.FailedToParse, message)
    if wants_new and any(name.endswith(".$") for name in fields):
        raise Error(
            ErrorCode.BadValue, "findAndModify: a positional $ in fields cannot go with new"
        )
    projection = parse_projection(fields, request.context, parse_filter(query, request.context))
    with request.file.writing(request.watch):
        if removes:
            text = _remove_first(request, query)
            summary: Document = {"n": int(text is not None)}
        else:
            outcome = _run(WriteTarget(request), _Statement.of(request, query, "update"))
            text = outcome.after if wants_new else outcome.before
            summary = {"n": int(bool(outcome.after)), "updatedExisting": bool(outcome.matched)}
            if upserted := outcome.upserted:
                summary["upserted"] = upserted["_id"]
        # A projection can fail, and then nothing may have changed.
        value = None if text is None else projection.apply(decode(text))
    return {"lastErrorObject": summary, "value": value}


def _remove_first(request: Request, query: Document) -> str | None:
    selection = replace(selection_for(request, "query"), limit=1)
    target = WriteTarget(request)
    if writer := target.existing_writer():
        for documents in target.chosen(query, selection):
            writer.delete(documents)
            return documents[0].body
    return None


def _run(target: WriteTarget, statement: _Statement) -> _Outcome:
    request = target.request
    change = parse_update(statement.change, statement.array_filters, request.context)
    if statement.multi and change.is_replacement:
        message = "a replacement is for one document; to change many, use operators such as $set"
        raise Error(ErrorCode.FailedToParse, message)
    query, sort = parse_filter(statement.query, request.context), Sort.parse(statement.sort)
    if statement.upsert and uses(statement.query, "$expr"):
        raise Error(224, "$expr cannot be used in the query of an upsert")
    selection = Selection(query, sort, limit=int(not statement.multi), hint=statement.hint)
    outcome = _change_all(target, statement.query, selection, change)
    if outcome.matched or not statement.upsert:
        return outcome
    entry = EncodedDocument.of(change.upserted(statement.query))
    target.insert(entry)
    return _Outcome(after=entry.body)


def _change_all(
    target: WriteTarget, query: Document, selection: Selection, change: Update
) -> _Outcome:
    outcome, watch = _Outcome(), target.request.watch
    if not (writer := target.existing_writer()):
        return outcome
    # A unique index must hold after each document, or the answer would depend on the batches.
    is_unique = any(index.spec.get("unique") for index in writer.indexes_on(change.fields))
    tested = selection.filter
    changed = partial(change.changed, query=tested) if selection.limit else change.for_many(tested)
    for documents in target.chosen(query, selection):
        pending: list[tuple[StoredDocument, str]] = []
        size = 0
        for stored in documents:
            watch.check()
            body, is_modified = changed(stored.body)
            outcome.matched += 1
            outcome.before, outcome.after = stored.body, body
            outcome.modified += is_modified
            if body != stored.body:
                pending.append((stored, body))
                size += len(body)
            if is_unique or size > _PENDING_CHARACTERS:
                writer.replace(pending, change.fields)
                pending, size = [], 0
        writer.replace(pending, change.fields)
        target.note_change(change.fields)
    return outcome
