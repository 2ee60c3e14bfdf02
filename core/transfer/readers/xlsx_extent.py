"""How far apart a sheet's cells lie. calamine allocates the whole rectangle around them."""

from __future__ import annotations

import re
from itertools import chain, pairwise

from mapfold.core.errors import ErrorCode
from mapfold.core.transfer.expansion import is_excessive
from mapfold.core.transfer.readers.xlsx_archive import WorkbookArchive, column_number

_FREE_CELLS = 5_000_000
_CELLS_PER_VALUE = 100
# A cell that closes at once has only a format, and takes no room.
_FILLED = re.compile(
    rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)??r=["']([A-Z]{1,3})(\d{1,10})["'][^<>]*(?<!/)>(?!</)"""
)
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si\b")
_SHARED_CELL = re.compile(rb"""\st=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,10})<""")
_SHORT_TEXT_BYTES = 64


def check_extent(archive: WorkbookArchive, sheet: str) -> None:
    """Refuse a sheet that is both vast and nearly empty, or that repeats long texts without end.

    The sheet's own `<dimension>` will not do: it is optional, and counts formatted cells.
    """
    source, lengths = archive.source, _shared_lengths(archive)
    count = copied = 0
    columns: set[bytes] = set()
    rows: set[int] = set()
    for xml in archive.sheet_pieces(sheet):
        copied += sum(lengths.get(int(index), 0) for index in _SHARED_CELL.findall(xml))
        if is_excessive(copied, source.size):
            raise source.expansion_error(is_workbook=True)
        cells = _FILLED.findall(xml)
        count += len(cells)
        columns.update(column for column, _ in cells)
        rows.update(int(row) for _, row in cells)
        rows = {min(rows), max(rows)} if rows else rows
    if not count:
        return
    left, right = min(columns, key=column_number), max(columns, key=column_number)
    area = (max(rows) - min(rows) + 1) * (column_number(right) - column_number(left) + 1)
    if area > max(_FREE_CELLS, count * _CELLS_PER_VALUE):
        reason = (
            f"the sheet {sheet} is too large: its {count:,} values reach to row {max(rows):,} and "
            f"column {right.decode()}, and past {_FREE_CELLS:,} cells, one in {_CELLS_PER_VALUE} "
            "must be filled; delete stray cells, or save it as CSV"
        )
        raise source.error(reason, code=ErrorCode.Overflow)


def _shared_lengths(archive: WorkbookArchive) -> dict[int, int]:
    """A workbook holds each text once, and calamine copies it to every cell that shows it."""
    xml = b"".join(
        archive.read(part) for part in archive.parts if part.endswith("sharedstrings.xml")
    )
    starts = chain((found.start() for found in _SHARED_TEXT.finditer(xml)), [len(xml)])
    lengths = enumerate(end - start for start, end in pairwise(starts))
    return {index: length for index, length in lengths if length > _SHORT_TEXT_BYTES}
