"""The rows that are grouped: documents, or their arrays' elements, joined and converted."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from bson import MaxKey
from msgspec import Struct

from mapfold.core.insight.schema.aliases import aliased_fields
from mapfold.core.javascript.literal import parse_document
from mapfold.core.summaries.choices import Join, Key, Measure, Summary
from mapfold.core.summaries.conversions import converted
from mapfold.core.summaries.expressions import Stages, has_type, is_null, when, working_field
from mapfold.core.summaries.keys import ENTRY_PARTS
from mapfold.core.summaries.measures import needed_types
from mapfold.core.summaries.querying import (
    enclosing,
    matching,
    matching_elements,
    needed_conversions,
)
from mapfold.core.values.types import Document


class Reading(Struct, frozen=True):
    """A field that is read: its values, or else its "size" or one of the `ENTRY_PARTS`."""

    path: str
    part: str = ""

    @property
    def anchor(self) -> str:
        """The path whose arrays are entered. An array that is sized stays whole."""
        return self.path.rpartition(".")[0] if self.part == "size" else self.path


def readings_of(items: Iterable[Key | Measure]) -> list[Reading]:
    readings = []
    for item in items:
        if isinstance(item, Key):
            is_derived = item.part in ("size", *ENTRY_PARTS)
            readings.append(Reading(item.path, item.part if is_derived else ""))
        else:
            needs = needed_types(item)
            readings += [Reading(path, "size" if kind == "array" else "") for path, kind in needs]
    return list(dict.fromkeys(readings))


def with_join_fields(summary: Summary, readings: list[Reading]) -> list[Reading]:
    """The readings, and those of the fields by which theirs are joined."""
    readings = list(readings)
    for join in reversed(summary.joins):
        if any(summary.join_of(each.path) == join for each in readings):
            readings.append(Reading(join.local))
    return list(dict.fromkeys(readings))


def arrays_entered(summary: Summary, items: Iterable[Key | Measure]) -> tuple[str, ...]:
    readings = with_join_fields(summary, readings_of(items))
    return tuple(
        sorted({array for each in readings for array in enclosing(summary.arrays, each.anchor)})
    )


class InputRows:
    """The stages that give one row for each thing that the keys and these measures take.

    A document whose array is empty has no key there, and is left out. One that only lacks
    something to measure stays in its group, if the input `keeps_empty`. An input that `is_audited`
    leaves out none for its keys, and notes each element's position and each join's matches.
    """

    def __init__(
        self,
        summary: Summary,
        measures: Iterable[Measure],
        *,
        keeps_empty: bool = True,
        is_audited: bool = False,
    ) -> None:
        self.measures = list(measures)
        items: list[Key | Measure] = [*summary.keys, *self.measures]
        self._summary, self._keeps_empty, self._is_audited = summary, keeps_empty, is_audited
        self.readings = with_join_fields(summary, readings_of(items))
        self.arrays = arrays_entered(summary, items)
        self.key_arrays = arrays_entered(summary, summary.keys)
        used = {summary.join_of(each.path) for each in self.readings}
        self.joins = [join for join in summary.joins if join in used]

    @property
    def multiplies(self) -> bool:
        """Whether a document may give several rows."""
        return bool(self.arrays) or any(each.part in ENTRY_PARTS for each in self.readings)

    def stages(self) -> Stages:
        return [*self._before_joins(), *self._joined({})]

    def grouped_before_joins(self, key: Document, accumulators: Document) -> Stages:
        """The stages, with a `$group` that leaves each join one look-up for each distinct value.

        Its key and its accumulators may read only the collection's own fields.
        """
        direct = [join for join in self.joins if not self._summary.join_of(join.local)]
        held = {join: working_field(join.name, "key") for join in direct}
        key = key | {name: f"${join.local}" for join, name in held.items()}
        moved = {join: f"_id.{name}" for join, name in held.items()}
        return [
            *self._before_joins(),
            {"$group": {"_id": key, **accumulators}},
            *self._joined(moved),
        ]

    def _before_joins(self) -> Stages:
        ends = {end.name: _end(f"${end.array}", end.side) for end in self._summary.ends}
        paths = [*(each.path for each in self.readings), *(e.array for e in self._summary.ends)]
        aliased = aliased_fields(paths)
        return [
            *matching(self._summary),
            *([{"$set": aliased}] if aliased else []),
            *([{"$set": ends}] if ends else []),
            *self._fields_from(None),
        ]

    def _joined(self, moved: dict[Join, str]) -> Stages:
        stages: Stages = []
        for join in self.joins:
            stages += self._lookup(join, moved.get(join, join.local)) + self._fields_from(join)
        return stages

    def _lookup(self, join: Join, local: str) -> Stages:
        name = join.name
        fields = {"localField": name, "foreignField": join.foreign, "as": name}
        first = {} if join.takes_all else {name: {"$first": f"${name}"}}
        size = {working_field(name, "matches"): {"$size": f"${name}"}} if self._is_audited else {}
        return [
            # Null would match every document that lacks the foreign field.
            {"$set": {name: {"$ifNull": [f"${local}", MaxKey()]}}},
            {"$lookup": {"from": join.collection, **fields}},
            *([{"$set": size | first}] if size | first else []),
        ]

    def _fields_from(self, join: Join | None) -> Stages:
        summary = self._summary
        readings = [each for each in self.readings if summary.join_of(each.path) == join]
        sized = [each.path for each in readings if each.part == "size"]
        arrays = [array for array in self.arrays if summary.join_of(array) == join]
        stages: Stages = []
        for path in sorted({*sized, *arrays}):  # Which puts each array before those inside it.
            if path in sized:
                stages.append({"$set": {working_field(path, "size"): _size(f"${path}")}})
            if path in arrays:
                stages += [self._unwind(path), *matching_elements(summary, path)]
        done = needed_conversions(summary, parse_document(summary.query))
        fields: Document = {}
        for each in summary.conversions:
            if each not in done and Reading(each.path) in readings:
                fields |= converted(each.path, each.spelling, ())
        stages += [{"$set": fields}] if fields else []
        for entries in (each for each in readings if each.part in ENTRY_PARTS):
            name = working_field(entries.path, entries.part)
            stages += [{"$set": {name: _entries(entries)}}, self._unwind(name, is_key=True)]
        return stages

    def _unwind(self, array: str, *, is_key: bool = False) -> Document:
        if not (self._is_audited if is_key or array in self.key_arrays else self._keeps_empty):
            return {"$unwind": f"${array}"}
        index = {"includeArrayIndex": working_field(array, "index")} if self._is_audited else {}
        return {"$unwind": {"path": f"${array}", "preserveNullAndEmptyArrays": True, **index}}


def by_arrays(summary: Summary) -> dict[tuple[str, ...], list[Measure]]:
    """The measures that enter the same arrays, and so can share one `InputRows`."""
    grouped: dict[tuple[str, ...], list[Measure]] = {}
    for measure in dict.fromkeys(summary.measures):
        grouped.setdefault(arrays_entered(summary, [*summary.keys, measure]), []).append(measure)
    return grouped


def _size(value: str) -> Any:
    return when({"$isArray": value}, {"$size": value}, when(is_null(value), 0, 1))


def _end(value: str, side: str) -> Any:
    return when({"$isArray": value}, {f"${side}": value}, value)


def _entries(reading: Reading) -> Any:
    value, side = f"${reading.path}", ENTRY_PARTS[reading.part]
    listed = {"$map": {"input": {"$objectToArray": value}, "in": f"$$this.{side}"}}
    return when(has_type(value, "object"), listed, [])
