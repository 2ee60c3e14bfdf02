"""Operators on documents, and on the sizes of values."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bson

from mapfold.core.errors import Error
from mapfold.core.query.expressions.compiled import Expression, applied, constant
from mapfold.core.query.expressions.operands import (
    array,
    as_document,
    is_null,
    text,
    without_nulls,
    wrong,
)
from mapfold.core.query.expressions.table import Form, Scope, operator, positional
from mapfold.core.values.types import MISSING, Document

_GET = Form(3041701, 3041701, {"field": 3041702, "input": 3041703})
_SET = Form(4161100, 4161101, {"field": 4161102, "input": 4161109, "value": 4161103})
_UNSET = Form(4161100, 4161101, {"field": 4161102, "input": 4161109})


def merged_documents(values: Iterable[Any], code: int) -> Document:
    merged: Document = {}
    for value in without_nulls(values):
        merged |= as_document(value, code, "$mergeObjects")
    return merged


@positional("$mergeObjects")
def _merged(*values: Any) -> Document:
    is_array = len(values) == 1 and type(values[0]) is list
    return merged_documents(values[0] if is_array else values, 40400)


@positional("$objectToArray")
def _to_pairs(value: Any) -> list[Document] | None:
    if is_null(value):
        return None
    fields = as_document(value, 40390, "$objectToArray")
    return [{"k": name, "v": item} for name, item in fields.items()]


@positional("$arrayToObject")
def _from_pairs(pairs: Any) -> Document | None:
    if is_null(pairs):
        return None
    if not array(pairs, 40386, "$arrayToObject"):
        return {}
    if type(pairs[0]) not in (list, dict):
        raise wrong(40398, "$arrayToObject", "[name, value] or {k, v} pairs", pairs[0])
    return dict(map(_listed_pair if type(pairs[0]) is list else _named_pair, pairs))


def _listed_pair(pair: Any) -> tuple[str, Any]:
    if len(array(pair, 40396, "$arrayToObject")) != 2:
        raise wrong(40397, "$arrayToObject", "[name, value] pairs", pair)
    return _name(text(pair[0], 40395, "$arrayToObject"), 4940400), pair[1]


def _named_pair(pair: Any) -> tuple[str, Any]:
    if as_document(pair, 40391, "$arrayToObject").keys() != {"k", "v"}:
        raise wrong(40393 if len(pair) == 2 else 40392, "$arrayToObject", "{k, v} pairs", pair)
    return _name(text(pair["k"], 40394, "$arrayToObject"), 4940401), pair["v"]


def _name(name: str, code: int) -> str:
    if "\0" in name:
        raise Error(code, "a field's name cannot hold a NUL character")
    return name


@operator("$getField")
def _get(spec: Any, scope: Scope) -> Expression:
    if type(spec) is not dict or next(iter(spec), "").startswith("$"):
        spec = {"field": spec, "input": "$$CURRENT"}
    _GET.checked("$getField", spec)

    def field(name: Any, value: Any) -> Any:
        text(name, 3041704, "$getField")
        if type(value) is dict:
            return value.get(name, MISSING)
        return None if value is None else MISSING

    return applied(field, scope.parse(spec["field"]), scope.parse(spec["input"]))


def _setting(name: str, form: Form) -> None:
    @operator(name)
    def build(spec: Any, scope: Scope) -> Expression:
        given = form.checked(name, spec)["field"]
        if not (field := scope.parse(given)).is_constant:
            raise wrong(4161108 if type(given) is str else 4161106, name, "a fixed name", given)
        key = _name(text(field.value, 4161107, name), 9534700)

        def changed(document: Any, value: Any) -> Document | None:
            if is_null(document):
                return None
            result = as_document(document, 4161105, name) | {key: value}
            if value is MISSING:
                del result[key]
            return result

        value = scope.parse(spec["value"]) if "value" in spec else constant(MISSING)
        return applied(changed, scope.parse(spec["input"]), value)


_setting("$setField", _SET)
_setting("$unsetField", _UNSET)


@positional("$bsonSize")
def _bson_size(value: Any) -> int | None:
    return None if is_null(value) else len(bson.encode(as_document(value, 31393, "$bsonSize")))


@positional("$binarySize")
def _binary_size(value: Any) -> int | None:
    if is_null(value):
        return None
    return len(value if isinstance(value, bytes) else text(value, 51276, "$binarySize").encode())
