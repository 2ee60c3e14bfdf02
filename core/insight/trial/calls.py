"""What reduce and finalize were given for one key, and what they returned."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from mapfold.core.errors import Error
from mapfold.core.values.types import MISSING


@dataclass(frozen=True)
class ReduceCall:
    """A call of reduce.

    `values` are the first of `value_count`, which come from `document_count` documents.
    `result` is `MISSING` if the call failed. With `is_skipped`, the job's `skipSingleValues` made
    the one value the result.
    """

    key: Any
    values: list[Any]
    value_count: int
    document_count: int
    result: Any = MISSING
    is_skipped: bool = False


@dataclass(frozen=True)
class FinalizeCall:
    """A call of finalize. `result` is `MISSING` if it failed."""

    key: Any
    value: Any
    result: Any = MISSING


class KeyCalls(Struct, frozen=True):
    """The calls for one key, as far as they got."""

    reduce: ReduceCall | None = None
    finalize: FinalizeCall | None = None
    failure: Error | None = None
