"""Why a validator rejected a write: MongoDB's `errInfo`, as a sentence."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from mapfold.core.credentials import has_credentials
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.values.types import Document

_MOST_REASONS = 4
_WIDTH = 60
_DUPLICATE_KEY = re.compile(r"(?: dup key: |(?<=E11000 duplicate key error): )(.*)", re.DOTALL)

# What a keyword of `$jsonSchema`, or a query operator, asks of a value.
_DEMANDS = {
    **dict.fromkeys(("bsonType", "type", "$type"), "be of type {}"),
    **dict.fromkeys(("minimum", "$gte"), "be at least {}"),
    **dict.fromkeys(("maximum", "$lte"), "be at most {}"),
    **dict.fromkeys(("exclusiveMinimum", "$gt"), "be greater than {}"),
    **dict.fromkeys(("exclusiveMaximum", "$lt"), "be less than {}"),
    **dict.fromkeys(("enum", "$in"), "be one of {}"),
    **dict.fromkeys(("pattern", "$regex"), "match {}"),
    "$eq": "be {}",
    "$ne": "not be {}",
    "$nin": "be none of {}",
    "$all": "contain all of {}",
    "$size": "have a length of {}",
    "multipleOf": "be a multiple of {}",
    **dict.fromkeys(("minLength", "minItems"), "have a length of at least {}"),
    **dict.fromkeys(("maxLength", "maxItems"), "have a length of at most {}"),
    "minProperties": "have at least {} fields",
    "maxProperties": "have at most {} fields",
    "uniqueItems": "have no repeated items",
}


def write_error(fault: Mapping[str, Any]) -> Error:
    """One of a reply's `writeErrors`."""
    return Error(fault["code"], explained(fault["errmsg"], fault))


def explained(message: str, fault: Mapping[str, Any]) -> str:
    """Which document failed validation and why, if the fault tells that, or else `message`."""
    if fault.get("code") != ErrorCode.DocumentValidationFailure or not (why := broken_rules(fault)):
        return message
    info = fault["errInfo"]
    which = f" (_id {brief(info['failingDocumentId'])})" if "failingDocumentId" in info else ""
    return f"Document failed validation{which}: {why}"


def without_secret_key(message: str) -> str:
    """A duplicate key's error without the key, if that may hold a password. Others stay whole."""
    key = _DUPLICATE_KEY.search(message)
    return message[: key.start()] if key and has_credentials(key[1]) else message


def broken_rules(fault: Mapping[str, Any]) -> str:
    """Each field and its rule. Servers before 5.0 do not say, which gives no text."""
    if not (details := fault.get("errInfo", {}).get("details")):
        return ""
    reasons = list(dict.fromkeys(_reasons(details, "")))
    if len(reasons) > _MOST_REASONS:
        reasons[_MOST_REASONS:] = [f"and {len(reasons) - _MOST_REASONS} more"]
    return "; ".join(reasons)


def _reasons(rule: Document, path: str) -> list[str]:
    """`path` is that of the value to which a schema's rule applies."""
    name = rule.get("operatorName", "")
    reasons = list(_GROUPS.get(name, _leaf)(rule, path))
    return reasons or [f"{_subject(path)} breaks the validator’s rule “{name}”"]


def _each(rules: list[Document], path: str) -> Iterator[str]:
    for rule in rules:
        yield from _reasons(rule, path)


def _details(holder: Document, path: str) -> list[str]:
    """A schema has a list of rules there, and a query has one."""
    details = holder.get("details", [])
    return list(_each(details if type(details) is list else [details], path))


def _properties(rule: Document, path: str) -> Iterator[str]:
    for each in rule.get("propertiesNotSatisfied") or rule.get("details", []):
        reasons = _details(each, _below(path, each["propertyName"]))
        if reasons and (description := each.get("description")):
            reasons[-1] += f" ({description})"
        yield from reasons


def _additional(rule: Document, path: str) -> Iterator[str]:
    for name in rule.get("additionalProperties", []):
        yield f"{_below(path, name)} is not an allowed field"
    if "failingProperty" in rule:
        yield from _details(rule, _below(path, rule["failingProperty"]))


