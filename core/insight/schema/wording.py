"""A schema and its fields in words."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from mapfold.core.insight.schema.description import MOST_FIELDS, Field, Schema
from mapfold.core.insight.schema.histograms import value_label
from mapfold.core.wording import counted

_TYPE_WORDS = {
    "string": "text",
    "int": "integer",
    "long": "long integer",
    "bool": "true/false",
    "objectId": "ObjectId",
    "binData": "binary",
}
_MOST_NAMED = 5


def sample_text(schema: Schema, total: int, *, is_filtered: bool) -> str:
    """`total` is the number of documents that the sample was drawn from."""
    source = counted(schema.sampled, "matching document" if is_filtered else "document")
    if total > schema.sampled:
        choice = "a random sample of" if schema.is_random else "the first"
        source = f"{choice} {source} out of {total:,}"
    text = f"{counted(len(schema.fields), 'field')} in {source}"
    if not schema.is_complete:
        text += f". Only the first {MOST_FIELDS} are shown"
    if schema.unreachable:
        names = ", ".join(f"“{name[:40]}”" for name in schema.unreachable[:_MOST_NAMED])
        more = "…" if len(schema.unreachable) > _MOST_NAMED else ""
        text += f". Left out, since a path cannot name them: {names}{more}"
    return text


def types_text(field: Field) -> str:
    elements = " or ".join(_TYPE_WORDS.get(name, name) for name in field.element_types)
    words = _TYPE_WORDS | ({"array": f"array of {elements}"} if elements else {})
    total = sum(field.types.values())
    return ", ".join(
        words.get(name, name) + (f" {percent(count / total)}" if count < total else "")
        for name, count in field.types.items()
    )


def distinct_text(field: Field) -> str:
    if not field.distinct:
        return ""
    return f"{field.distinct:,}" + "+" * field.has_uncounted


def range_text(field: Field) -> str:
    return "; ".join(" to ".join(dict.fromkeys(map(_end, ends))) for ends in field.ranges)


def _end(value: Any) -> str:
    """Short enough for a column: a date is its day, and a double is rounded."""
    if type(value) is datetime:
        return value.date().isoformat()
    if type(value) is float:
        return f"{value:.2f}".removesuffix(".00") if 1 <= abs(value) < 1e15 else f"{value:.3g}"
    return value_label(value)


def percent(share: float) -> str:
    """Only all is 100%, and nothing that exists is 0%."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"
