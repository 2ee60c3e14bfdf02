"""A column's cells into their values, a block at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any

import orjson

from mapfold.core.values.stored import stored_name, to_tagged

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
        self._members: dict[str, str] = {}

    def values(self, cells: Sequence[str]) -> list[Any]:
        return list(map(self._convert, cells))

    def stored(self, cells: Sequence[str], depth: int) -> Sequence[Any]:
        """The values as `to_tagged` has them."""
        if set(map(type, cells)) != {str}:  # A workbook's equal cells may differ in type.
            return [to_tagged(value, depth) for value in self.values(cells)]
        if self._keeps_text:
            empty = self._convert("")
            return [cell or empty for cell in cells] if "" in cells else cells
        return _remembered(self._stored, lambda cell: to_tagged(self._convert(cell), depth), cells)

    def members(self, field: str, cells: Sequence[str], depth: int) -> list[Iterable[str]]:
        """Each cell as `,"field":value` in the stored form, or as nothing.

        The text for a cell is made by joining the next item of each iterable.
        """
        start = f",{orjson.dumps(stored_name(field)).decode()}:"

        def member(cell: str) -> str:
            value = to_tagged(self._convert(cell), depth)
            return "" if value is None else start + orjson.dumps(value).decode()

        if set(map(type, cells)) != {str}:
            return [list(map(member, cells))]
        if not self._keeps_text:
            return [_remembered(self._members, member, cells)]
        if all(cells) and _needs_no_escapes("".join(cells)):
            return [repeat(start + '"'), cells, repeat('"')]
        empty = member("")
        return [[start + orjson.dumps(cell).decode() if cell else empty for cell in cells]]


def _needs_no_escapes(text: str) -> bool:
    return len(orjson.dumps(text)) == len(text.encode()) + len('""')


def _remembered(
    known: dict[str, Any], make: Callable[[str], Any], cells: Sequence[str]
) -> list[Any]:
    """`make` of each cell, called only for those that are not `known` yet."""
    fresh = set(cells).difference(known)
    known.update({cell: make(cell) for cell in fresh})
    made = list(map(known.__getitem__, cells))
    if len(known) > _REMEMBERED_CELLS or max(map(len, fresh), default=0) > _LONGEST_REMEMBERED:
        known.clear()
    return made
