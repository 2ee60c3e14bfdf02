"""Documents into a file, which takes the target's place only once it is complete."""

from __future__ import annotations

import os
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from msgspec import Struct
from zlib_ng.gzip_ng import GzipNGFile

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.store.permissions import is_writable
from mapfold.core.store.replacement import replacing
from mapfold.core.transfer.export_options import ExportOptions
from mapfold.core.transfer.writers.batch import Exported, RowBatch, batches_of
from mapfold.core.transfer.writers.bson import encode_bson
from mapfold.core.transfer.writers.caveats import ExportNotes
from mapfold.core.transfer.writers.csv import encode_csv, write_csv
from mapfold.core.transfer.writers.encoding import Encoder, encoded
from mapfold.core.transfer.writers.json import encode_json, encode_json_lines, write_json
from mapfold.core.transfer.writers.shaping import ExportProjection
from mapfold.core.transfer.writers.xlsx import encode_xlsx, write_xlsx
from mapfold.core.values.depth import refusing_depth
from mapfold.core.watch import Watch


def _write_in_turn(
    pieces: Iterable[bytes], stream: IO[bytes], shape: ExportProjection, watch: Watch
) -> ExportNotes:
    stream.writelines(pieces)
    return ExportNotes()


class Format(Struct, frozen=True):
    """An export format. `mark` starts a file, but not a stream.

    `encode` makes a piece from a batch of rows, in any process, and `write` joins the pieces.
    """

    caption: str
    encode: Callable[[RowBatch, ExportProjection], Any]
    write: Callable[[Iterable[Any], IO[bytes], ExportProjection, Watch], ExportNotes] = (
        _write_in_turn
    )
    mark: bytes = b""
    is_text: bool = True
    is_table: bool = False


def _separated(caption: str, separator: str) -> Format:
    encode = partial(encode_csv, separator=separator)
    write = partial(write_csv, separator=separator)
    # Without a byte order mark, Excel garbles the accents in a table.
    return Format(caption, encode, write, BOM_UTF8, is_table=True)


FORMATS = {
    "csv": _separated("CSV", ","),
    "tsv": _separated("TSV", "\t"),
    "json": Format("JSON", encode_json, write_json),
    "jsonl": Format("JSON Lines", encode_json_lines),
    "ndjson": Format("JSON Lines", encode_json_lines),
    "bson": Format("BSON", encode_bson, is_text=False),
    "xlsx": Format("Excel workbook", encode_xlsx, write_xlsx, is_text=False, is_table=True),
}


class ExportReport(Struct, frozen=True):
    """The result of an export. `notes` tell of what the format, or a spreadsheet, will not keep.

    `excel_would_change` names the columns of a CSV or TSV file that .xlsx would keep better.
    """

    count: int
    notes: tuple[str, ...] = ()
    excel_would_change: tuple[str, ...] = ()


def export_format(path: Path, format: str | None = None) -> str:
    """The name of the format to write: the one given, or else the one that the suffix names."""
    name = format or Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")
    if name not in FORMATS:
        suffixes = ", ".join(f".{known}" for known in FORMATS)
        problem = f"mapfold cannot export {name}" if name else f"{path.name} names no format"
        raise Error(ErrorCode.BadValue, f"{problem}; end the file's name with one of {suffixes}")
    return name


def export_file(
    documents: Exported,
    path: Path,
    *,
    format: str | None = None,
    options: ExportOptions | None = None,
    watch: Watch | None = None,
    total: int = 0,
) -> ExportReport:
    """Write the documents to `path`, gzipped if its name ends with `.gz`.

    `total` is their number, for the progress, if that is known.
    """
    name = export_format(path, format)
    packed = path.suffix.lower() == ".gz"
    pack = partial(GzipNGFile, path.name, "wb", 6)
    try:
        with (
            _replacing(path) as file,
            pack(file) if packed else nullcontext(file) as stream,
        ):
            stream.write(FORMATS[name].mark)
            return export_stream(documents, cast("IO[bytes]", stream), name, watch, options, total)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(ErrorCode.FileStreamFailed, f"cannot write {path}: {error.strerror}") from None


@refusing_depth()
def export_stream(
    documents: Exported,
    stream: IO[bytes],
    format: str,
    watch: Watch | None = None,
    options: ExportOptions | None = None,
    total: int = 0,
) -> ExportReport:
    watch, writer = watch or Watch(), FORMATS[format]
    shape = ExportProjection(options or ExportOptions(), is_table=writer.is_table)
    rows = 0

    def pieces() -> Iterator[Any]:
        nonlocal rows
        watch.progress("exporting", done := 0, total)
        for each in results:
            watch.progress("exporting", done := done + each.documents, total)
            watch.check()
            rows += each.rows
            yield each.piece

    batches = batches_of(documents, watch)
    with (
        closing(batches),
        closing(encoded(batches, Encoder(writer.encode, shape), watch)) as results,
    ):
        caveats = writer.write(pieces(), stream, shape, watch)
    watch.check()
    return ExportReport(rows, caveats.notes, caveats.excel_would_change)


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    if path.exists() and not path.is_file():  # A pipe or a device is written to, not replaced.
        with path.open("wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    if target.exists():
        _check_replaceable(target)
    with replacing(target) as file:
        yield file


def check_destination(path: Path) -> None:
    """Raise now what would stop an export to `path` from starting."""
    target = Path(os.path.realpath(path))
    if path.is_dir():
        raise Error(ErrorCode.FileStreamFailed, f"cannot write {path}: it is a folder")
    if path.exists() and not path.is_file():
        return
    if not target.parent.is_dir():
        raise Error(ErrorCode.FileNotOpen, f"there is no folder {target.parent}")
    if not is_writable(target.parent):
        raise Error(ErrorCode.FileStreamFailed, f"cannot write {path}: its folder is read-only")
    if target.exists():
        _check_replaceable(target)


def _check_replaceable(target: Path) -> None:
    # Its name is enough for a workspace: closing a file drops the locks that SQLite holds on it.
    if target.suffix.lower() == ".mapfold" or Path(f"{target}-wal").exists():
        message = f"{target.name} is a workspace, and an export will not overwrite one"
        raise Error(ErrorCode.IllegalOperation, message)
    if not os.access(target, os.W_OK):
        raise Error(ErrorCode.FileStreamFailed, f"cannot write {target}: it is read-only")
