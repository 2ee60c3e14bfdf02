"""A collection, a query's matches or a random sample, from one `Database` into another."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import bson
from msgspec import Struct

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode, ignoring
from mapfold.core.namespace import Namespace
from mapfold.core.remote.confirmation import on_primary
from mapfold.core.remote.rights import permitted_listing
from mapfold.core.transfer.definition import CollectionDefinition, indexes_of
from mapfold.core.transfer.options import ImportOptions, OnDuplicate
from mapfold.core.transfer.source import ImportSource, Record, batched
from mapfold.core.transfer.staging import Staging, is_fatal, publish
from mapfold.core.transfer.views import create_view, sources_of
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_NAMED_FUNCTIONS = 5


class CopyReport(Struct, frozen=True):
    """The result of a copy. `notes` tell of everything that was left out."""

    count: int
    notes: tuple[str, ...] = ()
    is_view: bool = False


class _Origin(ImportSource):
    """The copied collection, which errors and notes name in place of a file."""

    def __init__(self, name: str, options: ImportOptions, watch: Watch) -> None:
        super().__init__(Path(), options, watch)
        self.name = name

    def _place(self, line: int | None) -> str:
        return self.name if line is None else f"{self.name}, document {line:,}"


def copy_collection(
    source: Database,
    name: str,
    target: Database,
    new_name: str,
    *,
    query: Document | None = None,
    sample: int = 0,
    indexes: bool = True,
    drop: bool = False,
    on_duplicate: OnDuplicate = "fail",
    watch: Watch | None = None,
) -> CopyReport:
    """Add the documents to `new_name`, or with `drop` put them in its place.

    `sample` draws so many from those that match `query`; 0 takes them all. A whole view stays a
    view, if `target` has what it reads.
    """
    query, watch = query or {}, watch or Watch()
    target = on_primary(target)
    origin = _Origin(name, ImportOptions(on_duplicate=on_duplicate), watch)
    if type(sample) is not int or sample < 0:
        raise Error(ErrorCode.BadValue, "a sample's size is a whole number, or 0 for everything")
    Namespace.checked(target.default_database, new_name)  # Refuses a bad name before the long part.
    if not (listed := permitted_listing(source, name, watch)):
        message = f"there is no collection {name} in {source.default_database}"
        raise Error(ErrorCode.NamespaceNotFound, message)
    found = CollectionDefinition(listed.get("type", "collection"), listed.get("options", {}), [])
    is_view, held = found.kind == "view", permitted_listing(target, new_name, watch)
    is_whole_view = is_view and found.options and not (query or sample)
    if is_whole_view and (not held or (drop and held.get("type") == "view")):
        if not (obstacle := _copy_view(found.options, target, new_name, watch)):
            return CopyReport(0, is_view=True)
        origin.note(f"copied the view's documents instead of the view, since {obstacle}")
    added_to = {} if drop else held
    if "options" not in listed:
        origin.note("left out any options of the collection, which this user may not read")
    if sample or source.is_remote:
        _note_stored_functions(source, origin, watch)
    specs = _permitted_indexes(source, name, origin, watch) if indexes and not is_view else []
    # Counting a query's matches would take as long as finding them.
    total = sample if query or is_view else source.count(name, watch, sample)

    policy = "skip" if sample else on_duplicate
    options = {} if added_to else found.portable_options
    with Staging(target, policy, watch, new_name if drop else None, options) as staging:
        staging.note_options(origin, {} if is_view else found.options, added_to)
        watch.progress("copying", 0, total)
        with closing(records_of(source, _reading(name, query, sample), watch)) as records:
            for batch in batched(records):
                staging.add(origin, batch)
                done = batch[-1].line
                watch.progress("copying", done, total and max(done, total))
        if sample and staging.duplicates:
            origin.note(f"the sample is {staging.duplicates:,} short: it drew documents twice")
            staging.duplicates = 0
        staging.policy = on_duplicate
        staging.require_documents(origin)
        if specs and added_to:
            # A unique or expiring index could refuse or delete what the collection already holds.
            own = [spec["key"] for spec in _permitted_indexes(target, new_name, origin, watch)]
            if lacking := [spec["name"] for spec in specs if spec["key"] not in own]:
                origin.note(f"{new_name} keeps its own indexes, without {', '.join(lacking)}")
        else:
            staging.finish([(origin, spec) for spec in specs])
            if target.is_remote:
                _note_expiry(staging, origin)
        [count] = publish([(staging, new_name)], drop=drop)
    return CopyReport(count, (*origin.notes, *staging.notes))


def _copy_view(options: Document, target: Database, name: str, watch: Watch) -> str | None:
    """Make it, or say what prevents that."""
    sources = sources_of(options)
    if lacking := [each for each in sources if not permitted_listing(target, each, watch)]:
        return f"{target.default_database} lacks {', '.join(lacking)}"
    try:
        create_view(target, name, options, drop=True, watch=watch)
    except Error as error:
        if is_fatal(error):
            raise
        watch.check()
        return f"that was refused: {error.message}"
    return None


def _permitted_indexes(db: Database, name: str, origin: _Origin, watch: Watch) -> list[Document]:
    with ignoring(ErrorCode.Unauthorized):
        return indexes_of(db, name, watch)
    origin.note(f"this user may not list the indexes of {name}, so none is copied")
    return []


def _reading(name: str, query: Document, sample: int) -> Document:
    if not sample:
        return {"find": name, "filter": query}
    pipeline = [*([{"$match": query}] if query else []), {"$sample": {"size": sample}}]
    return {"aggregate": name, "pipeline": pipeline, "cursor": {}, "allowDiskUse": True}


def records_of(db: Database, command: Document, watch: Watch) -> Generator[Record, None, None]:
    with closing(db.fetch(command, watch)) as documents:
        for number, document in enumerate(documents, 1):
            yield Record(number, len(bson.encode(document)), document)


def _note_expiry(staging: Staging, origin: _Origin) -> None:
    for spec in indexes_of(staging.db, staging.name, staging.watch):
        if "expireAfterSeconds" in spec:
            origin.note(f"the index {spec['name']} makes the server delete expired documents")


def _note_stored_functions(db: Database, origin: _Origin, watch: Watch) -> None:
    find = {"find": "system.js", "projection": {"_id": 1}, "limit": _NAMED_FUNCTIONS + 1}
    names = []
    with ignoring(ErrorCode.Unauthorized):
        names = [str(each["_id"]) for each in db.fetch(find, watch)]
    if names and origin.name != "system.js":
        shown = ", ".join(names[:_NAMED_FUNCTIONS]) + (", …" if names[_NAMED_FUNCTIONS:] else "")
        origin.note(f"left out the functions in system.js ({shown}), which a job may call")
