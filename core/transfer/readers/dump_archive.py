"""What `mongodump --archive` writes, as the files of a dump folder.

After the signature come blocks of BSON documents, each ended by four bytes of 255. The first block
lists the collections. Each later one has a header that names a collection, and then its documents;
a header marked `EOF` ends that collection.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO
from urllib.parse import quote

import bson

from mapfold.core.batching import in_batches
from mapfold.core.transfer.dump_names import BUCKETS, file_stems
from mapfold.core.values.types import MAX_DOCUMENT_BYTES, Document

ARCHIVE_SIGNATURE = b"\x6d\xe2\x99\x81"

_BLOCK_END = b"\xff" * 4
_PIECE_BYTES = 1 << 20


def archive_pieces(stream: IO[bytes]) -> Iterator[tuple[str, bytes]]:
    """Runs of bytes, each with its file's name. A damaged archive is a `ValueError`."""
    stream.read(len(ARCHIVE_SIGNATURE))
    entries = list(map(bson.decode, _block(stream)))[1:]
    stems, unfinished = file_stems(str(entry.get("collection", "")) for entry in entries), set()
    for entry in entries:
        if metadata := entry.get("metadata"):
            yield f"{_path(entry, stems)}.metadata.json", str(metadata).encode()
        if (kind := entry.get("type") or "collection") != "view":
            unfinished.add(_path(entry, stems, BUCKETS if kind == "timeseries" else ""))
    while head := stream.read(4):
        header = bson.decode(_document(stream, head))
        name = _path(header, stems)
        if name in unfinished:  # A view has blocks too, all of them empty.
            yield f"{name}.bson", b""
        for run in in_batches(_block(stream), _PIECE_BYTES):
            yield f"{name}.bson", b"".join(run)
        if header.get("EOF"):
            unfinished.discard(name)
    if unfinished:
        raise ValueError(f"it ends before {min(unfinished)} does")


def _path(entry: Document, stems: dict[str, str], prefix: str = "") -> str:
    """A file's, without its suffix."""
    database, name = (str(entry.get(key, "")) for key in ("db", "collection"))
    if name.startswith(BUCKETS):
        prefix, name = BUCKETS, name.removeprefix(BUCKETS)
    return f"{quote(database, safe='')}/{prefix}{stems.get(name) or quote(name, safe='')}"


def _block(stream: IO[bytes]) -> Iterator[bytes]:
    while (head := stream.read(4)) != _BLOCK_END:
        yield _document(stream, head)


def _document(stream: IO[bytes], head: bytes) -> bytes:
    size = int.from_bytes(head, "little")
    if not 5 <= size <= 2 * MAX_DOCUMENT_BYTES or len(data := head + stream.read(size - 4)) < size:
        raise ValueError("a document is cut short")
    return data
