"""A collection's storage, and what it takes to read from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from mapfold.core.store.file import WorkspaceFile
from mapfold.core.values.stored import decode
from mapfold.core.values.types import Document

BLOCK_SIZE = 2048


@dataclass(frozen=True)
class Stored:
    """A document. Its `number` gives the natural order, and is never used for another."""

    number: int
    body: str

    def document(self) -> Document:
        document: Document = decode(self.body)
        return document


@dataclass(frozen=True)
class StoredIndex:
    id: int
    spec: Document
    multikey: bool

    @property
    def table(self) -> str:
        return f"entries_{self.id}"


@dataclass(frozen=True)
class Collection:
    """The catalogue's entry when it was looked up. Every write raises `version`."""

    file: WorkspaceFile
    id: int
    database: str
    name: str
    count: int
    last_number: int
    version: int
    stamp: int
    owner: str | None
    hidden: bool

    def __str__(self) -> str:
        return f"{self.database}.{self.name}"

    @property
    def table(self) -> str:
        return f"documents_{self.id}"

    @property
    def blocks(self) -> range:
        """Documents are read and cached in blocks of `BLOCK_SIZE` numbers."""
        return range(self.last_number // BLOCK_SIZE + 1)

    def with_keys(self, keys: Sequence[bytes]) -> dict[bytes, Stored]:
        """The documents whose `_id` has one of these sort keys, of which there are a batchful."""
        sql = (
            f"SELECT key, number, body FROM {self.table} WHERE key IN ({','.join('?' * len(keys))})"
        )
        return {key: Stored(number, body) for key, number, body in self.file.execute(sql, keys)}

    def has_changed(self) -> bool:
        sql = "SELECT 1 FROM collection WHERE id = ? AND version = ?"
        return not self.file.execute(sql, (self.id, self.version)).fetchone()

    def size(self) -> int:
        """The bytes that its documents' texts take."""
        sql = f"SELECT total(length(CAST(body AS BLOB))) FROM {self.table}"
        return int(self.file.execute(sql).fetchone()[0])

    def indexes(self) -> list[StoredIndex]:
        sql = "SELECT id, spec, multikey FROM collection_index WHERE collection = ? ORDER BY id"
        rows = self.file.execute(sql, (self.id,))
        return [StoredIndex(id_, decode(spec), bool(multikey)) for id_, spec, multikey in rows]
