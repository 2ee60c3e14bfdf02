"""Code for the .NET driver."""

from __future__ import annotations

import base64
import json
import math
from collections.abc import Callable
from datetime import datetime
from typing import Any

from mapfold.core.translate.languages.layout import Bracketed, Notation, elements
from mapfold.core.translate.languages.request import TYPED_OPTIONS, DriverCall, quoted
from mapfold.core.values.types import milliseconds, regex_options, subtype_of, type_name

_USINGS = "using System;\nusing MongoDB.Bson;\nusing MongoDB.Driver;\n\n"


def as_csharp(request: DriverCall) -> str:
    request.require_known(TYPED_OPTIONS, "C#")
    owner = f"client.GetDatabase({quoted(request.database)})" if request.database else "db"
    if request.collection:
        owner += f".GetCollection<BsonDocument>({quoted(request.collection)})"
    if request.verb == "find":
        name, value = "filter", _CSHARP.text(request.subject)
        method, kind = "FindSync", "FindOptions<BsonDocument, BsonDocument>"
    else:
        stages = elements(request.subject, "new BsonDocument[] {", "}")
        name, value = "pipeline", _CSHARP.stacked(stages)
        method, kind = "Aggregate", "AggregateOptions"
    settings = ",".join(f"\n    {_option(*option)}" for option in request.options.items())
    options = f", new {kind} {{{settings}\n}}" * bool(settings)
    call = f"var rows = {owner}.{method}<BsonDocument>({name}{options}).ToList();"
    return f"{_USINGS}var {name} = {value};\n{call}"


def _option(name: str, value: Any) -> str:
    if name == "maxTimeMS":
        return f"MaxTime = TimeSpan.FromMilliseconds({value})"
    return f"{name[0].upper()}{name[1:]} = {_CSHARP.line(value)}"


def _document(document: dict[str, Any]) -> Bracketed:
    if not document:
        return Bracketed("new BsonDocument()", [], "")
    if len(document) == 1:
        [(name, value)] = document.items()
        return Bracketed(f"new BsonDocument({quoted(name)}, ", [("", value, "")], ")")
    items = [(f"{{ {quoted(name)}, ", value, " }") for name, value in document.items()]
    return Bracketed("new BsonDocument {", items, "}", padding=" ")


def _array(values: list[Any]) -> Bracketed:
    return (
        elements(values, "new BsonArray {", "}", " ")
        if values
        else elements([], "new BsonArray(", ")")
    )


def _double(number: float) -> str:
    if math.isinf(number):
        return f"double.{'Positive' if number > 0 else 'Negative'}Infinity"
    return "double.NaN" if math.isnan(number) else repr(number)


def _date(date: Any) -> str:
    if type(date) is not datetime:
        return f"new BsonDateTime({milliseconds(date)}L)"
    parts = ", ".join(map(str, [*date.timetuple()[:6], date.microsecond // 1000]))
    return f"new DateTime({parts}, DateTimeKind.Utc)"


def _binary(data: bytes) -> str:
    decoded = f'Convert.FromBase64String("{base64.b64encode(data).decode()}")'
    return f"new BsonBinaryData({decoded}, (BsonBinarySubType) {subtype_of(data)})"


def _timestamp(stamp: Any) -> str:
    """The driver takes both unsigned halves as signed."""
    time, increment = ((half + 2**31) % 2**32 - 2**31 for half in (stamp.time, stamp.inc))
    return f"new BsonTimestamp({time}, {increment})"


_SCALARS: dict[str, Callable[[Any], str]] = {
    "null": lambda _: "BsonNull.Value",
    "string": quoted,
    "double": _double,
    "long": lambda number: f"{int(number)}L",
    "decimal": lambda number: f'new BsonDecimal128(Decimal128.Parse("{number}"))',
    "objectId": lambda identifier: f'new ObjectId("{identifier}")',
    "date": _date,
    "binData": _binary,
    "regex": lambda regex: (
        f"new BsonRegularExpression({quoted(regex.pattern)}, {quoted(regex_options(regex))})"
    ),
    "timestamp": _timestamp,
    "javascript": lambda code: f"new BsonJavaScript({quoted(code)})",
    "javascriptWithScope": lambda code: (
        f"new BsonJavaScriptWithScope({quoted(code)}, {_CSHARP.line(dict(code.scope))})"
    ),
    "minKey": lambda _: "BsonMinKey.Value",
    "maxKey": lambda _: "BsonMaxKey.Value",
}
_CSHARP: Notation = Notation(
    lambda value: _SCALARS.get(type_name(value), json.dumps)(value), _document, _array, "    "
)
