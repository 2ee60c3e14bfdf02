"""The text of a script, from a file or a pipe."""

from __future__ import annotations

from pathlib import Path
from typing import IO

from mapfold.core.encoding import detect_encoding
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.types import MAX_DOCUMENT_BYTES


def load_source(path: Path) -> str:
    return decode_source(read_content(path), str(path))[0]


def read_source(stream: IO[bytes], name: str) -> str:
    return decode_source(stream.read(MAX_DOCUMENT_BYTES + 1), name)[0]


def read_content(path: Path) -> bytes:
    """Of a file that is too large, only enough to tell that."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        raise Error(ErrorCode.FileNotOpen, f"cannot read {path}: {error.strerror}") from None


def decode_source(content: bytes, name: str) -> tuple[str, str]:
    """The text, and its encoding."""
    check_script_size(content)
    is_plain = content.isascii() and b"\0" not in content  # Loading the detector slows every run.
    encoding = "utf-8" if is_plain else detect_encoding(content)
    try:
        return content.decode(encoding), encoding
    except UnicodeError:
        raise Error(ErrorCode.FailedToParse, f"{name} is not text; save it as UTF-8") from None


def check_script_size(content: bytes) -> None:
    if len(content) > MAX_DOCUMENT_BYTES:
        raise Error(ErrorCode.BSONObjectTooLarge, "a script may take 16 MB at most")
