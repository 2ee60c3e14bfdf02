"""Making the columns that a run lacks, ahead of it, so that all cores can share that work."""

from __future__ import annotations

import pathlib
from collections.abc import Iterable, Sequence

import orjson

from mapfold.core.mapreduce.reading import open_share
from mapfold.core.mapreduce.task import Input
from mapfold.core.query.scan import Scan
from mapfold.core.store.collection import Collection
from mapfold.core.store.columns.cache import SEGMENT_SIZE, holds
from mapfold.core.values.paths import Path


def lacking_segments(collection: Collection, paths: Sequence[Path]) -> list[int]:
    """Those that lack a column. None do if the file could not keep it."""
    names = [orjson.dumps(path).decode() for path in paths]
    count = 0 if collection.file.is_read_only else collection.last_number // SEGMENT_SIZE + 1
    return [index for index in range(count) if not holds(collection, index, names)]


def make_columns(scan: Scan, paths: Sequence[Path], segments: Iterable[int]) -> None:
    """With those of the scan's filter. If that fails, the run finds out why."""
    from mapfold.core.columnar.frame import paths_read, read_frame, with_row_fallback
    from mapfold.core.query.vectorized.matching import compile_filter

    with with_row_fallback(scan.context.watch):
        wanted = [*paths, *paths_read(compile_filter(scan.selection.filter, scan.context))]
        for index in segments:
            read_frame(scan.collection, wanted, scan.context.watch, index)


class ColumnMaker:
    """The object in a worker process that runs `make_columns`."""

    def make_columns(
        self, file: pathlib.Path, input_: Input, paths: Sequence[Path], segments: list[int]
    ) -> None:
        with open_share(file, input_, 0, 1) as share:
            make_columns(share.scan, paths, segments)

    def close(self) -> None:
        """It holds nothing."""
