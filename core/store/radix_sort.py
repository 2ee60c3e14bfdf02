"""Sorting many index entries with NumPy, which small writes never load."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np


def sorted_steps(
    keys: Sequence[bytes], numbers: Sequence[int], width: int, size: int
) -> Iterator[tuple[list[bytes], list[int]]]:
    """The entries by key, `size` at a time. Those with equal keys keep their order.

    Keys are padded to `width`, the longest's length. As none is a prefix of another, that leaves
    their order as it is.
    """
    padded = np.array(keys, f"S{width + width % 2}").view(">u2").reshape(len(keys), -1)
    digits = padded.T.astype(np.uint16, order="C")  # NumPy has a radix sort up to 16 bits.
    varying = [digit for digit in digits if digit.min() != digit.max()]
    order = np.lexsort(varying[::-1] or digits[:1])
    del padded, digits, varying
    sorted_keys, sorted_numbers = np.array(keys, object)[order], np.array(numbers)[order]
    for start in range(0, len(order), size):
        step = slice(start, start + size)
        yield sorted_keys[step].tolist(), sorted_numbers[step].tolist()
