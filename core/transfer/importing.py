"""A file into a collection, whole or not at all."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.bson_reader import read_bson
from mapfold.core.transfer.csv_reader import read_csv
from mapfold.core.transfer.dump import dump_collections, dumped_indexes, left_out
from mapfold.core.transfer.json_reader import read_json
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.transfer.shell_text import starts_with_document
from mapfold.core.transfer.source import Record, Source
from mapfold.core.transfer.staging import Staging, duplicate_error, id_key
from mapfold.core.transfer.xlsx_reader import read_xlsx
from mapfold.core.values.order import sort_key
from mapfold.core.watch import Watch

Reader = Callable[[Source], Generator[Record, None, None]]

READERS: dict[str, Reader] = {
    **dict.fromkeys(("json", "jsonl", "ndjson"), read_json),
    **dict.fromkeys(("csv", "tsv"), read_csv),
    "bson": read_bson,
    "xlsx": read_xlsx,
}
IMPORT_SUFFIXES = (*(f".{name}" for name in READERS), ".txt", ".gz")

_BATCH_DOCUMENTS = 2000
_BATCH_CHARACTERS = 2 << 20
_FOREIGN = {
    b"\x6d\xe2\x99\x81": "a mongodump archive; dump to a folder, without --archive",
    b"PK\x03\x04": "a workbook or a zip archive; name it .xlsx, save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    b"SQLite format 3\0": "a database, not a file of documents",
    b"%PDF-": "a PDF file, not a file of documents",
}


@dataclass(frozen=True)
class ImportReport:
    """`notes` tell of everything that was left out, converted or assumed."""

    collection: str
    count: int
    notes: tuple[str, ...] = ()


def collection_name(path: Path) -> str:
    """The collection that a file goes to unless told otherwise: `zips` for `zips.json.gz`."""
    return _unpacked(path).stem.replace("$", "_").strip(". ") or "imported"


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
    """Import files and dump folders. No collection lands until every file has been read."""
    options, watch = options or ImportOptions(), watch or Watch()
    groups = collections_in(paths, collection)
    is_several = sum(map(len, groups.values())) > 1
    omissions = [note for path in paths if path.is_dir() for note in left_out(path)]
    reports: list[ImportReport] = []
    with ExitStack() as stack:
        filled = []
        for name, files in groups.items():
            staging = stack.enter_context(Staging(db, options.on_duplicate, watch))
            sources = [Source(file, options, watch) for file in files]
            _fill(staging, sources)
            filled.append((name, staging, sources))
        for name, staging, sources in filled:
            try:
                count = staging.publish(name, drop=drop)
            except Error as error:
                raise _after(reports, _located(error, sources, name)) from None
            notes = [
                f"{source.path.name}: {note}" if is_several else note
                for source in sources
                for note in source.notes
            ]
            notes += staging.notes + ([] if reports else omissions)
            reports.append(ImportReport(name, count, tuple(notes)))
    return reports


def _fill(staging: Staging, sources: list[Source]) -> None:
    indexes = [(source, spec) for source in sources for spec in dumped_indexes(source)]
    for source in sources:
        with closing(_reader(source)(source)) as records:
            for batch in _batches(records):
                source.advance("importing")
                staging.add(source, batch)
    for source, spec in indexes:
        staging.index(source, spec)


def _after(landed: list[ImportReport], error: Error) -> Error:
    if not landed:
        return error
    names = ", ".join(report.collection for report in landed)
    return Error(error.code, f"{error.message} (already imported: {names})", error.details)


def _located(duplicate: Error, sources: list[Source], collection: str) -> Error:
    """Lines are not stored, so the one with an `_id` that is taken has to be read again."""
    taken = duplicate.details.get("keyValue", {})
    if list(taken) != ["_id"]:
        return duplicate
    wanted = sort_key(taken["_id"])
    for source in sources:
        with closing(_reader(source)(source)) as records:
            for batch in _batches(records):
                source.advance("reading")
                for record in batch:
                    if id_key(record) == wanted:
                        problem = f"is already in {collection} (which --drop would replace)"
                        return duplicate_error(source, record, problem)
    return duplicate


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _reader(source: Source) -> Reader:
    sample = source.sample()
    name = source.options.format or _unpacked(source.path).suffix.lower().removeprefix(".")
    if name == "xlsx" and sample.startswith(b"PK"):
        return read_xlsx
    for signature, kind in _FOREIGN.items():
        if sample.startswith(signature):
            raise source.error(f"this is {kind}", code=ErrorCode.CommandNotSupported)
    if source.options.format and name not in READERS:
        reason = f"mapfold cannot import {name}; it reads {', '.join(READERS)}"
        raise source.error(reason, code=ErrorCode.CommandNotSupported)
    if name == "bson":  # An empty collection is dumped as an empty file.
        return read_bson
    with source.text() as stream:
        start = stream.read(1 << 16).lstrip("\ufeff").lstrip()
    if not start:
        raise source.error("the file is empty")
    return READERS.get(name, read_json if starts_with_document(start) else read_csv)


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += record.size
        if len(batch) == _BATCH_DOCUMENTS or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
