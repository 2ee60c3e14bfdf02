"""A file into a collection, whole or not at all."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from mapfold.core.advice import Advice, Note
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.transfer.readers.dump import dump_collections, dumped_indexes, is_dumped, left_out
from mapfold.core.transfer.readers.formats import reader_for, unpacked
from mapfold.core.transfer.source import ImportSource
from mapfold.core.transfer.staging import Staging, batched, duplicate_error, id_key, publish
from mapfold.core.values.order import sort_key
from mapfold.core.watch import Watch


@dataclass(frozen=True)
class ImportReport:
    """The result of an import. `notes` tell of all that was left out, converted or assumed."""

    collection: str
    count: int
    notes: tuple[str, ...] = ()


def collection_name(path: Path) -> str:
    """The collection that a file goes to unless told otherwise: `zips` for `zips.json.gz`."""
    return unpacked(path).stem.replace("$", "_").strip(". ") or "imported"


def collections_in(paths: Iterable[Path], collection: str | None = None) -> dict[str, list[Path]]:
    """The files that go to each collection. Those of a dump folder keep the dump's names."""
    groups: dict[str, list[Path]] = {}
    for path in paths:
        named = dump_collections(path) if path.is_dir() else {collection_name(path): path}
        if collection and len(named) > 1:
            message = f"{path} holds {len(named)} collections; to rename one, import its .bson file"
            raise Error(ErrorCode.BadValue, message)
        for name, file in named.items():
            groups.setdefault(collection or name, []).append(file)
    return groups


def import_file(
    db: Database,
    path: Path,
    collection: str | None = None,
    *,
    drop: bool = False,
    options: ImportOptions | None = None,
    watch: Watch | None = None,
) -> ImportReport:
    """Add the file's documents to `collection`, or with `drop` put them in its place.

    A dump folder may fill several collections, which the one report then sums up.
    """
    reports = import_paths(db, [path], collection, drop=drop, options=options, watch=watch)
    return ImportReport(
        ", ".join(report.collection for report in reports),
        sum(report.count for report in reports),
        tuple(note for report in reports for note in report.notes),
    )


def import_paths(
    db: Database,
    paths: Sequence[Path],
    collection: str | None = None,
    *,
    drop: bool = False,
    options: ImportOptions | None = None,
    watch: Watch | None = None,
) -> list[ImportReport]:
    """Import files and dump folders. All their collections land together, or none does."""
    options, watch = options or ImportOptions(), watch or Watch()
    groups = collections_in(paths, collection)
    is_several = sum(map(len, groups.values())) > 1
    omissions = [note for path in paths if path.is_dir() for note in left_out(path)]
    reports: list[ImportReport] = []
    with ExitStack() as stack:
        stagings = {
            name: stack.enter_context(
                Staging(db, options.on_duplicate, watch, name if drop else None)
            )
            for name in groups
        }
        sources = {
            name: [ImportSource(file, options, watch) for file in files]
            for name, files in groups.items()
        }
        for name, staging in stagings.items():
            _fill(staging, sources[name], name, drop=drop)
        try:
            counts = publish(stagings, drop=drop)
        except Error as error:
            name = error.details.get("collection", "")
            raise _located(error, sources.get(name, []), name) from None
    for (name, staging), count in zip(stagings.items(), counts, strict=True):
        notes = [
            Note(f"{source.path.name}: ", note) if is_several else note
            for source in sources[name]
            for note in source.notes
        ]
        notes += staging.notes + ([] if reports else omissions)
        reports.append(ImportReport(name, count, tuple(notes)))
    return reports


def _fill(staging: Staging, sources: list[ImportSource], name: str, *, drop: bool) -> None:
    indexes = [(source, spec) for source in sources for spec in dumped_indexes(source)]
    for source in sources:
        with closing(reader_for(source)(source)) as records:
            for batch in batched(records):
                source.advance("importing")
                staging.add(source, batch)
    if not all(map(is_dumped, sources)):
        staging.require_documents(sources[0])
    expiring = [(source, spec) for source, spec in indexes if "expireAfterSeconds" in spec]
    if expiring and not drop and staging.db.listing(name, staging.watch):
        for source, spec in expiring:
            source.note(
                f"left out the index {spec.get('name')}, which could expire what {name} holds"
            )
            indexes.remove((source, spec))
    staging.finish(indexes)


def _located(duplicate: Error, sources: list[ImportSource], collection: str) -> Error:
    """Lines are not stored, so the one with an `_id` that is taken has to be read again."""
    taken = duplicate.details.get("keyValue", {})
    if list(taken) != ["_id"]:
        return duplicate
    wanted = sort_key(taken["_id"])
    for source in sources:
        with closing(reader_for(source)(source)) as records:
            for batch in batched(records):
                source.advance("reading")
                for record in batch:
                    if id_key(record) == wanted:
                        problem = Note(
                            f"is already in {collection} (which ", Advice("drop"), " would replace)"
                        )
                        return duplicate_error(source, record, problem)
    return duplicate
