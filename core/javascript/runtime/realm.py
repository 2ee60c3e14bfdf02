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
_ALLOCATION = "(T => () => { try { return !!new T(8192) } catch { return false } })(ArrayBuffer)"
_MOST_KEPT_BYTES = 2 * 2**20  # The program takes less than half of it.
_ready: dict[str, Realm] = {}


class Realm:
    """A context and its program. `start` runs that, and gives the function to call it by."""

    def __init__(self, program: str, *, is_restorable: bool = False) -> None:
        self.program = program
        self.context = quickjs.Context()
        self.context.set_max_stack_size(STACK_BYTES)
        self._restore = self.context.eval(_text_of("realm")) if is_restorable else None
        # What restoring needs does not count against a job's limit.
        self._own_bytes = self.context.memory()["malloc_size"] if is_restorable else 0
        self._limit: int | None = None
        self._can_allocate = self.context.eval(_ALLOCATION)
        self.start = self.context.eval(_source_of(program))

    def limit_heap(self, size: int | None) -> None:
        self._limit = size
        self.context.set_memory_limit(-1 if size is None else size + self._own_bytes)

    def heap_exceeds(self, size: int) -> bool:
        """Whether the heap is larger. This is quick: it tries to allocate under that limit."""
        limit = self._limit
        self.limit_heap(size)
        try:
            return not self._can_allocate()
        finally:
            self.limit_heap(limit)

    def restore(self) -> bool:
        """Undo all that has run in it. Return whether that worked."""
        self.limit_heap(None)
        return bool(self._restore and self._restore() and not self.heap_exceeds(_MOST_KEPT_BYTES))


def take_ready(program: str) -> Realm:
    return _ready.pop(program, None) or Realm(program)


def make_ready(program: str, used: Realm | None = None) -> None:
    """Have a realm ready for this worker's next use: the `used` one, if it can be restored."""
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
