"""The bytes in which a workspace keeps a column."""

from __future__ import annotations

import struct

import numpy as np

from mapfold.core.store.columns.column import Array, Column, Entries

_SIZES = struct.Struct("<4q")


def to_bytes(column: Column) -> bytes:
    entries, items = column.entries, column.entries.items
    codes = column.codes.astype(_code_type(len(entries))).tobytes()
    sizes = _SIZES.pack(len(column), len(entries), len(entries.text), items is not None)
    parts = [sizes, entries.numbers.astype("<f8").tobytes(), codes, entries.kinds.tobytes()]
    parts.append(entries.text)
    if len(entries.text) > len(entries):
        parts.append(entries.text_offsets.astype("<i4").tobytes())
    if items is not None and entries.offsets is not None:
        parts += [entries.offsets.astype("<i4").tobytes(), to_bytes(items)]
    return b"".join(parts)


def from_bytes(data: bytes, at: int = 0) -> Column:
    rows, count, characters, has_items = _SIZES.unpack_from(data, at)
    at += _SIZES.size

    def read(dtype: str, length: int) -> Array:
        nonlocal at
        array = np.frombuffer(data, dtype, length, at)
        at += array.nbytes
        return array

    numbers, codes = read("<f8", count), read(_code_type(count), rows).astype(np.intp)
    kinds, text = read("u1", count), read("u1", characters).tobytes()
    known = read("<i4", count + 1).astype(np.intp) if characters > count else None
    offsets = read("<i4", count + 1).astype(np.intp) if has_items else None
    items = from_bytes(data, at) if has_items else None
    return Column(codes, Entries(kinds, numbers, text, offsets, items, known))


def _code_type(entries: int) -> str:
    return "u1" if entries <= 2**8 else "<u2" if entries <= 2**16 else "<u4"
