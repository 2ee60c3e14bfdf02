"""Whether two streams of rows are the same."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from mapfold.core.values.numbers import as_double
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import MISSING, Document, is_number

Path = tuple[str | int, ...]


@dataclass(frozen=True)
class RowDifference:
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
                if (path := _differing(wanted, got)) is not None:
                    return RowDifference(row["_id"], wanted, got, path)
                count += 1
    for row in waiting[0].values():
        return RowDifference(row["_id"], row["value"], MISSING)
    for row in waiting[1].values():
        return RowDifference(row["_id"], MISSING, row.get("value"))
    return count


def _differing(first: Any, second: Any) -> Path | None:
    pairs: Iterable[tuple[str | int, Any, Any]]
    if type(first) is type(second) is dict:
        pairs = ((n, first.get(n, MISSING), second.get(n, MISSING)) for n in first | second)
    elif type(first) is type(second) is list and len(first) == len(second):
        pairs = zip(range(len(first)), first, second, strict=True)
    else:
        return None if _is_same(first, second) else ()
    for name, one, other in pairs:
        if (path := _differing(one, other)) is not None:
            return name, *path
    return None


def _is_same(first: Any, second: Any) -> bool:
    if sort_key(first) == sort_key(second):
        return True
    if not (is_number(first) and is_number(second)) or float not in (type(first), type(second)):
        return False
    one, other = as_double(first), as_double(second)
    are_whole = all(number.is_integer() and abs(number) < 2**53 for number in (one, other))
    return not are_whole and math.isclose(one, other, rel_tol=1e-10)
