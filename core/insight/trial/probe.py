"""Drives resources/js/probe.js. It lives in the worker process; `Trial` is its other end."""

from __future__ import annotations

import json
from collections.abc import Callable
from time import perf_counter
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.runtime.interpreter import Interpreter, typed
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import decode
from mapfold.core.values.types import Document
from mapfold.core.workers.parent import tell_parent

_MOST_LINES = 100
_LONGEST_LINE = 2000


class Probe:
    _js: Interpreter

    def __init__(self) -> None:
        self._lines = 0
        self._is_heard = False

    def start(self, variables: Document, heap_mb: int, program: str) -> None:
        """Begin again, in a fresh context."""
        self.close()
        self._lines, self._is_heard = 0, False
        services: dict[str, Callable[[str], object]] = {"print": self._print, "typed": typed}
        self._js = Interpreter(program, heap_mb=heap_mb, services=services)
        self._js.define(variables)

    def close(self) -> None:
        if hasattr(self, "_js"):
            self._js.close()
            del self._js

    def run(self, entry: str, *arguments: str | int | bool) -> Any:
        return self._js.run(entry, *arguments)

    def run_aloud(self, entry: str, *arguments: str | int | bool) -> Any:
        """Only what is printed here reaches the parent."""
        self._is_heard = True
        try:
            return self._js.run(entry, *arguments)
        finally:
            self._is_heard = False

    def map_batch(self, text: str, first: int) -> tuple[list[int], tuple[int, Error] | None]:
        """The ordinals that fed the followed key, and the one that failed with its error."""
        failed = None
        try:
            self._js.run("mapDocuments", typed(text), first)
        except Error as error:
            if error.code == ErrorCode.ExceededMemoryLimit:
                raise
            failed = self._js.run("ordinal"), error
        return json.loads(self._js.run("feeding")), failed

    def map_each(self, texts: dict[int, str], seconds: float) -> dict[int, Error | None]:
        """How each document fared, by its ordinal, for as many as there is time for."""
        end, outcomes = perf_counter() + seconds, {}
        for ordinal, text in texts.items():
            _, failed = self.map_batch(f"[{text}]", ordinal)
            outcomes[ordinal] = failed[1] if failed else None
            if perf_counter() > end:
                break
        return outcomes

    def order_keys(self) -> None:
        ranks = list(map(sort_key, decode(self._js.run("gatheredKeys"))))
        self._js.run("orderKeys", json.dumps(sorted(range(len(ranks)), key=ranks.__getitem__)))

    def _print(self, text: str) -> bool:
        """Return whether there is room for more."""
        if self._is_heard:
            self._lines += 1
            tell_parent("log", text[:_LONGEST_LINE] if self._lines <= _MOST_LINES else "…")
        return self._lines <= _MOST_LINES
