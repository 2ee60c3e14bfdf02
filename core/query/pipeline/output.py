"""Stages that write a collection, whole or not at all: `$out` and `$merge`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from bson import ObjectId
from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.javascript.notation import brief
from mapfold.core.namespace import Namespace
from mapfold.core.query.context import Context
from mapfold.core.query.encoding import EncodedDocument
from mapfold.core.query.expressions.operands import as_document, is_null, text, wrong
from mapfold.core.query.language import parse_filter
from mapfold.core.query.pipeline import arguments
from mapfold.core.query.pipeline.shaping import nested
from mapfold.core.query.pipeline.stage import Stage, StageScope, bound, stage
from mapfold.core.query.scan import Scan
from mapfold.core.query.selection import Selection
from mapfold.core.query.staging import replace_collection
from mapfold.core.query.writer import Writer
from mapfold.core.store import catalog
from mapfold.core.store.collection import Collection, StoredDocument
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import field_path, split
from mapfold.core.values.stored import decode
from mapfold.core.values.types import MISSING, Document

# From the stored document and the new one, to what is stored instead.
Combine = Callable[[Document, Document], Document]

_WHEN_MATCHED: dict[str, Combine | None] = {
    "merge": lambda old, new: old | _by_name(new),
    "replace": lambda old, new: new,
    "keepExisting": lambda old, new: old or _by_name(new),
    "fail": None,
}
_WHEN_NOT_MATCHED = ("insert", "discard", "fail")


@stage("$out")
def _out(spec: Any, setting: StageScope) -> Stage:
    if type(spec) is dict and "timeseries" in spec:
        raise unsupported("time series collections")
    context, target = setting.context, _target(spec, 16990, "$out", setting.context)

    def write(texts: Iterable[list[str]]) -> None:
        batches = (list(map(EncodedDocument.of, batch)) for batch in _batches(texts))
        replace_collection(context, target, batches)

    return Stage(iter, write=write)


@stage("$merge")
def _merge(spec: Any, setting: StageScope) -> Stage:
    name = "$merge"
    spec = {"into": spec} if type(spec) is str else spec
    arguments.options(spec, 51182, name, "into", "on let whenMatched whenNotMatched")
    matched, unmatched = spec.get("whenMatched", "merge"), spec.get("whenNotMatched", "insert")
    if unmatched not in _WHEN_NOT_MATCHED:
        raise wrong(ErrorCode.BadValue, "whenNotMatched", "insert, discard or fail", unmatched)
    if matched in ("keepExisting", "fail") and unmatched != "insert":
        raise Error(51181, f"whenMatched: {matched} goes only with whenNotMatched: insert")
    target = _target(spec["into"], 51178, name, setting.context)
    on = _on(spec.get("on", "_id"))
    merge = _Merge(setting.context, target, on, _combiner(matched, spec, setting), unmatched)
    return Stage(iter, write=merge.write)


def _target(spec: Any, code: int, name: str, context: Context) -> Namespace:
    spec = {"coll": spec} if type(spec) is str else spec
    names = {"db": context.database} | arguments.options(spec, code, name, "coll", "db")
    return Namespace.checked(
        *(text(names[part], ErrorCode.TypeMismatch, part) for part in ("db", "coll"))
    )


def _on(spec: Any) -> list[str]:
    names = [spec] if type(spec) is str else spec
    if type(names) is not list or not names:
        raise wrong(51187 if names == [] else 51186, "on", "a path or an array of paths", spec)
    if len({field_path(text(name, 51134, "on")) for name in names}) < len(names):
        raise wrong(31465, "on", "each path only once", spec)
    return names


def _combiner(mode: Any, spec: Document, setting: StageScope) -> Combine | None:
    if type(mode) is not list:
        if type(mode) is not str or mode not in _WHEN_MATCHED:
            code = ErrorCode.BadValue if type(mode) is str else 51191
            raise wrong(code, "whenMatched", f"{', '.join(_WHEN_MATCHED)} or a pipeline", mode)
        if "let" in spec:
            raise Error(51199, "$merge needs a pipeline as whenMatched to use its let")
        return _WHEN_MATCHED[mode]
    context = setting.context
    let = as_document(spec.get("let", {}), ErrorCode.TypeMismatch, "let")
    if let.get("new", "$$ROOT") != "$$ROOT":
        raise Error(51273, "in $merge, the variable new can only be $$ROOT")
    variables = arguments.bindings(let | {"new": "$$ROOT"}, "$merge", context)
    with bound(context, dict.fromkeys(variables)):
        pipeline = setting.inner("update", mode, None)

    def combine(old: Document, new: Document) -> Document:
        with bound(context, {name: each.evaluate(new, {}) for name, each in variables.items()}):
            return next(pipeline.over([old]))

    return combine


def _batches(texts: Iterable[list[str]]) -> Iterator[list[Document]]:
    return (decode(f"[{','.join(batch)}]") for batch in texts)


class _Merge(Struct, frozen=True):
    context: Context
    target: Namespace
    on: list[str]
    combine: Combine | None  # None inserts even a match, which its unique index refuses.
    unmatched: str

    def write(self, texts: Iterable[list[str]]) -> None:
        file, watch = self.context.file, self.context.watch
        with file.writing(watch):
            self._check_index(catalog.find(file, self.target))
            for batch in _batches(texts):
                watch.check()
                self._merge_batch(batch, catalog.find_or_create(file, self.target))

    def _check_index(self, collection: Collection | None) -> None:
        specs = [index.spec for index in collection.indexes()] if collection else []
        unique = (s for s in specs if s.get("unique") and "partialFilterExpression" not in s)
        if self.on != ["_id"] and set(self.on) not in (set(spec["key"]) for spec in unique):
            raise Error(51183, f"$merge needs a unique index on {', '.join(self.on)}")

    def _merge_batch(self, batch: list[Document], collection: Collection) -> None:
        if "_id" in self.on:
            batch = [each if "_id" in each else {"_id": ObjectId(), **each} for each in batch]
        writer, combine = Writer(collection, self.context), self.combine
        identities = list(map(self._identity, batch))
        if not combine:
            writer.insert(list(map(EncodedDocument.of, batch)))
            return
        stored = self._stored(identities, collection)
        results = {key: each.document() for key, each in stored.items()}
        for identity, new in zip(identities, batch, strict=True):
            if old := results.get(key := _key(identity)):
                results[key] = _with_id_of(old, combine(old, new))
            elif self.unmatched == "insert":
                made = combine({}, new) if combine in _WHEN_MATCHED.values() else new
                results[key] = made if "_id" in made else {"_id": ObjectId(), **made}
            elif self.unmatched == "fail":
                raise Error(13113, f"$merge found no {brief(identity)} in {self.target}")
        writer.replace(
            [(old, EncodedDocument.of(results.pop(key)).body) for key, old in stored.items()]
        )
        writer.insert(list(map(EncodedDocument.of, results.values())))

    def _identity(self, document: Document) -> Document:
        identity = {name: nested(document, split(name)) for name in self.on}
        for name, value in identity.items():
            if type(value) is list or (is_null(value) and (name != "_id" or value is MISSING)):
                code = 51185 if type(value) is list else 51132
                raise wrong(code, "$merge", f"one value other than null as {name}", value)
        return identity

    def _stored(
        self, identities: list[Document], collection: Collection
    ) -> dict[bytes, StoredDocument]:
        if self.on == ["_id"]:
            return collection.with_keys(list(map(_key, identities)))
        found = {}
        for identity in identities:
            query = parse_filter(
                {name: {"$eq": each} for name, each in identity.items()}, self.context
            )
            for stored in Scan(collection, Selection(query, limit=1), self.context).stored():
                found[_key(identity)] = stored
        return found


def _by_name(document: Document) -> Document:
    """New fields are added in the order of their names, as they do with `$set`."""
    return {name: document[name] for name in sorted(document)}


def _key(identity: Document) -> bytes:
    return b"".join(map(sort_key, identity.values()))


def _with_id_of(old: Document, new: Document) -> Document:
    if sort_key(new.get("_id", old["_id"])) != sort_key(old["_id"]):
        message = f"$merge would change the _id {brief(old['_id'])} to {brief(new['_id'])}"
        raise Error(ErrorCode.ImmutableField, message)
    return {"_id": old["_id"], **new}
