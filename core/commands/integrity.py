"""Whether all that a workspace keeps agrees with its documents. Use it within one snapshot."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace

import orjson

from mapfold.core.javascript.notation import brief
from mapfold.core.query.encoding import checked_id_key
from mapfold.core.query.indexes.index import Index
from mapfold.core.store import catalog
from mapfold.core.store.batches import read_numbered
from mapfold.core.store.checksums import IS_INTACT, IS_INTACT_ENTRY
from mapfold.core.store.collection import BLOCK_SIZE, REIMPORT, REINDEX, Collection
from mapfold.core.store.faults import DATABASE_ERRORS, UNDECODABLE, is_damage
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.values.stored import decode
from mapfold.core.watch import Watch

_RESTORE = "Go back to a backup, or export what can still be read to a new workspace."
_RECORDS = {
    "saved jobs": ("job", "job"),
    "runs in the history": ("run", "run"),
    "lines in the console's history": ("console_input", "text"),
}
_STEP = 1000


def file_faults(file: WorkspaceFile, only: Collection | None, watch: Watch) -> list[str]:
    """SQLite's own check of its pages, for one collection or for everything."""
    watch.progress("checking pages", 0, 0)
    errors: list[str] = []
    with _noting_damage(errors, "Pages of the file are damaged."):
        # A number in place of a table checks them all, and stops after so many faults.
        scopes = [only.table, *(each.table for each in only.indexes())] if only else ["1"]
        for scope in scopes:
            [(verdict,), *_] = file.execute(f"PRAGMA integrity_check({scope})").fetchall()
            if verdict != "ok":
                said = verdict.removeprefix("*** in database main ***\n").partition("\n")[0]
                return [f"Pages of the file are damaged (SQLite says: {said}). {_RESTORE}"]
        for kind, (table, column) in ({} if only else _RECORDS).items():
            sql = f"SELECT count(*) FROM {table} WHERE NOT json_valid({column})"
            if count := file.execute(sql).fetchone()[0]:
                errors.append(f"Of the {kind}, {count:,} cannot be read. {_RESTORE}")
    return errors


@contextmanager
def _noting_damage(errors: list[str], finding: str, remedy: str = _RESTORE) -> Iterator[None]:
    try:
        yield
    except DATABASE_ERRORS as error:
        if not (is_damage(error) or str(error).startswith("no such table")):
            raise
        errors.append(f"{finding} {remedy}")


@dataclass
class _Digest:
    """A hash of index entries that does not depend on their order."""

    count: int = 0
    total: int = 0

    def add(self, entries: Iterable[tuple[bytes, int]]) -> _Digest:
        for key, number in entries:
            self.count += 1
            self.total += hash(repr((key, number)))
        return self


@dataclass
class CollectionCheck:
    collection: Collection
    documents: int = 0
    indexes: int = 1
    damaged: list[int] = field(default_factory=list)  # The numbers of documents.
    errors: list[str] = field(default_factory=list)

    @staticmethod
    def collections(file: WorkspaceFile, errors: list[str]) -> list[Collection]:
        with _noting_damage(errors, "The list of collections cannot be read."):
            return [each for each in catalog.collections(file) if not (each.hidden or each.is_view)]
        return []

    def steps(self) -> Iterator[int]:
        """Check the collection, pausing often to say how many more documents have been read."""
        name = self.collection
        with _noting_damage(self.errors, f"{name} cannot be read to its end."):
            # As multikey ones, they record nothing in the workspace when they meet an array.
            indexes = [Index(name, replace(each, multikey=True)) for each in name.indexes()]
            self.indexes += len(indexes)
            expected = [(index, _Digest()) for index in indexes]
            yield from self._check_documents(expected)
            if self.damaged:  # Then nothing can agree with the documents.
                return
            for index, digest in expected:
                self._check_index(index, digest)
            remedy = "Compact the workspace, which clears the cache; no document is affected."
            with _noting_damage(self.errors, stale := f"{name} has a damaged cache.", remedy):
                for block in name.blocks if name.has_checksums else ():
                    yield 0
                    if not self._cache_agrees(block):
                        self.errors.append(f"{stale} {remedy}")
                        break

    def _check_documents(self, expected: list[tuple[Index, _Digest]]) -> Iterator[int]:
        name, misfiled, first_misfiled, number = self.collection, 0, "", 0
        is_intact = IS_INTACT if name.has_checksums else "1"
        sql = f"SELECT number, key, CAST(body AS BLOB), {is_intact} FROM {name.table} ORDER BY 1"
        with closing(name.file.execute(sql)) as rows:
            for number, key, body, is_sound in rows:
                self.documents += 1
                try:
                    if not is_sound:
                        raise ValueError(number)
                    document = decode(body.decode())
                    if checked_id_key(document["_id"]) != key:
                        misfiled += 1
                        first_misfiled = first_misfiled or brief(document["_id"])
                    for index, digest in expected:
                        digest.add(index.rows([(number, document)]))
                except UNDECODABLE:
                    self.damaged.append(number)
                if not self.documents % _STEP:
                    yield _STEP
        yield self.documents % _STEP
        share = f"of {self.documents:,} documents"
        if self.damaged:
            fault = f"cannot be read, starting with {name.describe(self.damaged[0])}"
            remedy = _RESTORE if name.file.is_read_only else name.remedy
            self.errors.append(f"In {name}, {len(self.damaged):,} {share} {fault}. {remedy}")
        if misfiled:
            fault = f"cannot be found by _id, starting with {first_misfiled}"
            self.errors.append(f"In {name}, {misfiled:,} {share} {fault}. {REIMPORT}")
        if self.documents != name.count:
            counts = f"is listed with {name.count:,} documents but holds {self.documents:,}"
            self.errors.append(f"{name} {counts}. {_RESTORE}")
        if number > name.last_number:
            self.errors.append(f"{name} holds documents that queries miss. {_RESTORE}")

    def _check_index(self, index: Index, expected: _Digest) -> None:
        finding = f"The index {index.name} of {self.collection} does not match the documents."
        is_intact = IS_INTACT_ENTRY if self.collection.has_checksums else "1"
        with _noting_damage(self.errors, finding, REINDEX):
            sql = f"SELECT key, number FROM {index.entries.table} WHERE {is_intact}"
            if _Digest().add(self.collection.file.execute(sql)) != expected:
                self.errors.append(f"{finding} {REINDEX}")

    def _cache_agrees(self, block: int) -> bool:
        collection, file = self.collection, self.collection.file
        sql = "SELECT field, text FROM column_cache WHERE collection = ? AND block = ?"
        if not (cached := dict(file.execute(sql, (collection.id, block)))):
            return True
        sql = f"SELECT number FROM {collection.table} WHERE number >= ? AND number < ? ORDER BY 1"
        numbers = [n for (n,) in file.execute(sql, (block * BLOCK_SIZE, (block + 1) * BLOCK_SIZE))]
        if "" in cached and orjson.loads(cached.pop("")) != numbers:
            return False
        for name, text in cached.items():
            batches = read_numbered(collection, numbers, frozenset([name]))
            parts = [batch.columns.get(name, "")[1:-1] for batch in batches if batch.numbers]
            if text != f"[{','.join(parts)}]":
                return False
        return True
