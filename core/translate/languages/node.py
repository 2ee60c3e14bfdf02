"""Code for the Node.js driver."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable
from typing import Any

from mapfold.core.javascript.notation import shell_text
from mapfold.core.translate.languages.layout import Bracketed, Notation, pairs
from mapfold.core.translate.languages.request import DriverCall, is_index, quoted
from mapfold.core.values.types import regex_options, subtype_of, type_name

_SCALARS: dict[str, Callable[[Any], str]] = {
    "string": quoted,
    # The driver would send a whole number as an integer.
    "double": lambda number: (
        f"new Double({number!r})" if number.is_integer() else json.dumps(number)
    ),
    "long": lambda number: f'Long.fromString("{int(number)}")',
    "decimal": lambda number: f'Decimal128.fromString("{number}")',
    "objectId": lambda identifier: f'new ObjectId("{identifier}")',
    "date": lambda date: shell_text(date).replace("ISODate", "new Date"),
    "binData": lambda data: (
        f'Binary.createFromBase64("{base64.b64encode(data).decode()}", {subtype_of(data)})'
    ),
    "regex": lambda regex: (
        f"new BSONRegExp({quoted(regex.pattern)}, {quoted(regex_options(regex))})"
    ),
    "timestamp": lambda stamp: f"new Timestamp({{t: {stamp.time}, i: {stamp.inc}}})",
    "javascript": lambda code: f"new Code({quoted(code)})",
    "minKey": lambda _: "new MinKey()",
    "maxKey": lambda _: "new MaxKey()",
}


def as_node(request: DriverCall) -> str:
    classes: set[str] = set()

    def scalar(value: Any) -> str:
        if (kind := type_name(value)) == "javascriptWithScope":
            code = f"new Code({quoted(value)}, {notation.line(dict(value.scope))})"
        else:
            code = _SCALARS.get(kind, json.dumps)(value)
        classes.update(re.findall(r"^(?:new )?(?!Date)([A-Z]\w+)[.(]", code))
        return code

    notation = Notation(scalar, _document)
    arguments = request.written_arguments(notation)
    owner = f"client.db({quoted(request.database)})" if request.database else "db"
    owner += f".collection({quoted(request.collection)})" * bool(request.collection)
    call = f"const rows = await {owner}.{request.verb}({arguments}).toArray();"
    return (
        f'const {{{", ".join(sorted(classes))}}} = require("mongodb");\n\n' * bool(classes) + call
    )


def _document(document: dict[str, Any]) -> Bracketed:
    """An object would put a name such as "2" first, so that takes a map."""
    if len(document) > 1 and any(map(is_index, document)):
        entries = [(f"[{quoted(name)}, ", value, "]") for name, value in document.items()]
        return Bracketed("new Map([", entries, "])")
    return pairs(_name, document)


def _name(name: str) -> str:
    if name == "__proto__":
        return '["__proto__"]'
    return name if re.fullmatch(r"[A-Za-z_$][A-Za-z0-9_$]*", name) else quoted(name)
