"""A `$jsonSchema` validator that every document of a sample passes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from mapfold.core.insight.builders.columns import column_clause, has_path
from mapfold.core.insight.builders.comparisons import escaped
from mapfold.core.insight.builders.conditions import conjunction
from mapfold.core.insight.schema.description import Field, Schema
from mapfold.core.values.types import Document

_NUMBERS = {"int", "long", "double", "decimal"}


def draft_validator(schema: Schema) -> Document:
    """It fixes each field's types, and requires the fields that were never missing."""
    children: dict[tuple[str, ...], list[Field]] = defaultdict(list)
    for field in (*schema.fields, *schema.pathless):
        children[field.column[:-1]].append(field)

    def members(column: tuple[str, ...], objects: int) -> Document:
        fields = {field.column[-1]: field for field in children[column]}
        plain = {name: field for name, field in fields.items() if has_path((name,))}
        # `required` and `properties` would take a name such as `Order No.` for a path.
        parts = {
            "required": [name for name, f in plain.items() if sum(f.types.values()) == objects],
            "properties": {name: rules(field) for name, field in plain.items()},
            "patternProperties": {
                f"^{escaped(name)}$": rules(f) for name, f in fields.items() if name not in plain
            },
        }
        return {keyword: value for keyword, value in parts.items() if value}

    def rules(field: Field) -> Document:
        # A path passes through arrays, so a field's objects and its elements share their members.
        objects = field.types.get("object", 0) + field.element_types.get("object", 0)
        inner = members(field.column, objects)

        def allowing(types: dict[str, int]) -> Document:
            return {"bsonType": _bson_type(types), **(inner if "object" in types else {})}

        items = {"items": allowing(field.element_types)} if field.element_types else {}
        return allowing(field.types) | items

    present = [
        column_clause(field.column, {"$exists": True})
        for field in schema.pathless
        if field.presence == 1 and not (field.arrays or has_path(field.column[-1:]))
    ]
    typed = {"$jsonSchema": {"bsonType": "object", **members((), schema.sampled)}}
    return conjunction([typed, *present])


def _bson_type(seen: Iterable[str]) -> str | list[str]:
    """Drivers choose a number's type by its value, so only decimals alone are held to theirs."""
    names = list(seen)
    if _NUMBERS.intersection(names) != {"decimal"}:
        names = list(dict.fromkeys("number" if name in _NUMBERS else name for name in names))
    return names[0] if len(names) == 1 else names
