"""A file being imported: its text, how far it has been read, and what there is to say about it."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

from mapfold.core.advice import Advice, Note, advice_in
from mapfold.core.batching import in_batches
from mapfold.core.encoding import detect_encoding, suggest_encoding
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.compression import COMPRESSION_FAULTS, decompressed, plain_name
from mapfold.core.transfer.expansion import (
    TOO_EXPANSIVE,
    ZIP_FAULTS,
    expands_excessively,
    zip_expands_excessively,
)
from mapfold.core.transfer.options import ColumnType, ImportOptions
from mapfold.core.transfer.parallel import in_workers
from mapfold.core.transfer.text_stream import TextStream
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.workers.pool import cores, warm_up

T = TypeVar("T")
R = TypeVar("R")

WORKERS_FROM_BYTES = 12 << 20  # A smaller file is read sooner than workers start.

_USUAL_PACKING = 5
_BATCH_DOCUMENTS = 2000
_BATCH_SIZE = 2 << 20
_ENCODING = Advice("encoding")
_SAMPLE_BYTES = 1 << 20
_FREE_STEPS = 16  # Most files end sooner, or show a plainer fault, and need no look ahead.


class Record(NamedTuple):
    """A document, the line (in BSON, the byte) where it starts, and its length in the file."""

    line: int
    size: int
    document: Document


def batched(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Runs of records, each for one insert."""
    return in_batches(records, _BATCH_SIZE, lambda record: record.size, _BATCH_DOCUMENTS)


