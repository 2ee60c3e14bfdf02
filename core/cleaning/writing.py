"""Writing a plan. The database itself tests that each document is still as it was read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from mapfold.core.batching import in_batches
from mapfold.core.cleaning.planning import CleaningPlan
from mapfold.core.cleaning.reading import labelled_fields, labels
from mapfold.core.editing.target import EditedCollection
from mapfold.core.values.paths import is_plain_name
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_COMMAND_DOCUMENTS = 4096
_COMMAND_CHARACTERS = 2**20
_MANY = 16


class WriteCounts(Struct, frozen=True):
    """How many documents were `written`, and how many `skipped` as they had changed meanwhile."""

    written: int
    skipped: int


class _Change(Struct, frozen=True, eq=False):
    """A group's fields as they were read, under their labels; and the `new` ones."""

    old: Document
    new: Document
    size: int


def write_plan(target: EditedCollection, plan: CleaningPlan) -> WriteCounts:
    """In the order of reading, so that each command touches few of the database's pages."""
    ids, current = plan.snapshot.ids, labelled_fields(plan.snapshot.names)
    changes = _changes_by_place(plan, target.watch)
    due = [(ids[place], change) for place, change in enumerate(changes) if change]
    done = written = 0
    for batch in in_batches(
        due, _COMMAND_CHARACTERS, lambda each: each[1].size, _COMMAND_DOCUMENTS
    ):
        target.watch.progress("Writing", done, len(due))
        statements = exact(target, _statements(target, batch, current))
        written += target.command("update", updates=statements)["nModified"]
        done += len(batch)
    return WriteCounts(written, len(due) - written)


def exact(target: EditedCollection, statements: Iterable[Document]) -> list[Document]:
    """Under a collection's own collation, text that has changed its case could pass as the same."""
    collation = {"collation": {"locale": "simple"}} if target.database.is_remote else {}
    return [statement | collation for statement in statements]


def statement_batches(target: EditedCollection, items: list[Any]) -> Iterable[list[Any]]:
    """Short enough for `by_id`, whose list is searched for each document."""
    size = 256 if target.database.is_remote else 64
    return (items[start : start + size] for start in range(0, len(items), size))


def by_id(ids: Iterable[Any], values: Iterable[Any]) -> Document:
    """An expression for the one of `values` that is in the place of the document's `_id`."""
    return _element(values, _place_among(ids))


def _place_among(ids: Iterable[Any]) -> Document:
    return {"$indexOfArray": [{"$literal": list(ids)}, "$_id"]}


def _element(values: Iterable[Any], place: Any) -> Document:
    return {"$arrayElemAt": [{"$literal": list(values)}, place]}


def _changes_by_place(plan: CleaningPlan, watch: Watch) -> list[_Change | None]:
    named = labels(plan.snapshot.names)
    changes: list[_Change | None] = [None] * len(plan.snapshot.ids)
    for group, new in plan.changes:
        watch.check()
        old = {named[name]: value for name, value in group.fields.items()}
        change = _Change(old, new, len(encode([old, new])))
        for place in group.places:
            changes[place] = change
    return changes


def _statements(
    target: EditedCollection, batch: list[tuple[Any, _Change]], current: Document
) -> Iterator[Document]:
    """A change of one field that many documents share is a `$set`, the quickest update."""
    sharing: dict[_Change, list[Any]] = defaultdict(list)
    for identifier, change in batch:
        sharing[change].append(identifier)
    others = []
    for change, ids in sharing.items():
        if len(ids) >= _MANY and len(change.new) == 1 and all(map(is_plain_name, change.new)):
            is_unchanged = {"$eq": [current, {"$literal": change.old}]}
            query = {"_id": {"$in": ids}, "$expr": is_unchanged}
            yield {"q": query, "u": {"$set": change.new}, "multi": True}
        else:
            others += [(identifier, change) for identifier in ids]
    for part in statement_batches(target, others):
        yield _setting(part, current) or _looking_up(part, current)


def _setting(changes: list[tuple[Any, _Change]], current: Document) -> Document | None:
    """A quicker `_looking_up`, if one field is read, every document has it, and a path names it."""
    (label, field), *others = current.items()
    if others or type(field) is not str or not all(change.old for _, change in changes):
        return None
    ids, name = [identifier for identifier, _ in changes], field.removeprefix("$")
    old = _element((change.old[label] for _, change in changes), "$$place")
    new = _element((change.new[name] for _, change in changes), "$$place")
    result = {"$cond": [{"$eq": [field, old]}, new, field]}
    stage = {"$set": {name: {"$let": {"vars": {"place": _place_among(ids)}, "in": result}}}}
    return {"q": {"_id": {"$in": ids}}, "u": [stage], "multi": True}


def _looking_up(changes: list[tuple[Any, _Change]], current: Document) -> Document:
    """A statement in which each document finds its own change, with any names."""
    ids = [identifier for identifier, _ in changes]
    changed = {"$mergeObjects": ["$$ROOT", "$$change.new"]}
    result = {"$cond": [{"$eq": [current, "$$change.old"]}, changed, "$$ROOT"]}
    own = by_id(ids, ({"old": change.old, "new": change.new} for _, change in changes))
    stage = {"$replaceWith": {"$let": {"vars": {"change": own}, "in": result}}}
    return {"q": {"_id": {"$in": ids}}, "u": [stage], "multi": True}
