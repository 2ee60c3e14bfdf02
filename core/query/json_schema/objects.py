"""The keywords about documents."""

from __future__ import annotations

from operator import ge, le
from typing import Any

from mapfold.core.errors import ErrorCode
from mapfold.core.query.filters import Clause, Test
from mapfold.core.query.json_schema.rules import CompiledSchema, Keyword, Rule, keyword
from mapfold.core.values.paths import reached, split
from mapfold.core.values.types import MISSING, Document


@keyword("properties", of={dict})
def _properties(key: Keyword) -> Rule:
    schemas = {name: key.schema(spec) for name, spec in key.typed("a document", dict).items()}

    def rule(document: Document) -> Document | None:
        unmet = [
            {"propertyName": name, **schema.labels, "details": details}
            for name, schema in schemas.items()
            if (details := _failures_at(name, document, schema))
        ]
        return {"propertiesNotSatisfied": unmet} if unmet else None

    return rule


def _failures_at(name: str, document: Document, schema: CompiledSchema) -> list[Document]:
    """As in a query, a name with dots is a path, and one of the values there has to pass."""
    if "." not in name:
        return schema.failures(document[name]) if name in document else []
    each = [schema.failures(at) for at in reached(document, split(name)) if at is not MISSING]
    return each[0] if each and all(each) else []


@keyword("patternProperties", of={dict})
def _pattern_properties(key: Keyword) -> Rule:
    specs = key.typed("a document", dict)
    schemas = [(source, key.search(source), key.schema(spec)) for source, spec in specs.items()]

    def rule(document: Document) -> Document | None:
        unmet = []
        for source, occurs, schema in schemas:
            for name in filter(occurs, document):
                if details := schema.failures(document[name]):
                    place = {"propertyName": name, **schema.labels, "regexMatched": source}
                    unmet.append(place | {"details": details})
                    break
        return {"details": unmet} if unmet else None

    return rule


@keyword("additionalProperties", of={dict})
def _additional(key: Keyword) -> Rule:
    if (allowed := key.typed("true, false or a schema", bool, dict)) is True:
        return lambda document: None
    schema = key.schema(allowed) if type(allowed) is dict else None
    named = key.spec.get("properties", {})
    searches = list(map(key.search, key.spec.get("patternProperties", {})))

    def rule(document: Document) -> Document | None:
        others = [
            name
            for name in document
            if name not in named and not any(occurs(name) for occurs in searches)
        ]
        if not schema:
            return key.failure(additionalProperties=others) if others else None
        for name in others:
            if details := schema.failures(document[name]):
                reason = "at least one additional property did not match the subschema"
                place = {"reason": reason, "failingProperty": name}
                return {**schema.labels, **place, "details": details}
        return None

    return rule


@keyword("required", of={dict})
def _required(key: Keyword) -> Rule:
    rule = _having(key.typed("an array", list), key)
    return lambda document: (
        (failure := rule(document))
        and key.failure(missingProperties=sorted(failure["missingProperties"]))
    )


def _having(names: list[Any], key: Keyword) -> Rule:
    if any(type(name) is not str for name in names):
        raise key.wrong("made of fields' names", ErrorCode.TypeMismatch)
    if not names or len(set(names)) < len(names):
        raise key.wrong("made of one or more different names")
    tests = {name: _has(name) for name in names}

    def rule(document: Document) -> Document | None:
        missing = [name for name, has in tests.items() if not has(document)]
        return {"missingProperties": missing} if missing else None

    return rule


def _has(name: str) -> Test:
    if "." not in name:
        return lambda document: name in document
    return Clause(split(name), "$exists", True, lambda value: value is not MISSING).matches


@keyword("minProperties", "maxProperties", of={dict})
def _size(key: Keyword) -> Rule:
    bound, holds = key.count(), ge if key.name == "minProperties" else le
    reason = "specified number of properties was not satisfied"
    return lambda document: (
        None
        if holds(len(document), bound)
        else key.failure(reason=reason, numberOfProperties=len(document))
    )


@keyword("dependencies", of={dict})
def _dependencies(key: Keyword) -> Rule:
    rules = {name: _dependency(spec, key) for name, spec in key.typed("a document", dict).items()}

    def rule(document: Document) -> Document | None:
        unmet = [
            {"conditionalProperty": name, **failure}
            for name, depends in rules.items()
            if name in document and (failure := depends(document))
        ]
        return {"failingDependencies": unmet} if unmet else None

    return rule


def _dependency(spec: Any, key: Keyword) -> Rule:
    if type(spec) is list:
        return _having(spec, key)
    schema = key.schema(spec)
    return lambda document: {"details": details} if (details := schema.failures(document)) else None
