"""Splitting a column of texts into one of lists, without a Python object for each piece."""

from __future__ import annotations

from collections import defaultdict
from itertools import count, pairwise

import numpy as np

from mapfold.core.store.columns.building import of_arrays
from mapfold.core.store.columns.column import Array, Column, Entries, Kind, slices_of
from mapfold.core.store.columns.segments import UnsuitedError

_CHUNK_BYTES = 2**19
_HASH_BITS = 18
_HASH_FACTORS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_MASKS = np.array([2 ** (8 * length) - 1 for length in range(9)], np.uint64)


def split(texts: Column, separator: str, most: int | None = None) -> Column:
    """Each text's pieces. More than `most` in all are refused.

    The separator must not be empty, or hold a NUL or half a surrogate pair.
    """
    entries, codes = texts.entries, defaultdict[bytes, int](count().__next__)
    offsets = entries.text_offsets
    cuts = offsets.searchsorted(np.arange(0, offsets[-1], _CHUNK_BYTES))
    pieces, lengths = [np.arange(0)], [np.arange(0)]
    for first, last in pairwise(np.unique([*cuts, len(entries)]).tolist()):
        # UTF-8 has no 0xFF, and one character never starts within another.
        chunk = entries.text[offsets[first] : offsets[last]].replace(separator.encode(), b"\xff")
        data = np.frombuffer(chunk, np.uint8)
        ends = np.flatnonzero(data + np.uint8(1) < 2)
        if most and sum(map(len, pieces)) + len(ends) > most:
            raise UnsuitedError
        lengths.append(np.diff(np.flatnonzero(data.take(ends) == 0), prepend=-1))
        pieces.append(_coded(chunk, np.append(0, ends[:-1] + 1), ends, codes))
    kinds, text = np.full(len(codes), Kind.STRING, np.uint8), b"\0".join([*codes, b""])
    items = Column(np.concatenate(pieces), Entries(kinds, np.zeros(len(codes)), text))
    return of_arrays(np.concatenate(lengths), items).take(texts.codes)


def _coded(chunk: bytes, starts: Array, ends: Array, codes: dict[bytes, int]) -> Array:
    """Each piece's code. Of short pieces that are equal, mostly just one is looked up."""
    words: Array = np.ndarray((len(chunk) + 9,), "<u8", chunk + bytes(16), strides=(1,))
    sizes, places = ends - starts, np.arange(len(starts))
    low, high = words[starts] & _MASKS.take(sizes, mode="clip"), np.zeros(len(starts), np.uint64)
    longer = np.flatnonzero(sizes > 8)
    high[longer] = words[starts[longer] + 8] & _MASKS.take(sizes[longer] - 8, mode="clip")
    slots = ((low * _HASH_FACTORS[0] + high * _HASH_FACTORS[1]) >> np.uint64(64 - _HASH_BITS)).view(
        np.int64
    )
    table = np.empty(2**_HASH_BITS, np.intp)
    table[slots] = places
    owners = table.take(slots)
    # No piece holds a NUL, so the zeros after a short one tell its length.
    is_equal = (low.take(owners) == low) & (high.take(owners) == high) & (sizes < 16)
    owners = np.where(is_equal, owners, places)
    own, found = np.flatnonzero(owners == places), np.empty(len(places), np.intp)
    texts = slices_of(chunk, starts[own], ends[own] + 1).replace(b"\xff", b"\0").split(b"\0")
    found[own] = np.fromiter(map(codes.__getitem__, texts), np.intp, len(own))
    return found.take(owners)
