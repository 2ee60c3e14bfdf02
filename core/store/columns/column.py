"""A column: BSON values of any mix of types, coded against a dictionary of entries."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from bson import Int64, ObjectId
from msgspec import Struct
from numpy.typing import NDArray

from mapfold.core.values.stored import decode
from mapfold.core.values.types import MISSING, date_at

Array = NDArray[Any]


class Kind(IntEnum):
    """What an entry is. Workspaces store these numbers."""

    MISSING = 0
    NULL = 1
    INT = 2
    LONG = 3  # Below 2**53 in size, so that its number is exact.
    DOUBLE = 4  # NaN and the infinities too.
    STRING = 5  # Without a NUL character.
    OBJECT = 6  # Its text is the stored text.
    ARRAY = 7
    OBJECT_ID = 8  # Its text is the hexadecimal digits.
    BOOL = 9
    DATE = 10  # Its number is the milliseconds, below 2**53 in size.
    OTHER = 11  # Any other value. Its text is the stored text.
    # No value: the path meets an array after as many names as its number says. It has an item for
    # each element, with what the rest of the path gives there.
    THROUGH = 12


@dataclass(frozen=True, eq=False)
class Entries:
    """A column's dictionary, in parallel arrays. An entry may be repeated, or unused.

    Each has a number and a text, which are 0 and empty where its kind needs none. Each text ends
    with a NUL. The items of entry `n` are the rows `offsets[n]` to `offsets[n + 1]` of `items`.
    """

    kinds: Array
    numbers: Array
    text: bytes
    offsets: Array | None = None
    items: Column | None = None
    known_offsets: Array | None = None  # The `text_offsets`, where they need no search.

    def __len__(self) -> int:
        return len(self.kinds)

    @property
    def size(self) -> int:
        """Roughly how many bytes they take."""
        inner = 0 if self.items is None else self.items.codes.nbytes + self.items.entries.size
        return self.numbers.nbytes + len(self.text) + inner

    @cached_property
    def present(self) -> frozenset[Kind]:
        return frozenset(map(Kind, np.flatnonzero(np.bincount(self.kinds)).tolist()))

    @cached_property
    def lengths(self) -> Array:
        """How many items each entry has."""
        return np.zeros(len(self), np.intp) if self.offsets is None else np.diff(self.offsets)

    @cached_property
    def all_texts(self) -> list[str]:
        return self.text.decode().split("\0")[:-1]

    @cached_property
    def text_offsets(self) -> Array:
        """Where each text starts, and where the last one ends."""
        if self.known_offsets is not None:
            return self.known_offsets
        if len(self.text) == len(self):
            return np.arange(len(self) + 1)
        return np.append(0, np.flatnonzero(np.frombuffer(self.text, np.uint8) == 0) + 1)

    def texts(self, codes: Array) -> list[str]:
        if len(codes) * 6 > len(self) or "all_texts" in vars(self):
            return picked(self.all_texts, codes)
        return self.text_of(codes).decode().split("\0")[:-1]

    def text_of(self, codes: Array) -> bytes:
        """These entries' texts, each with its NUL."""
        return slices_of(self.text, self.text_offsets[codes], self.text_offsets[codes + 1])

    def items_of(self, codes: Array) -> Column:
        """The items of these entries, one after another."""
        if self.items is None or self.offsets is None:
            return Column(codes[:0], self)
        return self.items.take(spans(self.offsets[codes], self.lengths[codes]))

    def values(self, codes: Array) -> list[Any]:
        """These entries as Python values. None of them may be of the kind `THROUGH`."""
        kinds = self.kinds[codes]
        present = np.flatnonzero(np.bincount(kinds)).tolist()
        if len(present) == 1:
            return _VALUES[present[0]](self, codes)
        values = np.empty(len(codes), object)
        for kind in present:
            places = np.flatnonzero(kinds == kind)
            values[places] = np.fromiter(_VALUES[kind](self, codes[places]), object, len(places))
        result: list[Any] = values.tolist()
        return result


