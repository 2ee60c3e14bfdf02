"""`$regexMatch`, `$regexFind` and `$regexFindAll`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import regex
from bson import Regex

from mapfold.core.errors import Error
from mapfold.core.query import patterns
from mapfold.core.query.expressions.compiled import Expression, applied
from mapfold.core.query.expressions.operands import (
    MOST_CHARACTERS,
    check_length,
    is_null,
    text,
    wrong,
)
from mapfold.core.query.expressions.table import Form, Scope, operator
from mapfold.core.values.types import Document, regex_options
from mapfold.core.watch import Watch

_FORM = Form(51103, 31024, {"input": 31022, "regex": 31023}, ["options"])


def _compiled(name: str, pattern: Any, options: Any) -> regex.Pattern[str] | None:
    if not is_null(pattern) and type(pattern) not in (str, Regex):
        raise wrong(51105, name, "a regular expression or its text", pattern)
    flags = "" if is_null(options) else text(options, 51106, name)
    if type(pattern) is Regex:
        if regex_options(pattern) and not is_null(options):
            raise Error(51107, f"{name} has options both in `regex` and in `options`")
        pattern, flags = pattern.pattern, flags or regex_options(pattern)
    if is_null(pattern):
        return None
    if "\0" in pattern:
        raise Error(51109, "a regular expression cannot hold a NUL character")
    try:
        return patterns.compiled(pattern, flags)
    except Error as error:
        # An invalid pattern has another code here than in a query.
        raise Error(51111 if error.code == 51091 else error.code, error.message) from None


def _searching(
    name: str, search: Callable[[regex.Pattern[str], str, Watch], Any], nothing: Any
) -> None:
    @operator(name)
    def build(spec: Any, scope: Scope) -> Expression:
        def run(value: Any, pattern: regex.Pattern[str] | None) -> Any:
            scope.context.watch.check()
            if is_null(value):
                return nothing
            text(value, 51104, name)
            return search(pattern, value, scope.context.watch) if pattern else nothing

        _FORM.checked(name, spec)
        value, *rest = (scope.parse(spec.get(field)) for field in ("input", "regex", "options"))
        return applied(run, value, applied(lambda *parts: _compiled(name, *parts), *rest))


def _described(match: regex.Match[str]) -> Document:
    return {"match": match[0], "idx": match.start(), "captures": list(match.groups())}


def _first(pattern: regex.Pattern[str], value: str, watch: Watch) -> Document | None:
    with patterns.time_limited() as timeout:
        match = pattern.search(value, timeout=timeout)
    return _described(match) if match else None


def _every(pattern: regex.Pattern[str], value: str, watch: Watch) -> list[Document]:
    found, position, size = [], 0, 0
    with patterns.time_limited() as timeout:
        while match := pattern.search(value, position, timeout=timeout):
            watch.check()
            found.append(_described(match))
            size += 64 + sum(len(part or "") for part in (match[0], *match.groups()))
            check_length(size, MOST_CHARACTERS, "$regexFindAll")
            # Unlike finditer, MongoDB does not look again at the very end of the text.
            if (position := max(match.end(), match.start() + 1)) >= len(value):
                break
    return found


_searching("$regexMatch", lambda pattern, value, _: patterns.occurs(pattern, value), False)
_searching("$regexFind", _first, None)
_searching("$regexFindAll", _every, [])
