"""The documents of a JSON file: in an array, one after another, or inside a wrapping object."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import groupby
from typing import Any, cast

from mapfold.core.advice import Advice, Note
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.encoded import EncodedRecords
from mapfold.core.transfer.readers.json_runs import encoded_run
from mapfold.core.transfer.readers.json_scanner import Scanner
from mapfold.core.transfer.readers.json_shape import (
    TOP,
    is_feature_collection,
    only_object,
    record_paths,
)
from mapfold.core.transfer.source import ImportSource, Record, batched
from mapfold.core.transfer.tables.grid import TableRow
from mapfold.core.transfer.tables.header import column_names
from mapfold.core.wording import unused_name

Found = Record | EncodedRecords

DOCUMENTS_BEFORE_RUN = 100

_DOCUMENTS_BETWEEN_RUNS = 100_000
_MOST_NAMED = 8


def read_json(source: ImportSource) -> Generator[Record, None, None]:
    with closing(_read(source, may_encode=False)) as found:
        yield from (each for each in found if isinstance(each, Record))


def encode_json(source: ImportSource) -> Generator[EncodedRecords, None, None]:
    source.start_workers(encoded_run.__module__)
    with closing(_read(source, may_encode=True)) as found:
        for kind, run in groupby(found, type):
            if kind is Record:
                batches = batched(cast("Iterator[Record]", run))
                yield from (EncodedRecords.of(source, batch) for batch in batches)
            else:
                yield from cast("Iterator[EncodedRecords]", run)


def _read(source: ImportSource, *, may_encode: bool) -> Generator[Found, None, None]:
    path, advice = source.options.records, ""
    if path is None:
        outline = only_object(source)
        if is_feature_collection(outline):
            path = "features"
        elif paths := record_paths(outline):
            advice = Note(Advice("records", paths[0]), " imports each record in it as a document")
    count = 0
    try:
        with source.text() as stream:
            walk = JsonDocuments(source, Scanner(source, stream), may_encode=may_encode)
            for found in walk.read(path or ""):
                count += 1
                yield found
    except Error as error:
        if error.code == ErrorCode.BSONObjectTooLarge and advice and not count:
            reason = Note(error.details["reason"], "; ", advice)
            raise source.error(reason, error.details["line"], error.code) from None
        raise
    if advice and count == 1:
        source.note(Note("the file is one document; ", advice))


class JsonDocuments:
    """A walk over a file's outer structure. The scanner reads each value that the walk meets."""

    def __init__(self, source: ImportSource, scanner: Scanner, *, may_encode: bool) -> None:
        self._source = source
        self._scanner = scanner
        self._beside: dict[str, None] = {}
        self._is_found = False
        self._until_run = DOCUMENTS_BEFORE_RUN if may_encode else math.inf

    def read(self, path: str) -> Iterator[Found]:
        """A `path` is looked for in each outermost object, as in the pages of an API's replies."""
        scanner = self._scanner
        while character := scanner.peek():
            if path == TOP:
                yield from self._holder(path)
            elif character == "[":
                yield from self._elements(path)
            else:
                yield from self._within(path)
        scanner.finish()
        beside = ", ".join([*self._beside][:_MOST_NAMED])
        if path and not self._is_found:
            fault = f" names {path}, but the file has {beside or 'no such field'}"
            raise self._source.error(Note(Advice("records"), fault), code=ErrorCode.BadValue)
        if beside:
            self._source.note(f"left out what lies beside {path}: {beside}")

    def _within(self, path: str, prefix: str = "") -> Iterator[Found]:
        if not path:
            yield from self._documents()
            return
        for name in self._scanner.names():
            if prefix + name == path:
                yield from self._holder(path)
            elif path.startswith(f"{prefix}{name}.") and self._scanner.peek() == "{":
                yield from self._within(path, f"{prefix}{name}.")
            else:
                if len(self._beside) < _MOST_NAMED:
                    self._beside[prefix + name] = None
                self._scanner.skip_value()

    def _documents(self) -> Iterator[Found]:
        """The next document. After enough of them, all those that follow it too, but the last."""
        self._until_run -= 1
        if self._until_run < 0 and (boundary := self._scanner.boundary()):
            self._until_run = _DOCUMENTS_BETWEEN_RUNS
            yield from encoded_run(self._source, self._scanner, boundary)
        yield self._scanner.document()

    def _holder(self, path: str) -> Iterator[Found]:
        self._is_found = True
        if (character := self._scanner.peek()) not in ("[", "{"):
            fault = f" names {path}, which is neither an array nor an object"
            raise self._source.error(Note(Advice("records"), fault), self._scanner.line)
        return self._elements("") if character == "[" else self._keyed()

    def _elements(self, path: str) -> Iterator[Found]:
        names: list[str] | None = None
        for position, character in enumerate(self._scanner.elements()):
            if character != "[" or (position and names is None):
                yield from self._within(path)
                continue
            line, size, cells = self._scanner.value()
            if names is None:
                names = self._header(line, cells)
            elif len(cells) > len(names):
                reason = f"this row has {len(cells)} cells and the header has {len(names)}"
                raise self._source.error(reason, line)
            else:
                yield Record(line, size, dict(zip(names, cells, strict=False)))

    def _header(self, line: int, cells: list[Any]) -> list[str]:
        if not cells or any(type(cell) is not str for cell in cells):
            reason = "a document, {…}, is expected, or a row of column names"
            raise self._source.error(reason, line)
        self._source.note("the first row was taken for the names of the columns", line)
        return column_names(self._source, TableRow(line, cells))

    def _keyed(self) -> Iterator[Found]:
        for key in self._scanner.names():
            line, size, value = self._scanner.value()
            fields = value if type(value) is dict else {"value": value}
            is_own = str(fields.get("_id", key)) == key
            name = "_id" if is_own else unused_name("key", fields, "_")
            if not is_own:
                self._source.note(f"a record has its own _id, so its key became {name}", line)
            yield Record(line, size, {name: key, **fields})
