"""A `$jsonSchema` validator that every document of a sample passes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from mapfold.core.insight.schema.description import Field, Schema
from mapfold.core.values.types import Document

_NUMBERS = {"int", "long", "double", "decimal"}


def draft_validator(schema: Schema) -> Document:
    """It fixes each field's types, and requires the fields that were never missing."""
    children: dict[str, list[Field]] = defaultdict(list)
    for field in schema.fields:
        children[field.path.rpartition(".")[0]].append(field)

    def members(path: str, objects: int) -> Document:
        fields = {field.path.rpartition(".")[2]: field for field in children[path]}
        required = [name for name, field in fields.items() if sum(field.types.values()) == objects]
        properties = {name: rules(field) for name, field in fields.items()}
        parts = {"required": required, "properties": properties}
        return {keyword: value for keyword, value in parts.items() if value}

    def rules(field: Field) -> Document:
        # A path passes through arrays, so a field's objects and its elements share their members.
        objects = field.types.get("object", 0) + field.element_types.get("object", 0)
        inner = members(field.path, objects)

        def allowing(types: dict[str, int]) -> Document:
            return {"bsonType": _bson_type(types), **(inner if "object" in types else {})}

        items = {"items": allowing(field.element_types)} if field.element_types else {}
        return allowing(field.types) | items

    return {"$jsonSchema": {"bsonType": "object", **members("", schema.sampled)}}


def _bson_type(seen: Iterable[str]) -> str | list[str]:
    """Drivers choose a number's type by its value, so only decimals alone are held to theirs."""
    names = list(seen)
    if _NUMBERS.intersection(names) != {"decimal"}:
        names = list(dict.fromkeys("number" if name in _NUMBERS else name for name in names))
    return names[0] if len(names) == 1 else names
