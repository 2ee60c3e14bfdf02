"""Small edits that turn one text into another, so that whatever points into it stays in place."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from mapfold.core.javascript.rewrite import Splice

_GAP = re.compile(r"(\s*+)(\S|\Z)")
_MOST_LINE_PAIRS = 10**8  # Comparing lines takes quadratic time at worst.


def differences(old: str, new: str) -> list[Splice]:
    """In the order of the text, with offsets into `old`."""
    if differ_only_in_space(old, new):
        gaps = zip(_GAP.finditer(old), _GAP.finditer(new), strict=False)
        changes = [Splice(*was.span(1), now[1]) for was, now in gaps if was[1] != now[1]]
    else:
        changes = list(_changed_lines(old, new))
    return [trimmed(old, change) for change in changes]


def differ_only_in_space(old: str, new: str) -> bool:
    return "".join(old.split()) == "".join(new.split())


def trimmed(old: str, splice: Splice) -> Splice:
    """The same change, without what it leaves as it was at either end."""
    start, end, new = splice
    head = shared_start(old[start:end], new)
    tail = shared_start(old[start + head : end][::-1], new[head:][::-1])
    return Splice(start + head, end - tail, new[head : len(new) - tail])


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    """The length of the common prefix. Comparing halves leaves the work to C."""
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low


def _changed_lines(old: str, new: str) -> Iterator[Splice]:
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    head = shared_start(before, after)
    tail = shared_start(before[head:][::-1], after[head:][::-1])
    starts = list(accumulate(map(len, before), initial=0))[head:]
    before, after = before[head : len(before) - tail], after[head : len(after) - tail]
    if len(before) * len(after) > _MOST_LINE_PAIRS:
        yield Splice(starts[0], starts[len(before)], "".join(after))
        return
    for kind, first, end, new_first, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if end - first != new_end - new_first:
            yield Splice(starts[first], starts[end], "".join(after[new_first:new_end]))
        elif kind != "equal":
            for number, line in enumerate(after[new_first:new_end], first):
                if line != before[number]:
                    yield Splice(starts[number], starts[number + 1], line)
