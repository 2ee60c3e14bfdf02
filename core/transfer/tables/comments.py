"""Lines that start with #, which are comments unless they have the table's shape."""

from __future__ import annotations

import csv
import re

from mapfold.core.transfer.tables.grid import TableRow

_NUMBER = re.compile(r"\s*-?\d[\d.,]*\s*")


def leading_comments(lines: list[str], hashed: int, separator: str) -> int:
    """How many of the first `hashed` lines are comments, and not `#,name` or `# of kids,name`."""
    if not hashed:
        return 0
    rows = [
        next(csv.reader([line.rstrip("\r\n")], delimiter=separator)) for line in lines[: hashed + 1]
    ]
    below = rows.pop()
    lacks_header = any(map(_NUMBER.fullmatch, below))
    while rows and len(rows[-1]) == len(below):
        if rows[-1][0].startswith(("# ", "##")) and not lacks_header:
            break
        lacks_header = any(map(_NUMBER.fullmatch, rows.pop()))
    return len(rows)


def has_comments(head: list[TableRow], header: TableRow) -> bool:
    """Not where the first column's own values start with #, as colours and tags do."""
    whole = [row for row in head if row.line > header.line and len(row.cells) == len(header.cells)]
    return len(header.cells) > 1 and not any(row.cells[0].startswith("#") for row in whole)


def is_comment(row: TableRow, header: TableRow) -> bool:
    return len(row.cells) != len(header.cells) and row.cells[0].startswith("#")
