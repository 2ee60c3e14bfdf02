"""Reading the matches of a query that are to be cleaned."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from msgspec import Struct

from mapfold.core.editing.target import EditedCollection
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.builders.columns import field_expression
from mapfold.core.values.paths import is_plain_name
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document

MOST_DOCUMENTS = 2_000_000  # Their ids and distinct values are held in memory.

Names = tuple[str, ...]  # Of top-level fields.


class Group(Struct, frozen=True):
    """The documents that have exactly the same `fields`, by their places in a snapshot's `ids`."""

    fields: Document
    places: list[int]


class Snapshot(Struct, frozen=True):
    """Some top-level fields of the documents with these `ids`, as they were read."""

    names: Names
    groups: list[Group]
    ids: list[Any]


def read_snapshot(target: EditedCollection, query: Document, names: Names) -> Snapshot:
    groups: dict[Any, Group] = {}
    ids = []
    for place, row in enumerate(matches(target, query, labelled_fields(names))):
        ids.append(row.pop("_id"))
        key = tuple([(n, v if type(v) is str else (encode(v),)) for n, v in row.items()])
        if group := groups.get(key):
            group.places.append(place)
        else:
            fields = {names[int(label[1:])]: value for label, value in row.items()}
            groups[key] = Group(fields, [place])
    return Snapshot(names, list(groups.values()), ids)


def labelled_fields(names: Names) -> Document:
    """An expression for these fields under labels, since a projection cannot spell every name."""
    return {
        label: f"${name}" if is_plain_name(name) else field_expression((name,))
        for name, label in labels(names).items()
    }


def labels(names: Names) -> dict[str, str]:
    return {name: f"f{place}" for place, name in enumerate(names)}


def matches(
    target: EditedCollection, query: Document, projection: Document | None = None
) -> Iterator[Document]:
    total, done = target.count(query), 0
    if total > MOST_DOCUMENTS:
        message = (
            f"Cleaning takes up to {MOST_DOCUMENTS:,} documents at a time, and {total:,} match. "
            "Narrow the query."
        )
        raise Error(ErrorCode.BadValue, message)
    pipeline = [{"$match": query}, *([{"$project": projection}] if projection else [])]
    cursor = target.command("aggregate", pipeline=pipeline, cursor={})["cursor"]
    with closing(target.database.batches(cursor, target.watch)) as batches:
        for batch in batches:
            target.watch.progress("Reading", done, total)
            target.watch.check()
            done += len(batch)
            yield from batch
