"""The keywords about a value as a whole: its type, text, size, and other schemas that it fits."""

from __future__ import annotations

import math
from decimal import Decimal
from fractions import Fraction
from operator import ge, le
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.json_schema.rules import Keyword, Rule, keyword
from mapfold.core.query.operators import OPERATORS, of_type
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import NUMBERS, Document, exact, type_name

_JSON_TYPES = {"boolean": "bool"} | {n: n for n in ("object", "array", "string", "number", "null")}


@keyword("type", "bsonType")
def _type(key: Keyword) -> Rule:
    if key.spec.keys() >= {"type", "bsonType"}:
        raise Error(ErrorCode.FailedToParse, "$jsonSchema: give either type or bsonType, not both")
    names = key.operand if type(key.operand) is list else [key.operand]
    if any(type(name) is not str for name in names):
        raise key.wrong("a type's name, or an array of them", ErrorCode.TypeMismatch)
    if not names or len(set(names)) < len(names):
        raise key.wrong("one or more different types")
    if "integer" in names:
        raise key.wrong('another type, such as bsonType: ["int", "long"]')
    if key.name == "type" and not _JSON_TYPES.keys() >= set(names):
        raise key.wrong(f"among {', '.join(_JSON_TYPES)}", ErrorCode.BadValue)
    test = of_type([_JSON_TYPES[name] for name in names] if key.name == "type" else names)
    rule = key.requiring(test, "type did not match")
    return lambda value: (failure := rule(value)) and failure | {"consideredType": type_name(value)}


@keyword("enum")
def _enum(key: Keyword) -> Rule:
    allowed = set(map(unordered_key, key.typed("an array", list)))
    if not allowed or len(allowed) < len(key.operand):
        raise key.wrong("one or more different values")
    return key.requiring(
        lambda value: unordered_key(value) in allowed, "value was not found in enum"
    )


def unordered_key(value: Any) -> bytes:
    """What is the same for equal values. In a schema, the order of fields does not matter."""
    return sort_key(_in_order(value))


def _in_order(value: Any) -> Any:
    if type(value) is dict:
        return {name: _in_order(value[name]) for name in sorted(value)}
    return list(map(_in_order, value)) if type(value) is list else value


@keyword("pattern", of={str})
def _pattern(key: Keyword) -> Rule:
    return key.requiring(key.search(key.typed("text", str)), "regular expression did not match")


@keyword("minLength", "maxLength", of={str})
def _length(key: Keyword) -> Rule:
    bound, holds = key.count(), ge if key.name == "minLength" else le
    reason = "specified string length was not satisfied"
    return key.requiring(lambda text: holds(len(text), bound), reason)


@keyword("minimum", "maximum", of=NUMBERS)
def _bound(key: Keyword) -> Rule:
    bound, modifier = key.typed("a number", *NUMBERS), f"exclusive{key.name.title()}"
    if type(is_exclusive := key.spec.get(modifier, False)) is not bool:
        raise Error(ErrorCode.TypeMismatch, f"$jsonSchema: {modifier} must be true or false")
    operator = ("$gt" if key.name == "minimum" else "$lt") + ("" if is_exclusive else "e")
    rule = key.requiring(OPERATORS[operator](bound), "comparison failed")
    specified = {"specifiedAs": {key.name: bound} | ({modifier: True} if is_exclusive else {})}
    return lambda value: (failure := rule(value)) and failure | specified


@keyword("multipleOf", of=NUMBERS)
def _multiple(key: Keyword) -> Rule:
    divisor = _fraction(key.typed("a number", *NUMBERS))
    if divisor is None or divisor <= 0:
        raise key.wrong("a number above 0")
    return key.requiring(
        lambda value: (number := _fraction(value)) is not None and not number % divisor,
        "considered value is not a multiple of the specified value",
    )


def _fraction(value: Any) -> Fraction | None:
    """A double counts with 15 digits, so that 0.3 is a multiple of 0.1."""
    if type(value) is float:
        return Fraction(f"{value:.15g}") if math.isfinite(value) else None
    number = Decimal(exact(value))
    return Fraction(number) if number.is_finite() else None


@keyword("allOf", "anyOf", "oneOf")
def _combination(key: Keyword) -> Rule:
    if not (schemas := list(map(key.schema, key.typed("an array", list)))):
        raise key.wrong("one or more schemas", ErrorCode.BadValue)

    def rule(value: Any) -> Document | None:
        failures = [each.failures(value) for each in schemas]
        matching = [index for index, details in enumerate(failures) if not details]
        if key.name == "oneOf" and len(matching) > 1:
            return {"reason": "more than one subschema matched", "matchingSchemaIndexes": matching}
        if len(matching) >= (len(schemas) if key.name == "allOf" else 1):
            return None
        unmet = [
            {"index": index, **schemas[index].labels, "details": details}
            for index, details in enumerate(failures)
            if details
        ]
        return {"schemasNotSatisfied": unmet}

    return rule


@keyword("not")
def _not(key: Keyword) -> Rule:
    schema = key.schema(key.operand)
    return lambda value: None if schema.failures(value) else {"reason": "child expression matched"}
