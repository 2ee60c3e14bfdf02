"""Checking a whole script's syntax. QuickJS compiles it in a worker, and runs none of it."""

from __future__ import annotations

import re
from contextlib import closing
from typing import NamedTuple

from mapfold.core.javascript.runtime.scripts import WorkerScripts
from mapfold.core.shell.steps import steps
from mapfold.core.watch import Watch

# The `throw` comes first, so the code is compiled and none of it runs.
_COMPILE = """function (code) {
  try { (0, eval)("throw 0;" + code); }
  catch (error) { return error ? [error.message, "" + error.stack] : null; }
}"""


class SyntaxMistake(NamedTuple):
    line: int
    reason: str


def syntax_error(text: str, watch: Watch) -> SyntaxMistake | None:
    """The script's first syntax error, if it has one. The shell's `use NAME` is none."""
    with closing(WorkerScripts(watch, dict)) as scripts:
        for piece in steps(text, is_script=True):
            if thrown := scripts.call("script", _COMPILE, None, [piece.code]):
                message, stack = thrown
                last = piece.code.rstrip().count("\n") + 1
                place = re.search(r"<input>:(\d+)", stack)
                line = min(int(place[1]), last) if place else last
                if message == "unexpected token in expression: ''":
                    message = "the code ends too soon; is a bracket still open?"
                return SyntaxMistake(piece.line + line - 1, message)
    return None
