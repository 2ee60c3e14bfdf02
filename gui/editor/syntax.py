"""Syntax checks, which run no code. QuickJS compiles it, so this is work for a task."""

from __future__ import annotations

import re
from contextlib import closing
from dataclasses import dataclass

from mapfold.core.errors import Error
from mapfold.core.javascript.literal import parse_document
from mapfold.core.javascript.runtime.scripts import WorkerScripts
from mapfold.core.javascript.source import as_expression, check_function
from mapfold.core.watch import Watch

# The `throw` comes first, so the code is compiled and none of it runs.
_COMPILE = """function (code) {
  try { (0, eval)("throw 0; 0, " + code); }
  catch (error) { return error ? [error.message, String(error.stack)] : null; }
}"""


@dataclass(frozen=True)
class SyntaxFault:
    line: int
    reason: str


@dataclass(frozen=True)
class SyntaxResult:
    """The first syntax error, if any, and the `names` of a valid document's fields."""

    fault: SyntaxFault | None = None
    names: tuple[str, ...] = ()


def check_function_syntax(stage: str, text: str, watch: Watch) -> SyntaxResult:
    if not text.strip():
        return SyntaxResult()
    try:
        check_function(stage, text)
    except Error as error:
        return _refused(error)
    with closing(WorkerScripts(watch, dict)) as scripts:
        thrown = scripts.call(stage, _COMPILE, None, [as_expression(text)])
    if not thrown:
        return SyntaxResult()
    message, stack = thrown
    place = re.search(r"<input>:(\d+)", stack)
    last = text.rstrip().count("\n") + 1
    if message == "unexpected token in expression: ''":
        message = "the code ends too soon; is a bracket still open?"
    return SyntaxResult(SyntaxFault(min(int(place[1]), last) if place else last, message))


def check_document_syntax(text: str) -> SyntaxResult:
    try:
        return SyntaxResult(names=tuple(parse_document(text)))
    except Error as error:
        return _refused(error)


def _refused(error: Error) -> SyntaxResult:
    return SyntaxResult(
        SyntaxFault(error.details.get("line", 1), error.details.get("reason", error.message))
    )
