"""A table's columns as its first pass parsed them, so that the second need not parse again."""

from __future__ import annotations

import pickle
from collections.abc import Iterator, Sequence
from contextlib import suppress
from tempfile import SpooledTemporaryFile

from mapfold.core.transfer.source import ImportSource

Columns = tuple[Sequence[int], list[Sequence[str]]]
"""Some rows, as their lines and the cells of each column."""

_MOST_IN_MEMORY = 4 << 20
_BETWEEN = "\0"


class Spool:
    """A temporary file of blocks. Where there is no room for it, it is not `is_whole`."""

    def __init__(self, source: ImportSource) -> None:
        self.is_whole = True
        self._source = source
        self._file = SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        self._sizes: list[int] = []

    def add(self, lines: Sequence[int], columns: list[Sequence[str]]) -> None:
        if not self.is_whole:
            return
        try:
            piece = pickle.dumps((lines, list(map(_joined, columns))))
            self._sizes.append(self._file.write(piece))
            self._file.flush()
        except OSError:
            self.close()

    def pieces(self) -> Iterator[bytes]:
        """Each block, for `unspooled`."""
        self._file.seek(0)
        for done, size in enumerate(self._sizes):
            self._source.advance("importing", done / len(self._sizes))
            yield self._file.read(size)

    def close(self) -> None:
        self.is_whole = False
        with suppress(OSError):
            self._file.close()


def unspooled(piece: bytes) -> Columns:
    lines, columns = pickle.loads(piece)
    return lines, [each.split(_BETWEEN) if type(each) is str else each for each in columns]


def _joined(cells: Sequence[str]) -> Sequence[str]:
    """One text, which is far quicker to save than many, if it can be split into them again."""
    text = _BETWEEN.join(cells)
    is_plain = text.count(_BETWEEN) == len(cells) - 1 and set(map(type, cells)) == {str}
    return text if is_plain else cells
