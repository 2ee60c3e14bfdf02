"""A trial's side in the worker process. It drives resources/js/trial."""

from __future__ import annotations

import json
from collections.abc import Callable
from time import perf_counter
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.runtime.instrumentation import Instrumentation
from mapfold.core.javascript.runtime.interpreter import Interpreter, typed
from mapfold.core.mapreduce.error_context import at_key, in_document
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import decode
from mapfold.core.workers.parent import tell_parent

_MOST_LINES = 100
_LONGEST_LINE = 2000


class TrialWorker:
    """Holds one QuickJS context at a time, for a `TrialClient`."""

    _js: Interpreter

    def open(self, program: str, heap_mb: int, extra_edits: Instrumentation | None) -> None:
        """Begin again, in a fresh context. None of the job's code runs yet."""
        self.close()
        self._lines, self._is_logging = 0, False
        services: dict[str, Callable[..., object]] = {
            "print": self._print,
            "typed": typed,
            "progress": lambda: tell_parent("progress", 1),
        }
        self._js = Interpreter(program, heap_mb=heap_mb, services=services, extra_edits=extra_edits)

    def close(self) -> None:
        if hasattr(self, "_js"):
            self._js.close()
            del self._js

    def run(self, entry: str, *arguments: str | int | bool) -> Any:
        return self._js.run(entry, *arguments)

    def run_with_logging(self, entry: str, *arguments: str | int | bool) -> Any:
        """`run`, but what the job prints reaches the parent."""
        self._is_logging = True
        try:
            return self._js.run(entry, *arguments)
        finally:
            self._is_logging = False

    def run_with_blame(self, entry: str, *arguments: str | int | bool) -> Any:
        """`run`, but an error names the document or key that the program gives as its `culprit`."""
        try:
            return self._js.run(entry, *arguments)
        except Error as error:
            blame = in_document if error.details["stage"] == "map" else at_key
            raise blame(error, decode(self._js.run("culprit"))) from None

    def attempt(self, entry: str, *arguments: str | int | bool) -> Error | None:
        """The error of `run_with_blame`. The context outlives it, even if memory ran out."""
        try:
            self.run_with_blame(entry, *arguments)
        except Error as error:
            return error
        return None

    def map_batch(self, text: str, first: int) -> tuple[list[int], int, Error | None]:
        """The positions that fed the followed key, the last one mapped, and its error."""
        error = self._map(text, first)
        return json.loads(self._js.run("sourcesFrom", first)), self._js.run("position"), error

    def map_each(self, texts: dict[int, str], seconds: float) -> dict[int, Error | None]:
        """Each document's error, by its position, for as many as there is time for."""
        end, outcomes = perf_counter() + seconds, {}
        for position, text in texts.items():
            outcomes[position] = self._map(f"[{text}]", position)
            if perf_counter() > end:
                break
        return outcomes

    def order_keys(self) -> None:
        ranks = list(map(sort_key, decode(self._js.run("keyTexts"))))
        self._js.run("orderKeys", json.dumps(sorted(range(len(ranks)), key=ranks.__getitem__)))

    def _map(self, text: str, first: int) -> Error | None:
        try:
            self._js.run("mapDocuments", typed(text), first)
        except Error as error:
            if error.code == ErrorCode.ExceededMemoryLimit:
                raise
            return error
        return None

    def _print(self, text: str) -> bool:
        """Return whether there is room for more."""
        if self._is_logging:
            self._lines += 1
            tell_parent("log", text[:_LONGEST_LINE] if self._lines <= _MOST_LINES else "…")
        return self._lines <= _MOST_LINES
