"""A table's rows of data: those below its header, without repeated headers, comments or totals."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from operator import itemgetter

from mapfold.core.advice import Advice, Note
from mapfold.core.transfer.source import ImportSource
from mapfold.core.transfer.tables.comments import has_comments, is_comment
from mapfold.core.transfer.tables.grid import Block, Grid, TableRow
from mapfold.core.transfer.tables.header import last_heading_line
from mapfold.core.transfer.tables.totals import TAIL_ROWS, Footer, find_footer


class Body:
    """Each call of `blocks` is one pass. The first finds the `footer`, unless that is known."""

    def __init__(
        self,
        source: ImportSource,
        grid: Grid,
        head: list[TableRow],
        header: TableRow,
        footer: Footer | None,
    ) -> None:
        self.footer = footer
        self._source, self._grid, self._header = source, grid, header
        self._last_heading_line = last_heading_line(source, head, header)
        self._has_comments = grid.separator is not None and has_comments(head, header)

    def blocks(self) -> Iterator[Block]:
        """Each row is as wide as the header."""
        footer = self.footer or Footer(TAIL_ROWS)
        held = Block([], [])
        for block in self._below_header():
            kept: Iterable[TableRow] = (
                row for row in block.rows() if row.line not in footer.subtotals
            )
            lines, cells = Block.of(kept) if footer.subtotals else block
            lines, cells = [*held.lines, *lines], held.cells + cells
            ready = max(0, len(lines) - footer.rows)
            held = Block(lines[ready:], cells[ready:])
            if ready:
                yield self._fitted(Block(lines[:ready], cells[:ready]))
        if self.footer is None:
            tail = list(held.rows())
            self.footer = find_footer(self._source, tail, self._rows)
            if tail := tail[: len(tail) - self.footer.rows]:
                yield self._fitted(Block.of(tail))

    def _rows(self) -> Iterator[TableRow]:
        return chain.from_iterable(block.rows() for block in self._below_header())

    def _below_header(self) -> Iterator[Block]:
        for block in self._grid.blocks():
            is_plain = (
                block.lines[0] > self._last_heading_line
                and self._is_regular(block)
                and self._header.cells[-1] not in map(itemgetter(-1), block.cells)
            )
            yield block if is_plain else Block.of(filter(self._is_data, block.rows()))

    def _is_regular(self, block: Block) -> bool:
        return set(map(len, block.cells)) == {len(self._header.cells)}

    def _is_data(self, row: TableRow) -> bool:
        first, *others = self._header.cells
        if row.line <= self._last_heading_line:
            return False
        # Files that were joined end to end have a byte order mark before each header.
        if others and row.cells[1:] == others and row.cells[0].lstrip("\ufeff").strip('"') == first:
            self._source.note("the header comes again, and was left out", row.line)
            return False
        if self._has_comments and is_comment(row, self._header):
            self._source.note("lines that start with # were left out as comments", row.line)
            return False
        return True

    def _fitted(self, block: Block) -> Block:
        if self._is_regular(block) and not self._source.options.missing:
            return block
        return Block(block.lines, list(map(self._fitted_cells, block.rows())))

    def _fitted_cells(self, row: TableRow) -> list[str]:
        line, cells = row
        width = len(self._header.cells)
        if len(cells) > width and any(map(str.strip, cells[width:])):
            fault = f"this row has {len(cells)} cells and the header has {width}; "
            quoting = f"put quotes around cells that hold {self._grid.separator!r}, or use "
            reason = Note(fault, quoting, Advice("separator"), " or ", Advice("header_row"))
            raise self._source.error(reason, line)
        if len(cells) < width and any(map(str.strip, self._header.cells[len(cells) :])):
            self._source.note("a row has fewer cells than the header; is it cut short?", line)
        if missing := self._source.options.missing:
            cells = ["" if cell.strip() in missing else cell for cell in cells]
        return cells[:width] + [""] * (width - len(cells))
