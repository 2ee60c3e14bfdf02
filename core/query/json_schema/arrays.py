"""The keywords about arrays."""

from __future__ import annotations

from operator import ge, le
from typing import Any

from bson import Int64

from mapfold.core.query.json_schema.rules import CompiledSchema, Keyword, Rule, keyword
from mapfold.core.query.json_schema.values import unordered_key
from mapfold.core.values.types import Document


@keyword("minItems", "maxItems", of={list})
def _length(key: Keyword) -> Rule:
    bound, holds = key.count(), ge if key.name == "minItems" else le
    reason = "array did not match specified length"
    rule = key.requiring(lambda items: holds(len(items), bound), reason)
    return lambda items: (failure := rule(items)) and failure | {"numberOfItems": len(items)}


@keyword("uniqueItems", of={list})
def _unique(key: Keyword) -> Rule:
    is_wanted = key.typed("true or false", bool)

    def rule(items: list[Any]) -> Document | None:
        seen = set()
        for item in items if is_wanted else ():
            if (identity := unordered_key(item)) in seen:
                reason = "found a duplicate item"
                return key.failure(reason=reason, consideredValue=items, duplicatedValue=item)
            seen.add(identity)
        return None

    return rule


@keyword("items", of={list})
def _items(key: Keyword) -> Rule:
    if type(key.typed("a schema, or an array of them", dict, list)) is dict:
        return _each_from(0, key.schema(key.operand), "item")
    schemas = list(map(key.schema, key.operand))

    def rule(items: list[Any]) -> Document | None:
        unmet = [
            {"itemIndex": Int64(index), "details": details}
            for index, (schema, item) in enumerate(zip(schemas, items, strict=False))
            if (details := schema.failures(item))
        ]
        return {"details": unmet} if unmet else None

    return rule


@keyword("additionalItems", of={list})
def _additional(key: Keyword) -> Rule:
    allowed = key.typed("true, false or a schema", bool, dict)
    schema = key.schema(allowed) if type(allowed) is dict else None
    if allowed is True or type(listed := key.spec.get("items")) is not list:
        return lambda items: None
    start = len(listed)
    if schema:
        return _each_from(start, schema, "additional item")
    return lambda items: (
        key.failure(reason="found additional items", additionalItems=items[start:])
        if len(items) > start
        else None
    )


def _each_from(start: int, schema: CompiledSchema, noun: str) -> Rule:
    def rule(items: list[Any]) -> Document | None:
        for index in range(start, len(items)):
            if details := schema.failures(items[index]):
                reason = f"At least one {noun} did not match the sub-schema"
                return {**schema.labels, "reason": reason, "itemIndex": index, "details": details}
        return None

    return rule
