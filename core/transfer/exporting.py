"""Documents into a file, which takes the target's place only once it is complete."""

from __future__ import annotations

import gzip
import io
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.csv_writer import write_csv
from mapfold.core.transfer.json_writer import write_json, write_json_lines
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

Writer = Callable[[Iterable[Document], IO[str], Watch], Iterable[str]]
"""Writes the documents, and returns its notes."""


@dataclass(frozen=True)
class Format:
    write: Writer
    file_encoding: str = "utf-8"


# Without a byte order mark, Excel garbles the accents in a table.
FORMATS = {
    "csv": Format(write_csv, "utf-8-sig"),
    "tsv": Format(partial(write_csv, separator="\t"), "utf-8-sig"),
    "json": Format(write_json),
    "jsonl": Format(write_json_lines),
    "ndjson": Format(write_json_lines),
}


@dataclass(frozen=True)
class ExportReport:
    """`notes` tell of what the format, or a spreadsheet that opens it, will not keep."""

    count: int
    notes: tuple[str, ...] = ()


def export_format(path: Path, format: str | None = None) -> str:
    """The name of the format to write: the one given, or else the one that the suffix names."""
    name = format or Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")
    if name not in FORMATS:
        suffixes = ", ".join(f".{known}" for known in FORMATS)
        problem = f"mapfold cannot export {name}" if name else f"{path.name} names no format"
        raise Error(ErrorCode.BadValue, f"{problem}; end the file's name with one of {suffixes}")
    return name


def export_file(
    documents: Iterable[Document],
    path: Path,
    *,
    format: str | None = None,
    watch: Watch | None = None,
) -> ExportReport:
    """Write the documents to `path`, gzipped if its name ends with `.gz`."""
    name = export_format(path, format)
    packed = path.suffix.lower() == ".gz"
    try:
        with (
            _replacing(path) as file,
            gzip.GzipFile(path.name, "wb", 6, file) if packed else nullcontext(file) as raw,
            io.TextIOWrapper(raw, FORMATS[name].file_encoding, newline="") as stream,
        ):
            return export_stream(documents, stream, name, watch)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(ErrorCode.FileStreamFailed, f"cannot write {path}: {error.strerror}") from None


def export_stream(
    documents: Iterable[Document], stream: IO[str], format: str, watch: Watch | None = None
) -> ExportReport:
    watch = watch or Watch()
    count = 0

    def counted() -> Iterator[Document]:
        nonlocal count
        for document in documents:
            if count % 1000 == 0:
                watch.progress("exporting", count, 0)
                watch.check()
            count += 1
            yield document

    notes = tuple(FORMATS[format].write(counted(), stream, watch))
    watch.check()
    return ExportReport(count, notes)


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    if path.exists() and not path.is_file():  # A pipe or a device is written to, not replaced.
        with path.open("wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    if target.exists():
        _check_replaceable(target)
    draft = target.with_name(f".mapfold-{secrets.token_hex(6)}.part")
    try:
        # The caller's wrappers close what they are given, and the file must outlive them.
        with draft.open("xb") as file, open(file.fileno(), "wb", closefd=False) as view:
            if target.exists():
                shutil.copymode(target, draft)
            yield view
            view.close()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _check_replaceable(target: Path) -> None:
    # Its name is enough for a workspace: closing a file drops the locks that SQLite holds on it.
    if target.suffix.lower() == ".mapfold" or Path(f"{target}-wal").exists():
        message = f"{target.name} is a workspace, and an export will not overwrite one"
        raise Error(ErrorCode.IllegalOperation, message)
    if not os.access(target, os.W_OK):
        raise Error(ErrorCode.FileStreamFailed, f"cannot write {target}: it is read-only")
