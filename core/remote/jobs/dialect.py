"""A job's JavaScript, rewritten so that a server runs it as mapfold would.

A server takes text that does not start with `function` for a function's body, so it would make an
arrow or `var map = function…` and never call it. Every line stays where its author put it.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from bson import Code

from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.source import as_expression, function_node
from mapfold.core.javascript.syntax import code_of, parse, parts
from mapfold.core.values.paths import values_within
from mapfold.core.values.types import Document

_EXTREME = re.compile(r"\bArray\W+(?:max|min)\b")
_EXTREMES = "".join(
    f"if (!Array.{name}) Array.{name} = values => values.length"
    f" ? values.reduce((best, value) => value {beats} best ? value : best) : null; "
    for name, beats in (("max", ">"), ("min", "<"))
)
_SKIP_SINGLE = "if (arguments[1].length === 1) return arguments[1][0]; "
# A server loads `system.js` after `scope`, so only the job's own code can replace an entry.
_OVERRIDES = "__mapfoldOverrides"
_OVERRIDE = (
    f"if ({_OVERRIDES}) {{ Object.assign((function () {{ return this; }})(), {_OVERRIDES});"
    f" {_OVERRIDES} = null; }} "
)
_CONNECTIVES = ("$and", "$or", "$nor")


def server_functions(functions: Functions, stored: Document) -> Document:
    """The command's `map`, `reduce`, `finalize` and `scope`. `stored` is what `system.js` holds."""
    variables = functions.variables
    overrides = {name: value for name, value in stored.items() if _is_misread(value)}
    overrides |= {name: value for name, value in variables.items() if name in stored}
    scope = variables | ({_OVERRIDES: overrides} if overrides else {})
    fields: Document = {}
    for stage, text in functions.sources.items():
        uses_extremes = any(map(_EXTREME.search, [text, *_codes(stored | variables)]))
        opening = (_OVERRIDE if overrides else "") + (_EXTREMES if uses_extremes else "")
        opening += _SKIP_SINGLE if stage == "reduce" and functions.skip_single_values else ""
        fields[stage] = _function(text, stage, opening)
    return fields | ({"scope": _scope(scope)} if scope else {})


def _is_misread(value: Any) -> bool:
    return any(not code.startswith("function") and function_node(code) for code in _codes(value))


def find_query(query: Document) -> Document:
    """With each `$where` in the form that a server calls."""
    return _rewritten(query, lambda text: {"$where": _function(text, "$where")})


def pipeline_query(query: Document) -> Document:
    """`$where`, which a server's pipelines and `mapReduce` refuse, becomes a `$function`."""

    def condition(text: str) -> Document:
        call = f"{_callee(text)}.call(obj)"
        body = f"function {_label('$where')}(obj) {{ return !!{call}; }}"
        return {"$expr": {"$function": {"body": body, "args": ["$$ROOT"], "lang": "js"}}}

    return _rewritten(query, condition)


def _rewritten(query: Document, condition: Callable[[str], Document]) -> Document:
    rest = dict(query)
    for name in _CONNECTIVES:
        if type(branches := query.get(name)) is list:
            rest[name] = [_rewritten(b, condition) if type(b) is dict else b for b in branches]
    if not isinstance(query.get("$where"), str):
        return rest
    where = condition(str(rest.pop("$where")))
    return {"$and": [rest, where]}


def _function(text: str, stage: str, opening: str = "") -> Code:
    expression = _expression(text)
    code = expression.lstrip("\n")
    node = function_node(text)
    if node and node.type == "function_expression" and code.startswith("function") and not opening:
        above = expression.removesuffix(code)
        return Code(f"function {_label(stage)}{above}{code.removeprefix('function')}")
    call = f"{_callee(text)}.apply(this, arguments)"
    return Code(f"function {_label(stage)}() {{ {opening}return {call}; }}")


def _callee(text: str) -> str:
    """Inside a wrapper. Code that makes a function runs once, so that its closure keeps state."""
    made = f"({_expression(text)}\n)"
    if function_node(text):
        return made
    return f"(arguments.callee.made || (arguments.callee.made = {made}))"


def _expression(text: str) -> str:
    """Without the semicolons and comments that may follow it."""
    if node := function_node(text):
        return "\n" * node.start_point[0] + code_of(node)
    expression = as_expression(text)
    root = parse(f"0, {expression}")
    if root.has_error or len(parts(root)) != 1:
        return expression.rstrip("; \t\r\n")
    return code_of(parts(parts(root)[0])[0]).removeprefix("0, ")


def _label(stage: str) -> str:
    """SpiderMonkey puts this name in the stack of an error."""
    return f"/*# sourceURL={stage} */"


def _scope(value: Any) -> Any:
    if isinstance(value, Code):
        return _function(str(value), "scope")
    if type(value) is dict:
        return {name: _scope(item) for name, item in value.items()}
    return list(map(_scope, value)) if type(value) is list else value


def _codes(value: Any) -> list[str]:
    return [str(each) for each in values_within(value) if isinstance(each, Code)]
