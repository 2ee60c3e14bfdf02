"""An update in any of its three forms, with the rules that they share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.context import Context
from mapfold.core.query.encoding import checked_id_key
from mapfold.core.query.filters import Filter
from mapfold.core.query.pipeline.parsing import parse_update_pipeline
from mapfold.core.query.updates.conditions import equalities, parse_array_filters
from mapfold.core.query.updates.edit import UpdateTarget, changed_id
from mapfold.core.query.updates.fieldwise import FieldwiseUpdate
from mapfold.core.query.updates.modifiers import OPERATORS, Modifiers
from mapfold.core.store.batches import Fields
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import split
from mapfold.core.values.stored import canonical, decode, encode_document, with_fields_changed
from mapfold.core.values.types import MISSING, Document

__all__ = ["OPERATORS", "Update", "parse_update"]


@dataclass(frozen=True)
class Update:
    rewrite: Callable[[UpdateTarget], Document]
    is_replacement: bool = False
    fields: Fields = None  # All that `rewrite` reads or changes.
    modifiers: Modifiers | None = None

    def for_many(self, query: Filter) -> Callable[[str], tuple[str, bool]]:
        """`changed`, made quicker for a series of documents."""
        if not (edits := self.modifiers and self.modifiers.independent_edits()):
            return partial(self.changed, query=query)
        fieldwise = FieldwiseUpdate(edits, query).changed

        def changed(body: str) -> tuple[str, bool]:
            try:
                return fieldwise(body)
            except Error:  # It comes again, with the document's `_id`.
                return self.changed(body, query)

        return changed

    def changed(self, body: str, query: Filter) -> tuple[str, bool]:
        """The new text of a document that passed `query`, and whether that counts as a change."""
        target = UpdateTarget({}, query)

        def change(document: Document) -> Document:
            target.document = document
            return self.apply(target) if "_id" in document else self.rewrite(target)

        if self.fields is not None:
            try:
                new = with_fields_changed(body, self.fields, change)
            except Error:  # The whole document gives the error again, with its `_id`.
                return replace(self, fields=None).changed(body, query)
        else:
            new = encode_document(change(decode(body)))
        return new, target.counts_as_changed or new != body

    def apply(self, target: UpdateTarget) -> Document:
        """What becomes of the target's document, which this uses up."""
        old_id = target.document.get("_id", MISSING)
        old_key = sort_key(old_id)  # Taken first: an `_id` with fields may change in place.
        new = self.rewrite(target)
        new_id = new.get("_id", MISSING)
        if old_id is not MISSING and sort_key(new_id) != old_key:
            raise changed_id()
        return new if new_id is MISSING or next(iter(new)) == "_id" else {"_id": new_id, **new}

    def upserted(self, query: Document) -> Document:
        """The document to insert when nothing matches."""
        fixed = [(split(name), value) for name, value in equalities(canonical(query))]
        if self.is_replacement:
            fixed = [(path, value) for path, value in fixed if path[0] == "_id"]
            if any(len(path) > 1 for path, _ in fixed):
                raise Error(111, "to upsert a replacement, the query must give the _id as a whole")
        for outer, inner in pairwise(sorted(path for path, _ in fixed)):
            if inner[: len(outer)] == outer:
                message = f"cannot upsert: the query gives {'.'.join(outer)} more than one value"
                raise Error(ErrorCode.NotSingleValueField, message)
        seed: Document = {}
        for (*parents, last), value in fixed:
            holder = seed
            for name in parents:
                holder = holder.setdefault(name, {})
            holder[last] = value
        return self.apply(UpdateTarget(seed, None))


def parse_update(
    spec: Document | list[Document], array_filters: list[Document], context: Context
) -> Update:
    filters = parse_array_filters(array_filters, context)
    if isinstance(spec, list):
        if filters:
            raise Error(ErrorCode.FailedToParse, "arrayFilters cannot be used with a pipeline")
        return _pipeline(parse_update_pipeline(spec, context))
    if next(iter(spec), "").startswith("$"):
        modifiers = Modifiers(spec, filters, context)
        return Update(modifiers.apply, fields=modifiers.fields, modifiers=modifiers)
    return _replacement(spec)


def _pipeline(transform: Callable[[Document], Document]) -> Update:
    def rewrite(target: UpdateTarget) -> Document:
        return _replacing(target, transform(target.document))

    return Update(rewrite)


def _replacement(new: Document) -> Update:
    def rewrite(target: UpdateTarget) -> Document:
        for name in new:
            target.check_name(name)
        return _replacing(target, new)

    return Update(rewrite, is_replacement=True)


def _replacing(target: UpdateTarget, new: Document) -> Document:
    """`new` with an `_id`. MongoDB looks for a change before it puts the `_id` in front."""
    old, target.counts_as_changed = target.document, next(iter(new), "_id") != "_id"
    if "_id" in new:
        checked_id_key(new["_id"])  # It refuses what cannot be an `_id`.
        return new
    return {"_id": old["_id"], **new} if "_id" in old else new
