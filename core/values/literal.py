"""Values typed as in the mongo shell: `{at: {$gt: ISODate("2025-01-01")}, url: /^http/}`.

The text is read, never run. So a 19-digit integer keeps its digits, and `3.0` stays a double.
"""

from __future__ import annotations

import base64
import math
import re
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import DecimalException
from typing import Any

from bson import Binary, Code, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, Timestamp
from bson.errors import BSONError
from tree_sitter import Node

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.extended import from_extended
from mapfold.core.values.stored import canonical
from mapfold.core.values.syntax import (
    FUNCTION_VALUES,
    child,
    code_of,
    descendants,
    line_of,
    parse,
    parts,
    text_of,
)
from mapfold.core.values.types import (
    INT32,
    INT64,
    MAX_DEPTH,
    Document,
    binary,
    date_at,
    integer,
    milliseconds,
    whole,
)


def parse_literal(text: str) -> Any:
    """The value that `text` spells. An error has the `line` in its details."""
    root = parse(f"({text}\n)")
    if root.has_error:
        broken = [node for node in descendants(root) if node.is_error or node.is_missing] or [root]
        line = min(line_of(broken[-1]), text.count("\n") + 1)
        reason = "check its brackets, quotes and commas"
        raise Error(ErrorCode.FailedToParse, f"this cannot be read: {reason}", {"line": line})
    first, *rest = parts(root)
    if rest:
        raise _refusal(rest[0], "only one value is expected")
    return canonical(literal_value(parts(first)[0]))


def parse_document(text: str) -> Document:
    """A document, whose outer braces may be left out. No text is the empty document."""
    value = parse_literal(text if re.match(r"\s*[{\[/]", text) else f"{{{text}\n}}")
    if type(value) is not dict:
        raise Error(
            ErrorCode.FailedToParse, "a document is expected, as in {field: 1}", {"line": 1}
        )
    return value


def literal_value(node: Node, depth: int = 2 * MAX_DEPTH) -> Any:
    """The value of an expression in a syntax tree, if it is a literal."""
    if not depth:
        raise _refusal(node, "this is nested too deeply")
    if node.type not in _READERS:
        raise _refusal(node, f"{_quoted(node)} is code, and only plain values are read here")
    try:
        return _READERS[node.type](node, lambda part: literal_value(part, depth - 1))
    except (BSONError, DecimalException, OverflowError, TypeError, ValueError):
        raise _refusal(node, f"{_quoted(node)} is not a valid value") from None


_Read = Callable[[Node], Any]


def _refusal(node: Node, reason: str) -> Error:
    return Error(ErrorCode.FailedToParse, reason, {"line": line_of(node)})


def _quoted(node: Node) -> str:
    text = " ".join(text_of(node).split())
    return text if len(text) <= 60 else text[:59] + "…"


def _object(node: Node, read: _Read) -> Any:
    """A name in brackets, as in `{["$date"]: 0}`, is a plain name and not Extended JSON."""
    document: Document = {}
    is_plain = False
    for pair in parts(node):
        if pair.type != "pair":
            raise _refusal(pair, f"{_quoted(pair)} needs a colon and a value")
        key = child(pair, "key")
        if key.type == "computed_property_name":
            key, is_plain = parts(key)[0], True
        name = text_of(key) if key.type in ("property_identifier", "number") else str(read(key))
        if name in document:
            raise _refusal(pair, f"the field {name} is given twice")
        document[name] = read(child(pair, "value"))
    return document if is_plain else from_extended(document)


_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0", "\n": ""}


def _string(node: Node, read: _Read) -> str:
    pieces = []
    for part in node.named_children:
        text = text_of(part)
        if part.type == "template_substitution":
            raise ValueError(text)
        if part.type != "escape_sequence":
            pieces.append(text)
        elif text[1] in "xu":
            pieces.append(chr(int(text[2:].strip("{}"), 16)))
        else:
            pieces.append(_ESCAPES.get(text[1:], text[1:]))
    # Two escapes may be the halves of one character.
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16")


def _number(text: str) -> int | float:
    if not re.fullmatch(r"-?(\d[\d_]*|0[xob]\w+)", text, re.IGNORECASE):
        return float(text)
    number = int(text, 0)
    return integer(number) if number in INT64 else float(number)


