"""Lines that start with #, which are comments unless they have the table's shape."""

from __future__ import annotations

import csv
import re

from mapfold.core.transfer.tables.grid import TableRow

_NUMBER = re.compile(r"\s*-?\d[\d.,]*\s*")
_COMMENT_STARTS = ("# ", "##")


def leading_comments(lines: list[str], hashed: int, separator: str) -> int:
    """How many of the first `hashed` lines are comments, and not `#,name` or `# of kids,name`."""
    if not hashed:
        return 0
    rows = [
        next(csv.reader([line.rstrip("\r\n")], delimiter=separator)) for line in lines[: hashed + 1]
    ]
    below = rows.pop()
    lacks_header = any(map(_NUMBER.fullmatch, below))
    while rows and _is_table_row(rows[-1], len(below), lacks_header):
        lacks_header = any(map(_NUMBER.fullmatch, rows.pop()))
    return len(rows)


def is_prose(cells: list[str]) -> bool:
    """Prose has a space after its commas, and a spreadsheet pads it with empty cells."""
    return len(cells) < 2 or not all(cell[:1].strip() for cell in cells)


def _is_table_row(cells: list[str], width_below: int, lacks_header: bool) -> bool:
    is_marked = cells[0].startswith(_COMMENT_STARTS) if cells else True
    if len(cells) == width_below:
        return lacks_header or not (is_marked and is_prose(cells))
    return len(cells) > width_below and not (is_marked or is_prose(cells))


def has_comments(head: list[TableRow], header: TableRow) -> bool:
    """Not where the first column's own values start with #, as colours and tags do."""
    whole = [row for row in head if row.line > header.line and len(row.cells) == len(header.cells)]
    return len(header.cells) > 1 and not any(row.cells[0].startswith("#") for row in whole)


def is_comment(row: TableRow, header: TableRow) -> bool:
    """Not `#2 pencil,4`, which is a row even if it has too few cells or too many."""
    first, *others = row.cells
    is_remark = first.startswith("#") and not others and not first[1:2].isdigit()
    return len(row.cells) != len(header.cells) and (is_remark or first.startswith(_COMMENT_STARTS))
