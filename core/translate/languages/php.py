"""Code for MongoDB's PHP library."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable
from typing import Any

from mapfold.core.translate.languages.layout import Bracketed, Notation
from mapfold.core.translate.languages.request import DriverCall, is_index
from mapfold.core.values.types import INT32, milliseconds, regex_options, subtype_of, type_name

_NEW = "new \\MongoDB\\BSON\\"


def as_php(request: DriverCall) -> str:
    owner = f"$client->selectDatabase({_quoted(request.database)})" if request.database else "$db"
    owner += f"->selectCollection({_quoted(request.collection)})" * bool(request.collection)
    return f"$cursor = {owner}->{request.verb}({request.written_arguments(_PHP)});"


def _quoted(text: str) -> str:
    """In double quotes, PHP would take `$name` for a variable."""
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _document(document: dict[str, Any]) -> Bracketed:
    """An array that is empty, or has the keys 0, 1 and so on, would be sent as a list."""
    is_ambiguous = all(map(is_index, document))
    pairs = [(f"{_quoted(name)} => ", value, "") for name, value in document.items()]
    return Bracketed("(object) [" if is_ambiguous else "[", pairs, "]")


def _long(number: int) -> str:
    """The driver sends an integer as a long only if it is too large for an int."""
    if int(number) in INT32:
        return f"{_NEW}Int64({int(number)})"
    return "PHP_INT_MIN" if number == -(2**63) else str(int(number))


_SCALARS: dict[str, Callable[[Any], str]] = {
    "string": _quoted,
    "double": lambda number: repr(number).replace("inf", "INF").replace("nan", "NAN"),
    "long": _long,
    "decimal": lambda number: f"{_NEW}Decimal128('{number}')",
    "objectId": lambda identifier: f"{_NEW}ObjectId('{identifier}')",
    "date": lambda date: f"{_NEW}UTCDateTime({milliseconds(date)})",
    "binData": lambda data: (
        f"{_NEW}Binary(base64_decode('{base64.b64encode(data).decode()}'), {subtype_of(data)})"
    ),
    "regex": lambda regex: f"{_NEW}Regex({_quoted(regex.pattern)}, '{regex_options(regex)}')",
    "timestamp": lambda stamp: f"{_NEW}Timestamp({stamp.inc}, {stamp.time})",
    "javascript": lambda code: f"{_NEW}Javascript({_quoted(code)})",
    "javascriptWithScope": lambda code: (
        f"{_NEW}Javascript({_quoted(code)}, {_PHP.line(dict(code.scope))})"
    ),
    "minKey": lambda _: f"{_NEW}MinKey()",
    "maxKey": lambda _: f"{_NEW}MaxKey()",
}
_PHP: Notation = Notation(
    lambda value: _SCALARS.get(type_name(value), json.dumps)(value), _document, step="    "
)
