"""Field paths and variables: `$a.b`, `$$name.b` and `$let`."""

from __future__ import annotations

import re
from datetime import UTC, datetime
from typing import Any

from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.query.expressions.compiled import (
    Expression,
    Variables,
    applied,
    combined,
    constant,
)
from mapfold.core.query.expressions.operands import wrong
from mapfold.core.query.expressions.table import Form, Scope, operator
from mapfold.core.values.paths import Path, field_path
from mapfold.core.values.types import MISSING, Document, date_at, milliseconds

_REFUSED = ("CLUSTER_TIME", "SEARCH_META", "USER_ROLES")
_NAME = re.compile(r"(?:[A-Za-z]|[^\0-\x7f])(?:\w|[^\0-\x7f])*")
_LET = Form(16874, 16875, {"vars": 16876, "in": 16877})


def variable_name(name: Any) -> str:
    """A name that users may give to a variable of their own."""
    is_name = type(name) is str and _NAME.fullmatch(name)
    if not is_name or ("A" <= name[0] <= "Z" and name != "CURRENT"):
        message = f"{name!r} cannot name a variable: use a small letter, then letters, digits or _"
        raise Error(ErrorCode.FailedToParse, message)
    return str(name)


def reference(spec: str, scope: Scope) -> Expression:
    if spec == "$":
        raise Error(16872, "'$' alone is not a path; for the text, write {$literal: '$'}")
    name = spec[2:].partition(".")[0] if spec.startswith("$$") else "CURRENT"
    if not _NAME.fullmatch(name):
        raise Error(ErrorCode.FailedToParse, f"{name!r} is not the name of a variable")
    path = field_path(spec[2:])[1:] if spec.startswith("$$") else field_path(spec[1:])
    if name in ("ROOT", "CURRENT") and name not in scope.names:
        if not path:
            return Expression(lambda document, variables: document, None)
        first, path = path[0], path[1:]
        start = Expression(
            lambda document, variables: document.get(first, MISSING), frozenset({first})
        )
    else:
        start = _variable(name, scope)
    return applied(lambda value: _descend(value, path), start) if path else start


def _variable(name: str, scope: Scope) -> Expression:
    context = scope.context
    if name in scope.names:
        return Expression(lambda document, variables: variables[name])
    if name == "REMOVE":
        return constant(MISSING)
    if name == "NOW":
        # All the expressions of one command see the same moment.
        now = date_at(milliseconds(datetime.now(UTC)))
        return constant(context.variables.setdefault(name, now))
    if name in context.variables:
        return Expression(lambda document, variables: context.variables[name])
    if name in _REFUSED:
        raise unsupported(f"$${name}")
    raise Error(17276, f"the variable $${name} is not defined")


def _descend(value: Any, path: Path) -> Any:
    for depth, name in enumerate(path):
        if type(value) is dict:
            value = value.get(name, MISSING)
        elif type(value) is list:
            found = (_descend(item, path[depth:]) for item in value if type(item) is dict)
            return [each for each in found if each is not MISSING]
        else:
            return MISSING
    return value


@operator("$let")
def _let(spec: Any, scope: Scope) -> Expression:
    if type(_LET.checked("$let", spec)["vars"]) is not dict:
        raise wrong(10065, "$let", "a document of variables", spec["vars"])
    bound = {variable_name(name): scope.parse(each) for name, each in spec["vars"].items()}
    body = scope.binding(*bound).parse(spec["in"])

    def evaluate(document: Document, variables: Variables) -> Any:
        values = {name: each.evaluate(document, variables) for name, each in bound.items()}
        return body.evaluate(document, variables | values)

    return combined(evaluate, body, *bound.values())
