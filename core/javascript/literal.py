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
from mapfold.core.javascript.constructors import CONSTRUCTORS
from mapfold.core.javascript.nodes import has_holes
from mapfold.core.javascript.syntax import (
    FUNCTION_VALUES,
    STRINGS,
    child,
    code_of,
    descendants,
    line_of,
    parse_any_depth,
    parts,
    text_of,
)
from mapfold.core.values.extended import from_extended
from mapfold.core.values.stored import canonical
from mapfold.core.values.types import INT64, MAX_DEPTH, MAX_DOCUMENT_BYTES, Document, integer

Read = Callable[[Node], Any]
Readers = dict[str, Callable[[Node, Read], Any]]

_SURROGATE = re.compile("[\ud800-\udfff]")


def parse_literal(text: str, readers: Readers | None = None) -> Any:
    """The value that `text` spells. An error has the `line` in its details."""
    if half := _SURROGATE.search(text):
        line = text.count("\n", 0, half.start()) + 1
        raise Error(ErrorCode.FailedToParse, "this holds half a character", {"line": line})
    root = parse_any_depth(f"({text}\n)")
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
    if len(text.encode(errors="replace")) > MAX_DOCUMENT_BYTES:
        raise Error(ErrorCode.BSONObjectTooLarge, "a typed document may take 16 MB", {"line": 1})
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
    except RecursionError:  # A level takes several frames, and the caller may have used many.
        raise Error(
            ErrorCode.FailedToParse, "this is nested too deeply", {"line": line_of(node)}
        ) from None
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
        name = _name(key, read)
        if name in document:
            raise _refusal(pair, f"the field {name} is given twice")
        document[name] = read(child(pair, "value"))
    return document if is_plain else convert(document)


def _name(key: Node, read: Read) -> str:
    """JavaScript would respell a name such as `1.0` or `0x10`, so that needs quotes."""
    if key.type == "property_identifier":
        return _unescaped(text_of(key))
    if key.type == "number" and _PLAIN_NUMBER.fullmatch(text_of(key)):
        return text_of(key)
    if key.type == "number" or type(name := read(key)) is not str:
        raise _refusal(key, f"the name {_quoted(key)} needs quotes")
    return name


def _array(node: Node, read: Read) -> list[Any]:
    if has_holes(node):
        raise _refusal(node, "an array lacks a value")
    return [read(item) for item in parts(node)]


_PLAIN_NUMBER = re.compile(r"0|[1-9]\d{0,14}|(?:0|[1-9]\d{0,8})\.\d{0,5}[1-9]")
_ESCAPE = re.compile(
    r"\\(?:(x\w\w|u\{\w+\}|u\w{4})|([0-3][0-7]{0,2}|[4-7][0-7]?)|(.))", re.DOTALL | re.ASCII
)
_ESCAPES = dict(zip("bfnrtv", "\b\f\n\r\t\v", strict=True)) | dict.fromkeys("\n\u2028\u2029", "")


def _string(node: Node, read: Read) -> str:
    if any(part.type == "template_substitution" for part in node.named_children):
        raise ValueError(node.type)
    return _unescaped(text_of(node)[1:-1].replace("\r\n", "\n").replace("\r", "\n"))


def _unescaped(text: str) -> str:
    # Two escapes may be the halves of one character.
    return _ESCAPE.sub(_character, text).encode("utf-16", "surrogatepass").decode("utf-16")


def _character(escape: re.Match[str]) -> str:
    hexadecimal, octal, other = escape.groups()
    if other:
        return _ESCAPES.get(other, other)
    return chr(int(octal, 8) if octal else int(hexadecimal[1:].strip("{}"), 16))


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
    if arguments and arguments.type != "arguments":  # A tagged template.
        raise ValueError(name)
    return CONSTRUCTORS[name](*map(read, parts(arguments) if arguments else []))


def _joined(node: Node, read: Read) -> str:
    """mongosh prints a text of several lines as a sum, which may be too long to recurse into."""
    pieces = []
    while node.type == "binary_expression" and text_of(child(node, "operator")) == "+":
        pieces.append(child(node, "right"))
        node = child(node, "left")
    if any(piece.type not in STRINGS for piece in (node, *pieces)):
        code = node.parent if pieces and node.parent else node
        raise _refusal(code, f"{_quoted(code)} is code, and only plain values are read here")
    return "".join(map(read, [node, *reversed(pieces)]))


READERS: Readers = {
    "object": object_value,
    "array": _array,
    "parenthesized_expression": lambda node, read: read(parts(node)[0]),
    **dict.fromkeys(STRINGS, _string),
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