def _items(rule: Document, path: str) -> Iterator[str]:
    if "itemIndex" in rule:
        yield from _details(rule, _below(path, rule["itemIndex"]))
    elif "additionalItems" in rule:
        yield f"{_subject(path)} has too many items"
    else:
        for each in rule.get("details", []):
            yield from _details(each, _below(path, each["itemIndex"]))


def _clauses(rule: Document, path: str) -> list[list[str]]:
    clauses = rule.get("clausesNotSatisfied") or rule.get("schemasNotSatisfied", [])
    return [_details(clause, path) for clause in clauses]


def _alternatives(rule: Document, path: str) -> Iterator[str]:
    if "matchingSchemaIndexes" in rule:
        yield f"{_subject(path)} must match only one of the schemas in oneOf"
    elif clauses := _clauses(rule, path):
        yield "either " + ", or ".join(" and ".join(reasons) for reasons in clauses)


def _dependencies(rule: Document, path: str) -> Iterator[str]:
    for each in rule.get("failingDependencies", []):
        cause = _below(path, each["conditionalProperty"])
        for name in each.get("missingProperties", []):
            yield f"{_below(path, name)} is required with {cause}"
        yield from _details(each, path)


def _negated(rule: Document, path: str) -> Iterator[str]:
    """What lies under a negation tells of rules that were met, so it is quoted and not worded."""
    clauses = rule.get("clausesSatisfied", [rule])
    for inner in (clause.get("details") for clause in clauses):
        if type(inner) is dict and "specifiedAs" in inner:
            yield f"{_subject(path)} must not match {brief(inner['specifiedAs'], 2 * _WIDTH)}"


def _leaf(rule: Document, path: str) -> Iterator[str]:
    name, specified = rule.get("operatorName", ""), rule.get("specifiedAs", {})
    if not specified:
        return
    wanted = specified.get(name)
    if name == "$expr":
        specified = specified[name]
    elif name.startswith("$") and name not in specified:  # A query's clause: `{path: condition}`.
        path, specified = next(iter(specified.items()))
        wanted = specified.get(name, specified) if type(specified) is dict else specified
    if name in ("minimum", "maximum") and specified.get(exclusive := f"exclusive{name.title()}"):
        name = exclusive
    if name == "$exists":
        yield f"{path} is required" if wanted else f"{path} is not an allowed field"
    elif name in _DEMANDS:
        demand = _DEMANDS[name].format(_shown(name, wanted))
        yield f"{_subject(path)} must {demand}{_found(rule, path)}"
    else:
        yield f"{_subject(path)} must satisfy {brief(specified, 2 * _WIDTH)}{_found(rule, path)}"


def _shown(name: str, wanted: Any) -> str:
    if name in ("bsonType", "type", "$type"):
        return " or ".join(map(str, wanted if type(wanted) is list else [wanted]))
    return brief(wanted, _WIDTH)


def _found(rule: Document, path: str) -> str:
    """Never what may be a password, since a run's history keeps its error."""
    if rule.get("reason") == "field was missing":
        return ", but is missing"
    for name in ("consideredValue", "consideredValues"):
        if name in rule and not has_credentials(f"{path}: {(shown := brief(rule[name], _WIDTH))}"):
            kind = f" ({rule['consideredType']})" if "consideredType" in rule else ""
            return f", but is {shown}{kind}"
    return ""


def _below(path: str, name: object) -> str:
    return f"{path}.{name}" if path else str(name)


def _subject(path: str) -> str:
    return path or "the document"


_GROUPS: dict[str, Callable[[Document, str], Iterator[str]]] = {
    "$jsonSchema": lambda rule, path: _each(rule.get("schemaRulesNotSatisfied", []), path),
    "required": lambda rule, path: (
        f"{_below(path, name)} is required" for name in rule.get("missingProperties", [])
    ),
    **dict.fromkeys(("properties", "patternProperties"), _properties),
    "additionalProperties": _additional,
    **dict.fromkeys(("items", "additionalItems"), _items),
    "dependencies": _dependencies,
    **dict.fromkeys(
        ("$and", "allOf"), lambda rule, path: (r for each in _clauses(rule, path) for r in each)
    ),
    **dict.fromkeys(("$or", "anyOf", "oneOf"), _alternatives),
    **dict.fromkeys(("$not", "$nor", "not"), _negated),
}
