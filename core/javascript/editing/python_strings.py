"""The strings in a few statements of Python. They are parsed, and never run."""

from __future__ import annotations

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator
from itertools import count
from string import Formatter

from mapfold.core.javascript.editing.quoted_code import HostValue, Piece, QuotedCode

_PERCENT = re.compile(r"%(?:%|(?:\((\w+)\))?[-+ #0]*\d*(?:\.\d+)?[a-zA-Z])")


def python_strings(text: str) -> list[QuotedCode]:
    """Empty unless the text is Python."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Of escapes such as \d, which stay.
            module = ast.parse(textwrap.dedent(text).strip().removesuffix(","))
        return [_statement(each) for each in module.body]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _statement(statement: ast.stmt) -> QuotedCode:
    match statement:
        case ast.Assign([ast.Name(name) | ast.Attribute(attr=name)], value):
            return _code(value, name)
        case ast.AnnAssign(ast.Name(name), value=ast.expr() as value):
            return _code(value, name)
        case ast.Expr(value):
            return _code(value, "")
    raise ValueError


def _code(node: ast.expr, name: str) -> QuotedCode:
    match node:
        case ast.Call(ast.Name("Code") | ast.Attribute(attr="Code"), [code, *others], keywords):
            scope = ", ".join(map(ast.unparse, [*others, *keywords]))
            return QuotedCode(list(_pieces(code)), name, scope)
    return QuotedCode(list(_pieces(node)), name)


def _pieces(node: ast.expr) -> Iterator[Piece]:
    match node:
        case ast.Constant(str(text)):
            yield text
        case ast.JoinedStr(values):
            for value in values:
                yield from _pieces(value)
        case ast.FormattedValue(value) | ast.Call(ast.Name("str"), [value], []):
            yield HostValue(ast.unparse(value))
        case ast.BinOp(left, ast.Add(), right):
            yield from _pieces(left)
            yield from _pieces(right)
        case ast.BinOp(ast.Constant(str(template)), ast.Mod(), values):
            yield from _percent_formatted(template, values)
        case ast.Call(ast.Attribute(ast.Constant(str(template)), "format")):
            yield from _brace_formatted(template, node)
        case ast.Call(ast.Attribute(text, "strip"), []) | ast.Call(
            ast.Name("dedent") | ast.Attribute(attr="dedent"), [text]
        ):
            yield from _pieces(text)
        case _:
            yield HostValue(ast.unparse(node))


def _percent_formatted(template: str, values: ast.expr) -> Iterator[Piece]:
    given = map(ast.unparse, values.elts if isinstance(values, ast.Tuple) else [values])
    done = 0
    for found in _PERCENT.finditer(template):
        yield template[done : found.start()]
        yield "%" if found[0] == "%%" else HostValue(found[1] or next(given, found[0]))
        done = found.end()
    yield template[done:]


def _brace_formatted(template: str, call: ast.Call) -> Iterator[Piece]:
    given = {str(position): ast.unparse(value) for position, value in enumerate(call.args)}
    given |= {str(keyword.arg): ast.unparse(keyword.value) for keyword in call.keywords}
    positions = count()
    for text, field, _, _ in Formatter().parse(template):
        yield text
        if field is not None:
            field = field or str(next(positions))
            yield HostValue(given.get(field, field))
