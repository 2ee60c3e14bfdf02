"""A collection's storage, and what it takes to read from it."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import starmap
from typing import Any, NamedTuple

from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.store import checksums
from mapfold.core.store.faults import UNDECODABLE
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import decode
from mapfold.core.values.types import Document

BLOCK_SIZE = 2048
LOST_AND_FOUND = "lost_and_found"
REINDEX = "Drop the index and create it again."
REIMPORT = "Export the collection and import it again."

_ID_START = len('{"_id":')
_CACHED_FORMS = (
    "SELECT EXISTS (SELECT 1 FROM column_cache WHERE collection = ?),"
    " EXISTS (SELECT 1 FROM typed_column WHERE collection = ?)"
)


class StoredDocument(NamedTuple):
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


class Collection(Struct, frozen=True):
    """The catalogue's entry when it was looked up. Every write raises `version`.

    A view has an entry too, whose table stays empty.
    """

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
    stored_options: str | None

    def __str__(self) -> str:
        return f"{self.database}.{self.name}"

    @property
    def options(self) -> Document:
        if self.stored_options is None:
            return {}
        with suppress(*UNDECODABLE):
            if type(options := decode(self.stored_options)) is dict:
                return options
        message = f"{self.file.path.name} is damaged: the options of {self} cannot be read"
        raise Error(ErrorCode.FileNotOpen, message, {"damaged": True})

    @property
    def is_view(self) -> bool:
        return self.stored_options is not None and self.stored_options.startswith('{"viewOn":')

    @property
    def table(self) -> str:
        return f"documents_{self.id}"

    @property
    def blocks(self) -> range:
        """Documents are read and cached in blocks of `BLOCK_SIZE` numbers."""
        return range(self.last_number // BLOCK_SIZE + 1)

    def with_keys(self, keys: Sequence[bytes]) -> dict[bytes, StoredDocument]:
        """The documents whose `_id` has one of these sort keys, of which there are a batchful."""
        rows = self._with_keys(keys, "number, body", self.verified(self.verified_entry(self.table)))
        return {key: StoredDocument(number, body) for key, number, body in rows}

    def numbers_with_keys(self, keys: Sequence[bytes]) -> dict[bytes, int]:
        return dict(self._with_keys(keys, "number", self.verified_entry(self.table)))

    def _with_keys(self, keys: Sequence[bytes], columns: str, is_intact: str) -> list[Any]:
        wanted = f"key IN ({','.join('?' * len(keys))}) AND {is_intact}"
        rows = self.select(f"SELECT key, {columns} FROM {self.table} AS entry WHERE {wanted}", keys)
        if len(rows) < len(keys) and (absent := list({*keys} - {row[0] for row in rows})):
            # A search that a damaged entry has misled ends beside that entry.
            check = f"SELECT {self.verified_entry(self.table)} FROM {self.table} AS entry WHERE key"
            before = f"{check} < column1 ORDER BY key DESC LIMIT 1"
            after = f"{check} >= column1 ORDER BY key LIMIT 1"
            listed = f"VALUES {','.join(['(?)'] * len(absent))}"
            self.select(f"SELECT max(({before})), max(({after})) FROM ({listed})", absent)
        return rows

    @property
    def has_checksums(self) -> bool:
        return self.file.version > 1

    def verified(self, condition: str = "1") -> str:
        """SQL for `selecting`. Whatever reads a `body` needs it, even only to rule it out."""
        return checksums.verified(condition) if self.has_checksums else condition

    def verified_entry(self, table: str) -> str:
        """SQL for `selecting` from `table AS entry`: an index's, or the collection's for `_id`."""
        of_ids = table == self.table
        return checksums.verified_entry(table, of_ids=of_ids) if self.has_checksums else "1"

    @contextmanager
    def selecting(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[sqlite3.Cursor]:
        """A query's rows, or an error that names the damaged document or index that it met."""
        try:
            with closing(self.file.execute(sql, parameters)) as rows:
                yield rows
        except sqlite3.OperationalError:
            self._raise_damage()
            raise

    def select(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """All the rows of `selecting`."""
        try:
            return self.file.execute(sql, parameters).fetchall()
        except sqlite3.OperationalError:
            self._raise_damage()
            raise

    def _raise_damage(self) -> None:
        if (place := checksums.take_damaged()) is not None:
            message = f"{self.file.path.name} is damaged: {self._fault_at(place)}"
            raise Error(ErrorCode.FileNotOpen, message, {"damaged": True}) from None

    def _fault_at(self, place: int | str) -> str:
        if not isinstance(place, str):
            return f"{self.describe(place)} in {self} fails its checksum. {self.remedy}"
        name = next((each.spec["name"] for each in self.indexes() if each.table == place), "_id_")
        cure = REIMPORT if place == self.table else REINDEX
        return f"the index {name} of {self} has a wrong entry. {cure}"

    @property
    def remedy(self) -> str:
        command = f"db.runCommand({{validate: {json.dumps(self.name)}, repair: true}})"
        return f"Go back to a backup, or move what is damaged to {LOST_AND_FOUND} with {command}"

    def raw_body(self, number: int) -> bytes | None:
        """A document's body, whatever state it is in."""
        sql = f"SELECT ifnull(CAST(body AS BLOB), x'') FROM {self.table} WHERE number = ?"
        return next((body for (body,) in self.file.execute(sql, (number,)).fetchall()), None)

    def describe(self, number: int) -> str:
        """A damaged document by its `_id`, or by the one before it if that part is damaged."""
        sql = f"SELECT number, key FROM {self.table} WHERE number <= ? ORDER BY number DESC LIMIT 2"
        rows = self.file.execute(sql, (number,)).fetchall()
        for at, key in rows:
            text = (self.raw_body(at) or b"").decode(errors="replace")
            with suppress(*UNDECODABLE):
                _, end = json.JSONDecoder().raw_decode(text, _ID_START)
                if sort_key(identifier := decode(text[_ID_START:end])) == key:
                    relation = "with" if at == number else "after"
                    return f"the document {relation} _id {brief(identifier)}"
        return "the first document" if len(rows) == 1 else "a document with an unreadable _id"

    def has_changed(self) -> bool:
        sql = "SELECT 1 FROM collection WHERE id = ? AND version = ?"
        return not self.file.execute(sql, (self.id, self.version)).fetchone()

    def cached_forms(self) -> tuple[bool, bool]:
        """Whether it has any columns cached as text, and any typed ones."""
        [(as_text, typed)] = self.file.execute(_CACHED_FORMS, (self.id, self.id))
        return bool(as_text), bool(typed)

    def size(self) -> int:
        """The bytes that its documents' texts take."""
        sql = f"SELECT total(length(CAST(body AS BLOB))) FROM {self.table}"
        return int(self.file.execute(sql).fetchone()[0])

    def indexes(self) -> list[StoredIndex]:
        sql = "SELECT id, spec, multikey FROM collection_index WHERE collection = ? ORDER BY id"
        rows = self.file.execute(sql, (self.id,))
        return list(starmap(_stored_index, rows))


@lru_cache(maxsize=256)  # Every indexed read and every write asks for them.
def _stored_index(identifier: int, spec: str, multikey: int) -> StoredIndex:
    return StoredIndex(identifier, decode(spec), bool(multikey))
