"""Whether two streams of rows are the same."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

from msgspec import Struct

from mapfold.core.values.equivalence import Path, differing_paths
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import MISSING, Document


class RowDifference(Struct, frozen=True):
    """Two rows that differ at `path`. A side that has no row for the key is `MISSING`."""

    key: Any
    job: Any
    pipeline: Any
    path: Path = ()


def compared(job: Iterable[Document], pipeline: Iterable[Document]) -> int | RowDifference:
    """The number of rows, if they agree. Only rows that come out of step are held."""
    waiting: tuple[dict[bytes, Document], dict[bytes, Document]] = ({}, {})
    count = 0
    for pair in zip_longest(job, pipeline):
        for side, row in enumerate(pair):
            if row is None:
                continue
            key = sort_key(row["_id"])
            waiting[side][key] = row
            if key in waiting[1 - side]:
                wanted, got = (rows.pop(key).get("value", MISSING) for rows in waiting)
                if (path := next(differing_paths(wanted, got), None)) is not None:
                    return RowDifference(row["_id"], wanted, got, path)
                count += 1
    for row in waiting[0].values():
        return RowDifference(row["_id"], row["value"], MISSING)
    for row in waiting[1].values():
        return RowDifference(row["_id"], MISSING, row.get("value"))
    return count