class Column(Struct, frozen=True, eq=False):
    """For each row, the position of its entry."""

    codes: Array
    entries: Entries

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def kinds(self) -> Array:
        return self.entries.kinds.take(self.codes)

    @property
    def numbers(self) -> Array:
        return self.entries.numbers.take(self.codes)

    def take(self, rows: Array | slice) -> Column:
        return Column(self.codes[rows], self.entries)

    def used_codes(self) -> Array:
        """Those that occur, ascending."""
        occurs = np.zeros(len(self.entries), bool)
        occurs[self.codes] = True
        return np.flatnonzero(occurs)

    def used(self) -> tuple[Array, Array]:
        """The `used_codes`, and for each row the place of its code among them."""
        used, places = self.used_codes(), np.empty(len(self.entries), np.intp)
        places[used] = np.arange(len(used))
        return used, places.take(self.codes)

    def values(self) -> list[Any]:
        """A Python value for each row. Rows share no list and no dict."""
        if len(self) < 2 * len(self.entries) or self.entries.present & _MUTABLE:
            return self.entries.values(self.codes)
        used, places = self.used()
        return picked(self.entries.values(used), places)


def joined(columns: Sequence[Column]) -> Column:
    """The rows of several columns, one after another."""
    if len(columns) == 1:
        return columns[0]
    parts = [column.entries for column in columns]
    starts = np.cumsum([0, *map(len, parts[:-1])])
    inner = [part.items for part in parts if part.items is not None]
    known = any(part.known_offsets is not None for part in parts)
    entries = Entries(
        np.concatenate([part.kinds for part in parts]),
        np.concatenate([part.numbers for part in parts]),
        b"".join([part.text for part in parts]),
        offsets_of(np.concatenate([part.lengths for part in parts])) if inner else None,
        joined(inner) if inner else None,
        offsets_of(np.concatenate([np.diff(part.text_offsets) for part in parts]))
        if known
        else None,
    )
    codes = [column.codes + start for column, start in zip(columns, starts, strict=True)]
    return Column(np.concatenate(codes), entries)


def offsets_of(lengths: Array) -> Array:
    return np.append(0, np.cumsum(lengths))


def spans(starts: Array, lengths: Array) -> Array:
    """So many consecutive positions from each start."""
    offsets = offsets_of(lengths)
    positions: Array = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return positions


def slices_of(text: bytes, starts: Array, ends: Array) -> bytes:
    """These parts of a text, joined."""
    if (is_adjacent := starts[1:] == ends[:-1]).any():
        starts, ends = starts[np.append(True, ~is_adjacent)], ends[np.append(~is_adjacent, True)]
    if (lengths := ends - starts).sum() <= 32 * len(starts):  # Then a slice each is slower.
        return np.frombuffer(text, np.uint8).take(spans(starts, lengths)).tobytes()
    return b"".join(map(text.__getitem__, map(slice, starts.tolist(), ends.tolist())))


def picked(values: Sequence[Any], places: Array) -> list[Any]:
    return list(map(values.__getitem__, places.tolist()))


def _integers(entries: Entries, codes: Array) -> list[int]:
    integers: list[int] = entries.numbers[codes].astype(np.int64).tolist()
    return integers


def _dates(entries: Entries, codes: Array) -> list[Any]:
    # NumPy gives a number for a date that Python has no `datetime` for.
    dates = entries.numbers[codes].astype(np.int64).astype("datetime64[ms]").tolist()
    return [date_at(each) if type(each) is int else each for each in dates]


def _stored(entries: Entries, codes: Array) -> list[Any]:
    values: list[Any] = decode(f"[{','.join(entries.texts(codes))}]")
    return values


def _arrays(entries: Entries, codes: Array) -> list[Any]:
    items = entries.items_of(codes).values()
    return [items[a:b] for a, b in pairwise(offsets_of(entries.lengths[codes]).tolist())]


_MUTABLE = frozenset({Kind.OBJECT, Kind.ARRAY})
_VALUES: dict[int, Callable[[Entries, Array], list[Any]]] = {
    Kind.MISSING: lambda entries, codes: [MISSING] * len(codes),
    Kind.NULL: lambda entries, codes: [None] * len(codes),
    Kind.INT: _integers,
    Kind.LONG: lambda entries, codes: list(map(Int64, _integers(entries, codes))),
    Kind.DOUBLE: lambda entries, codes: entries.numbers[codes].tolist(),
    Kind.STRING: Entries.texts,
    Kind.OBJECT: _stored,
    Kind.ARRAY: _arrays,
    Kind.OBJECT_ID: lambda entries, codes: list(map(ObjectId, entries.texts(codes))),
    Kind.BOOL: lambda entries, codes: (entries.numbers[codes] != 0).tolist(),
    Kind.DATE: _dates,
    Kind.OTHER: _stored,
}
