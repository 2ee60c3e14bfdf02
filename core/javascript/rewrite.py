"""Changing source text by a list of edits, with a source map that leads back to the original."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct
from tree_sitter import Node

from mapfold.core.javascript.syntax import code_end, code_of


class Edit(NamedTuple):
    """The replacement of a range of bytes. `rank` orders edits that start at the same place."""

    start: int
    end: int
    text: str
    rank: int = 0


def wrap(node: Node, before: str, after: str = "") -> list[Edit]:
    """Insertions around a node. They nest with those around the nodes that hold it."""
    start, end = node.start_byte, code_end(node)
    size = end - start
    return [Edit(start, start, before, -size), Edit(end, end, after, size - 2**40)]


class _Segment(NamedTuple):
    """A stretch of text that was copied unchanged."""

    start: int
    end: int
    original_start: int


class Rewritten(Struct, frozen=True):
    """Edited code, and where its parts came from."""

    code: str
    _source: bytes
    _segments: list[_Segment]

    @property
    def source(self) -> str:
        return self._source.decode()

    def original_place(self, line: int, column: int) -> int:
        """The source's byte for a place in the code. Both count from 1, and columns are bytes."""
        before = self.code.encode().split(b"\n")[: line - 1]
        return self._origin(sum(map(len, before)) + len(before) + column - 1)

    def original_of(self, fragment: str) -> str | None:
        """What a part of the code was before the edits, if the code has that part."""
        if (at := self.code.find(fragment)) < 0:
            return None
        start = len(self.code[:at].encode())
        end = start + len(fragment.encode())
        return self._source[self._origin(start, is_start=True) : self._origin(end)].decode()

    def _origin(self, place: int, *, is_start: bool = False) -> int:
        """A start takes in what was deleted just before it."""
        index = bisect_right(self._segments, place - is_start, key=lambda each: each.start)
        start, end, original_start = self._segments[max(index - 1, 0)]
        return original_start + min(place, end) - start


def rewrite(source: str, edits: Iterable[Edit]) -> Rewritten:
    """Apply edits that do not overlap. Of two wraps of one node, the first is the outer."""
    original = source.encode(errors="replace")
    # Closing texts have the lowest ranks, and come in the reverse of their opening order.
    ordered = sorted(
        enumerate(edits),
        key=lambda pair: (pair[1].start, pair[1].rank, -pair[0] if _closes(pair[1]) else pair[0]),
    )
    code, segments, done = bytearray(), [], 0
    for start, end, text, _ in [*(edit for _, edit in ordered), Edit(len(original), 0, "")]:
        segments.append(_Segment(len(code), len(code) + start - done, done))
        code += original[done:start] + text.encode()
        done = end
    return Rewritten(code.decode(), original, segments)


def rewritten_node(node: Node, edits: Iterable[Edit]) -> str:
    """The code of one node, after edits within it."""
    by = node.start_byte
    moved = (edit._replace(start=edit.start - by, end=edit.end - by) for edit in edits)
    return rewrite(code_of(node), moved).code


def _closes(edit: Edit) -> bool:
    return edit.rank < -(2**39)


class Splice(NamedTuple):
    """The replacement of a range of characters."""

    start: int
    end: int
    text: str


def spliced(text: str, splices: Sequence[Splice]) -> str:
    pieces, done = [], 0
    for start, end, new in splices:
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])
