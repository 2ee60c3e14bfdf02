"""Values typed as in the mongo shell: `{at: {$gt: ISODate("2025-01-01")}, url: /^http/}`.

The text is read, never run. So a 19-digit integer keeps its digits, and `3.0` stays a double.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from decimal import DecimalException
from typing import Any

from bson import Code, MaxKey, MinKey
from bson.errors import BSONError
from tree_sitter import Node

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.constructors import CONSTRUCTORS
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
    INT64,
    MAX_DEPTH,
    Document,
    integer,
)

Read = Callable[[Node], Any]
Readers = dict[str, Callable[[Node, Read], Any]]


def parse_literal(text: str, readers: Readers | None = None) -> Any:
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
    return canonical(literal_value(parts(first)[0], readers=readers))


def parse_document(text: str) -> Document:
    """A document, whose outer braces may be left out. No text is the empty document."""
    value = parse_literal(text if re.match(r"\s*[{\[/]", text) else f"{{{text}\n}}")
    if type(value) is not dict:
        raise Error(
            ErrorCode.FailedToParse, "a document is expected, as in {field: 1}", {"line": 1}
        )
    return value


def literal_value(node: Node, depth: int = 2 * MAX_DEPTH, readers: Readers | None = None) -> Any:
    """The value of an expression in a syntax tree, if it is a literal."""
    readers = readers or READERS
    if not depth:
        raise _refusal(node, "this is nested too deeply")
    if node.type not in readers:
        raise _refusal(node, f"{_quoted(node)} is code, and only plain values are read here")
    try:
        return readers[node.type](node, lambda part: literal_value(part, depth - 1, readers))
    except (BSONError, DecimalException, KeyError, OverflowError, TypeError, ValueError):
        raise _refusal(node, f"{_quoted(node)} is not a valid value") from None


def _refusal(node: Node, reason: str) -> Error:
    return Error(ErrorCode.FailedToParse, reason, {"line": line_of(node)})


def _quoted(node: Node) -> str:
    text = " ".join(text_of(node).split())
    return text if len(text) <= 60 else text[:59] + "…"


def object_value(node: Node, read: Read, convert: Callable[[Document], Any] = from_extended) -> Any:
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
    return document if is_plain else convert(document)


_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0", "\n": ""}


def _string(node: Node, read: Read) -> str:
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


def _signed(node: Node, read: Read) -> Any:
    sign, operand = text_of(child(node, "operator")), child(node, "argument")
    if sign not in ("+", "-") or (operand.type != "number" and text_of(operand) != "Infinity"):
        raise ValueError(sign)
    return _number(sign.strip("+") + text_of(operand))


_CONSTANTS = {"NaN": math.nan, "Infinity": math.inf, "MinKey": MinKey(), "MaxKey": MaxKey()}


def _constant(node: Node, read: Read) -> Any:
    if (name := text_of(node)) not in _CONSTANTS:
        raise _refusal(node, f'{name} is not a value; text needs quotes, as in "{name}"')
    return _CONSTANTS[name]


def _call(node: Node, read: Read) -> Any:
    name = text_of(node.child_by_field_name("function") or child(node, "constructor"))
    if name not in CONSTRUCTORS:
        raise _refusal(node, f"{name}(…) is code, and only plain values are read here")
    arguments = node.child_by_field_name("arguments")
    return CONSTRUCTORS[name](*map(read, parts(arguments) if arguments else []))


def _joined(node: Node, read: Read) -> str:
    """mongosh prints a text of several lines as a sum, which may be too long to recurse into."""
    pieces = []
    while node.type == "binary_expression" and text_of(child(node, "operator")) == "+":
        pieces.append(child(node, "right"))
        node = child(node, "left")
    if any(piece.type not in _TEXTS for piece in (node, *pieces)):
        code = node.parent if pieces and node.parent else node
        raise _refusal(code, f"{_quoted(code)} is code, and only plain values are read here")
    return "".join(map(read, [node, *reversed(pieces)]))


_TEXTS = ("string", "template_string")
READERS: Readers = {
    "object": object_value,
    "array": lambda node, read: [read(item) for item in parts(node)],
    "parenthesized_expression": lambda node, read: read(parts(node)[0]),
    **dict.fromkeys(_TEXTS, _string),
    "binary_expression": _joined,
    "number": lambda node, read: _number(text_of(node)),
    "unary_expression": _signed,
    "true": lambda node, read: True,
    "false": lambda node, read: False,
    **dict.fromkeys(("null", "undefined"), lambda node, read: None),
    "identifier": _constant,
    "regex": lambda node, read: CONSTRUCTORS["RegExp"](
        text_of(child(node, "pattern")), text_of(node.child_by_field_name("flags"))
    ),
    **dict.fromkeys(("call_expression", "new_expression"), _call),
    **dict.fromkeys(FUNCTION_VALUES, lambda node, read: Code(code_of(node))),
}
