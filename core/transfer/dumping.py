"""Databases into a folder that mongorestore reads, which appears only once it is complete."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO, Any

from bson import json_util
from msgspec import Struct

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.store.replacement import flush_to_disk, move, own_name_in
from mapfold.core.transfer.dump_names import (
    BUCKETS,
    SERVER_DATABASES,
    file_stems,
    is_users_own,
    recorded_name,
)
from mapfold.core.transfer.exporting import export_stream
from mapfold.core.transfer.readers.dump import dump_collections
from mapfold.core.transfer.writers.batch import ExportQuery
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.wording import counted, shortened

_SERVER_BATCH = 50_000  # Or 16 MB, at which a server ends a batch.


class DumpReport(Struct, frozen=True):
    """What a dump holds. `notes` tell of what was left out."""

    databases: tuple[str, ...]
    collections: int
    views: int
    documents: int
    notes: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        """As in `9 documents in 2 collections and 1 view of shop`."""
        views = f" and {counted(self.views, 'view')}" if self.views else ""
        held = f"{counted(self.documents, 'document')} in {counted(self.collections, 'collection')}"
        first, *others = self.databases
        return f"{held}{views} of {counted(len(self.databases), 'database') if others else first}"


def dump_databases(
    db: Database, folder: Path, database: str | None = None, watch: Watch | None = None
) -> DumpReport:
    """Write `database`, or else every one. Each takes the place of its earlier dump in `folder`.

    That is refused if the earlier one has a collection that the new one would lack.
    Collections are read in turn, so the dump is no snapshot of a database that is being written.
    """
    watch = watch or Watch()
    listed = {
        name: list(db.use(name).fetch({"listCollections": 1}, watch))
        for name in ([database] if database else _database_names(db, watch))
    }
    chosen = {
        name: own
        for name, entries in listed.items()
        if (own := [entry for entry in entries if is_users_own(entry["name"])])
    }
    if not chosen:
        message = f"there is no collection to dump{f' in {database}' if database else ''}"
        raise Error(ErrorCode.NamespaceNotFound, message)
    documents = 0
    try:
        for name, entries in chosen.items():
            _check_replaceable(folder, name, [entry["name"] for entry in entries])
        with _replacing_databases(folder, list(chosen)) as draft:
            for name, entries in chosen.items():
                documents += _write_database(db.use(name), entries, draft / name, watch)
            watch.check()
    except OSError as error:
        message = f"cannot write {folder}: {error.strerror}"
        raise Error(ErrorCode.FileStreamFailed, message) from None
    kinds = [entry.get("type") for entries in chosen.values() for entry in entries]
    has_users = any(entry["name"] == "system.users" for entry in listed.get("admin", ()))
    notes = ("left out the server's users and roles",) if has_users else ()
    views = kinds.count("view")
    return DumpReport(tuple(chosen), len(kinds) - views, views, documents, notes)


def _database_names(db: Database, watch: Watch) -> list[str]:
    """Of a server's own, only `admin` can hold a user's collections."""
    listed = db.command({"listDatabases": 1, "nameOnly": True}, watch)["databases"]
    internal = set(SERVER_DATABASES) - {"admin"} if db.is_remote else set()
    return sorted({each["name"] for each in listed} - internal)


def _write_database(db: Database, entries: list[Document], folder: Path, watch: Watch) -> int:
    folder.mkdir()
    stems, documents = file_stems(entry["name"] for entry in entries), 0
    for entry in entries:
        name, kind = entry["name"], entry.get("type", "collection")
        with _new_file(folder / f"{stems[name]}.metadata.json") as file:
            file.write(_metadata(db, entry, stems[name], watch))
        if kind == "view":
            continue
        prefix = BUCKETS if kind == "timeseries" else ""
        with _new_file(folder / f"{prefix}{stems[name]}.bson") as file:
            written = _write_documents(db, prefix + name, file, watch)
        documents += db.count(name, watch) if prefix else written
    return documents


def _metadata(db: Database, entry: Document, stem: str, watch: Watch) -> bytes:
    name, kind = entry["name"], entry.get("type", "collection")
    metadata: dict[str, Any] = {
        "indexes": [] if kind == "view" else list(db.fetch({"listIndexes": name}, watch)),
        "collectionName": recorded_name(name, stem),
        "type": kind,
    }
    if options := entry.get("options"):
        metadata["options"] = options
    if db.is_remote and (uuid := entry.get("info", {}).get("uuid")):
        metadata["uuid"] = uuid.hex()
    return json_util.dumps(metadata, json_options=json_util.CANONICAL_JSON_OPTIONS).encode()


def _write_documents(db: Database, name: str, file: IO[bytes], watch: Watch) -> int:
    """A server's documents are written as it sends them, so even deprecated types are kept."""
    total = db.count(name, watch)
    if not db.is_remote:
        rows = ExportQuery(db, {"find": name})
        return export_stream(rows, file, "bson", watch, total=total).count
    from mapfold.core.remote.replies import RAW_ROWS  # pymongo is slow to import.

    raw, done = db.adding({RAW_ROWS: True}), 0
    cursor = raw.command({"find": name}, watch)["cursor"]
    with closing(raw.batches(cursor, watch, lambda: _SERVER_BATCH)) as batches:
        for batch in batches:
            file.writelines(row["bson"] for row in batch)
            watch.progress("exporting", done := done + len(batch), max(done, total))
    return done


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    with path.open("xb") as file:
        yield file
        flush_to_disk(file)


