"""From a `$jsonSchema` document to a `CompiledSchema`."""

from __future__ import annotations

from typing import Any

from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.javascript.notation import brief
from mapfold.core.query.json_schema import arrays, objects, values  # noqa: F401 (they add keywords)
from mapfold.core.query.json_schema.rules import KEYWORDS, CompiledSchema, Keyword
from mapfold.core.store.batches import Fields
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

# The order in which MongoDB reports failures.
_ORDER = (
    *("pattern", "maxLength", "minLength", "multipleOf", "maximum", "minimum"),
    *("minItems", "maxItems", "uniqueItems", "items", "additionalItems"),
    *("properties", "additionalProperties", "patternProperties", "required"),
    *("minProperties", "maxProperties", "dependencies"),
    *("allOf", "anyOf", "oneOf", "not", "enum", "type", "bsonType"),
)
_LABELS = ("title", "description")
_MODIFIERS = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}
_BY_NAME = {"properties", "required", "type", "bsonType", *_LABELS}


def parse_schema(spec: Any, watch: Watch) -> CompiledSchema:
    if type(spec) is not dict:
        raise Error(ErrorCode.TypeMismatch, f"$jsonSchema needs a document, not {brief(spec)}")
    keywords = {name: Keyword(name, spec, parse_schema, watch) for name in spec}
    for name in spec:
        _require_known(name, spec)
    for name in spec.keys() & {"properties", "patternProperties"}:  # Other keywords read these.
        keywords[name].typed("a document", dict)
    labels = {name: keywords[name].typed("text", str) for name in _LABELS if name in spec}
    table = [(name, *KEYWORDS[name]) for name in _ORDER if name in spec]
    rules = [(name, types, build(keywords[name])) for name, types, build in table]
    return CompiledSchema(rules, labels)


def fields_read(spec: Document) -> Fields:
    """The top-level fields that a sound schema tests, or None if it may test any."""
    if spec.keys() <= _BY_NAME:
        names = (*spec.get("properties", ()), *spec.get("required", ()))
        return frozenset(name.partition(".")[0] for name in names)
    return None


def _require_known(name: str, spec: Document) -> None:
    if name in ("encrypt", "encryptMetadata"):
        raise unsupported(f"encrypted fields ({name} in $jsonSchema)")
    if name in _MODIFIERS and _MODIFIERS[name] not in spec:
        raise Error(ErrorCode.FailedToParse, f"$jsonSchema: {name} needs a {_MODIFIERS[name]}")
    if name not in KEYWORDS and name not in _LABELS and name not in _MODIFIERS:
        raise Error(ErrorCode.FailedToParse, f"$jsonSchema has no keyword {name}")
