"""Where the table lies in a CSV file: which character separates its cells, and where it starts."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from operator import itemgetter
from typing import TYPE_CHECKING

from mapfold.core.advice import Advice, Note
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.readers.tsv_quotes import has_literal_quotes
from mapfold.core.transfer.source import ImportSource
from mapfold.core.transfer.tables.comments import leading_comments
from mapfold.core.transfer.tables.formulas import GuardedCell, is_guarded, signed_header
from mapfold.core.transfer.tables.grid import Block, TableRow, head_of
from mapfold.core.transfer.tables.numbers import number_reader
from mapfold.core.values.types import MAX_DOCUMENT_BYTES

if TYPE_CHECKING:
    from _csv import Reader

_FIRST_BLOCK_CHARACTERS = 1 << 14
_BLOCK_CHARACTERS = 1 << 18
_SEPARATORS = ",;\t|"
_MOST_COLUMNS = 100_000
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_TYPE_LINE = re.compile(r'"?#TYPE ')  # Windows PowerShell starts with this.
_NUMBER_READERS = (number_reader("comma", insist=True), number_reader("point", insist=True))

csv.field_size_limit(MAX_DOCUMENT_BYTES)


@dataclass(frozen=True)
class Layout:
    """A CSV file's dialect. If `padded`, a space follows separators. `skipped` lines precede it.

    `quotes` enclose cells, or else are text. `signed` says that mapfold guarded its formulas.
    """

    separator: str
    padded: bool = False
    skipped: int = 0
    quotes: bool = True
    signed: bool = False

    def blocks(self, source: ImportSource) -> Generator[Block, None, None]:
        """One pass over the rows that have something in them."""
        with source.text(newline="") as stream:
            line = 1 + sum(1 for _ in islice(stream, self.skipped))
            size = _FIRST_BLOCK_CHARACTERS
            while lines := stream.whole_lines(size):
                try:
                    block, line = self._block(lines, stream, line)
                except Error as error:
                    if "row" not in error.details:
                        raise
                    raise source.error(error.message, error.details["row"], error.code) from None
                if max(map(len, block.cells), default=0) > _MOST_COLUMNS:
                    wide = max(block.rows(), key=lambda row: len(row.cells))
                    reason = f"a table may have {_MOST_COLUMNS:,} columns; this row has more"
                    raise source.error(reason, wide.line, ErrorCode.Overflow)
                if block.lines:
                    yield block
                size = _BLOCK_CHARACTERS

    def split(self, lines: Iterable[str]) -> Iterator[TableRow]:
        rows = self._numbered(self._reader(islice(lines, self.skipped, None)), self.skipped + 1)
        return filter(_is_filled, rows)

    def _block(self, lines: list[str], more: Iterable[str], first: int) -> tuple[Block, int]:
        """The rows that start in `lines`, and the number of the line after them."""
        with suppress(csv.Error, IndexError):  # Mostly each line is a row, and none is blank.
            cells = list(self._reader(lines))
            is_plain = len(cells) == len(lines) and all(map(str.strip, map(itemgetter(0), cells)))
            if is_plain and not self.signed:
                return Block(range(first, first + len(lines)), cells), first + len(lines)
        reader, rows = self._reader(chain(lines, more)), []
        for row in self._numbered(reader, first):
            rows.append(row)
            if reader.line_num >= len(lines):
                break
        return Block.of(filter(_is_filled, rows)), first + reader.line_num

    def _reader(self, lines: Iterable[str]) -> Reader:
        return csv.reader(
            lines,
            delimiter=self.separator,
            skipinitialspace=self.padded,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            strict=True,
        )

    def _numbered(self, reader: Reader, first: int) -> Iterator[TableRow]:
        line = first
        try:
            for cells in reader:
                yield TableRow(line, _with_guards(cells) if self.signed else cells)
                line = first + reader.line_num
        except csv.Error as error:
            if "field limit" in str(error):
                reason = 'a document may take 16 MB, and a cell here takes more; is a " missing?'
                raise Error(ErrorCode.BSONObjectTooLarge, reason, {"row": line}) from None
            reason = 'a quoted cell here does not end properly; a " inside one must be doubled'
            if "end of data" in str(error):
                reason = 'a quote (") opens here and never closes; is the file cut short?'
            raise Error(ErrorCode.FailedToParse, reason, {"row": line}) from None


def _is_filled(row: TableRow) -> bool:
    return any(map(str.strip, row.cells))


def find_layout(source: ImportSource) -> Layout:
    header_row = source.options.header_row or 1
    with source.text(newline="") as stream:
        head = [*islice(stream, header_row), *head_of(stream, len)] or [""]
    if head[0].startswith("```"):
        raise source.error("this is a Markdown code fence; remove it", 1)
    declared = _SEPARATOR_LINE.fullmatch(head[0])
    skipped = max(header_row - 1, bool(declared or _TYPE_LINE.match(head[0])))
    comments = 0 if source.options.header_row else _hashed_lines(head[skipped:])
    separator = source.options.separator or (declared[1] if declared else None)
    if separator is None:
        separator = _likeliest_separator(source, head, skipped + comments)
    if len(separator) != 1 or separator in '"\r\n':
        rule = f" must be one character other than a quote, not {separator!r}"
        raise source.error(Note("the ", Advice("separator"), rule), code=ErrorCode.BadValue)
    if comments := leading_comments(head[skipped:], comments, separator):
        source.note("lines that start with # were left out as comments", skipped + 1)
        skipped += comments
    quotes = separator != "\t" or not has_literal_quotes(source, head, skipped)
    layout = Layout(separator, skipped=skipped, quotes=quotes, signed=_is_signed(separator, head))
    split = [cells for _, cells in _readable(layout, head) if len(cells) > 1]
    # A quoted separator seems to split a padded row, so most rows have to do, rather than all.
    padded = sum(all(cell[:1] in ("", " ") for cell in row[1:]) and any(row[1:]) for row in split)
    return replace(layout, padded=padded * 2 > len(split))


def _hashed_lines(lines: list[str]) -> int:
    """How many lines start with # or are blank, before any other."""
    others = (at for at, line in enumerate(lines) if line.strip() and not line.startswith("#"))
    count = next(others, 0)
    return count if "".join(lines[:count]).strip() else 0


