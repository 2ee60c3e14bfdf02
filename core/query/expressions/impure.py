"""`$rand` and `$function`, which are never worked out in advance: each call may differ."""

from __future__ import annotations

import random
from typing import Any

from bson import Code

from mapfold.core.errors import Error
from mapfold.core.javascript.source import check_function
from mapfold.core.query.expressions.compiled import Expression, Variables
from mapfold.core.query.expressions.operands import array, wrong
from mapfold.core.query.expressions.table import Form, Scope, operator
from mapfold.core.values.types import Document

_FUNCTION = Form(31260, 31261, {"body": 31261, "args": 31263, "lang": 31418})


@operator("$rand")
def _random(spec: Any, scope: Scope) -> Expression:
    if spec not in ({}, []):
        raise Error(3040501 if type(spec) in (dict, list) else 10065, "$rand takes only {}")
    return Expression(lambda document, variables: random.random())


@operator("$function")
def _function(spec: Any, scope: Scope) -> Expression:
    body = scope.parse(_FUNCTION.checked("$function", spec)["body"])
    if not body.is_constant or type(body.value) not in (str, Code):
        code = 31262 if body.is_constant else 31432
        raise wrong(code, "$function", "a function or its text", spec["body"])
    if spec["lang"] != "js":
        raise wrong(31419, "$function", 'lang: "js"', spec["lang"])
    check_function("$function", source := str(body.value))
    function = scope.context.functions.bind("$function", source)
    arguments = scope.parse(spec["args"])

    def evaluate(document: Document, variables: Variables) -> Any:
        values = array(arguments.evaluate(document, variables), 31266, "$function")
        return function(None, values)

    return Expression(evaluate, arguments.fields)
