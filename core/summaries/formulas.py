"""A formula such as `qty * price`, as an aggregation expression and as JavaScript."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Callable
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.summaries.expressions import has_type, is_comparable, when, working_field
from mapfold.core.wording import shortened

LONGEST_FORMULA = 300

_DAY_MS = 86_400_000
_NAME = r"[^\W\d]\w*(?:\.\w+)*"
_TOKEN = re.compile(
    rf"\[(?P<quoted>[^\]]+)\]|(?P<number>\d*\.?\d+(?:e[-+]?\d+)?)|(?P<name>{_NAME})(?P<call> *\()?"
)
_SIGNS = str.maketrans({"×": "*", "÷": "/", "#": "?"})  # Python takes # for a comment.
_ARITHMETIC = {ast.Add: ("$add", "+"), ast.Sub: ("$subtract", "-"), ast.Mult: ("$multiply", "*")}
_COMPARISONS = {
    ast.Gt: ("$gt", ">"),
    ast.GtE: ("$gte", ">="),
    ast.Lt: ("$lt", "<"),
    ast.LtE: ("$lte", "<="),
    ast.Eq: ("$eq", "==="),
    ast.NotEq: ("$ne", "!=="),
}
_ADVICE = "Use fields, numbers, + - * /, comparisons, abs(x), size(array) and days(from, to)"

_Both = tuple[Any, str]  # An expression, and the same in JavaScript.


def quoted(path: str) -> str:
    """A path as a formula spells it."""
    return path if re.fullmatch(_NAME, path) else f"[{path}]"


def with_last_names(formula: str) -> str:
    """`price * 1.2` for `item.price * 1.2`."""
    return re.sub(_NAME, lambda path: path[0].rpartition(".")[2], formula)


class Formula:
    """A formula's `fields`, each with the type that it needs: number, date or array.

    Its `expression` is null, and its `code` NaN, where a field has another type or a divisor is
    zero. `access` gives the JavaScript for a path and its type. Raises `Error` for a bad formula.
    """

    def __init__(self, text: str, access: Callable[[str, str], str] = lambda *_: "") -> None:
        self.fields: list[tuple[str, str]] = []
        self._paths: list[str] = []
        self._access = access
        if len(text) > LONGEST_FORMULA:
            raise Error(ErrorCode.BadValue, f"A formula may have {LONGEST_FORMULA} characters.")
        source = _TOKEN.sub(self._token, text).translate(_SIGNS)
        try:
            value, self.code = self._term(ast.parse(source.strip(), mode="eval").body)
        except (SyntaxError, ValueError):
            message = f"“{shortened(text, 60)}” is neither a field nor a formula. {_ADVICE}."
            raise Error(ErrorCode.FailedToParse, message) from None
        tests = [has_type(f"${path}", kind) for path, kind in self.fields if kind != "array"]
        self.expression = (
            when({"$and": tests} if tests[1:] else tests[0], value) if tests else value
        )

    def _token(self, token: re.Match[str]) -> str:
        if token["number"]:
            return f" {float(token['number'])!r} ".replace("inf", "?")
        if token["call"]:
            return f" {token['name'].lower()}("
        self._paths.append(token["quoted"] or token["name"])
        return f" field{len(self._paths) - 1} "

    def _field(self, node: ast.expr, kind: str) -> _Both:
        if not isinstance(node, ast.Name):
            raise ValueError(node)
        path = self._paths[int(node.id.removeprefix("field"))]
        if path.startswith("$"):
            raise ValueError(path)
        if (path, kind) not in self.fields:
            self.fields.append((path, kind))
        stored = working_field(path, "size") if kind == "array" else path
        return f"${stored}", self._access(path, kind)

    def _operand(self, node: ast.expr) -> _Both:
        value, code = self._term(node)
        return value, f"({code})" if isinstance(node, ast.BinOp | ast.UnaryOp) else code

    def _term(self, node: ast.expr) -> _Both:
        match node:
            case ast.Name():
                return self._field(node, "number")
            case ast.Constant(float(number)) if math.isfinite(number):
                plain = int(number) if number.is_integer() and number < 2**31 else number
                return {"$literal": plain}, repr(plain)
            case ast.UnaryOp(ast.USub(), operand):
                value, code = self._operand(operand)
                return {"$subtract": [0, value]}, f"-{code}"
            case ast.BinOp(left, ast.Div(), right):
                (a, a_code), (b, b_code) = self._operand(left), self._operand(right)
                divisor = {"$let": {"vars": {"x": b}, "in": when({"$eq": ["$$x", 0]}, None, "$$x")}}
                return {"$divide": [a, divisor]}, f"{a_code} / ({b_code} || NaN)"
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                (a, a_code), (b, b_code) = self._operand(left), self._operand(right)
                operator, symbol = _ARITHMETIC[type(sign)]
                return {operator: [a, b]}, f"{a_code} {symbol} {b_code}"
            case ast.Compare(left, [sign], [right]) if type(sign) in _COMPARISONS:
                (a, a_code), (b, b_code) = self._term(left), self._term(right)
                operator, symbol = _COMPARISONS[type(sign)]
                # Subtracting takes 0.1 for the decimal 0.1, but makes NaN of equal infinities.
                gap = when({"$eq": ["$$a", "$$b"]}, 0, {"$subtract": ["$$a", "$$b"]})
                both = {"$and": [is_comparable("$$a"), is_comparable("$$b")]}
                truth = when(both, when({operator: [gap, 0]}, 1, 0))
                test = f"((a, b) => (isNaN(a) || isNaN(b) ? NaN : Number(a {symbol} b)))"
                return {
                    "$let": {"vars": {"a": a, "b": b}, "in": truth}
                }, f"{test}({a_code}, {b_code})"
            case ast.Call(ast.Name("abs"), [operand], []):
                value, code = self._term(operand)
                return {"$abs": value}, f"Math.abs({code})"
            case ast.Call(ast.Name("size"), [array], []):
                value, code = self._field(array, "array")
                return value, f"[].concat({code} ?? []).length"
            case ast.Call(ast.Name("days"), [start, end], []):
                dates = self._field(end, "date"), self._field(start, "date")
                times = " - ".join(f"({code} instanceof Date ? {code} : NaN)" for _, code in dates)
                gap = {"$subtract": [value for value, _ in dates]}
                return {"$divide": [gap, _DAY_MS]}, f"(({times}) / {_DAY_MS})"
        raise ValueError(node)
