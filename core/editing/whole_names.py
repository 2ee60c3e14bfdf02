"""Renaming a field such as `Order No.`, whose name `$rename` would take for a path."""

from __future__ import annotations

from mapfold.core.editing.target import EditedCollection
from mapfold.core.values.paths import is_plain_name
from mapfold.core.values.types import Document


def has_field(name: str) -> Document:
    return {"$expr": {"$ne": [{"$type": _value(name)}, "missing"]}}


def whole_renames(target: EditedCollection, query: Document, update: object) -> dict[str, str]:
    """The update's renames, if it does nothing else and each is of a top-level name with a dot."""
    match update:
        case {"$rename": dict(renames), **others} if not others and all(
            "." in old and type(new) is str and is_plain_name(new) for old, new in renames.items()
        ):
            are_whole = (
                "" in old.split(".") or target.find({"$and": [query, has_field(old)]}, 1)
                for old in renames
            )
            return renames if all(are_whole) else {}
    return {}


def renaming_pipeline(renames: dict[str, str]) -> list[Document]:
    stages: list[Document] = []
    for old, new in renames.items():
        without = {"$unsetField": {"field": {"$literal": old}, "input": "$$ROOT"}}
        moved = {"$setField": {"field": new, "input": without, "value": _value(old)}}
        stages.append({"$replaceWith": {"$cond": [has_field(old)["$expr"], moved, "$$ROOT"]}})
    return stages


def _value(name: str) -> Document:
    return {"$getField": {"$literal": name}}
