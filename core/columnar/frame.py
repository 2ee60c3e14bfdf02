"""Rows whose columns are fetched when they are asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial

import numpy as np
import orjson

from mapfold.core.errors import Error
from mapfold.core.store.collection import Collection
from mapfold.core.store.columns.building import at_path, constant, merged
from mapfold.core.store.columns.column import Array, Column, Kind, joined
from mapfold.core.store.columns.segments import UnsuitedError, read_segment, segments
from mapfold.core.values.paths import Path
from mapfold.core.values.stored import encode
from mapfold.core.watch import Watch

MOST_ROWS = 2**22  # In one frame, and in a collection that is joined.


class Frame:
    """Documents as columns. `numbers` tells which stored document each row comes from."""

    def __init__(self, numbers: Array, fetch: Callable[[Path], Column]) -> None:
        self.numbers = numbers
        self.column = cache(fetch)

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Array | slice) -> Frame:
        return Frame(self.numbers[rows], lambda path: self.column(path).take(rows))

    def where(self, mask: Array) -> Frame:
        return self if mask.all() else self.take(np.flatnonzero(mask))

    def with_fields(self, fields: dict[str, Column], keeps: Callable[[str], bool]) -> Frame:
        """It has these top-level fields, and those of the others that it `keeps`."""

        def fetch(path: Path) -> Column:
            if path[0] in fields:
                return _descend(fields[path[0]], path)
            return self.column(path) if keeps(path[0]) else constant(Kind.MISSING, len(self))

        return Frame(self.numbers, fetch)


@contextmanager
def with_row_fallback(watch: Watch) -> Iterator[None]:
    """Suppress a failure of work on columns, unless the command was stopped.

    What follows must do the work on documents. That gives the error, if there really is one.
    """
    try:
        yield
    except (UnsuitedError, Error, RecursionError):
        watch.check()


def frame_of(fields: dict[str, Column]) -> Frame:
    rows = np.arange(len(next(iter(fields.values()))))
    return Frame(rows, lambda path: constant(Kind.MISSING, len(rows))).with_fields(fields, bool)


def concatenated(frames: Sequence[Frame]) -> Frame:
    frames = frames or [Frame(np.arange(0), lambda path: constant(Kind.MISSING, 0))]
    numbers = np.concatenate([each.numbers for each in frames])
    return Frame(numbers, lambda path: joined([each.column(path) for each in frames]))


def paths_read(work: Callable[[Frame], object]) -> list[Path]:
    """What some work asks of a frame without rows, so that one pass can make all those columns."""
    paths = []

    def note(path: Path) -> Column:
        paths.append(path)
        return constant(Kind.MISSING, 0)

    work(Frame(np.arange(0), note))
    return paths


def read_frame(
    collection: Collection, paths: list[Path], watch: Watch, index: int, *, may_make: bool = True
) -> Frame:
    """A segment. Other columns than those of `paths` are read late: stay in the transaction."""
    read = partial(read_segment, collection, index, watch=watch, may_make=may_make)
    segment = read(paths)
    return Frame(
        segment.numbers, lambda at: (segment if at in segment.columns else read([at])).columns[at]
    )


def read_frames(collection: Collection, paths: list[Path], watch: Watch) -> Iterator[Frame]:
    return map(partial(read_frame, collection, paths, watch), segments(collection))


def either(mask: Array, chosen: Column, others: Column) -> Column:
    """The rows of `chosen` where the mask is true, and those of `others` elsewhere."""
    if not len(others) or not len(chosen):
        return chosen if len(chosen) else others
    return merged([(np.flatnonzero(mask), chosen), (np.flatnonzero(~mask), others)])


def padded(mask: Array, chosen: Column, kind: Kind) -> Column:
    """The rows of `chosen` where the mask is true, and null or missing elsewhere."""
    return either(mask, chosen, constant(kind, len(mask) - len(chosen)))


def owners_of(places: Array, lengths: Array) -> Array:
    """Each place once for each of its items, unless that makes too many rows."""
    if lengths.sum() > MOST_ROWS:
        raise UnsuitedError
    return np.repeat(places, lengths)


def _descend(field: Column, path: Path) -> Column:
    if len(path) == 1:
        return field
    used, places = field.used()
    return at_path(orjson.loads(encode(field.entries.values(used))), path).take(places)
