"""The files that a path stands for, and the collection that each goes to."""

from __future__ import annotations

import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.transfer.compression import COMPRESSED_SUFFIXES, plain_name
from mapfold.core.transfer.dump_names import BUCKETS
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.transfer.packs import PACK_SUFFIXES, is_pack, unpack
from mapfold.core.transfer.readers.dump import (
    dump_collections,
    dump_databases,
    dump_root,
    is_view,
    left_out,
)
from mapfold.core.transfer.readers.formats import KINDS
from mapfold.core.transfer.source import ImportSource
from mapfold.core.watch import Watch
from mapfold.core.wording import unused_name

IMPORT_SUFFIXES = (*(f".{name}" for name in KINDS), ".txt", *COMPRESSED_SUFFIXES, *PACK_SUFFIXES)


@dataclass(frozen=True)
class ImportItem:
    """A file and its collection. Only a dump names the `database`, or has a view's definition."""

    path: Path
    collection: str
    database: str | None = None
    is_view: bool = False

    @property
    def label(self) -> str:
        return f"{self.database}.{self.collection}" if self.database else self.collection


class Inventory(Struct, frozen=True):
    """What a file, a pack or a dump folder holds. `notes` name what else is there."""

    path: Path
    items: tuple[ImportItem, ...]
    notes: tuple[str, ...] = ()
    is_dump: bool = False


def collection_name(path: Path) -> str:
    """The collection that a file goes to unless told otherwise: `zips` for `zips.json.gz`."""
    return plain_name(path).stem.removeprefix(BUCKETS).replace("$", "_").strip(". ") or "imported"


def take_inventory(
    path: Path, scratch: ExitStack, watch: Watch, *, by_folder: bool = False
) -> Inventory:
    """A pack's files last until `scratch` closes.

    With `by_folder`, the folder of one database's dump names that database.
    """
    if path.is_dir():
        is_named = by_folder and any(path.glob("*.metadata.json*"))
        return _of_dump(path, path, path.parent if is_named else path)
    if not is_pack(source := ImportSource(path, ImportOptions(), watch)):
        return Inventory(path, (ImportItem(path, collection_name(path)),))
    folder = Path(scratch.enter_context(tempfile.TemporaryDirectory(prefix="mapfold-")))
    unpack(source, folder)
    files = sorted(each for each in folder.rglob("*") if each.is_file())
    if root := dump_root(files):
        others = [each for each in files if not each.is_relative_to(root)]
        return _of_dump(path, root, folder, others)
    if not (chosen := _data_files(files)):
        raise source.error("this pack holds no JSON, CSV, BSON or workbook")
    items: dict[str, ImportItem] = {}
    for file in chosen:
        name = unused_name(collection_name(file), items, "_")
        items[name] = ImportItem(file, name)
    others = [each for each in files if each not in chosen]
    return Inventory(path, tuple(items.values()), _omissions(others))


def _data_files(files: list[Path]) -> list[Path]:
    """Beside a data file, a `.txt` file is a readme or a licence."""
    for formats in (KINDS, ("txt",)):
        if found := [each for each in files if plain_name(each).suffix.lower()[1:] in formats]:
            return found
    return files if len(files) == 1 else []


def _of_dump(path: Path, folder: Path, top: Path, others: list[Path] | None = None) -> Inventory:
    """The folders below `top` name databases. In a pack, those names may be escaped."""
    databases = dump_databases(folder)
    names = {each: each.name if path.is_dir() else unquote(each.name) for each in databases}
    if len(databases) == 1 and (top in names or not _can_name_database(*names.values())):
        names = {}
    items = tuple(
        ImportItem(file, name, names.get(database), is_view(file))
        for database in databases
        for name, file in dump_collections(database).items()
    )
    if not items:
        raise Error(ErrorCode.FileNotOpen, _why_no_dump(path))
    return Inventory(path, items, (*left_out(folder), *_omissions(others or [])), is_dump=True)


def _why_no_dump(path: Path) -> str:
    """The window puts each dump in a new folder, inside the one that the user chose."""
    dumps = sorted(filter(_is_dump, path.glob("[!.]*")), key=lambda each: each.stat().st_mtime)
    if not dumps:
        return f"{path} is not a file, nor a mongodump folder with a collection's .bson file"
    which = "the dump inside it" if len(dumps) == 1 else f"one of the {len(dumps)} dumps inside it"
    newest = "" if len(dumps) == 1 else "the newest is "
    return f"{path} is no dump itself. Import {which}: {newest}{dumps[-1]}"


def _is_dump(folder: Path) -> bool:
    with suppress(Error, OSError):
        return any(map(dump_collections, dump_databases(folder)))
    return False


def _can_name_database(name: str) -> bool:
    with suppress(Error):
        return bool(Namespace.checked(name, "any"))
    return False


def _omissions(files: list[Path]) -> tuple[str, ...]:
    names = ", ".join(each.name for each in files[:8]) + (" and more" if files[8:] else "")
    return (f"left out {names}",) if files else ()
