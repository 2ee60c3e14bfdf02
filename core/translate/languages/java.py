"""Code for the synchronous Java driver."""

from __future__ import annotations

import base64
import json
import math
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from mapfold.core.translate.languages.layout import Bracketed, Notation, elements
from mapfold.core.translate.languages.request import TYPED_OPTIONS, DriverCall, quoted
from mapfold.core.values.types import iso_text, milliseconds, regex_options, subtype_of, type_name

_PACKAGES = {
    "com.mongodb.client": "MongoCursor",
    "java.time": "Instant",
    "java.util": "Arrays Base64 Collections Date",
    "java.util.concurrent": "TimeUnit",
    "org.bson": "BsonRegularExpression BsonTimestamp Document",
    "org.bson.types": "Binary Code CodeWithScope Decimal128 MaxKey MinKey ObjectId",
}
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


def as_java(request: DriverCall) -> str:
    request.require_known(TYPED_OPTIONS, "Java")
    owner = f"client.getDatabase({quoted(request.database)})" if request.database else "db"
    owner += f".getCollection({quoted(request.collection)})" * bool(request.collection)
    subject = request.written_subject(_JAVA)
    options = "".join(f"\n    .{_option(name, value)}" for name, value in request.options.items())
    code = f"MongoCursor<Document> cursor = {owner}.{request.verb}({subject}){options}.iterator();"
    used = set(re.findall(r"\w+", _STRING.sub("", code)))
    imports = [
        f"import {package}.{name};\n"
        for package, names in _PACKAGES.items()
        for name in names.split()
        if name in used
    ]
    return "".join(imports) + "\n" + code


def _option(name: str, value: Any) -> str:
    if name == "maxTimeMS":
        return f"maxTime({value}, TimeUnit.MILLISECONDS)"
    return f"{'hintString' if name == 'hint' and type(value) is str else name}({_JAVA.line(value)})"


def _document(document: dict[str, Any]) -> Bracketed:
    if len(document) == 1:
        [(name, value)] = document.items()
        return Bracketed(f"new Document({quoted(name)}, ", [("", value, "")], ")")
    items = [(f".append({quoted(name)}, ", value, ")") for name, value in document.items()]
    return Bracketed("new Document()", items, "", separator="")


def _array(values: list[Any]) -> Bracketed:
    """A lone null would be taken for the array of arguments."""
    return elements(
        values, "Collections.singletonList(" if values == [None] else "Arrays.asList(", ")"
    )


def _double(number: float) -> str:
    if math.isinf(number):
        return f"Double.{'POSITIVE' if number > 0 else 'NEGATIVE'}_INFINITY"
    return "Double.NaN" if math.isnan(number) else repr(number)


def _date(date: Any) -> str:
    if type(date) is datetime:
        return f'Date.from(Instant.parse("{iso_text(date)}"))'
    return f"new Date({milliseconds(date)}L)"


def _binary(data: bytes) -> str:
    encoded = base64.b64encode(data).decode()
    return f'new Binary((byte) {subtype_of(data)}, Base64.getDecoder().decode("{encoded}"))'


_SCALARS: dict[str, Callable[[Any], str]] = {
    "string": quoted,
    "double": _double,
    "long": lambda number: f"{int(number)}L",
    "decimal": lambda number: f'Decimal128.parse("{number}")',
    "objectId": lambda identifier: f'new ObjectId("{identifier}")',
    "date": _date,
    "binData": _binary,
    "regex": lambda regex: (
        f"new BsonRegularExpression({quoted(regex.pattern)}, {quoted(regex_options(regex))})"
    ),
    "timestamp": lambda stamp: f"new BsonTimestamp({stamp.time:#x}, {stamp.inc:#x})",
    "javascript": lambda code: f"new Code({quoted(code)})",
    "javascriptWithScope": lambda code: (
        f"new CodeWithScope({quoted(code)}, {_JAVA.line(dict(code.scope))})"
    ),
    "minKey": lambda _: "new MinKey()",
    "maxKey": lambda _: "new MaxKey()",
}
_JAVA: Notation = Notation(
    lambda value: _SCALARS.get(type_name(value), json.dumps)(value), _document, _array, "    "
)
