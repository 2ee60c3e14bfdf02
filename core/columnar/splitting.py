"""Splitting a column of texts into one of lists, without a Python object for each piece."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from mapfold.core.store.columns.building import of_arrays
from mapfold.core.store.columns.column import Array, Column, Entries, Kind, slices_of
from mapfold.core.store.columns.segments import UnsuitedError

_CHUNK_BYTES = 2**19
_THREADS = 2  # The work that needs the GIL leaves no room for more.
_HASH_BITS = 18
_HASH_FACTORS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_MASKS = np.array([2 ** (8 * length) - 1 for length in range(9)], np.uint64)


class _Pieces(NamedTuple):
    """A chunk's `texts` with few repeats, each piece's place among them, and each entry's count."""

    texts: list[bytes]
    places: Array
    counts: Array


def split(texts: Column, separator: str, most: int | None = None) -> Column:
    """Each text's pieces. More than `most` in all are refused.

    The separator must not be empty, or hold a NUL or half a surrogate pair.
    """
    entries, codes = texts.entries, defaultdict[bytes, int](count().__next__)
    offsets = entries.text_offsets
    cuts = offsets.searchsorted(np.arange(0, offsets[-1], _CHUNK_BYTES))
    bounds = offsets[np.unique([*cuts, len(entries)])].tolist()
    chunks = (entries.text[start:end] for start, end in pairwise(bounds))
    pieces, lengths = [np.arange(0)], [np.arange(0)]
    for distinct, places, counts in _in_threads(partial(_pieces, separator.encode()), chunks):
        if most and sum(map(len, pieces)) + len(places) > most:
            raise UnsuitedError
        found = np.fromiter(map(codes.__getitem__, distinct), np.intp, len(distinct))
        pieces.append(found.take(places))
        lengths.append(counts)
    kinds, text = np.full(len(codes), Kind.STRING, np.uint8), b"\0".join([*codes, b""])
    items = Column(np.concatenate(pieces), Entries(kinds, np.zeros(len(codes)), text))
    return of_arrays(np.concatenate(lengths), items).take(texts.codes)


def _in_threads(work: Callable[[bytes], _Pieces], chunks: Iterable[bytes]) -> Iterator[_Pieces]:
    """In order, and only a few ahead. NumPy works without the GIL."""
    ahead: deque[Future[_Pieces]] = deque()
    with ThreadPoolExecutor(_THREADS) as threads:
        for chunk in chunks:
            ahead.append(threads.submit(work, chunk))
            if len(ahead) > _THREADS:
                yield ahead.popleft().result()
        yield from map(Future.result, ahead)


def _pieces(separator: bytes, chunk: bytes) -> _Pieces:
    if len(separator) > 1:  # UTF-8 has no 0xFF, and one character never starts within another.
        chunk, separator = chunk.replace(separator, b"\xff"), b"\xff"
    data = np.frombuffer(chunk, np.uint8)
    ends = np.flatnonzero((data == separator[0]) | (data == 0))
    starts = np.append(0, ends[:-1] + 1)
    owners = _representatives(chunk, starts, ends)
    own, places = np.flatnonzero(owners == np.arange(len(ends))), np.empty(len(ends), np.intp)
    places[own] = np.arange(len(own))
    texts = slices_of(chunk, starts[own], ends[own] + 1).replace(separator, b"\0").split(b"\0")
    counts = np.diff(np.flatnonzero(data.take(ends) == 0), prepend=-1)
    return _Pieces(texts[:-1], places.take(owners), counts)


def _representatives(chunk: bytes, starts: Array, ends: Array) -> Array:
    """For each piece, one that equals it. Short pieces that are equal mostly get the same."""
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
    return np.where(is_equal, owners, places)
