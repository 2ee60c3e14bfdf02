"""What a summary's fields hold in all the rows that it reads, where a sample could miss a few."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any

from msgspec import Struct, field

from mapfold.core.database import Database
from mapfold.core.summaries.choices import Measure, Summary
from mapfold.core.summaries.expressions import is_null, when, working_field
from mapfold.core.summaries.inputs import InputRows, arrays_entered, by_arrays
from mapfold.core.summaries.keys import ENTRY_PARTS
from mapfold.core.summaries.measures import merging
from mapfold.core.summaries.sources import aggregate
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


class FieldCensus(Struct, frozen=True):
    """How many values have each `$type`, or are "NaN", with a few `examples` of each.

    They are counted in documents, or else in the `unit` "element".
    """

    unit: str = "document"
    types: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))


class Census(Struct, frozen=True):
    """`empty` counts what is left out because a key's array or object holds nothing.

    `matches` counts, for each join by name, the rows that found none, one, or two and more.
    """

    fields: dict[str, FieldCensus] = field(default_factory=dict)
    empty: Counter[str] = field(default_factory=Counter)
    matches: dict[str, Counter[int]] = field(default_factory=dict)


def take_census(database: Database, summary: Summary, watch: Watch) -> Census:
    census = Census()
    of_keys: dict[tuple[str, ...], list[Measure]] = {arrays_entered(summary, summary.keys): []}
    for measures in (of_keys | by_arrays(summary)).values():
        rows = InputRows(summary, measures, keeps_empty=False, is_audited=True)
        _count(database, summary, rows, census, watch)
    return census


def _count(
    database: Database, summary: Summary, rows: InputRows, census: Census, watch: Watch
) -> None:
    """Add what no earlier input has counted."""
    paths = [each.path for each in rows.readings if not (each.part or each.path in census.fields)]
    joins = [join.name for join in rows.joins if join.name not in census.matches]
    unwound = {array: array for array in rows.key_arrays} | {
        each.path: working_field(each.path, each.part)
        for each in rows.readings
        if each.part in ENTRY_PARTS
    }
    is_first = rows.arrays == rows.key_arrays
    if not (paths or joins or (unwound and is_first)):
        return
    key = {f"type{n}": _type_of(f"${path}") for n, path in enumerate(paths)}
    key |= {f"empty{n}": _is_empty(name) for n, name in enumerate(unwound.values())}
    key |= {
        f"joined{n}": {"$min": [f"${working_field(name, 'matches')}", 2]}
        for n, name in enumerate(joins)
    }
    group: Document = {"_n": {"$sum": 1}}
    for n, path in enumerate(paths):
        group |= {f"_{end}{n}": {f"${end}": f"${path}"} for end in ("min", "max")}
    if rows.joins:
        own = [n for n, path in enumerate(paths) if not summary.join_of(path)]
        early = [f"type{n}" for n in own]
        early += [f"empty{n}" for n, path in enumerate(unwound) if not summary.join_of(path)]
        kept = {
            name: group[name] for name in ("_n", *(f"_{e}{n}" for n in own for e in ("min", "max")))
        }
        stages = rows.grouped_before_joins({name: key[name] for name in early}, kept)
        later = {name: each for name, each in group.items() if name not in kept}
        stages += merging(key | {name: f"$_id.{name}" for name in early}, kept, later)
    else:
        stages = [*rows.stages(), {"$group": {"_id": key, **group}}]
    unit = "element" if rows.multiplies else "document"
    census.fields.update({path: FieldCensus(unit) for path in paths})
    census.matches.update({name: Counter() for name in joins})
    for row in aggregate(database, summary.collection, stages, watch):
        found, count = row["_id"], row["_n"]
        if empty := [path for n, path in enumerate(unwound) if found[f"empty{n}"]]:
            census.empty[empty[0]] += count * is_first
            continue
        for n, name in enumerate(joins):
            census.matches[name][found[f"joined{n}"]] += count
        for n, path in enumerate(paths):
            census.fields[path].types[kind := found[f"type{n}"]] += count
            census.fields[path].examples[kind] += [row[f"_min{n}"], row[f"_max{n}"]]


def _type_of(value: str) -> Any:
    return when({"$eq": [value, float("nan")]}, "NaN", {"$type": value})


def _is_empty(unwound: str) -> Any:
    """Unlike an element that is null, the row of an empty array has no position."""
    return {"$and": [is_null(f"${unwound}"), is_null(f"${working_field(unwound, 'index')}")]}
