"""JavaScript inside a query, such as `$where`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.workers.pool import Worker

if TYPE_CHECKING:
    from mapfold.core.javascript.runtime.interpreter import Call, Interpreter


class Scripts(Protocol):
    """Something that calls a query's JavaScript functions."""

    def call(self, stage: str, source: str, this: Any, arguments: list[Any]) -> Any: ...

    def answer(self, call: Call) -> str: ...

    def answer_each(self, calls: list[Call]) -> list[str]: ...

    def close(self) -> None: ...


def own_scripts(watch: Watch, variables: Callable[[], Document]) -> Scripts:
    """`Scripts` in this process, for code that is in a worker already."""
    interpreter = _interpreter()
    interpreter.define(variables())
    return interpreter


def _interpreter() -> Interpreter:
    """Most queries have no JavaScript, and a command starts sooner without loading QuickJS."""
    from mapfold.core.javascript.runtime.interpreter import Interpreter

    return Interpreter()


class WorkerScripts:
    """`Scripts` in a worker, taken at the first call, which has the `variables` as globals."""

    def __init__(self, watch: Watch, variables: Callable[[], Document]) -> None:
        self._watch = watch
        self._variables = variables
        self._worker: Worker | None = None

    def call(self, stage: str, source: str, this: Any, arguments: list[Any]) -> Any:
        return self._started().call("call", stage, source, this, arguments)

    def answer(self, call: Call) -> str:
        return str(self._started().call("answer", call))

    def answer_each(self, calls: list[Call]) -> list[str]:
        return list(self._started().call("answer_each", calls)) if calls else []

    def _started(self) -> Worker:
        if not self._worker:
            self._worker = Worker(self._watch, _interpreter)
            self._worker.call("define", self._variables())
        return self._worker

    def close(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None
