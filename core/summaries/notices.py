"""What a summary leaves out or cannot read, in sentences, each with its remedies."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from mapfold.core.javascript.notation import brief
from mapfold.core.summaries.census import Census, FieldCensus
from mapfold.core.summaries.choices import Conversion, Join, Summary
from mapfold.core.summaries.conversions import SPELLINGS, kind_of, spellings_for
from mapfold.core.summaries.fields import Fields, kind_named, unread_dates
from mapfold.core.summaries.inputs import arrays_entered
from mapfold.core.summaries.keys import needed_type
from mapfold.core.summaries.measures import needed_types
from mapfold.core.summaries.querying import enclosing, matching_elements
from mapfold.core.wording import counted

WORDS = {
    "string": "text",
    "number": "numbers",
    "date": "dates",
    "bool": "true or false",
    "objectId": "ObjectIds",
    "object": "objects",
    "array": "arrays",
}


@dataclass(frozen=True)
class Notice:
    """A remark. Each remedy is a caption, and the summary that it leads to."""

    text: str
    remedies: dict[str, Summary] = field(default_factory=dict)
    is_warning: bool = True


def open_question(summary: Summary, fields: Fields) -> Notice | None:
    """What the user must settle before there is an answer."""
    for path, spellings in unread_dates(summary, fields).items():
        doubtful = (value for value in fields.values(path) if not SPELLINGS["date"].reads(value))
        text = f"In {path}, {brief(next(doubtful, ''), 40)} could start with its day or its month."
        return Notice(text, readings(summary, path, spellings))
    return None


def census_notices(summary: Summary, fields: Fields, census: Census) -> Iterator[Notice]:
    """Warnings, and then remarks on what was counted."""
    of_keys = [(key.path, needed_type(key), True) for key in summary.keys]
    measured = [(*need, False) for measure in summary.measures for need in needed_types(measure)]
    notices = [n for join in summary.joins for n in _of_join(summary, join, fields, census)]
    for path, needed, is_key in dict.fromkeys([*of_keys, *measured]):
        if path in census.fields and needed != "array":
            notices += _of_field(summary, fields, path, census.fields[path], needed, is_key=is_key)
    for path, count in (+census.empty).items():
        is_nested = any(array != path for array in enclosing(summary.arrays, path))
        where = counted(count, "element" if is_nested else "document")
        notices.append(Notice(f"Left out: {where} with nothing in {path}.", is_warning=False))
    for array in arrays_entered(summary, summary.keys):
        which = "matching " if matching_elements(summary, array) else ""
        notices.append(Notice(f"Each {which}element of {array} counts once.", is_warning=False))
    yield from sorted({n.text: n for n in notices}.values(), key=lambda n: not n.is_warning)


def _of_field(
    summary: Summary, fields: Fields, path: str, found: FieldCensus, needed: str, *, is_key: bool
) -> Iterator[Notice]:
    fate = "Grouped under null" if is_key else "Left out"
    kinds = set(map(kind_named, found.types))
    for name, count in found.types.items():
        where, examples = counted(count, found.unit), found.examples[name]
        if name == "array" and path not in summary.arrays:
            ends = [path[:end] for end in range(len(path)) if path[end] == "."]
            each = replace(summary, arrays=(*summary.arrays, *ends, path))
            yield Notice(f"{path} is an array in {where}.", {"Take each element": each})
        elif name == "NaN" and needed == "number" and is_key:
            yield Notice(f"{fate}: {where} whose {path} is NaN.")
        elif name == "NaN" and needed == "number":
            remedy = readings(summary, path, [summary.spelling_of(path) or "number"]).values()
            yield Notice(f"{path} is NaN in {where}.", {"Leave them out": next(iter(remedy))})
        elif needed and kind_named(name) not in (needed, "null", "missing"):
            spellings = spellings_for([*examples, *_alike(fields, path, name)], needed)
            if (present := summary.spelling_of(path)) and present != "date":
                spellings = []  # Another would lose what this one reads.
            held = f"{words(kind_named(name))}, such as {brief(examples[0], 40)}"
            remedies = readings(summary, path, [each for each in spellings if each != present])
            yield Notice(f"{fate}: {where} whose {path} holds {held}.", remedies)
        elif name == "string" and "number" in kinds and not summary.spelling_of(path):
            spellings = spellings_for([*examples, *_alike(fields, path, name)], "number")
            if spellings:
                text = f"{path} holds both numbers and text, and 3 is not the same as “3”."
                yield Notice(text, readings(summary, path, spellings))
    if not is_key and (count := found.types["null"] + found.types["missing"]):
        yield Notice(f"Left out: {counted(count, found.unit)} with no {path}.", is_warning=False)


def _of_join(summary: Summary, join: Join, fields: Fields, census: Census) -> Iterator[Notice]:
    if join.name not in census.matches:
        return
    matches, unit = census.matches[join.name], census.fields[join.local].unit
    wanted = fields.kinds(f"{join.name}.{join.foreign}")[:1]
    if matches[0] or census.empty[join.name]:
        examples = [each for some in census.fields[join.local].examples.values() for each in some]
        values = [*examples, *fields.values(join.local)]
        spellings = spellings_for(values, wanted[0]) if wanted else []
        if spellings and not summary.spelling_of(join.local):
            text = f"{join.foreign} holds {words(wanted[0])}, and {join.local} does not always."
            yield Notice(text, readings(summary, join.local, spellings))
    if matches[0]:
        text = f"{counted(matches[0], unit)} found no match in {join.collection}."
        yield Notice(text, is_warning=not (matches[1] or matches[2]))
    if matches[2] and not join.takes_all:
        text = f"{counted(matches[2], unit)} found several matches in {join.collection}."
        joins = tuple(replace(j, takes_all=True) if j == join else j for j in summary.joins)
        every = {"Take every match": replace(summary, joins=joins)}
        yield Notice(f"{text} Only the first is used.", every)


def _alike(fields: Fields, path: str, type_name: str) -> list[Any]:
    return [value for value in fields.values(path) if kind_of(value) == kind_named(type_name)]


def readings(summary: Summary, path: str, spellings: list[str]) -> dict[str, Summary]:
    """A remedy for each way to read a field."""
    others = [each for each in summary.conversions if each.path != path]
    return {
        f"Read as {SPELLINGS[name].caption}": replace(
            summary, conversions=(*others, Conversion(path, name))
        )
        for name in spellings
    }


def words(kind: str) -> str:
    return WORDS.get(kind, kind)
