"""A table on its way out. Its rows wait in a temporary file until every column is known."""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Callable, Iterator
from typing import IO, Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.tables.cells import FieldPath, column_order, leaves
from mapfold.core.transfer.tables.nesting import field_paths
from mapfold.core.transfer.writers.caveats import listed
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL = 32_767


class PendingTable:
    """A table being exported. `cell` turns the value at a path into a cell, or into `""`."""

    def __init__(self, file: IO[bytes], cell: Callable[[FieldPath, Any], Any]) -> None:
        self.height = 0
        self._file = file
        self._cell = cell
        self._indexes: dict[FieldPath, int] = {}
        self._filled: set[int] = set()
        self._has_blanks = False
        self._blank_rows = 0
        self._numbered: set[FieldPath] = set()

    @property
    def filled_columns(self) -> int:
        return len(self._filled)

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if self._has_blanks:
            notes.append('null, "", [] and {} are all empty cells in a table; JSON keeps them')
        if self._blank_rows:
            blank = f"{self._blank_rows:,} of {self.height:,}"
            notes.append(f"an import passes over blank rows ({blank}); JSON keeps them")
        if names := [f'"{".".join(path)}"' for path in self._misread()]:
            notes.append(
                f"an import may nest or name {listed(names)} differently, because of dots, "
                "numbers or blanks in field names; JSON keeps them"
            )
        return tuple(notes)

    def _misread(self) -> Iterator[FieldPath]:
        columns = self.columns()
        headers = [".".join(path).strip() for path in columns]
        for path, header, read in zip(columns, headers, field_paths(headers), strict=True):
            if path in self._numbered or not header or read != path:
                yield path

    def add(self, document: Document) -> None:
        self.height += 1
        cells = {}
        for path, value in leaves(document):
            index = self._indexes.setdefault(path, len(self._indexes))
            if "0" in path and _mimics_array(document, path):
                self._numbered.add(path)
            if (cell := self._cell(path, value)) == "":
                self._has_blanks = True
            else:
                cells[index] = cell
        self._filled.update(cells)
        self._blank_rows += not any(str(cell).strip() for cell in cells.values())
        pickle.dump(cells, self._file)

    def columns(self) -> list[FieldPath]:
        """An empty array needs no column of its own beside those of the arrays with elements."""
        parents = {path[:end] for path in self._indexes for end in range(1, len(path))}
        columns = [
            path
            for path in column_order(list(self._indexes))
            if self._indexes[path] in self._filled or path not in parents
        ]
        headers = Counter(map(".".join, columns))
        if shared := [header for header, count in headers.items() if count > 1]:
            message = (
                "a field with a dot in its name and a nested field would share the header "
                f"{listed(shared)}; rename one, or export to JSON"
            )
            raise Error(ErrorCode.BadValue, message)
        return columns

    def rows(self, watch: Watch) -> Iterator[list[Any]]:
        indexes = [self._indexes[path] for path in self.columns()]
        self._file.seek(0)
        for done in range(self.height):
            if done % 1000 == 0:
                watch.progress("writing", done, self.height)
                watch.check()
            cells = pickle.load(self._file)
            yield [cells.get(index, "") for index in indexes]


def _mimics_array(document: Document, path: FieldPath) -> bool:
    """Whether the path leads through a nested document's field called 0."""
    value = document[path[0]]
    for name in path[1:]:
        if type(value) is dict and name == "0":
            return True
        value = value[name if type(value) is dict else int(name)]
    return False
