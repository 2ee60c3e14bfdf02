"""A check's side of the worker process. The trials themselves are in resources/js/check*.js."""

from __future__ import annotations

import json
from typing import Any

from mapfold.core.errors import Error
from mapfold.core.insight.check.turns import counting_turns
from mapfold.core.javascript.functions import DEFAULT_HEAP_MB, Functions
from mapfold.core.javascript.runtime.interpreter import Interpreter
from mapfold.core.mapreduce.blame import at_key, in_document
from mapfold.core.values.stored import decode, encode
from mapfold.core.values.types import Document
from mapfold.core.workers.parent import tell_parent


class Laboratory:
    def __init__(self, functions: Functions) -> None:
        self._functions = functions
        self._js = Interpreter(
            "check",
            heap_mb=max(functions.heap_mb, DEFAULT_HEAP_MB),
            services={
                "print": lambda text: False,
                "found": lambda: tell_parent("progress", 1),
            },
            extra_edits=counting_turns,
        )

    def close(self) -> None:
        self._js.close()

    def wait(self) -> None:
        """Returns once the process is ready, before any of the job's code has run."""

    def prepare(self) -> None:
        job = self._functions
        sources = json.dumps(job.sources)
        self._js.run("prepare", sources, encode(job.variables), job.skip_single_values)

    def map(self, lines: str, most_values: int) -> list[int]:
        """How many documents have been mapped so far, and how many values they gave."""
        try:
            counts: list[int] = json.loads(self._js.run("mapLines", lines, most_values))
        except Error as error:
            raise in_document(error, decode(self._js.run("culprit"))) from None
        return counts

    def lonely_keys(self, count: int) -> list[Document]:
        """If few keys have several values: the fields from which `count` of the keys were made."""
        if self._js.run("keysWithSeveralValues") >= count:
            return []
        fields: list[Document] = decode(self._js.run("keyFields", count))
        return fields

    def finish(self, milliseconds: int) -> Error | None:
        """Reduce and finalize as a run does, and return the first failure."""
        try:
            self._js.run("finishRun", milliseconds)
        except Error as error:
            return at_key(error, decode(self._js.run("culprit")))
        return None

    def search(
        self, work: int, milliseconds: int, extra_milliseconds: int, reduces_rows: bool
    ) -> Any:
        """It reports progress on finding a fault, which it may shrink for the extra time."""
        return json.loads(
            self._js.run("search", work, milliseconds, extra_milliseconds, reduces_rows)
        )
