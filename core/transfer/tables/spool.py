"""A table's columns as its first pass parsed them, so that the second need not parse again."""

from __future__ import annotations

import pickle
from collections.abc import Iterator, Sequence

from mapfold.core.errors import Error
from mapfold.core.store.spool import Spool
from mapfold.core.transfer.source import ImportSource

Columns = tuple[Sequence[int], list[Sequence[str]]]
"""Some rows, as their lines and the cells of each column."""

_MOST_IN_MEMORY = 4 << 20
_BETWEEN = "\0"


class ParsedBlocks:
    """A spool of blocks. Where there is no room for it, it is not `is_whole`."""

    def __init__(self, source: ImportSource) -> None:
        self._source = source
        self._spool: Spool[bytes] | None = Spool(memory_bytes=_MOST_IN_MEMORY)

    @property
    def is_whole(self) -> bool:
        return self._spool is not None

    def add(self, lines: Sequence[int], columns: list[Sequence[str]]) -> None:
        try:
            if self._spool is not None:
                self._spool.append(pickle.dumps((lines, list(map(_joined, columns)))))
        except Error:
            self.close()

    def pieces(self) -> Iterator[bytes]:
        """Each block, for `unspooled`."""
        spool = self._spool or Spool()
        for done, piece in enumerate(spool):
            self._source.advance("importing", done / len(spool))
            yield piece

    def close(self) -> None:
        self._spool = None


def unspooled(piece: bytes) -> Columns:
    lines, columns = pickle.loads(piece)
    return lines, [each.split(_BETWEEN) if type(each) is str else each for each in columns]


def _joined(cells: Sequence[str]) -> Sequence[str]:
    """One text, which is far quicker to save than many, if it can be split into them again."""
    text = _BETWEEN.join(cells)
    is_plain = text.count(_BETWEEN) == len(cells) - 1 and set(map(type, cells)) == {str}
    return text if is_plain else cells
