"""Values written as the mongo shell's literals. `literal.parse_literal` reads them back exactly."""

from __future__ import annotations

import base64
import json
import math
import re
import uuid
from collections.abc import Callable
from datetime import datetime
from typing import Any

from bson import Code, DatetimeMS, Regex

from mapfold.core.javascript.syntax import is_function_text
from mapfold.core.values.extended import WRAPPERS
from mapfold.core.values.types import iso_text, regex_options, subtype_of, type_name

_IDENTIFIER = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")
_PLAIN_PATTERN = re.compile(r"(?!\*)(?:[^\\/\[\n\r]|\\[^\n\r]|\[(?:[^\\\]\n\r]|\\[^\n\r])*\])+")
_LINE_WIDTH = 72


def shell_text(value: Any, *, indent: str | None = None, width: int = _LINE_WIDTH) -> str:
    """On one line; or, given the `indent` that it starts at, broken where a line grows long."""
    if type(value) not in (dict, list):
        return _SCALARS[type_name(value)](value)
    inner = None if indent is None else indent + "  "
    if type(value) is list:
        brackets, parts = "[]", [shell_text(item, indent=inner, width=width) for item in value]
    else:
        brackets = "{}"
        parts = [
            f"{field_name(name)}: {shell_text(item, indent=inner, width=width)}"
            for name, item in value.items()
        ]
    line = ", ".join(parts)
    if inner is not None and (len(line) > width or "\n" in line):
        line = ",".join(f"\n{inner}{part}" for part in parts) + f"\n{indent}"
    return brackets[0] + line + brackets[1]


def brief(value: Any, width: int = 120) -> str:
    """A value's text, cut short enough for a message."""
    text = shell_text(value)
    return text if len(text) <= width else text[: width - 1] + "…"


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def field_name(name: str) -> str:
    """As the key of an object literal."""
    if name == "__proto__" or name in WRAPPERS:  # Written plainly, these mean something else.
        return f"[{_string(name)}]"
    return name if _IDENTIFIER.fullmatch(name) else _string(name)


def _double(number: float) -> str:
    return repr(number) if math.isfinite(number) else json.dumps(number)


def _date(date: datetime | DatetimeMS) -> str:
    return (
        f'ISODate("{iso_text(date)}")' if isinstance(date, datetime) else f"new Date({int(date)})"
    )


def _binary(data: bytes) -> str:
    if subtype_of(data) == 4 and len(data) == 16:
        return f'UUID("{uuid.UUID(bytes=bytes(data))}")'
    return f'BinData({subtype_of(data)}, "{base64.b64encode(data).decode()}")'


def _regex(regex: Regex[str]) -> str:
    options = regex_options(regex)
    if regex.pattern.isprintable() and _PLAIN_PATTERN.fullmatch(regex.pattern):
        return f"/{regex.pattern}/{options}"
    return f"RegExp({_string(regex.pattern)}, {_string(options)})"


def _code(code: Code) -> str:
    if code.scope is not None:
        return f"Code({_string(code)}, {shell_text(code.scope)})"
    return str(code) if is_function_text(code) else f"Code({_string(code)})"


_SCALARS: dict[str, Callable[[Any], str]] = {
    "missing": lambda _: "undefined",
    "null": lambda _: "null",
    "bool": json.dumps,
    "int": str,
    "long": lambda number: f'NumberLong("{int(number)}")',
    "double": _double,
    "decimal": lambda number: f'NumberDecimal("{number}")',
    "string": _string,
    "objectId": lambda identifier: f'ObjectId("{identifier}")',
    "date": _date,
    "binData": _binary,
    "regex": _regex,
    "timestamp": lambda stamp: f"Timestamp({stamp.time}, {stamp.inc})",
    "javascript": _code,
    "javascriptWithScope": _code,
    "minKey": lambda _: "MinKey",
    "maxKey": lambda _: "MaxKey",
}
