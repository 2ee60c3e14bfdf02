"""Which row of a table names its columns, and what they are then called."""

from __future__ import annotations

import re
from functools import partial
from itertools import zip_longest
from statistics import median_low

from mapfold.core.advice import Advice, Note
from mapfold.core.transfer.options import settled_by
from mapfold.core.transfer.source import ImportSource
from mapfold.core.transfer.tables.comments import is_prose
from mapfold.core.transfer.tables.grid import TableRow, text_of
from mapfold.core.transfer.tables.numbers import NOT_FINITE
from mapfold.core.transfer.tables.spellings import EMPTY_MARKERS

_header_row = partial(Advice, "header_row")
_UNIT = re.compile(r"[%$€£¥]|°[CF]|[km]?[gm]|cm|m?s|min|h|pcs|USD|EUR|GBP|[\[(]\D{1,12}[\])]")
_DASHES = re.compile(r"[-\u2013\u2014]+")
_DATUM = re.compile(r"^\W*\d|^\s*(true|false)\s*$", re.IGNORECASE)
_VALUE = re.compile(r"\s*[-+]?\d[\d.,:/ TZ+-]*")


def find_header(source: ImportSource, head: list[TableRow]) -> TableRow:
    """The header among a table's first rows. Without one, it is a blank row at line 0."""
    wanted = source.options.header_row
    if wanted == 0 and head:
        return TableRow(0, [""] * max(len(row.cells) for row in head))
    if not head or (wanted and head[0].line != wanted):
        raise settled_by(
            "header_row", source.error("there are no column names here", wanted or None)
        )
    if wanted:
        return head[0]
    usual = median_low(_filled(row) for row in head[len(head) // 2 :])
    # The corner above a column of row labels is often blank.
    full = [i for i, row in enumerate(head) if 1 + _filled(row, start=1) >= usual]
    start = next(
        i
        for i, below in zip_longest(full, full[1:])
        if not (below and _is_remark(head[i], head[below], head[below + 1 :]))
    )
    above, header = head[:start], head[start]
    values = [cell for cell in header.cells if _VALUE.fullmatch(cell)]
    if above:
        rivalled = _could_name(above[-1], header) and not _stands_out(header, head[start + 1 :])
        _pass_over(source, above, header, doubtful=bool(values) or rivalled)
    elif len(values) == _filled(header):
        reason = Note("this row holds values, not column names; use ", _header_row(0))
        choice = Note(" if there is no header, or ", _header_row(header.line), " if this is it")
        raise source.error(Note(reason, choice), header.line)
    elif values:
        note = f"{values[0].strip()} was taken for a column's name; if the file has no header, use "
        source.note(Note(note, _header_row(0)), header.line)
    return header


def last_heading_line(source: ImportSource, head: list[TableRow], header: TableRow) -> int:
    """The header's line, or that of the row below, if it has words where all others have values.

    Units and dashes are left out. Other words may be the real names, so the user has to choose.
    """
    below = [row for row in head if row.line > header.line]
    options = source.options
    if options.header_row is not None or options.all_text or len(below) < 2:
        return header.line
    second, *rest = below
    cells = [cell.strip() for cell in second.cells]
    words = {at: cell for at, cell in enumerate(cells) if cell and not _DASHES.fullmatch(cell)}
    numeric = [at for at in range(len(cells)) if _holds_values(rest, at)]
    is_rule = not words and (any(cells[at] for at in numeric) or min(map(len, cells)) > 1)
    are_units = all(_UNIT.fullmatch(w) and _holds_values(rest[:1], at) for at, w in words.items())
    if is_rule or (words and are_units):
        kind = "units" if words else "dashes"
        note = Note(f"this row of {kind} was left out; ", _header_row(header.line), " keeps it")
        source.note(note, second.line)
        return second.line
    names = {word for word in words.values() if not _DATUM.search(word)}
    names -= {*EMPTY_MARKERS, *NOT_FINITE, *options.missing}
    if numeric and len(names) == len(cells) == len(header.cells) > 1 and not options.types:
        doubt = f"the header could be this row, or the one on line {second.line}; use "
        reason = Note(doubt, _header_row(header.line), " or ", _header_row(second.line))
        raise source.error(reason, header.line)
    return header.line


def _holds_values(rows: list[TableRow], index: int) -> bool:
    """Whether a column has numbers or dates, and nothing else."""
    cells = {cell.strip() for row in rows for cell in row.cells[index : index + 1]}
    filled = cells - {"", *EMPTY_MARKERS}
    return bool(filled) and all(_VALUE.fullmatch(cell.strip("$€£¥₹%")) for cell in filled)


def column_names(source: ImportSource, header: TableRow) -> list[str]:
    """A different name for every column."""
    given = [text_of(cell).strip() for cell in header.cells]
    taken = set(given)
    names: dict[str, None] = {}
    copies: dict[str, int] = {}
    for position, name in enumerate(given, 1):
        unique, copy = name or f"column_{position}", copies.get(name, 1)
        while unique in names or (unique != name and unique in taken):
            copy += 1
            unique = f"{name or f'column_{position}'}_{copy}"
        if name and unique != name:
            copies[name] = copy
            source.note(f"another column is called {name} too, and became {unique}", header.line)
        names[unique] = None
    return list(names)


def _filled(row: TableRow, start: int = 0) -> int:
    return sum(bool(cell.strip()) for cell in row.cells[start:])


def _is_label(row: TableRow) -> bool:
    return row.cells[0].rstrip().endswith(":") or row.cells[0].startswith("#")


def _is_remark(row: TableRow, below: TableRow, rest: list[TableRow]) -> bool:
    """A comment that a spreadsheet has saved as cells, above a row that could be the header."""
    if not row.cells[0].startswith("# ") or any(map(_VALUE.fullmatch, below.cells)):
        return False
    return is_prose(row.cells) or len(row.cells) != len(below.cells) or _stands_out(below, rest)


def _could_name(row: TableRow, fuller: TableRow) -> bool:
    """Whether a row could be a header with blank names: as wide as the table, and no sentence."""
    is_short = all(len(cell.split()) < 3 for cell in row.cells)
    return is_short and len(row.cells) >= len(fuller.cells) and not _is_label(row)


def _stands_out(header: TableRow, below: list[TableRow]) -> bool:
    """Whether some name is a word above a column of figures or booleans."""
    for index, name in enumerate(header.cells):
        cells = [cell for row in below for cell in row.cells[index : index + 1] if cell.strip()]
        data = sum(bool(_DATUM.search(cell)) for cell in cells)
        if name.strip() and not _DATUM.search(name) and data * 2 > len(cells):
            return True
    return False


def _pass_over(
    source: ImportSource, above: list[TableRow], header: TableRow, doubtful: bool
) -> None:
    """Leave out a title, or details such as `Exported:,today`. Anything else could be a header."""
    set_apart = header.line > above[-1].line + 1
    for row in above:
        title = _filled(row) == 1 or _is_label(row) or (_filled(row) == 2 and set_apart)
        if not title or (doubtful and not set_apart):
            doubt = f"the header could be this row, or the fuller one on line {header.line}; use "
            reason = Note(doubt, _header_row(row.line), " or ", _header_row(header.line))
            raise source.error(reason, row.line)
    note = "this is the header, and the title above it was left out; "
    source.note(Note(note, _header_row(), " chooses another"), header.line)
