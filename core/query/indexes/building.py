"""Making an index, within `WorkspaceFile.writing`."""

from __future__ import annotations

from collections.abc import Iterable

from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.javascript.notation import brief
from mapfold.core.query.filters import All, Clause, Either, Filter
from mapfold.core.query.indexes.index import Index
from mapfold.core.store.batches import SqlCondition, read_block, read_document
from mapfold.core.store.collection import Collection
from mapfold.core.store.entries import create_index
from mapfold.core.values.order import NAN_KEY, sort_key
from mapfold.core.values.types import Document, exact, is_number
from mapfold.core.watch import Watch

_MOST_INDEXES = 64
_MOST_FIELDS = 32
_RUN_LENGTH = 200_000  # Python holds the GIL while it sorts one.
_RUN_BYTES = 64 * 2**20
_ENTRY_BYTES = 130  # What Python takes for one, beside its key.
_PARTIAL_OPERATORS = ("$eq", "$in", "$gt", "$gte", "$lt", "$lte", "$type", "$exists")

_Run = tuple[Index, list[bytes], list[int]]  # Keys and numbers that are still to be written.


def ensure_indexes(collection: Collection, specs: Iterable[Document], watch: Watch) -> None:
    """Build those that the collection does not have already, in one pass over its documents."""
    if indexes := [index for spec in specs if (index := _created(collection, spec))]:
        _fill(collection, indexes, watch)


def copy_indexes(source: Collection, target: Collection, watch: Watch) -> None:
    ensure_indexes(target, [index.spec for index in source.indexes()], watch)


def _created(collection: Collection, spec: Document) -> Index | None:
    _check_key(spec["key"])
    existing = Index.all_of(collection)
    if any(_is_same(index, spec) for index in existing):
        return None
    if len(existing) >= _MOST_INDEXES:
        raise _refusal(f"a collection can have {_MOST_INDEXES} indexes")
    if spec.get("sparse") and "partialFilterExpression" in spec:
        raise _refusal("an index cannot be both sparse and partial")
    index = Index(collection, create_index(collection, spec))
    if not _suits_an_index(index.partial):
        raise _refusal(f"a partial index takes only $and, $or, {', '.join(_PARTIAL_OPERATORS)}")
    return index


def _fill(collection: Collection, indexes: list[Index], watch: Watch) -> None:
    names = frozenset(name for index in indexes for name in index.fields)
    runs: list[_Run] = [(index, [], []) for index in indexes]
    size = 0
    for block in collection.blocks:
        watch.progress("index", block, len(collection.blocks))
        for batch in read_block(collection, block, names, SqlCondition()):
            fields = batch.tagged(names)
            for index, keys, numbers in runs:
                watch.check()
                new_keys, owners = index.entries_of(batch.numbers, fields)
                keys += new_keys
                numbers += owners
                size += sum(map(len, new_keys)) + _ENTRY_BYTES * len(new_keys)
            if size > _RUN_BYTES or any(len(keys) > _RUN_LENGTH for _, keys, _ in runs):
                _write(runs, watch)
                size = 0
    _write(runs, watch)


def _write(runs: list[_Run], watch: Watch) -> None:
    """Empty each run into its index."""
    for index, keys, numbers in runs:
        if clash := index.entries.add(keys, numbers, watch):
            raise index.duplicate(clash[0], read_document(index.collection, clash[1]))
        keys.clear()
        numbers.clear()


def _check_key(key: Document) -> None:
    if not 0 < len(key) <= _MOST_FIELDS:
        raise _refusal(f"an index has 1 to {_MOST_FIELDS} fields")
    for name, way in key.items():
        if way in ("text", "2d", "2dsphere", "geoHaystack", "hashed") or name.endswith("$**"):
            raise unsupported(f"{way if type(way) is str else 'wildcard'} indexes")
        if not is_number(way) or sort_key(way) == NAN_KEY or not exact(way):
            raise _refusal(f"index {name} by 1 (ascending) or -1 (descending), not {brief(way)}")
        if any(not part or part[0] == "$" for part in name.removesuffix(".$id").split(".")):
            raise _refusal(f"{name!r} is not a path that can be indexed")


def _is_same(index: Index, spec: Document) -> bool:
    def agree(*names: str) -> bool:
        return all(sort_key(index.spec.get(name)) == sort_key(spec.get(name)) for name in names)

    if not index.stored and agree("key"):
        return True
    is_alike = agree("key", "unique", "sparse", "partialFilterExpression")
    if agree("name") and not is_alike:
        message = f"another index is named {index.name} already: {brief(index.spec)}"
        raise Error(ErrorCode.IndexKeySpecsConflict, message)
    if is_alike and not agree("name"):
        message = f"this index exists already, named {index.name}"
        raise Error(ErrorCode.IndexOptionsConflict, message)
    return is_alike


def _suits_an_index(tree: Filter) -> bool:
    if isinstance(tree, All | Either):
        return all(map(_suits_an_index, tree.parts))
    return isinstance(tree, Clause) and tree.operator in _PARTIAL_OPERATORS


def _refusal(reason: str) -> Error:
    return Error(ErrorCode.CannotCreateIndex, reason)