def _signed(node: Node, read: _Read) -> Any:
    sign, operand = text_of(child(node, "operator")), child(node, "argument")
    if sign not in ("+", "-") or (operand.type != "number" and text_of(operand) != "Infinity"):
        raise ValueError(sign)
    return _number(sign.strip("+") + text_of(operand))


_CONSTANTS = {"NaN": math.nan, "Infinity": math.inf, "MinKey": MinKey(), "MaxKey": MaxKey()}


def _constant(node: Node, read: _Read) -> Any:
    if (name := text_of(node)) not in _CONSTANTS:
        raise _refusal(node, f'{name} is not a value; text needs quotes, as in "{name}"')
    return _CONSTANTS[name]


def _call(node: Node, read: _Read) -> Any:
    name = text_of(node.child_by_field_name("function") or child(node, "constructor"))
    if name not in _CONSTRUCTORS:
        raise _refusal(node, f"{name}(…) is code, and only plain values are read here")
    arguments = node.child_by_field_name("arguments")
    return _CONSTRUCTORS[name](*map(read, parts(arguments) if arguments else []))


def _integer_in(bounds: range, value: Any) -> int:
    number = int(value) if isinstance(value, str) else whole(value)
    if number is None or number not in bounds:
        raise ValueError(value)
    return number


def _date(*fields: Any) -> Any:
    match fields:
        case ():
            moment = datetime.now(UTC)
        case (str(text),):
            moment = datetime.fromisoformat(text)
        case (count,):
            return date_at(_integer_in(INT64, count))
        case _:
            full: list[Any] = [*fields, *_NEW_YEAR[len(fields) :]]
            year, month, day, hour, minute, second, milli = full
            moment = datetime(year, month + 1, day, hour, minute, second, milli * 1000)
    return date_at(milliseconds(moment))


_NEW_YEAR = [1970, 0, 1, 0, 0, 0, 0]


def _timestamp(time: Any, increment: int = 0) -> Timestamp:
    if isinstance(time, dict):
        return _timestamp(time.get("t"), time.get("i", 0))
    return Timestamp(int(time), int(increment))


def _regex(pattern: str, options: str = "") -> Regex[str]:
    if set(options) - set("gilmsux"):
        raise ValueError(options)
    return Regex(pattern, options)


def _base64(text: str, subtype: int = 0) -> bytes:
    return binary(base64.b64decode(text, validate=True), subtype)


_CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    "ObjectId": ObjectId,
    **dict.fromkeys(("ISODate", "Date"), _date),
    **dict.fromkeys(("NumberInt", "Int32"), lambda value: _integer_in(INT32, value)),
    **dict.fromkeys(("NumberLong", "Long"), lambda value: Int64(_integer_in(INT64, value))),
    **dict.fromkeys(("NumberDecimal", "Decimal128"), lambda value: Decimal128(str(value))),
    "Double": float,
    "BinData": lambda subtype, text: _base64(text, subtype),
    "Binary.createFromBase64": _base64,
    "HexData": lambda subtype, digits: binary(bytes.fromhex(digits), subtype),
    "MD5": lambda digits: Binary(bytes.fromhex(digits), 5),
    "UUID": lambda text: Binary.from_uuid(uuid.UUID(str(text))),
    "Timestamp": _timestamp,
    "RegExp": _regex,
    "Code": Code,
    "DBRef": lambda *fields: dict(zip(("$ref", "$id", "$db")[: len(fields)], fields, strict=True)),
    "MinKey": MinKey,
    "MaxKey": MaxKey,
}

_READERS: dict[str, Callable[[Node, _Read], Any]] = {
    "object": _object,
    "array": lambda node, read: [read(item) for item in parts(node)],
    "parenthesized_expression": lambda node, read: read(parts(node)[0]),
    **dict.fromkeys(("string", "template_string"), _string),
    "number": lambda node, read: _number(text_of(node)),
    "unary_expression": _signed,
    "true": lambda node, read: True,
    "false": lambda node, read: False,
    **dict.fromkeys(("null", "undefined"), lambda node, read: None),
    "identifier": _constant,
    "regex": lambda node, read: _regex(
        text_of(child(node, "pattern")), text_of(node.child_by_field_name("flags"))
    ),
    **dict.fromkeys(("call_expression", "new_expression"), _call),
    **dict.fromkeys(FUNCTION_VALUES, lambda node, read: Code(code_of(node))),
}
