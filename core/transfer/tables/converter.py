"""A column's cells into their values, a block at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mapfold.core.values.stored import to_tagged

_REMEMBERED_CELLS = 1 << 14
_LONGEST_REMEMBERED = 40


class Converter:
    """`convert` gives a cell's value, or None to leave the field out.

    If it `keeps_text`, a plain cell that is not empty is its own value.
    """

    def __init__(self, convert: Callable[[str], Any], *, keeps_text: bool = False) -> None:
        self._convert = convert
        self._keeps_text = keeps_text
        self._stored: dict[str, Any] = {}

    def values(self, cells: Sequence[str]) -> list[Any]:
        return list(map(self._convert, cells))

    def stored(self, cells: Sequence[str], depth: int) -> Sequence[Any]:
        """The values as `to_tagged` has them."""
        if set(map(type, cells)) != {str}:  # A workbook's equal cells may differ in type.
            return [to_tagged(value, depth) for value in self.values(cells)]
        if self._keeps_text:
            empty = self._convert("")
            return [cell or empty for cell in cells] if "" in cells else cells
        known = self._stored
        fresh = set(cells).difference(known)
        known.update({cell: to_tagged(self._convert(cell), depth) for cell in fresh})
        if len(known) > _REMEMBERED_CELLS or max(map(len, fresh), default=0) > _LONGEST_REMEMBERED:
            self._stored = {}
        return list(map(known.__getitem__, cells))
