"""The text of a script, from a file or a pipe."""

from __future__ import annotations

from pathlib import Path
from typing import IO

import chardet

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.types import MAX_DOCUMENT_BYTES

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")


def load_source(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return read_source(file, str(path))
    except OSError as error:
        raise Error(ErrorCode.FileNotOpen, f"cannot read {path}: {error.strerror}") from None


def read_source(stream: IO[bytes], name: str) -> str:
    content = stream.read(MAX_DOCUMENT_BYTES + 1)
    if len(content) > MAX_DOCUMENT_BYTES:
        raise Error(ErrorCode.BSONObjectTooLarge, "a script may take 16 MB at most")
    found = chardet.detect(
        content,
        max_bytes=MAX_DOCUMENT_BYTES,
        include_encodings=_ENCODINGS,
        no_match_encoding="utf-8",
    )
    try:
        return content.decode(found["encoding"] or "utf-8")
    except UnicodeError:
        raise Error(ErrorCode.FailedToParse, f"{name} is not text; save it as UTF-8") from None
