"""Searches in the bytes of a dictionary's texts, which spare decoding them."""

from __future__ import annotations

import numpy as np

from mapfold.core.store.columns.column import Array, Entries

_MOST_BYTES = 256  # Of each text, that a search from its start looks at.


def starting_with(entries: Entries, start: bytes) -> Array:
    """The codes of the entries whose text may start so. A NUL matches a text's end."""
    data, starts = np.frombuffer(entries.text, np.uint8), entries.text_offsets[:-1]
    codes = np.arange(len(entries))
    for at, byte in enumerate(start[:_MOST_BYTES]):
        if not len(codes := codes[data.take(starts[codes] + at, mode="clip") == byte]):
            break
    return codes


def containing(entries: Entries, part: bytes, *, folds_case: bool) -> Array:
    """The codes of the entries whose text may hold `part`, which is not empty.

    Letters outside ASCII can fold to letters within it, so where case is folded they all may.
    """
    data: Array = np.frombuffer(entries.text, np.uint8)
    beyond = np.flatnonzero(data > 127) if folds_case else np.arange(0)
    if folds_case:  # This bit is all that an ASCII letter's cases differ in.
        data, part = data | 32, bytes(byte | 32 for byte in part)
    hits = data == part[0]
    if len(part) > 1:
        hits[:-1] &= data[1:] == part[1]
    places = np.flatnonzero(hits)
    for at, byte in enumerate(part[2:8], 2):
        places = places[data.take(places + at, mode="clip") == byte]
    codes: Array = entries.text_offsets.searchsorted(np.append(places, beyond), "right") - 1
    return codes


def words_at(text: bytes, starts: Array) -> Array:
    """The eight bytes from each start as a big-endian integer, with zeros past the end."""
    text = text.ljust(8, b"\0")
    last = len(text) - 8
    words: Array = np.ndarray((last + 1,), ">u8", text, strides=(1,))
    found: Array = words[np.minimum(starts, last)].astype(np.uint64)
    late = np.flatnonzero(starts > last)
    found[late] <<= (8 * (starts[late] - last)).astype(np.uint64)
    return found


def leading_bytes(entries: Entries, codes: Array) -> Array:
    """Seven bytes of each text as an integer, from where the texts first differ."""
    starts = entries.text_offsets[codes]
    lengths = entries.text_offsets[codes + 1] - starts - 1
    for _ in range(_MOST_BYTES // 7):
        unused = (64 - 8 * np.clip(lengths, 0, 7)).astype(np.uint64)
        leading: Array = words_at(entries.text, starts) >> unused << unused >> np.uint64(8)
        if leading.min() < leading.max() or lengths.min() < 7 or lengths.max() == 7:
            break
        starts, lengths = starts + 7, lengths - 7
    return leading
