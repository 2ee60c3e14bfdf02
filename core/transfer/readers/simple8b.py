"""Simple-8b as MongoDB extends it: whole numbers packed into words of 64 bits.

A word's lowest four bits select how wide its slots are. A slot of all ones is a missing value.
"""

from __future__ import annotations

import struct

_REPEAT = 15
_REPEAT_UNIT = 120
_WIDTHS = dict(enumerate((1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 60), 1))
# Selectors 7 and 8 have four more bits. Unless those are 0, each slot starts with a count of its
# number's trailing zeros. For each: the slot's width, the count's width, and the zeros per count.
_EXTENDED = {
    7: [(7, 0, 0), *((width, 4, 1) for width in (6, 7, 8, 9, 11, 14, 18, 28, 56))],
    8: [
        (8, 0, 0),
        *((width, 4, 4) for width in (8, 9, 11, 14, 18, 28, 56)),
        *((width, 5, 4) for width in (9, 11, 14, 18, 28, 56)),
    ],
}


def unpacked(words: bytes, previous: int | None) -> list[int | None]:
    """The numbers, with None where one is missing. The first word may repeat `previous`."""
    numbers: list[int | None] = []
    for (word,) in struct.iter_unpack("<Q", words):
        selector, extension = word & 15, word >> 4 & 15
        if selector == _REPEAT:
            numbers += [numbers[-1] if numbers else previous] * (_REPEAT_UNIT * (extension + 1))
        elif selector in _EXTENDED:
            numbers += _slots(word, 8, *_EXTENDED[selector][extension])
        else:
            numbers += _slots(word, 4, _WIDTHS[selector], 0, 0)
    return numbers


def _slots(word: int, start: int, width: int, count_width: int, zeros: int) -> list[int | None]:
    full, count = (1 << width) - 1, (1 << count_width) - 1
    slots = (word >> at & full for at in range(start, 65 - width, width))
    return [None if s == full else s >> count_width << (s & count) * zeros for s in slots]
