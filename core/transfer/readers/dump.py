"""What mongodump writes: a folder with a `.bson` and a `.metadata.json` for each collection."""

from __future__ import annotations

import os
import re
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.transfer.readers.json import read_json
from mapfold.core.transfer.source import ImportSource
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_FILE = re.compile(r"(?!\._)(.+)\.(bson|metadata\.json)(?:\.gz)?", re.IGNORECASE)
_SERVERS_OWN = ("admin", "config", "local")


def dump_databases(folder: Path) -> list[Path]:
    """The folders of the databases to import. `folder` is one database's, or holds such."""
    if _files(folder, "bson").keys() - {"oplog"}:
        return [folder]
    found = _databases(folder)
    return [each for each in found if each.name not in _SERVERS_OWN] or found


def dump_root(files: list[Path]) -> Path | None:
    """The folder of the dump that is among these files, if one is."""
    matches = {path: _FILE.fullmatch(path.name) for path in files}
    if not any(match and match[2].lower() != "bson" for match in matches.values()):
        return None
    folders = [path.parent for path in files if _stem(path)]
    return Path(os.path.commonpath(folders)) if folders else None


def dump_collections(database: Path) -> dict[str, Path]:
    """Each collection's `.bson` file."""
    files = _files(database, "bson")
    return {
        _collection(path, stem): path
        for stem, path in files.items()
        if not stem.startswith("system.")
    }


def left_out(folder: Path) -> list[str]:
    """Notes on what the folder holds besides ordinary collections."""
    databases, notes = dump_databases(folder), []
    for database in databases:
        stems = {*_files(database, "bson"), *_files(database, "metadata.json")}
        stems -= {_stem(path) for path in dump_collections(database).values()}
        notes += [f"left out {unquote(s)}, which is no ordinary collection" for s in sorted(stems)]
    if folder not in databases:
        others = [*_files(folder, "bson").values(), *_databases(folder)]
        notes += [f"left out {path.name}" for path in others if path not in databases]
    return notes


def dumped_indexes(source: ImportSource) -> list[Document]:
    """The indexes recorded beside a `.bson` file. The collection's options only get a note."""
    metadata = _metadata(source.path)
    if options := metadata.get("options"):
        source.note(f"left out the collection's options: {', '.join(options)}")
    return [index for index in metadata.get("indexes", []) if index.get("name") != "_id_"]


def is_dumped(source: ImportSource) -> bool:
    """Whether mongodump's metadata lies beside it, so that it may well hold no documents."""
    return bool(_metadata(source.path))


def _databases(folder: Path) -> list[Path]:
    return [each for each in sorted(folder.glob("*")) if each.is_dir() and _files(each, "bson")]


def _files(folder: Path, kind: str) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in sorted(folder.glob("*")):
        match = _FILE.fullmatch(path.name)
        if match and match[2].lower() == kind and found.setdefault(match[1], path) != path:
            message = f"{folder} holds both {found[match[1]].name} and {path.name}; remove one"
            raise Error(ErrorCode.BadValue, message)
    return found


def _stem(path: Path) -> str | None:
    match = _FILE.fullmatch(path.name)
    return match[1] if match and match[2].lower() == "bson" else None


def _collection(path: Path, stem: str) -> str:
    """A file's name is percent-encoded, and a long one is cut."""
    return str(_metadata(path).get("collectionName") or unquote(stem))


def _metadata(data: Path) -> Document:
    stem = _stem(data)
    paths = [data.with_name(f"{stem}.metadata.json{end}") for end in ("", ".gz") if stem]
    if not (path := next(filter(Path.is_file, paths), None)):
        return {}
    source = ImportSource(path, ImportOptions(encoding="utf-8", records=""), Watch())
    with closing(read_json(source)) as records:
        metadata = next((record.document for record in records), {})
    indexes, options = metadata.get("indexes", []), metadata.get("options") or {}
    if type(options) is dict and type(indexes) is list and all(type(i) is dict for i in indexes):
        return metadata
    raise source.error("this is not mongodump's list of a collection's indexes and options")
