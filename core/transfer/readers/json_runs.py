"""A long run of JSON documents, cut into pieces that are encoded apart.

A cut is a guess: it is made where the text looks as it did between two earlier documents. The first
piece starts at a document, and so does each piece after one that held whole documents and nothing
else. At the first piece that does not, the rest goes back to the scanner, which gives every error.
"""

from __future__ import annotations

import io
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import NamedTuple

from mapfold.core.errors import Error
from mapfold.core.transfer.encoded import EncodedRecords
from mapfold.core.transfer.json_values import JsonValues
from mapfold.core.transfer.readers.json_direct import encode_lines
from mapfold.core.transfer.readers.json_scanner import Scanner
from mapfold.core.transfer.source import ImportSource

PIECE_CHARACTERS = 2 << 20


class _Piece(NamedTuple):
    line: int
    text: str


def encoded_run(
    source: ImportSource, scanner: Scanner, boundary: str
) -> Generator[EncodedRecords, None, None]:
    """The documents ahead, as far as they can be cut at `boundary`."""
    taken: deque[_Piece] = deque()

    def pieces() -> Iterator[_Piece]:
        while (piece := _Piece(scanner.line, scanner.take(PIECE_CHARACTERS, boundary))).text:
            taken.append(piece)
            yield piece

    with closing(source.mapped(_encode, pieces())) as results:
        for result in results:
            taken.popleft()
            yield result
    scanner.give_back("".join(piece.text for piece in taken))


def _encode(source: ImportSource, piece: _Piece) -> EncodedRecords | None:
    notes: list[str] = []
    encoded = encode_lines(piece.text, piece.line, JsonValues(notes.append))
    if encoded is None or notes:  # Only the scanner knows the line of a note.
        scanner = Scanner(source, io.StringIO(piece.text), piece.line)
        try:
            encoded = EncodedRecords.of(source, scanner.bare_documents())
        except Error:
            return None
    return encoded
