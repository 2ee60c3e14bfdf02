"""Packed files that unpack to far more than real data does."""

from __future__ import annotations

import copy
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile, is_zipfile

from mapfold.core.transfer.compression import decompressed
from mapfold.core.transfer.zip_members import member_chunks
from mapfold.core.watch import Watch

_FREE_MB = 100
_MOST_GROWTH = 200  # Real data grows 5 to 50 times, and one repeated byte 1,000 times.
_CHUNK_BYTES = 1 << 20

TOO_EXPANSIVE = f"this file unpacks to over {_FREE_MB} MB and over {_MOST_GROWTH} times its size"
ZIP_FAULTS = (BadZipFile, EOFError, RuntimeError, ValueError, zlib.error)


def expands_excessively(path: Path, watch: Watch) -> bool:
    with path.open("rb") as file, decompressed(file) as stream:
        while stream.read(_CHUNK_BYTES):
            watch.check()
            if is_excessive(stream.tell(), file.tell()):
                return True
    return False


def zip_expands_excessively(stream: IO[bytes], size: int, watch: Watch) -> bool:
    unpacked = 0
    for chunk in _zip_chunks(stream) if is_zipfile(stream) else ():
        watch.check()
        if is_excessive(unpacked := unpacked + len(chunk), size):
            return True
    return False


def _zip_chunks(stream: IO[bytes]) -> Iterator[bytes]:
    with ZipFile(stream) as archive:
        for entry in map(copy.copy, archive.infolist()):
            entry.file_size = sys.maxsize  # calamine reads on past the size that a part claims.
            yield from member_chunks(archive, entry)


def is_excessive(unpacked: int, packed: int) -> bool:
    return unpacked > max(_FREE_MB << 20, _MOST_GROWTH * packed)
