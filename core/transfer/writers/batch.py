"""The unit of an export's work: some rows, as documents or still as a workspace's text."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing

from msgspec import Struct

from mapfold.core.batching import in_batches
from mapfold.core.database import Database
from mapfold.core.values.stored import decode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_BATCH_CHARACTERS = 2**16
_MOST_DOCUMENTS = 1000


class RowBatch(Struct, frozen=True):
    """`count` rows that follow `before` others. Text is an array in the stored form."""

    rows: list[Document] | str
    count: int
    before: int = 0

    def documents(self) -> list[Document]:
        documents: list[Document] = decode(self.rows) if isinstance(self.rows, str) else self.rows
        return documents


class ExportQuery(Struct, frozen=True):
    """The documents of a `find` or an `aggregate`. A workspace can find them as stored text."""

    database: Database
    command: Document

    def documents(self, watch: Watch) -> Generator[Document, None, None]:
        yield from self.database.fetch(self.command, watch)

    def batches(self, watch: Watch) -> Iterator[tuple[list[Document] | str, int]]:
        if self.database.is_remote or "find" not in self.command or "projection" in self.command:
            yield from _batched(self.documents(watch))
            return
        reply = self.database.command({**self.command, "$stored": True, "batchSize": 1}, watch)
        with closing(self.database.batches(reply["cursor"], watch, lambda: 1)) as batches:
            yield from ((each["text"], each["count"]) for [each] in batches)


Exported = Iterable[Document] | ExportQuery


def batches_of(rows: Exported, watch: Watch) -> Generator[RowBatch, None, None]:
    before = 0
    for batch, count in rows.batches(watch) if isinstance(rows, ExportQuery) else _batched(rows):
        yield RowBatch(batch, count, before)
        before += count


def _batched(documents: Iterable[Document]) -> Iterator[tuple[list[Document], int]]:
    batches = in_batches(documents, _BATCH_CHARACTERS, lambda each: len(str(each)), _MOST_DOCUMENTS)
    return ((batch, len(batch)) for batch in batches)
