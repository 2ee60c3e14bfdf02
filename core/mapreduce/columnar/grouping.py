"""Groups that columns have made whole, which go to reduce without passing through `emit`."""

from __future__ import annotations

import json

import numpy as np
import orjson
from msgspec import Struct

from mapfold.core.columnar.ranks import first_rows, ranks
from mapfold.core.mapreduce.columnar.emits import Emits
from mapfold.core.mapreduce.columnar.kinds import is_of
from mapfold.core.mapreduce.task import GroupsText
from mapfold.core.store.columns.building import json_of
from mapfold.core.store.columns.column import Array, Column, offsets_of

_MOST_VALUES = 16  # Of one key. More might not fit in the heap beside those of its neighbours.


class SortedGroups(Struct, frozen=True):
    """A run's emits in the order of their keys. Key `n` has those from `offsets[n]` on."""

    emits: Emits
    offsets: Array

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def text(self, which: slice) -> GroupsText:
        offsets = self.offsets[which.start : which.stop + 1]
        emits = self.emits.take(slice(offsets[0], offsets[-1]))
        layout, sizes = json.dumps(list(emits.leaves)), _numbers_text(np.diff(offsets))
        return GroupsText(layout, leaf_texts(emits), sizes)


def sorted_groups(emits: Emits, groups: Array) -> SortedGroups | None:
    """`groups` numbers the keys in the order of their first emits. None if one has many."""
    counts = np.bincount(groups)
    if counts.max() > _MOST_VALUES:
        return None
    keys = emits.take(first_rows(groups, len(counts))).key_leaves
    order = np.lexsort([ranks(column) for column in reversed(keys)])
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    rows = np.argsort(places[groups], kind="stable")
    return SortedGroups(emits.take(rows), offsets_of(counts[order]))


def leaf_texts(emits: Emits) -> list[str | int]:
    """The arguments of `loadEmits`: each leaf's text, and how many tags it may have."""
    return [part for text in map(_text, emits.leaves.values()) for part in (text, text.count('"$'))]


def _text(column: Column) -> str:
    """As stored, though JavaScript reads all numbers alike."""
    if is_of(column, {"number"}).all() and np.isfinite(numbers := column.numbers).all():
        return _numbers_text(numbers)
    return orjson.dumps(json_of(column)).decode()


def _numbers_text(numbers: Array) -> str:
    return orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY).decode()
