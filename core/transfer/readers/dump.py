"""What mongodump writes: a folder with a `.bson` and a `.metadata.json` for each collection.

A view has only the metadata. A time series' `.bson` holds buckets, under a name with a prefix.
"""

from __future__ import annotations

import os
import re
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import unquote

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.definition import CollectionDefinition, is_added
from mapfold.core.transfer.dump_names import BUCKETS, SERVER_DATABASES, collection_of, is_users_own
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.transfer.readers.json import read_json
from mapfold.core.transfer.source import ImportSource
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_FILE = re.compile(r"(?!\._)(.+)\.(bson|metadata\.json)(?:\.gz)?", re.IGNORECASE)


def dump_databases(folder: Path) -> list[Path]:
    """The folders of the databases to import. `folder` is one database's, or holds such."""
    if _is_database(folder):
        return [folder]
    found = _databases(folder)
    return [each for each in found if each.name not in SERVER_DATABASES] or found


def dump_root(files: list[Path]) -> Path | None:
    """The folder of the dump that is among these files, if one is."""
    parts = {path: match for path in files if (match := _FILE.fullmatch(path.name))}
    if all(match[2].lower() == "bson" for match in parts.values()):
        return None
    folders = [path.parent for path in parts if _is_data(path) or is_view(path)]
    return Path(os.path.commonpath(folders)) if folders else None


def dump_collections(database: Path) -> dict[str, Path]:
    """Each collection's `.bson` file, and then each view's metadata file."""
    data = [path for path in _files(database, "bson").values() if not is_view(path)]
    views = filter(is_view, _files(database, "metadata.json").values())
    named = ((_collection(path), path) for path in (*data, *views))
    return {name: path for name, path in named if is_users_own(name)}


def left_out(folder: Path) -> list[str]:
    """Notes on what the folder holds besides a user's collections and views."""
    databases, notes = dump_databases(folder), []
    for database in databases:
        stems = {*_files(database, "bson"), *_files(database, "metadata.json")}
        for path in dump_collections(database).values():
            stems -= {_stem(path), _stem(path).removeprefix(BUCKETS)}
        notes += [f"left out {unquote(s)}, which is no ordinary collection" for s in sorted(stems)]
    if folder not in databases:
        others = [*_files(folder, "bson").values(), *_databases(folder)]
        notes += [f"left out {path.name}" for path in others if path not in databases]
    return notes


def dumped_definition(path: Path) -> CollectionDefinition | None:
    """What mongodump's metadata says of a `.bson` file's collection, if any lies beside it."""
    if not _is_data(path) or not (metadata := _metadata(path)):
        return None
    options = metadata["options"]
    kind = "view" if "viewOn" in options else "timeseries" if "timeseries" in options else None
    indexes = list(filter(is_added, metadata.get("indexes", [])))
    return CollectionDefinition(kind or "collection", options, indexes)


def dumped_series(path: Path) -> Document | None:
    """The `timeseries` option, if the file holds a time series' buckets."""
    found = dumped_definition(path) if path.name.startswith(BUCKETS) else None
    series = found.options.get("timeseries") if found else None
    return series if isinstance(series, dict) else None


def dumped_view(path: Path) -> Document | None:
    """The options of the view that the file stands for, if it stands for one."""
    options = _metadata(path).get("options") or {}
    return options if "viewOn" in options else None


def is_view(path: Path) -> bool:
    with suppress(Error):  # Not every file of such a name is mongodump's.
        return bool(dumped_view(path))
    return False


def _is_database(folder: Path) -> bool:
    stems, described = _files(folder, "bson"), _files(folder, "metadata.json")
    return bool(stems.keys() - ({"oplog"} - described.keys())) or any(
        map(is_view, described.values())
    )


def _databases(folder: Path) -> list[Path]:
    """No database's name has a dot, and a dump that is being written lies under one that has."""
    found = (each for each in sorted(folder.glob("[!.]*")) if each.is_dir())
    return list(filter(_is_database, found))


def _files(folder: Path, kind: str) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in sorted(folder.glob("*")):
        match = _FILE.fullmatch(path.name)
        if match and match[2].lower() == kind and found.setdefault(match[1], path) != path:
            message = f"{folder} holds both {found[match[1]].name} and {path.name}; remove one"
            raise Error(ErrorCode.BadValue, message)
    return found


def _stem(path: Path) -> str:
    return match[1] if (match := _FILE.fullmatch(path.name)) else ""


def _is_data(path: Path) -> bool:
    return path.name.lower().endswith((".bson", ".bson.gz"))


def _collection(path: Path) -> str:
    stem = _stem(path).removeprefix(BUCKETS) if dumped_series(path) else _stem(path)
    return collection_of(stem, str(_metadata(path).get("collectionName") or ""))


def _metadata(file: Path) -> Document:
    stem = _stem(file).removeprefix(BUCKETS)
    paths = [file.with_name(f"{stem}.metadata.json{end}") for end in ("", ".gz") if stem]
    if not (path := next(filter(Path.is_file, paths), None)):
        return {}
    source = ImportSource(path, ImportOptions(encoding="utf-8", records=""), Watch())
    with closing(read_json(source)) as records:
        if not (metadata := next((record.document for record in records), {})):
            return {}
    indexes, options = metadata.get("indexes", []), metadata.get("options") or {}
    if type(options) is dict and type(indexes) is list and all(type(i) is dict for i in indexes):
        return metadata | {"options": {n: v for n, v in options.items() if _is_option(n)}}
    raise source.error("this is not mongodump's list of a collection's indexes and options")


def _is_option(name: str) -> bool:
    """The others are fields of the command `create`, and would make it create something else."""
    return name not in ("create", "hidden") and not name.startswith("$")