@contextmanager
def _replacing_databases(folder: Path, names: list[str]) -> Iterator[Path]:
    """A folder to fill, whose databases then move into `folder`: all of them, or none."""
    is_new = not folder.is_dir()
    if is_new:
        folder.parent.mkdir(parents=True, exist_ok=True)
    draft = own_name_in(folder.parent if is_new else folder)
    draft.mkdir()
    try:
        yield draft
        if is_new:
            move(draft, folder)
            return
        moves = [(folder / n, draft / f"{n}.old") for n in names if (folder / n).exists()]
        with ExitStack() as undo:
            for source, target in moves + [(draft / name, folder / name) for name in names]:
                move(source, target)
                undo.callback(move, target, source)
            undo.pop_all()
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _check_replaceable(folder: Path, database: str, collections: list[str]) -> None:
    Namespace.checked(database, "any")
    # mongorestore takes a folder's name as it is, so this one cannot be escaped.
    if Path(database).name != database:
        raise Error(ErrorCode.InvalidNamespace, f"{database!r} cannot name a folder on this system")
    if folder.exists() and not folder.is_dir():
        raise Error(ErrorCode.FileStreamFailed, f"cannot write {folder}: it is not a folder")
    if (old := folder / database).exists() and not _is_dump(old):
        message = f"{old} holds more than a dump, and would be replaced; choose another folder"
        raise Error(ErrorCode.IllegalOperation, message)
    if lost := sorted(dump_collections(old).keys() - set(collections)):
        held = f"{old} holds {shortened(', '.join(lost), 80)}, which the new dump would lack"
        raise Error(ErrorCode.IllegalOperation, f"{held}; delete it, or choose another folder")


def _is_dump(folder: Path) -> bool:
    """Whether it has only what mongodump writes. A `.bson` file alone may be an export."""
    if not folder.is_dir() or not all(each.is_file() for each in folder.iterdir()):
        return False
    names = {each.name.removesuffix(".gz") for each in folder.iterdir()} - {"prelude.json"}
    stems = [n.removesuffix(".metadata.json") for n in names if n.endswith(".metadata.json")]
    files = ("{}.metadata.json", "{}.bson", BUCKETS + "{}.bson")
    return names <= {file.format(stem) for stem in stems for file in files}
