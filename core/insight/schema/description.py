"""What a collection's documents look like, judging by a sample."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from mapfold.core.database import Database
from mapfold.core.insight.builders.columns import has_path
from mapfold.core.insight.schema.aliases import alias_of
from mapfold.core.insight.schema.histograms import Bar, Occurrence, extremes, histogram, tally
from mapfold.core.values.types import Document, type_name
from mapfold.core.watch import Watch

SAMPLE_SIZE = 1000
MOST_FIELDS = 500

_MOST_ELEMENTS = 200
_MOST_FREQUENT = 50
_LONGEST_TEXT = 1000
_FIND_ONLY = {"$where", "$near", "$nearSphere"}
_PLAIN = {"int", "long", "double", "decimal", "string", "bool", "date", "objectId", "null"}

_Path = tuple[str, ...]


@dataclass(frozen=True)
class Field:
    """One field of the sample. `path` is dotted, and passes through arrays as a query's does.

    `types` counts the field's own values by their `$type`, and `element_types` the elements of
    those that are arrays. `frequent` holds plain values, elements too. All three put the commonest
    first. `presence` is the share of documents that have the field, from 0 to 1.
    `arrays` has the paths of the arrays that lie on the way to it, outermost first.
    `distinct` counts the different plain values; `has_uncounted` tells of others, such as long
    texts. `ranges` has the least and the greatest of its numbers, and of its dates.
    `column` has the names along the path, as they are stored.
    """

    path: str
    types: dict[str, int]
    element_types: dict[str, int]
    presence: float
    frequent: tuple[Any, ...]
    arrays: tuple[str, ...]
    histogram: tuple[Bar, ...]
    distinct: int = 0
    has_uncounted: bool = False
    ranges: tuple[tuple[Any, Any], ...] = ()
    column: _Path = ()

    @property
    def is_in_array(self) -> bool:
        return bool(self.arrays)


@dataclass(frozen=True)
class Schema:
    """A sample's fields. `is_complete` is false if there were over `MOST_FIELDS` fields.

    `unreachable` has the names that no path can express, such as those with a dot. `pathless`
    describes their fields and those within, with each name's `alias_of` in `path`. A sample that
    `is_random` was drawn from all the matches; another is the first of them.
    """

    sampled: int
    fields: tuple[Field, ...]
    is_complete: bool = True
    unreachable: tuple[str, ...] = ()
    pathless: tuple[Field, ...] = ()
    is_random: bool = False

    @property
    def aliased(self) -> tuple[Field, ...]:
        """Those that a path reaches once the top-level field has been given its alias."""
        return tuple(field for field in self.pathless if has_path(field.column[1:]))


def describe(
    database: Database, collection: str, watch: Watch, query: Document | None = None
) -> Schema:
    command: Document = {"find": collection, "filter": query or {}, "limit": SAMPLE_SIZE}
    is_random = not _needs_find(query) and database.count(collection, watch) > SAMPLE_SIZE
    if is_random:
        stages = [*([{"$match": query}] if query else []), {"$sample": {"size": SAMPLE_SIZE}}]
        command = {"aggregate": collection, "pipeline": stages, "cursor": {}}
    with closing(database.fetch(command, watch)) as documents:
        return replace(schema_of(documents, watch), is_random=is_random)


def schema_of(documents: Iterable[Document], watch: Watch) -> Schema:
    return _SchemaCollector().of(documents, watch)


def _needs_find(part: Any) -> bool:
    """Whether a query has an operator that `$match` refuses."""
    if type(part) is dict:
        return bool(part.keys() & _FIND_ONLY) or _needs_find(list(part.values()))
    return type(part) is list and any(map(_needs_find, part))


class _FieldCounts:
    def __init__(self) -> None:
        self.types: Counter[str] = Counter()
        self.element_types: Counter[str] = Counter()
        self.documents: set[int] = set()
        self.occurrences: list[Occurrence] = []
        self.has_uncounted = False


class _SchemaCollector:
    def __init__(self) -> None:
        self._seen: dict[_Path, _FieldCounts] = {}
        self._unreachable: dict[str, None] = {}
        self._room = {True: MOST_FIELDS, False: MOST_FIELDS}  # By whether a field has a path.
        self._is_complete = True
        self._count = 0

    def of(self, documents: Iterable[Document], watch: Watch) -> Schema:
        for document in documents:
            watch.check()
            self._count += 1
            self._enter(document, (), "")
        places = {path: place for place, path in enumerate(self._seen)}
        paths = sorted(places, key=lambda path: [places[path[: n + 1]] for n in range(len(path))])
        fields = tuple(self._field(path) for path in paths if has_path(path))
        pathless = tuple(self._field(path) for path in paths if not has_path(path))
        return Schema(self._count, fields, self._is_complete, tuple(self._unreachable), pathless)

    def _enter(self, document: Document, parent: _Path, array: str) -> None:
        for name, value in document.items():
            path = (*parent, name)
            if path in self._seen or self._admit(path):
                self._note(path, value, array)

    def _admit(self, path: _Path) -> bool:
        name, is_spelled = path[-1], has_path(path)
        if not has_path((name,)) and len(self._unreachable) < MOST_FIELDS:
            self._unreachable[name] = None
        if name and self._room[is_spelled]:
            self._room[is_spelled] -= 1
            self._seen[path] = _FieldCounts()
        elif is_spelled:
            self._is_complete = False
        return path in self._seen

    def _note(self, path: _Path, value: Any, array: str) -> None:
        seen = self._seen[path]
        seen.types[type_name(value)] += 1
        seen.documents.add(self._count)
        values = [value]
        if type(value) is list:
            values, array = value[:_MOST_ELEMENTS], _dotted(path)
            seen.element_types.update(map(type_name, values))
            seen.has_uncounted |= len(value) > _MOST_ELEMENTS
        for each in values:
            if type(each) is dict:
                self._enter(each, path, array)
                seen.has_uncounted = True
            elif type_name(each) in _PLAIN and (type(each) is not str or len(each) < _LONGEST_TEXT):
                seen.occurrences.append(Occurrence(each, self._count, array))
            else:
                seen.has_uncounted = True

    def _field(self, path: _Path) -> Field:
        seen, dotted = self._seen[path], _dotted(path)
        above = (path[:length] for length in range(1, len(path)))
        tallied = tally(seen.occurrences)
        return Field(
            path=dotted,
            types=dict(seen.types.most_common()),
            element_types=dict(seen.element_types.most_common()),
            presence=len(seen.documents) / self._count,
            frequent=tuple(value for value, _ in tallied[:_MOST_FREQUENT]),
            arrays=tuple(_dotted(each) for each in above if self._seen[each].types["array"]),
            histogram=histogram(dotted, seen.occurrences, tallied),
            distinct=len(tallied),
            has_uncounted=seen.has_uncounted,
            ranges=extremes(tallied),
            column=path,
        )


def _dotted(path: _Path) -> str:
    return ".".join(map(alias_of, path))
