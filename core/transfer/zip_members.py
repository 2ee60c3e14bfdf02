"""A zip file's members, read a bounded amount at a time.

`zipfile` bounds only what deflate gives. One read of bzip2 or LZMA data may fill the memory.
"""

from __future__ import annotations

import bz2
import copy
import lzma
from collections.abc import Iterator
from functools import partial
from typing import IO
from zipfile import ZIP_BZIP2, ZIP_LZMA, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from zlib_ng.zlib_ng import crc32

_CHUNK_BYTES = 1 << 20
_UNKNOWN_SIZE = b"\xff" * 8


def member_chunks(archive: ZipFile, entry: ZipInfo) -> Iterator[bytes]:
    if entry.compress_type not in (ZIP_BZIP2, ZIP_LZMA):
        with archive.open(entry) as file:
            yield from iter(partial(file.read, _CHUNK_BYTES), b"")
        return
    packed = copy.copy(entry)
    packed.compress_type, packed.file_size = ZIP_STORED, entry.compress_size
    del packed.CRC  # It is that of the unpacked bytes.
    checksum = 0
    with archive.open(packed) as file:
        for chunk in _unpacked(file, entry):
            checksum = crc32(chunk, checksum)
            yield chunk
    if checksum != entry.CRC:
        raise BadZipFile(f"the checksum of {entry.filename} is wrong")


def _unpacked(file: IO[bytes], entry: ZipInfo) -> Iterator[bytes]:
    decompressor: bz2.BZ2Decompressor | lzma.LZMADecompressor
    if entry.compress_type == ZIP_BZIP2:
        decompressor = bz2.BZ2Decompressor()
    else:  # After a version and a length come the five bytes that start an .lzma file.
        decompressor = lzma.LZMADecompressor(lzma.FORMAT_ALONE)
        decompressor.decompress(file.read(9)[4:] + _UNKNOWN_SIZE)
    left = entry.file_size
    while left and not decompressor.eof:
        is_waiting = decompressor.needs_input
        data = file.read(_CHUNK_BYTES) if is_waiting else b""
        chunk = decompressor.decompress(data, min(left, _CHUNK_BYTES))
        if is_waiting and not data and not chunk:
            return
        left -= len(chunk)
        yield chunk
