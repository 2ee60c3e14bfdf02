"""A table's second pass, which turns blocks of cells into documents in any process."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import chain

import orjson

from mapfold.core.errors import Error
from mapfold.core.transfer.encoded import EncodedRecords, id_first, texts_of
from mapfold.core.transfer.source import ImportSource, Record
from mapfold.core.transfer.tables.conversion import CellConversion
from mapfold.core.transfer.tables.converter import Converter
from mapfold.core.transfer.tables.nesting import Nesting
from mapfold.core.transfer.tables.spool import Columns, unspooled
from mapfold.core.values.stored import stored_name
from mapfold.core.values.types import MAX_DEPTH


class DocumentBuilder:
    """It can be pickled until its first use. Notes go to the source that comes with each block."""

    def __init__(
        self, fields: list[str], shape: Nesting, conversions: list[CellConversion]
    ) -> None:
        self._fields, self._shape, self._conversions = fields, shape, conversions
        self._notes: dict[str, None] = {}

    @cached_property
    def _converters(self) -> list[Converter]:
        return [each.converter(self._notes.setdefault) for each in self._conversions]

    def records(self, source: ImportSource, block: Columns) -> Iterator[Record]:
        lines, columns = block
        pairs = zip(self._converters, columns, strict=True)
        documents = self._shape.documents([converter.values(cells) for converter, cells in pairs])
        self._pass_notes(source)
        sizes = (len(cells) + sum(map(len, cells)) for cells in zip(*columns, strict=True))
        return map(Record, lines, sizes, documents)

    def encoded(self, source: ImportSource, block: Columns) -> EncodedRecords:
        """`records` in the stored form, into which each different cell is put only once."""
        try:
            encoded = self._by_column(block)
        except (Error, orjson.JSONEncodeError):  # Row by row, the error gets its line.
            return EncodedRecords.of(source, self.records(source, block))
        self._pass_notes(source)
        return encoded

    def encoded_from_spool(self, source: ImportSource, piece: bytes) -> EncodedRecords:
        return self.encoded(source, unspooled(piece))

    def _by_column(self, block: Columns) -> EncodedRecords:
        lines, columns = block
        depth = MAX_DEPTH - self._shape.depth
        has_ids = any(field.startswith("_id") for field in self._fields)
        each = zip(self._fields, self._converters, columns, strict=True)
        if self._shape.depth == 1 and not has_ids:
            members = [converter.members(field, cells, depth) for field, converter, cells in each]
            return EncodedRecords.of_members(lines, chain.from_iterable(members))
        values = [converter.stored(cells, depth) for _, converter, cells in each]
        documents = self._shape.documents(values, stored_name)
        documents = list(map(id_first, documents)) if has_ids else documents
        return EncodedRecords.of_texts(lines, documents, texts_of(documents))

    def _pass_notes(self, source: ImportSource) -> None:
        for note in self._notes:
            source.note(note)
