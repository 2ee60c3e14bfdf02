"""A query's tests of one array element, as a JavaScript condition."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, Protocol

from bson import ObjectId, Regex

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.builders.comparisons import is_test
from mapfold.core.javascript.notation import shell_text
from mapfold.core.values.numbers import is_finite
from mapfold.core.values.types import Document, is_number

_SIGNS = {"$eq": "===", "$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<="}
_OPPOSITES = {"$ne": "$eq", "$nin": "$in"}
_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL}
# Escapes and groups that JavaScript lacks, or reads otherwise than a query does.
_FOREIGN = re.compile(r"\\[^\WbBdDsSwWnrt1-9]|\(\?[^:=!<]|\[:|[*+?}]\+")


class Reach(Protocol):
    def __call__(self, path: str, ask: Callable[[str], str], *, whole: bool = False) -> str:
        """The code that asks something of any value at a path: an array's elements, or it whole."""


def predicate(query: Document, reach: Reach, is_exact: Callable[[str], bool]) -> str:
    """`is_exact` tells whether a path may hold numbers that a double would round."""

    def field(path: str, test: Any) -> str:
        if type(test) is Regex:
            return reach(path, lambda value: _matches(value, test))
        if not is_test(test):
            return operator(path, "$eq", test)
        if "$regex" in test:
            rest = {name: each for name, each in test.items() if name not in ("$regex", "$options")}
            given = test["$regex"]
            pattern = given if type(given) is Regex else Regex(given)
            pattern = Regex(pattern.pattern, test.get("$options", pattern.flags))
            return _joined("&&", [field(path, pattern), *([field(path, rest)] if rest else [])])
        return _joined("&&", [operator(path, name, operand) for name, operand in test.items()])

    def operator(path: str, name: str, operand: Any) -> str:
        if name in _SIGNS:
            return reach(path, lambda value: _compared(value, name, operand, is_exact(path)))
        if name in _OPPOSITES:
            return f"!({operator(path, _OPPOSITES[name], operand)})"
        if name == "$not":
            return f"!({field(path, operand)})"
        if name == "$in" and type(operand) is list:
            return _joined("||", [field(path, each) for each in operand] or ["false"])
        if name == "$exists":
            exists = reach(path, lambda value: f"{value} !== undefined", whole=True)
            return exists if operand else f"!({exists})"
        if name == "$type" and operand in ("null", 10):
            return reach(path, lambda value: f"{value} === null")
        raise _unwritable(name)

    def clause(name: str, test: Any) -> str:
        if not name.startswith("$"):
            return field(name, test)
        branches = [predicate(branch, reach, is_exact) for branch in test]
        code = _joined("&&" if name == "$and" else "||", branches)
        return f"!({code})" if name == "$nor" else code

    return _joined("&&", [clause(name, test) for name, test in query.items()] or ["true"])


def _joined(sign: str, parts: list[str]) -> str:
    other = "||" if sign == "&&" else "&&"
    if len(parts) == 1:
        return parts[0]
    return f" {sign} ".join(f"({part})" if other in part else part for part in parts)


def _compared(value: str, name: str, operand: Any, is_exact: bool) -> str:
    """As in a query, values of different kinds never compare."""
    sign = _SIGNS[name]
    if operand is None:
        return f"({value} ?? null) === null" if "=" in sign else "false"
    if type(operand) in (str, bool):
        kind = "string" if type(operand) is str else "boolean"
        code = f"{value} {sign} {json.dumps(operand, ensure_ascii=False)}"
        return code if name == "$eq" else f'typeof {value} === "{kind}" && {code}'
    if is_number(operand) and is_finite(operand):
        if is_exact or type(operand) not in (int, float):
            return f'compareExactly({value}, NumberDecimal("{_digits(operand)}")) {sign} 0'
        return f"asNumber({value}) {sign} {operand!r}"
    if isinstance(operand, datetime):
        return (
            f"{value} instanceof Date && {value}.getTime() {sign} {shell_text(operand)}.getTime()"
        )
    if type(operand) is ObjectId:
        return f'{value} instanceof ObjectId && {value}.str {sign} "{operand}"'
    raise _unwritable(shell_text(operand))


def _digits(number: Any) -> str:
    return str(int(number) if isinstance(number, int) else number)


def _matches(value: str, regex: Regex[str]) -> str:
    flags = "".join(letter for letter, flag in _FLAGS.items() if regex.flags & flag)
    if regex.flags & re.VERBOSE or _FOREIGN.search(regex.pattern.replace("\\\\", "")):
        raise _unwritable(shell_text(regex))
    escaped = re.sub(
        r"(\\.)|[/\n\r]", lambda m: m[1] or f"\\x{ord(m[0]):02x}", regex.pattern or "(?:)"
    )
    return f'typeof {value} === "string" && /{escaped}/{flags}.test({value})'


def _unwritable(part: str) -> Error:
    return Error(
        ErrorCode.BadValue,
        f"The query tests an array's elements with {part}, which cannot be written into map.",
    )
