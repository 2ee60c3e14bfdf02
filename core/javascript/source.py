"""The ways in which people write "a function", brought to one form."""

from __future__ import annotations

import hashlib
import re
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.syntax import (
    FUNCTION_VALUES,
    line_of,
    parse,
    parts,
    text_of,
    unwrapped,
)
from mapfold.core.values.types import MAX_DOCUMENT_BYTES

_LONGEST_KEPT = 50_000
_GAP = r"(?:\s|//[^\n]*+|/\*[\s\S]*?\*/)*+"
_BINDING = rf"(?:(?:var|let|const)\s{_GAP})?[\w$]+{_GAP}=(?![=>])"
_START = rf"(?:\({_GAP})*(?:(?:async\s+)?function\b|(?:\([^()]*\)|[\w$]+){_GAP}=>)"
_FUNCTION = re.compile(rf"({_GAP}(?:{_BINDING})?){_GAP}{_START}")
_KEYWORD = r"(?:if|for|while|switch|with|catch)\b"
_METHOD = re.compile(rf"""(?:(?!{_KEYWORD})[\w$]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+(?=\()""")


class SourcePlace(NamedTuple):
    """A line of the script, or of the `file` that it loads."""

    line: int
    file: str = ""

    def __str__(self) -> str:
        return f"{self.file} line {self.line}".lstrip()


def as_expression(text: str) -> str:
    """An expression whose value is the function, with every line where it was.

    `function () {…};`, `var map = function…`, `(function…)`, arrows and shorthand methods mean that
    function. Any other text is a function's body, and one that is an expression is also its result.
    """
    text = _without_shorthand(str(text))
    if (body := as_body(text)) is not None:
        return f"function () {{ {body}\n}}"
    match = _FUNCTION.match(text)
    assert match
    return "\n" * match[1].count("\n") + text[match.end(1) :]


def as_body(text: str) -> str | None:
    """The body of the function that `text` means, or None if it spells out a whole function."""
    root = parse(text := _without_shorthand(text))
    statements = parts(root)
    if _FUNCTION.match(text) and (len(statements) == 1 or root.has_error):
        return None
    if [statement.type for statement in statements] != ["expression_statement"]:
        return text
    gap = re.match(_GAP, text)
    assert gap
    return f"{gap[0]}return {text[gap.end() :]}"


def _without_shorthand(text: str) -> str:
    """`f(x) {…}` as `function (x) {…}`. Like the method, that does not know itself by name."""
    if not (match := _METHOD.match(text)) or _FUNCTION.match(text) or not parse(text).has_error:
        return text
    function = f"function {text[match.end() :]}"
    root = parse(f"({function}\n)")
    is_one = not root.has_error and unwrapped(parts(root)[0]).type == "function_expression"
    return function if is_one else text


def function_node(text: str) -> Node | None:
    """The syntax tree of the function that `text` means, if it is plainly just that."""
    return (_function_node if len(text) <= _LONGEST_KEPT else _function_node.__wrapped__)(str(text))


@lru_cache(maxsize=256)
def _function_node(text: str) -> Node | None:
    root = parse("0, " + as_expression(text))
    if root.has_error or len(parts(root)) != 1:
        return None
    _, *rest = parts(unwrapped(parts(root)[0]))
    return node if len(rest) == 1 and (node := unwrapped(rest[0])).type in FUNCTION_VALUES else None


def check_function(stage: str, text: str) -> None:
    """Refuse text that would run, but silently not as its author meant."""
    if len(text.encode(errors="replace")) > MAX_DOCUMENT_BYTES:
        raise Error(ErrorCode.BSONObjectTooLarge, f"{stage}: a function may take 16 MB at most")
    root = parse(text)
    statements = parts(root)
    if root.has_error:
        return  # QuickJS will say what is wrong.
    if not statements:
        raise failure(stage, 1, "there is no function here yet")
    if len(statements) > 1 and _FUNCTION.match(text_of(statements[-1])):
        reason = "only one function belongs here; put helpers inside it, or in scope"
        raise failure(stage, line_of(statements[0]), reason)
    if len(statements) > 1 and unwrapped(statements[0]).type == "function_expression":
        raise failure(stage, line_of(statements[1]), "this stands outside the function")
    node = function_node(text)
    if stage == "map" and node and node.type == "arrow_function":
        reason = "an arrow function has no `this` to hold the document; write function () {…}"
        raise failure(stage, line_of(node), reason)


def code_digest(*functions: str) -> str:
    """A short text that is the same only for the same functions."""
    return hashlib.sha256(ascii([each.strip() for each in functions]).encode()).hexdigest()[:32]


def failure(stage: str, line: int | None, reason: str) -> Error:
    where = {"stage": stage} | ({"line": line} if line else {})
    message = f"{stage}, line {line}: {reason}" if line else f"{stage}: {reason}"
    return Error(ErrorCode.JSInterpreterFailure, message, {**where, "reason": reason})