class ImportSource:
    """A file being imported, with its options and the notes about it."""

    def __init__(self, path: Path, options: ImportOptions, watch: Watch) -> None:
        self.path = path
        self.options = options
        self.unit = "line"
        self.column_types: Mapping[str, ColumnType] = {}
        self._watch = watch
        self.noted: dict[str, str] = {}
        self._file: IO[bytes] | None = None
        self._is_packed = False
        self._steps = 0

    @property
    def format(self) -> str:
        """What the options or the suffix say that it is."""
        return self.options.format or plain_name(self.path).suffix.lower().removeprefix(".")

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self.noted.values())

    def note(self, text: str, line: int | None = None) -> None:
        """Tell the user something once, with the first line that it applies to."""
        self.noted.setdefault(text, text if line is None else Note(f"{self.unit} {line}: ", text))

    @property
    def _needs_workers(self) -> bool:
        size = self.size * (_USUAL_PACKING if self._is_packed else 1)
        return size > WORKERS_FROM_BYTES and cores() > 1

    def start_workers(self, module: str) -> None:
        """Have any workers that `mapped` will need load `module` in the meantime."""
        if self._needs_workers:
            warm_up(module=module)

    def mapped(
        self, work: Callable[[ImportSource, T], R | None], pieces: Iterable[T]
    ) -> Generator[R, None, None]:
        """`work` on each piece of the file, in order: in worker processes, if the file is large.

        Each call gets a source of its own, whose notes are added here. It ends at the first None.
        """
        self.check_expansion()
        apart = partial(_with_own_source, work, self.path, self.unit)
        if self._needs_workers:
            results = in_workers(apart, pieces, self._watch)
        else:
            results = (apart(piece) for piece in pieces)
        with closing(results):
            for result, noted in results:
                if result is None:
                    return
                self.noted |= {text: note for text, note in noted.items() if text not in self.noted}
                yield result

    def error(
        self, reason: str, line: int | None = None, code: int = ErrorCode.FailedToParse
    ) -> Error:
        details = {"line": line, "reason": reason}
        if advised := advice_in(reason):
            details["option"] = advised[0].option
        return Error(code, Note(f"{self._place(line)}: ", reason), details)

    def _place(self, line: int | None) -> str:
        return self.path.name if line is None else f"{self.path.name}, {self.unit} {line}"

    def advance(self, stage: str, share: float | None = None) -> None:
        """Report how much of the file is behind us, or this `share`, and stop if asked to."""
        self._step()
        if share is not None:
            self._watch.progress(stage, int(share * self.size), self.size)
        elif self._file and not self._file.closed:
            self._watch.progress(stage, self._file.tell(), self.size)

    def check_workbook(self) -> None:
        """Refuse a workbook that would fill the memory, since it is unpacked all at once."""
        with self.binary() as stream:
            self.check_expansion()
            try:
                is_too_large = zip_expands_excessively(stream, self.size, self._watch)
            except ZIP_FAULTS as error:
                raise self.error(f"this workbook is damaged ({error})") from None
        if is_too_large:
            raise self.expansion_error(is_workbook=True)

    def check_expansion(self) -> None:
        """Look ahead now, once, where a single step may read without end."""
        while self._steps < _FREE_STEPS:
            self._step()

    def _step(self) -> None:
        self._watch.check()
        self._steps += 1
        if self._steps == _FREE_STEPS:
            self._look_ahead()

    def expansion_error(self, *, is_workbook: bool = False) -> Error:
        """The refusal of a file that unpacks to too much."""
        advice = "save it as CSV" if is_workbook else "if that is meant, unpack it first"
        return self.error(f"{TOO_EXPANSIVE}; {advice}", code=ErrorCode.Overflow)

    def _look_ahead(self) -> None:
        with self._reading():
            if self._is_packed and expands_excessively(self.path, self._watch):
                raise self.expansion_error()

    def sample(self) -> bytes:
        with self.binary() as stream:
            return stream.read(_SAMPLE_BYTES)

    @cached_property
    def encoding(self) -> str:
        if self.options.encoding:
            return self.options.encoding
        if (found := detect_encoding(self.sample())) == "Windows-1252":
            self.note(Note(f"read as {found}; if letters look wrong, name another ", _ENCODING))
        return found

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[TextStream]:
        """The text, without a byte order mark. Each call is one pass over the file."""
        try:
            with self._decoded(newline, "strict") as stream:
                yield stream
        except UnicodeError:
            other = self._likelier_encoding()
            hint = f", which may be {other}" if other else ""
            reason = Note(f"this is not {self.encoding} text; name its ", _ENCODING, hint)
            raise self.error(reason, self._undecodable_line()) from None

    def _likelier_encoding(self) -> str | None:
        with self.binary() as stream:
            while (chunk := stream.read(_SAMPLE_BYTES)) and chunk.isascii():
                self._step()
        return suggest_encoding(chunk, self.encoding)

    def _undecodable_line(self) -> int | None:
        try:
            with self._decoded(None, "replace") as stream:
                line = 1
                while chunk := stream.read(_SAMPLE_BYTES):
                    self._step()
                    sound, broken, _ = chunk.partition("\ufffd")
                    line += sound.count("\n")
                    if broken:
                        return line
                return None
        except UnicodeError:  # UTF-16 that lacks its byte order mark
            return 1

    @contextmanager
    def _decoded(self, newline: str | None, errors: str) -> Iterator[TextStream]:
        encoding = self.encoding
        with self.binary() as stream:
            try:
                text = TextStream(stream, encoding, errors, newline)
            except LookupError:
                reason = Note(
                    "there is no ", _ENCODING, f" called {encoding}; try utf-8, utf-16 or cp1252"
                )
                raise self.error(reason, code=ErrorCode.BadValue) from None
            text.refusal, text.step = self.error, self._step
            with text:
                if text.read(1) != "\ufeff":  # Most codecs leave the byte order mark in the text.
                    text.seek(0)
                yield text

    @cached_property
    def size(self) -> int:
        return self.path.stat().st_size

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        """The bytes from their start, unpacked if they are compressed."""
        with self._reading():
            if self.path.exists() and not self.path.is_file():
                raise self.error("this is not a file", code=ErrorCode.FileNotOpen)
            with self.path.open("rb") as file:
                self._file = file
                with decompressed(file) as stream:
                    self._is_packed = stream is not file
                    yield stream

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (*COMPRESSION_FAULTS, OSError) as error:
            # bzip2 has no error of its own.
            if not isinstance(error, OSError) or not error.strerror:
                raise self.error("this compressed file is damaged or cut short") from None
            message = f"cannot read {self.path}: {error.strerror}"
            raise Error(ErrorCode.FileNotOpen, message) from None


def _with_own_source(
    work: Callable[[ImportSource, T], R], path: Path, unit: str, piece: T
) -> tuple[R, dict[str, str]]:
    source = ImportSource(path, ImportOptions(), Watch())
    source.unit = unit
    return work(source, piece), source.noted