def _is_signed(separator: str, head: list[str]) -> bool:
    rows = _readable(Layout(separator), head)
    return bool(rows) and "".join(head).startswith(signed_header(rows[0].cells, separator))


def _with_guards(cells: list[str]) -> list[str]:
    return [GuardedCell(cell) if is_guarded(cell) else cell for cell in cells]


def _readable(layout: Layout, head: list[str]) -> list[TableRow]:
    rows: list[TableRow] = []
    with suppress(Error):  # The separator may be the wrong one, or the head may end inside quotes.
        rows.extend(layout.split(head))
    return rows


def _likeliest_separator(source: ImportSource, head: list[str], skipped: int) -> str:
    scores = {
        separator: _score(_readable(Layout(separator, True, skipped), head))
        for separator in _SEPARATORS
    }
    if _commas_are_in_numbers(source, _readable(Layout(",", skipped=skipped), head)):
        del scores[","]
    best = max(scores.values())
    winners = [separator for separator, score in scores.items() if score == best]
    if best == (0, 0) or len(winners) == 1:
        return winners[0]
    if "\t" in winners:  # Unlike the others, a tab is hardly ever part of a text.
        return "\t"
    choices = [part for each in winners for part in (" or ", Advice("separator", each))][1:]
    reason = Note("more than one character could separate cells; use ", *choices)
    raise source.error(reason, skipped + 1)


def _commas_are_in_numbers(source: ImportSource, rows: list[TableRow]) -> bool:
    """Whether this is one column of numbers such as `1,5`, which need no quotes on their own."""
    split = [",".join(row.cells).strip(" \u00a0%$€£¥") for row in rows if len(row.cells) > 1]
    under_one_name = bool(split) and len(rows[0].cells) == 1
    return (under_one_name or source.options.decimal == "comma") and all(
        any(read(text) is not None for read in _NUMBER_READERS) for text in split
    )


def _score(rows: list[TableRow]) -> tuple[int, int]:
    """How many rows a separator splits, and how many of those into the same number of cells."""
    widths = [len(row.cells) for row in rows]
    split = [width for width in widths if width > 1]
    if not split:
        return 0, 0
    start = widths.index(split[0])
    if start and len(split) < max(2, 0.7 * (len(widths) - start)):
        return 0, 0  # It is only a character in some texts of a single column.
    return len(split), max(Counter(split).values())
