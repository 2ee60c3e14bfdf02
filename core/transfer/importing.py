"""A file into a collection, whole or not at all."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.csv_reader import read_csv
from mapfold.core.transfer.json_reader import read_json
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.transfer.source import Record, Source
from mapfold.core.transfer.staging import Staging, duplicate_error, id_key
from mapfold.core.values.order import sort_key
from mapfold.core.watch import Watch

Reader = Callable[[Source], Generator[Record, None, None]]

READERS: dict[str, Reader] = {
    **dict.fromkeys(("json", "jsonl", "ndjson"), read_json),
    **dict.fromkeys(("csv", "tsv"), read_csv),
}
IMPORT_SUFFIXES = (*(f".{name}" for name in READERS), ".txt", ".gz")

_BATCH_DOCUMENTS = 2000
_BATCH_CHARACTERS = 2 << 20
_FOREIGN = {
    b"PK\x03\x04": "a workbook or a zip archive; save it as CSV, or unpack it",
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


def import_file(
    db: Database,
    path: Path,
    collection: str,
    *,
    drop: bool = False,
    options: ImportOptions | None = None,
    watch: Watch | None = None,
) -> ImportReport:
    """Add the file's documents to `collection`, or with `drop` put them in its place."""
    return import_files(db, [path], collection, drop=drop, options=options, watch=watch)


def import_files(
    db: Database,
    paths: Sequence[Path],
    collection: str,
    *,
    drop: bool = False,
    options: ImportOptions | None = None,
    watch: Watch | None = None,
) -> ImportReport:
    """Import several files as one: if any of them is refused, none lands."""
    options, watch = options or ImportOptions(), watch or Watch()
    sources = [Source(path, options, watch) for path in paths]
    with Staging(db, options.on_duplicate, watch) as staging:
        for source in sources:
            with closing(_reader(source)(source)) as records:
                for batch in _batches(records):
                    source.advance("importing")
                    staging.add(source, batch)
        try:
            count = staging.publish(collection, drop=drop)
        except Error as error:
            if error.code != ErrorCode.DuplicateKey:
                raise
            raise _located(error, sources, collection) from None
    notes = [
        f"{source.path.name}: {note}" if len(sources) > 1 else note
        for source in sources
        for note in source.notes
    ]
    return ImportReport(collection, count, (*notes, *staging.notes))


def _located(duplicate: Error, sources: list[Source], collection: str) -> Error:
    """Lines are not stored, so the one with an `_id` that is taken has to be read again."""
    taken = duplicate.details["keyValue"]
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
    for signature, kind in _FOREIGN.items():
        if sample.startswith(signature):
            raise source.error(f"this is {kind}", code=ErrorCode.CommandNotSupported)
    name = source.options.format or _unpacked(source.path).suffix.lower().removeprefix(".")
    if name == "bson" or (source.options.format and name not in READERS):
        reason = f"mapfold cannot import {name}; it reads {', '.join(READERS)}"
        raise source.error(reason, code=ErrorCode.CommandNotSupported)
    with source.text() as stream:
        start = stream.read(1 << 16).lstrip("\ufeff").lstrip()
    if not start:
        raise source.error("the file is empty")
    return READERS.get(name, read_json if start[0] in "{[" else read_csv)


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
