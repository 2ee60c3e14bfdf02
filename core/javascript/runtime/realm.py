"""A QuickJS context with a program compiled in it, and the one that a worker keeps ready.

Compiling the engine takes longer than a small job does. So a job's context serves the next job too,
once its built-ins are restored. Each start of the program makes all of its variables anew.
"""

from __future__ import annotations

import functools
import json
from importlib import resources

import quickjs

from mapfold.core.workers.parent import STACK_BYTES

_FOLDER = resources.files("mapfold.resources") / "js"
_ready: dict[str, Realm] = {}


class Realm:
    """`start` runs the program, and gives the function that calls its entry points."""

    def __init__(self, program: str, *, is_restorable: bool = False) -> None:
        self.program = program
        self.context = quickjs.Context()
        self.context.set_max_stack_size(STACK_BYTES)
        self._restore = self.context.eval(_text_of("realm")) if is_restorable else None
        self.start = self.context.eval(_source_of(program))

    def restore(self) -> bool:
        """Whether its globals and built-ins are again as they were before anything ran."""
        self.context.set_memory_limit(-1)
        return bool(self._restore and self._restore())


def take_ready(program: str) -> Realm:
    return _ready.pop(program, None) or Realm(program)


def make_ready(program: str, used: Realm | None) -> None:
    """Have a realm ready for this thread's next use: the `used` one, if it can be restored."""
    if program not in _ready:
        _ready[program] = used if used and used.restore() else Realm(program, is_restorable=True)


@functools.cache
def _text_of(name: str) -> str:
    return (_FOLDER / f"{name}.js").read_text("utf-8")


@functools.cache
def _source_of(program: str) -> str:
    """The runtime's files and the program's, in one private scope that users' code cannot see."""
    programs = json.loads((_FOLDER / "programs.json").read_text("utf-8"))
    body = "".join(map(_text_of, dict.fromkeys(programs["runtime"] + programs[program])))
    lines = body.count("\n") + 2
    return (
        f'(function (runtimeLines) {{ "use strict"; {body}\nreturn enter; }}).bind(null, {lines})'
    )
