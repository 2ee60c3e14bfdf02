"""A program that runs in QuickJS, with the shell's helpers. It belongs in a worker process."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import quickjs

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.functions import DEFAULT_HEAP_MB
from mapfold.core.javascript.runtime.host import Host
from mapfold.core.javascript.runtime.instrumentation import Instrumentation, instrumented
from mapfold.core.javascript.runtime.realm import make_ready, take_ready
from mapfold.core.javascript.source import failure
from mapfold.core.values.stored import decode, encode
from mapfold.core.values.types import Document

_WHOLE_DOUBLE_END = re.compile(r"\.0(?=[,}\]])")
_INTEGER = re.compile(r'[:,[](?<!"\$date":)-?\d+[,}\]]')
_MOST_CHARACTERS = 4 * 2**20
_quoted = functools.lru_cache(maxsize=4)(json.dumps)

# A stage, a function's source, and the stored text of `[this, arguments]`.
Call = tuple[str, str, str]


class Interpreter:
    """A QuickJS context that runs one of the programs in resources/js/programs.json.

    `services` add to, or replace, what the program can ask of the host. `extra_edits` instrument
    the user's code further.
    """

    def __init__(
        self,
        program: str = "runtime",
        *,
        heap_mb: int = DEFAULT_HEAP_MB,
        services: Mapping[str, Callable[..., Any]] | None = None,
        extra_edits: Instrumentation | None = None,
    ) -> None:
        self._realm = take_ready(program)
        self._context = self._realm.context
        # A trial's observers keep references to lists, so only a run may grow them in place.
        instrument = functools.partial(
            instrumented, extra_edits=extra_edits, appends_in_place=program == "engine"
        )
        self._host = Host(services or {}, instrument)
        self._context.add_callable("host", self._host.answer)
        self._enter = self._realm.start()
        self._heap_mb = heap_mb
        self._realm.limit_heap(heap_mb * 2**20)

    def heap_size(self) -> int:
        """The heap's size in bytes. This is slow, since it walks the heap."""
        return int(self._context.memory()["malloc_size"])

    def heap_exceeds(self, size: int) -> bool:
        return self._realm.heap_exceeds(size)

    def postpone_collection(self, size: int) -> None:
        """Look for no cycles until the heap has grown by half as much again as `size` bytes.

        The binding has no setting for that, but QuickJS goes by the heap at its last collection.
        """
        self._context.eval(f"[new ArrayBuffer({size}), {{}}].length")

    def run(self, entry: str, *arguments: str | int | bool) -> Any:
        """Call an entry point, which takes and returns only numbers, booleans and JSON text."""
        try:
            return self._enter(entry, *arguments)
        except quickjs.JSException:
            raise self._last_failure() from None

    def run_promise_jobs(self) -> None:
        """Let every promise go as far as it can. QuickJS leaves that to its host."""
        try:
            while self._context.execute_pending_job():
                pass
        except quickjs.JSException:
            raise self._last_failure() from None

    def define(self, variables: Document) -> None:
        """Make these variables global."""
        self.run("define", typed(encode(variables)))

    def call(self, stage: str, source: str, this: Any, arguments: list[Any]) -> Any:
        """The result of calling the function that `source` means."""
        return decode(self.answer((stage, source, encode([this, arguments]))))

    def answer(self, call: Call) -> str:
        """A call's result, as stored text."""
        stage, source, text = call
        return str(self.run("call", stage, _quoted(source), typed(text)))

    def answer_each(self, calls: list[Call]) -> list[str]:
        """The results of the first of these, up to one that fails or a size to send at once."""
        answers, size = [], 0
        with suppress(Error):
            for call in calls:
                answers.append(self.answer(call))
                if (size := size + len(answers[-1])) > _MOST_CHARACTERS:
                    break
        return answers

    def close(self) -> None:
        self._host.close()
        del self._enter, self._context, self._realm

    def close_and_prepare_next(self) -> None:
        """Close, and do most of the work of this worker's next interpreter, while nothing waits."""
        realm = self._realm
        self.close()
        make_ready(realm.program, realm)

    def _last_failure(self) -> Error:
        self._realm.limit_heap(None)
        report = json.loads(self._enter("lastFailure"))
        self._realm.limit_heap(self._heap_mb * 2**20)
        if report["outOfMemory"]:
            report["reason"] = f"JavaScript ran out of memory (the limit is {self._heap_mb} MB)"
        error = failure(report["stage"], report.get("line"), report["reason"])
        if "helper" in report:  # The text of the function that it was in, and the line in that.
            error.details["helper"] = report["helper"]
        if not (report["outOfMemory"] or report["isLimit"]):
            return error
        heap = {"heapLimitMB": self._heap_mb} if report["outOfMemory"] else {}
        return Error(ErrorCode.ExceededMemoryLimit, error.message, error.details | heap)


def typed(text: str) -> str:
    """Stored text in which JavaScript can still tell `3.0` from `3`."""
    # With the escapes blanked, a place is inside a string if an odd number of quotes precede it.
    blanked = text.replace("\\\\", "  ").replace('\\"', "  ") if "\\" in text else text
    pieces: list[str] = []
    copied = counted = quotes = 0
    for found in _WHOLE_DOUBLE_END.finditer(blanked):
        point, end = found.span()
        quotes += blanked.count('"', counted, point)
        counted = point
        if quotes % 2 == 0:
            before = text[copied:point].rstrip("-0123456789")
            pieces += before, '{"$double":', text[copied + len(before) : end], "}"
            copied = end
    return "".join([*pieces, text[copied:]])


def with_types(text: str) -> tuple[str, bool]:
    """The text, `typed` only if it has a document with an integer, and whether it has."""
    return (typed(text), True) if "{" in text and _INTEGER.search(text) else (text, False)
