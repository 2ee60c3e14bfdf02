"""The fields that a summary can use, judging by samples, and what follows from their types."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from bson import ObjectId

from mapfold.core.insight.schema.description import Field
from mapfold.core.javascript.literal import parse_document
from mapfold.core.summaries.choices import Conversion, End, Join, Measure, Summary
from mapfold.core.summaries.columns import columns_of
from mapfold.core.summaries.conversions import SPELLINGS, spellings_for
from mapfold.core.summaries.inputs import readings_of, with_join_fields
from mapfold.core.summaries.keys import DATE_PARTS, ENTRY_PARTS, labels_of
from mapfold.core.summaries.querying import comparisons_in, enclosing
from mapfold.core.values.numbers import as_double, is_finite
from mapfold.core.values.types import is_number

NUMBERS = ("int", "long", "double", "decimal")

Sample = Mapping[str, Field]

_NUMERIC_PARTS = ("year", "day_of_month", "hour_of_day", "ranges", "size")
_BLANKS: dict[str, Any] = {
    "number": 0,
    "string": "",
    "date": datetime(2000, 1, 1),
    "objectId": ObjectId(bytes(12)),
}


def kind_named(type_name: str) -> str:
    return "number" if type_name in NUMBERS else type_name


class Fields:
    """A collection's sampled fields, then those that each join brings, then its arrays' `ends`."""

    def __init__(self, own: Sample, joined: Mapping[Join, Sample] | None = None) -> None:
        self.known = dict(own)
        for join, sample in (joined or {}).items():
            self.known |= {f"{join.name}.{path}": field for path, field in sample.items()}
        arrays = [path for path in own if self.is_array(path) and not own[path].is_in_array]
        self.ends = [End(array, side) for array in arrays for side in ("first", "last")]
        for end in self.ends:
            whole = own[end.array]
            self.known[end.name] = replace(whole, types=whole.element_types, element_types={})
            inside = (path for path in own if path.startswith(f"{end.array}."))
            self.known |= {end.name + path.removeprefix(end.array): own[path] for path in inside}

    def kinds(self, path: str) -> list[str]:
        """The types of its values or their elements, commonest first, with all numbers as one."""
        counts: Counter[str] = Counter()
        if field := self.known.get(path):
            for name, count in (*field.types.items(), *field.element_types.items()):
                counts[kind_named(name)] += count
        return [name for name, _ in counts.most_common() if name not in ("array", "null")]

    def values(self, path: str) -> list[Any]:
        field = self.known.get(path)
        return [value for value in field.frequent if value is not None] if field else []

    def is_array(self, path: str) -> bool:
        return path in self.known and "array" in self.known[path].types

    def spellings(self, path: str, wanted: str) -> list[str]:
        return spellings_for(self.values(path), wanted)

    def may_hold(self, path: str, wanted: str) -> bool:
        """Whether it has values of a type, or at least half of its values can be read as that."""
        values = self.values(path)
        readers = (SPELLINGS[name].reads for name in self.spellings(path, wanted))
        is_readable = any(2 * sum(map(reads, values)) >= len(values) for reads in readers)
        return wanted in self.kinds(path) or is_readable

    def parts(self, path: str) -> list[str]:
        """The `PARTS` that suit it. The first is the likeliest."""
        kinds = self.kinds(path)
        parts = [*ENTRY_PARTS] if kinds[:1] == ["object"] and not self.is_array(path) else []
        parts += ["month"] if kinds[:1] == ["date"] else []
        parts += [""] + ["ranges"] * (self.may_hold(path, "number") and "bool" not in kinds)
        parts += [*DATE_PARTS] * (self.may_hold(path, "date") or not kinds)
        return list(dict.fromkeys(parts + ["size"] * self.is_array(path)))

    def range_width(self, path: str) -> float:
        """A round width that splits its usual values into about ten ranges."""
        numbers = [as_double(n) for n in self.values(path) if is_number(n) and is_finite(n)]
        step = (max(numbers) - min(numbers)) / 10 if numbers else 0
        if not 1e-9 < step < 1e15:
            return 10
        power = math.floor(math.log10(step))
        return next(width for n in (1, 2, 5, 10) if (width := float(f"{n}e{power}")) >= step)


def fitted(summary: Summary, fields: Fields) -> Summary:
    """The summary with the arrays that it meets, and with each conversion that leaves no doubt.

    Only a date's parts are converted unasked, since they mean nothing otherwise.
    """
    summary = replace(summary, measures=tuple(_typed(m, summary, fields) for m in summary.measures))
    readings = with_join_fields(summary, readings_of([*summary.keys, *summary.measures]))
    queried = {each.path for each in comparisons_in(parse_document(summary.query))}
    used = {each.path for each in readings} | (queried & {c.path for c in summary.conversions})
    conversions = [each for each in summary.conversions if each.path in used]
    for path, spellings in unread_dates(summary, fields).items():
        if len(spellings) == 1:
            conversions.append(Conversion(path, spellings[0]))
    known = {*summary.arrays, *filter(fields.is_array, fields.known)}
    known -= {join.name for join in summary.joins}
    known |= {join.name for join in summary.joins if join.takes_all}
    arrays = {array for path in used for array in enclosing(known, path)}
    tops = {path.partition(".")[0] for path in used}
    ends = tuple(end for end in dict.fromkeys([*summary.ends, *fields.ends]) if end.name in tops)
    return replace(summary, conversions=tuple(conversions), arrays=tuple(sorted(arrays)), ends=ends)


def unread_dates(summary: Summary, fields: Fields) -> dict[str, list[str]]:
    """The keys' fields that hold dates in another form, with the spellings that would read them."""
    paths = (key.path for key in summary.keys if key.part in DATE_PARTS)
    found = {
        path: fields.spellings(path, "date") for path in paths if not summary.spelling_of(path)
    }
    return {path: spellings for path, spellings in found.items() if spellings}


def usual_values(summary: Summary, fields: Fields) -> dict[str, list[Any]]:
    """For each column, values to suggest in a filter. The first tells the column's type."""
    columns = columns_of(summary)
    usual = {n: [_BLANKS[_typed(m, summary, fields).type]] for n, m in columns.measures.items()}
    for name, key in columns.keys.items():
        spelling = summary.spelling_of(key.path)
        if key.part:
            usual[name] = [*labels_of(key)] or [0 if key.part in _NUMERIC_PARTS else ""]
        else:
            usual[name] = (
                [_BLANKS[SPELLINGS[spelling].gives]] if spelling else fields.values(key.path)
            )
    return usual


def _typed(measure: Measure, summary: Summary, fields: Fields) -> Measure:
    """Text that spells numbers or dates is taken for those, since "9" would be above "10"."""
    if measure.kind not in ("min", "max") or not measure.path:
        return replace(measure, type="number")
    if spelling := summary.spelling_of(measure.path):
        return replace(measure, type=SPELLINGS[spelling].gives)
    stored = [kind for kind in fields.kinds(measure.path) if kind in ("number", "date")]
    spelled = [kind for kind in ("number", "date") if fields.may_hold(measure.path, kind)]
    text = ["string"] * ("string" in fields.kinds(measure.path))
    return replace(measure, type=[*stored, *spelled, *text, measure.type][0])
