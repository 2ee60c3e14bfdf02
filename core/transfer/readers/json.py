"""The documents of a JSON file: in an array, one after another, or inside a wrapping object."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import Any

from mapfold.core.advice import Advice, Note
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.readers.json_scanner import Scanner
from mapfold.core.transfer.readers.json_shape import (
    TOP,
    is_feature_collection,
    only_object,
    record_paths,
)
from mapfold.core.transfer.source import ImportSource, Record
from mapfold.core.transfer.tables.grid import TableRow
from mapfold.core.transfer.tables.header import column_names
from mapfold.core.wording import unused_name

_MOST_NAMED = 8


def read_json(source: ImportSource) -> Generator[Record, None, None]:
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
            for record in JsonDocuments(source, Scanner(source, stream)).read(path or ""):
                count += 1
                yield record
    except Error as error:
        if error.code == ErrorCode.BSONObjectTooLarge and advice and not count:
            reason = Note(error.details["reason"], "; ", advice)
            raise source.error(reason, error.details["line"], error.code) from None
        raise
    if advice and count == 1:
        source.note(Note("the file is one document; ", advice))


class JsonDocuments:
    """A walk over a file's outer structure. The scanner reads each value that the walk meets."""

    def __init__(self, source: ImportSource, scanner: Scanner) -> None:
        self._source = source
        self._scanner = scanner
        self._beside: dict[str, None] = {}
        self._is_found = False

    def read(self, path: str) -> Iterator[Record]:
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

    def _within(self, path: str, prefix: str = "") -> Iterator[Record]:
        if not path:
            yield self._scanner.document()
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

    def _holder(self, path: str) -> Iterator[Record]:
        self._is_found = True
        if (character := self._scanner.peek()) not in ("[", "{"):
            fault = f" names {path}, which is neither an array nor an object"
            raise self._source.error(Note(Advice("records"), fault), self._scanner.line)
        return self._elements("") if character == "[" else self._keyed()

    def _elements(self, path: str) -> Iterator[Record]:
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

    def _keyed(self) -> Iterator[Record]:
        for key in self._scanner.names():
            line, size, value = self._scanner.value()
            fields = value if type(value) is dict else {"value": value}
            is_own = str(fields.get("_id", key)) == key
            name = "_id" if is_own else unused_name("key", fields, "_")
            if not is_own:
                self._source.note(f"a record has its own _id, so its key became {name}", line)
            yield Record(line, size, {name: key, **fields})
