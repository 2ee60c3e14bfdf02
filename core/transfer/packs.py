"""Zip files, tar files and mongodump archives, each unpacked into a folder."""

from __future__ import annotations

import os
import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZipFile

from bson.errors import BSONError

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.expansion import ZIP_FAULTS, is_excessive
from mapfold.core.transfer.readers.dump_archive import ARCHIVE_SIGNATURE, archive_pieces
from mapfold.core.transfer.source import ImportSource
from mapfold.core.transfer.zip_members import member_chunks

PACK_SUFFIXES = (".zip", ".tar", ".tgz", ".archive")

Pieces = Iterator[tuple[str, bytes]]
"""Runs of bytes, each with the name of the file that it continues."""

_CHUNK_BYTES = 1 << 20
_TAR_BLOCK = tarfile.BLOCKSIZE
_MOST_FILES = 10_000
_OFFICE_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}
_RESERVED = {ord(character): f"%{ord(character):02X}" for character in '<>:"|?*'}


def is_pack(source: ImportSource) -> bool:
    return _reader(source) is not None


def unpack(source: ImportSource, folder: Path) -> None:
    """Write the pack's files into `folder`. Links and hidden files are passed over."""
    read = _reader(source)
    assert read
    files: set[str] = set()
    size = 0
    try:
        with source.binary() as stream:
            source.check_expansion()  # Headers and hidden files are unpacked too, but not counted.
            for name, pieces in groupby(read(stream), itemgetter(0)):
                path = folder / _relative(name)
                if name not in files and os.path.lexists(path):
                    reason = f"{name} would be unpacked over another file; unpack the pack first"
                    raise source.error(reason)
                files.add(name)
                for _, data in pieces:
                    source.advance("unpacking")
                    if is_excessive(size := size + len(data), source.size):
                        raise source.expansion_error()
                    _append(path, data)
                if len(files) > _MOST_FILES:
                    reason = f"a pack may hold {_MOST_FILES:,} files; unpack it first"
                    raise source.error(reason, code=ErrorCode.Overflow)
    except (*ZIP_FAULTS, tarfile.TarError, BSONError) as error:
        cause = "needs a password" if "password" in str(error) else f"is damaged ({error})"
        raise source.error(f"this pack {cause}") from None


def _reader(source: ImportSource) -> Callable[[IO[bytes]], Pieces] | None:
    with source.binary() as stream:
        start = stream.read(_TAR_BLOCK)
        if start.startswith(ARCHIVE_SIGNATURE):
            return archive_pieces
        if start[257:263] in (b"ustar\0", b"ustar "):
            return _tar_pieces
    if not start.startswith(b"PK\x03\x04") or source.format == "xlsx":
        return None
    with source.binary() as stream:
        try:
            return _zip_pieces if _OFFICE_PARTS.isdisjoint(ZipFile(stream).namelist()) else None
        except ZIP_FAULTS:
            raise source.error("this zip file is damaged or cut short") from None


def _zip_pieces(stream: IO[bytes]) -> Pieces:
    with ZipFile(stream) as archive:
        entries = [e for e in archive.infolist() if not e.is_dir() and not _is_hidden(e.filename)]
        seen: set[str] = set()
        for entry in entries:
            yield from _pieces(entry.filename, member_chunks(archive, entry), seen)


def _tar_pieces(stream: IO[bytes]) -> Pieces:
    seen: set[str] = set()
    with tarfile.open(fileobj=stream, mode="r|", bufsize=_TAR_BLOCK) as archive:
        for entry in archive:
            if entry.isfile() and not _is_hidden(entry.name):
                file = archive.extractfile(entry)
                assert file
                yield from _pieces(entry.name, iter(partial(file.read, _CHUNK_BYTES), b""), seen)
        # tarfile takes any bad header for the end, and stops short of the compression's checksum.
        if stream.read(_CHUNK_BYTES).strip(b"\0") or stream.tell() < archive.offset + _TAR_BLOCK:
            raise ValueError("a file's header is broken or missing")


def _pieces(name: str, chunks: Iterator[bytes], seen: set[str]) -> Pieces:
    if name in seen:
        raise ValueError(f"it holds {name} twice")
    seen.add(name)
    yield name, b""
    yield from ((name, data) for data in chunks)


def _is_hidden(name: str) -> bool:
    return _relative(name).name.startswith(".") or "__MACOSX/" in name


def _relative(name: str) -> Path:
    """A path that stays inside the folder, on any system."""
    parts = PurePosixPath(name.replace("\\", "/").translate(_RESERVED)).parts
    return Path(*(part for part in parts if part.strip("/. ")))


def _append(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(data)
    except OSError as error:
        message = f"cannot unpack {path.name} into {path.parent}: {error.strerror}"
        raise Error(ErrorCode.FileStreamFailed, message) from None
