"""A table on its way out. Its rows wait in a temporary file until every column is known."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import repeat
from operator import is_
from typing import Any, Generic, Self, TypeVar

from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.field_order import FieldOrder
from mapfold.core.store.spool import Spool
from mapfold.core.transfer.tables.cells import FieldPath, column_order
from mapfold.core.transfer.tables.nesting import field_paths
from mapfold.core.transfer.writers.caveats import listed
from mapfold.core.transfer.writers.flattening import FlatColumn
from mapfold.core.transfer.writers.shaping import ExportProjection
from mapfold.core.values.types import MISSING, Missing
from mapfold.core.watch import Watch

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL = 32_767
_DOTTED = "a field with a dot in its name and a nested field"

Body = TypeVar("Body")


class TablePart(Struct, Generic[Body], frozen=True):
    """Some rows, in the columns that they alone need. `body` has them as their format likes."""

    height: int
    paths: list[FieldPath]
    body: Body
    filled: set[FieldPath]
    mimicking: set[FieldPath]
    has_blanks: bool
    blank_rows: int
    orders: dict[FieldPath, FieldOrder[str]]  # Of the fields below each path.

    @classmethod
    def of(cls, height: int, columns: list[FlatColumn], cells: list[list[Any]], body: Body) -> Self:
        """`cells` are the columns' own, in which `""` is an empty one."""
        empties = [each.count("") for each in cells]
        has_full = any(all(map(str.strip, map(str, each))) for each in cells)
        rows = () if has_full else zip(*cells, strict=True)
        filled_rows = height if has_full else sum(bool("".join(map(str, r)).strip()) for r in rows)
        return cls(
            height,
            [column.path for column in columns],
            body,
            {column.path for column, empty in zip(columns, empties, strict=True) if empty < height},
            {column.path for column in columns if column.mimics_array},
            any(empty > _absent(column) for column, empty in zip(columns, empties, strict=True)),
            height - filled_rows,
            {each.path[:at]: order for each in columns for at, order in enumerate(each.orders)},
        )


class PendingTable(Generic[Body]):
    """A table being exported."""

    def __init__(self, shape: ExportProjection) -> None:
        self.height = 0
        self._parts: Spool[tuple[int, list[FieldPath], Body]] = Spool(memory_bytes=2**18)
        self._shape = shape
        self._paths: dict[FieldPath, None] = {}
        self._orders: defaultdict[FieldPath, FieldOrder[str]] = defaultdict(FieldOrder)
        self._filled: set[FieldPath] = set()
        self._mimicking: set[FieldPath] = set()
        self._has_blanks = False
        self._blank_rows = 0

    @property
    def filled_columns(self) -> int:
        return len(self._filled)

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if absent := self._absent_fields():
            notes.append(f"no row has {listed(absent)}")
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

    def add(self, part: TablePart[Body]) -> None:
        self.height += part.height
        self._paths |= dict.fromkeys(part.paths)
        for parent, order in part.orders.items():
            self._orders[parent].update(order)
        self._filled |= part.filled
        self._mimicking |= part.mimicking
        self._has_blanks |= part.has_blanks
        self._blank_rows += part.blank_rows
        self._parts.append((part.height, part.paths, part.body))

    def paths(self) -> list[FieldPath]:
        """An empty array needs no column of its own beside those of the arrays with elements."""
        parents = {path[:end] for path in self._paths for end in range(1, len(path))}
        paths = column_order(self._paths, self._orders)
        return [p for p in paths if p in self._filled or p not in parents]

    def columns(self) -> dict[FieldPath, str]:
        """Each path's header, in order. A listed field has a column even if no row has it."""
        paths = [*self.paths(), *((path,) for path in self._absent_fields())]
        places = {path: self._shape.column(path) for path in paths}
        headers = {path: places[path][1] for path in sorted(paths, key=lambda p: places[p][0])}
        if shared := [header for header, count in Counter(headers.values()).items() if count > 1]:
            is_renamed = any(field.heading for field in self._shape.options.fields)
            fields = "two fields" if is_renamed else _DOTTED
            message = f"{fields} would share the header {listed(shared)}; rename one"
            raise Error(
                ErrorCode.BadValue, message if is_renamed else f"{message}, or export to JSON"
            )
        return headers

    def parts(self, watch: Watch) -> Iterator[tuple[int, list[FieldPath], Body]]:
        """The height, paths and body of each."""
        done = 0
        for part in self._parts:
            watch.progress("writing", done, self.height)
            watch.check()
            yield part
            done += part[0]

    def _absent_fields(self) -> list[str]:
        if not (fields := self._shape.options.fields):
            return []
        ranks = {self._shape.column(path)[0] for path in self._paths}
        met = {".".join(path[:end]) for path in self._paths for end in range(1, len(path))}
        return [path for rank, (path, _) in enumerate(fields) if not (rank in ranks or path in met)]

    def _misread(self) -> Iterator[FieldPath]:
        if self._shape.options.fields:  # Headers that were chosen are not meant to be read back.
            return
        columns = list(self.columns())
        headers = [".".join(path).strip() for path in columns]
        for path, header, read in zip(columns, headers, field_paths(headers), strict=True):
            if path in self._mimicking or not header or read != path:
                yield path


def rows_of(table: PendingTable[list[list[Any]]], watch: Watch) -> Iterator[tuple[Any, ...]]:
    """The rows of a table whose parts have their cells column by column."""
    wanted = table.columns()
    for height, paths, cells in table.parts(watch):
        own, empty = dict(zip(paths, cells, strict=True)), [""] * height
        for row in zip(*(own.get(path, empty) for path in wanted), strict=True):
            watch.check()
            yield row


def _absent(column: FlatColumn) -> int:
    return sum(map(is_, column.values, repeat(MISSING))) if Missing in column.types else 0
