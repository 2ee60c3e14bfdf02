"""Where two results differ, apart from what two correct runs of one job may differ in.

Numbers compare by value, and NaN equals NaN. The order of fields is ignored. So are the last bits
of a double, which depend on the order of a sum, unless both numbers are whole and exact.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

from mapfold.core.values.numbers import as_double
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import MISSING, is_number

Path = tuple[str | int, ...]  # Names of fields, and positions in arrays.

_RELATIVE_TOLERANCE = 1e-12


def differing_paths(first: Any, second: Any, path: Path = ()) -> Iterator[Path]:
    """The innermost places that differ. Arrays of different lengths differ as a whole."""
    pairs: Iterable[tuple[str | int, Any, Any]]
    if type(first) is type(second) is dict:
        pairs = [(n, first.get(n, MISSING), second.get(n, MISSING)) for n in first | second]
    elif type(first) is type(second) is list and len(first) == len(second):
        pairs = zip(range(len(first)), first, second, strict=True)
    else:
        if not _is_same(first, second):
            yield path
        return
    for name, one, other in pairs:
        kind = type(one)
        # Python's equality would take true for 1, also within an object or an array.
        if kind is not type(other) or kind is dict or kind is list or one != other:
            yield from differing_paths(one, other, (*path, name))


def are_equivalent(first: Any, second: Any) -> bool:
    return next(differing_paths(first, second), None) is None


def _is_same(first: Any, second: Any) -> bool:
    if sort_key(first) == sort_key(second):
        return True
    if not (is_number(first) and is_number(second)) or float not in (type(first), type(second)):
        return False
    one, other = as_double(first), as_double(second)
    are_whole = all(number.is_integer() and abs(number) < 2**53 for number in (one, other))
    return not are_whole and math.isclose(one, other, rel_tol=_RELATIVE_TOLERANCE)
