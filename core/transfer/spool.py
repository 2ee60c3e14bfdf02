"""A table on its way out. Its rows wait in a temporary file until every column is known."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from typing import IO, Any

from mapfold.core.transfer.cells import FieldPath, column_order, leaves
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL = 32_767


class Spool:
    """`cell` turns the value at a path into what the table will hold, or into `""`."""

    def __init__(self, file: IO[bytes], cell: Callable[[FieldPath, Any], Any]) -> None:
        self.height = 0
        self._file = file
        self._cell = cell
        self._indexes: dict[FieldPath, int] = {}
        self._filled: set[int] = set()
        self._has_blanks = False

    @property
    def filled_columns(self) -> int:
        return len(self._filled)

    @property
    def notes(self) -> tuple[str, ...]:
        note = 'null, "", [] and {} are all empty cells in a table; JSON keeps them'
        return (note,) if self._has_blanks else ()

    def add(self, document: Document) -> None:
        self.height += 1
        cells = {}
        for path, value in leaves(document):
            index = self._indexes.setdefault(path, len(self._indexes))
            if (cell := self._cell(path, value)) == "":
                self._has_blanks = True
            else:
                cells[index] = cell
        self._filled.update(cells)
        pickle.dump(cells, self._file)

    def columns(self) -> list[FieldPath]:
        """An empty array needs no column of its own beside those of the arrays with elements."""
        parents = {path[:end] for path in self._indexes for end in range(1, len(path))}
        return [
            path
            for path in column_order(list(self._indexes))
            if self._indexes[path] in self._filled or path not in parents
        ]

    def rows(self, watch: Watch) -> Iterator[list[Any]]:
        indexes = [self._indexes[path] for path in self.columns()]
        self._file.seek(0)
        for done in range(self.height):
            if done % 1000 == 0:
                watch.progress("writing", done, self.height)
                watch.check()
            cells = pickle.load(self._file)
            yield [cells.get(index, "") for index in indexes]
