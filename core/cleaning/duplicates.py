"""Finding the documents that repeat another, and removing them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

from msgspec import Struct

from mapfold.core.batching import in_batches
from mapfold.core.browsing.cells import Column, cell_text, is_blank
from mapfold.core.cleaning.planning import EXAMPLES
from mapfold.core.cleaning.reading import matches
from mapfold.core.cleaning.writing import WriteCounts, by_id, exact, statement_batches
from mapfold.core.editing.differences import described
from mapfold.core.editing.target import EditedCollection
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import encode
from mapfold.core.values.types import MISSING, Document

_BATCH_DOCUMENTS = 2048
_SHOWN_A_SET = 5


class Seen(NamedTuple):
    """A document as it was read, with the size and the digest of its text."""

    id: Any
    size: int
    digest: bytes


class Duplicates(Struct, frozen=True):
    """`sets` of equal documents, each led by the one to keep. `blank` ones were not compared."""

    sets: list[list[Seen]]
    matched: int
    blank: int
    lines: list[tuple[str, ...]]

    @property
    def count(self) -> int:
        return sum(len(each) - 1 for each in self.sets)


def find_duplicates(
    target: EditedCollection, query: Document, columns: Sequence[Column], *, keeps_last: bool
) -> Duplicates:
    """With no `columns`, all fields but `_id` are compared, in whatever order they are."""
    found: dict[bytes, list[Seen]] = {}
    matched = blank = 0
    for document in matches(target, query):
        matched += 1
        if columns:
            values = [_value_in(document, column) for column in columns]
        else:
            values = [[name, document[name]] for name in sorted(document) if name != "_id"]
        if all(map(_is_empty, values)):
            blank += 1
        else:
            found.setdefault(_digest(sort_key(values)), []).append(_seen(document))
    sets = [each[::-1] if keeps_last else each for each in found.values() if len(each) > 1]
    return Duplicates(sets, matched, blank, list(_lines(target, sets[:EXAMPLES])))


def remove_duplicates(target: EditedCollection, duplicates: Duplicates) -> WriteCounts:
    """A document stays if it, or the one that it repeats, has changed or gone meanwhile."""
    pairs = ((kept, other) for kept, *others in duplicates.sets for other in others)
    total, done, removed = duplicates.count, 0, 0
    for batch in in_batches(pairs, 2**20, lambda pair: pair[1].size, _BATCH_DOCUMENTS):
        target.watch.progress("Removing", done, total)
        stored = _unchanged(target, [seen for pair in batch for seen in pair])
        spare = [stored[b.digest] for a, b in batch if a.digest in stored and b.digest in stored]
        if spare:
            statements = exact(target, map(_deletion, statement_batches(target, spare)))
            removed += target.command("delete", deletes=statements)["n"]
        done += len(batch)
    return WriteCounts(removed, total - removed)


def _value_in(value: Any, column: Column) -> Any:
    """An array on the way gives a list, with the value in each of its elements."""
    if not column:
        return value
    if type(value) is list:
        return [_value_in(item, column) for item in value]
    return _value_in(value.get(column[0], MISSING), column[1:]) if type(value) is dict else MISSING


def _is_empty(value: Any) -> bool:
    if type(value) is list:
        return all(map(_is_empty, value))
    return is_blank(value.strip() if type(value) is str else value)


def _digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()


def _seen(document: Document) -> Seen:
    text = encode(document).encode()
    return Seen(document["_id"], len(text), _digest(text))


def _unchanged(target: EditedCollection, documents: list[Seen]) -> dict[bytes, Document]:
    """Them as they are stored now, by their digests. One that has changed has another."""
    ids = list({seen.digest: seen.id for seen in documents}.values())
    return {_seen(each).digest: each for each in target.find({"_id": {"$in": ids}}, len(ids))}


def _deletion(documents: list[Document]) -> Document:
    ids = [document["_id"] for document in documents]
    is_unchanged = {"$eq": ["$$ROOT", by_id(ids, documents)]}
    return {"q": {"_id": {"$in": ids}, "$expr": is_unchanged}, "limit": 0}


def _lines(target: EditedCollection, sets: list[list[Seen]]) -> Iterator[tuple[str, ...]]:
    shown = [seen for each in sets for seen in each[:_SHOWN_A_SET]]
    stored = _unchanged(target, shown) if shown else {}
    for each in sets:
        for place, seen in enumerate(each[:_SHOWN_A_SET]):
            fields = {name: v for name, v in stored.get(seen.digest, {}).items() if name != "_id"}
            yield "Remove" if place else "Keep", described(fields), cell_text(seen.id)
        if more := len(each[_SHOWN_A_SET:]):
            yield "Remove", f"and {more:,} more", ""
