"""DuckDB, shut off from files and the network, with segments of columns as its tables.

Importing it takes over a tenth of a second, so import this module late.
"""

from __future__ import annotations

import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import duckdb
import numpy as np
from arro3 import core as arrow

from mapfold.core.errors import Error
from mapfold.core.store.columns.building import constant
from mapfold.core.store.columns.column import Array, Column, Kind, offsets_of
from mapfold.core.store.columns.segments import Segment, UnsuitedError
from mapfold.core.values.paths import Path
from mapfold.core.watch import Watch

_POLL_SECONDS = 0.05
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "memory_limit": "512MB",
}


@contextmanager
def connect(watch: Watch) -> Iterator[duckdb.DuckDBPyConnection]:
    """A database that `watch` can stop. Any failure of DuckDB's becomes an `UnsuitedError`."""
    done = threading.Event()

    def interrupt_when_stopped() -> None:
        while not done.wait(_POLL_SECONDS):
            try:
                watch.check()
            except Error:
                connection.interrupt()

    with (
        tempfile.TemporaryDirectory(prefix="mapfold-") as spill,
        closing(duckdb.connect(config=_SETTINGS | {"temp_directory": spill})) as connection,
    ):
        connection.execute("SET enable_progress_bar = false; SET enable_external_access = false")
        connection.execute("SET lock_configuration = true")
        watcher = threading.Thread(target=interrupt_when_stopped, name="DuckDB watch")
        watcher.start()
        try:
            yield connection
        except duckdb.Error as error:
            watch.check()
            raise UnsuitedError from error
        finally:
            done.set()
            watcher.join()


def table(segments: Sequence[Segment], paths: Sequence[Path], depth: int = 1) -> arrow.Table:
    """A table for `connection.register`, of one or more segments. It is held in memory.

    It has each document's `number`, and for path `n` a struct `vn` of `kind` (a `Kind`), `number`
    and `text`. Down to `depth` levels of arrays, the struct also has `items`, a list of such
    structs. Nothing in it is ever NULL.
    """
    batches = [
        arrow.RecordBatch.from_pydict(
            {"number": _numeric(segment.numbers.astype(np.int64))}
            | {f"v{n}": _values(segment.columns[path], depth) for n, path in enumerate(paths)}
        )
        for segment in segments
    ]
    return arrow.Table.from_batches(batches)


def _values(column: Column, depth: int) -> arrow.Array:
    entries = column.entries
    texts = arrow.Array(entries.all_texts, arrow.DataType.large_string())
    parts = {
        "kind": _numeric(column.kinds),
        "number": _numeric(column.numbers),
        "text": texts.take(_numeric(column.codes)),
    }
    if depth:
        items = constant(Kind.MISSING, 0) if entries.items is None else None
        offsets = _numeric(offsets_of(entries.lengths[column.codes]).astype(np.int64))
        inner = _values(entries.items_of(column.codes) if items is None else items, depth - 1)
        parts["items"] = arrow.list_array(offsets, inner)
    fields = [arrow.Field(name, part.type) for name, part in parts.items()]
    return arrow.struct_array(list(parts.values()), fields=fields)


def _numeric(array: Array) -> arrow.Array:
    return arrow.Array.from_numpy(np.ascontiguousarray(array))
