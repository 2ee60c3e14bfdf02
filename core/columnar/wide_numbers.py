"""Decimals, and longs of 2**53 or more in size. Their entries are `OTHER`, and have only a text."""

from __future__ import annotations

import numpy as np
import orjson

from mapfold.core.store.columns.column import Array, Entries, Kind

_LONG, _DECIMAL = b'{"$long":"', b'{"$decimal":"'
_SIGNIFICANT = 5  # So many bytes tell the tags apart.
_COMMAS = bytes.maketrans(b"\0", b",")


def approximate_kinds(entries: Entries, codes: Array) -> Array:
    """These entries' kinds, with `LONG` for every long and `DOUBLE` for a decimal."""
    kinds: Array = entries.kinds.take(codes)
    if Kind.OTHER in entries.present:
        others = np.flatnonzero(kinds == Kind.OTHER)
        text, starts = np.frombuffer(entries.text, np.uint8), entries.text_offsets[codes[others]]
        heads = [text.take(starts + at) for at in range(_SIGNIFICANT)]
        for tag, kind in ((_LONG, Kind.LONG), (_DECIMAL, Kind.DOUBLE)):
            is_tagged = np.logical_and.reduce([each == tag[at] for at, each in enumerate(heads)])
            kinds[others[is_tagged]] = kind
    return kinds


def approximate(entries: Entries, codes: Array) -> tuple[Array, Array, Array]:
    """The `approximate_kinds`, the nearest doubles, and by how much each long exceeds its double.

    Two numbers whose doubles differ are in the order of those.
    """
    kinds, numbers = approximate_kinds(entries, codes), entries.numbers.take(codes)
    excesses = np.zeros(len(codes), np.int64)
    if Kind.OTHER not in entries.present:
        return kinds, numbers, excesses
    is_other = entries.kinds.take(codes) == Kind.OTHER
    if len(longs := np.flatnonzero(is_other & (kinds == Kind.LONG))):
        digits = entries.text_of(codes[longs]).translate(_COMMAS, _LONG + b"}")
        numbers[longs] = exact = np.array(orjson.loads(b"[%b]" % digits[:-1]), np.int64)
        # The double is even, and may be 2**63, which only its halves can bring to an integer.
        halves = (numbers[longs] / 2).astype(np.int64)
        excesses[longs] = exact - halves - halves
    if len(decimals := np.flatnonzero(is_other & (kinds == Kind.DOUBLE))):
        texts = entries.texts(codes[decimals])
        numbers[decimals] = [float(each[len(_DECIMAL) : -2]) for each in texts]
    return kinds, numbers, excesses
