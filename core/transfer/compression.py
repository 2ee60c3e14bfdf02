"""gzip, bzip2 and xz, which are known by their first bytes."""

from __future__ import annotations

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable
from io import BufferedReader
from pathlib import Path
from typing import IO, Any

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")
COMPRESSION_FAULTS = (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error)

_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}


def decompressed(file: BufferedReader) -> IO[bytes]:
    """The file itself, unless it is compressed."""
    start = file.peek(10)
    return next((opener(file) for sign, opener in _OPENERS.items() if re.match(sign, start)), file)


def plain_name(path: Path) -> Path:
    """`zips.json` for `zips.json.gz`."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED_SUFFIXES else path
