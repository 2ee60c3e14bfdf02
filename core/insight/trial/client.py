"""A job's functions, tried a step at a time in a worker, with a time limit on each step."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.trial.calls import FinalizeCall, KeyCalls, ReduceCall
from mapfold.core.insight.trial.worker import TrialWorker
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.runtime.instrumentation import Instrumentation
from mapfold.core.javascript.runtime.interpreter import typed
from mapfold.core.javascript.source import check_function, failure
from mapfold.core.mapreduce.error_context import at_key
from mapfold.core.values.stored import decode, encode
from mapfold.core.watch import Watch
from mapfold.core.workers.pool import Worker, warm_up

MOST_VALUES = 100

# Stopping a step costs the worker, so a step that is about to end anyway is let finish.
_GRACE_SECONDS = 0.1


class _StepWatch(Watch):
    """The worker's one watch: it follows the current caller's, and limits each step's time."""

    def __init__(self) -> None:
        super().__init__()
        self.caller = Watch()
        self.began = 0.0
        self.seconds = math.inf

    def check(self) -> None:
        elapsed = time.monotonic() - self.began
        if elapsed > _GRACE_SECONDS:
            self.caller.check()
        if elapsed > self.seconds:
            raise TimeoutError


class TrialClient:
    """Runs a job's functions in a `TrialWorker`, for every kind of insight.

    `seconds` limits each step. With `keeps_spare`, a lost worker is replaced by a warm one.
    """

    def __init__(self, *, keeps_spare: bool = False) -> None:
        self.seconds = math.inf
        self.printed: list[str] = []
        self._keeps_spare = keeps_spare
        self._watch = _StepWatch()
        self._worker: Worker | None = None
        self.is_busy = False  # Between `send` and `receive`.
        self.on_progress: Callable[[int], object] = lambda count: None
        self.functions = Functions("", "")

    def open(
        self, functions: Functions, watch: Watch, program: str, edits: Instrumentation | None = None
    ) -> None:
        """Make a fresh context. This has no time limit, since a process may have to start first."""
        if self.is_busy:  # The last caller was stopped.
            self.close()
        self.functions, self._watch.caller, self.printed = functions, watch, []
        self._watch.log = self.printed.append
        self.seconds = math.inf
        self.call("scope", "open", program, functions.heap_mb, edits)

    def start(
        self,
        functions: Functions,
        watch: Watch,
        seconds: float,
        program: str = "focus",
        edits: Instrumentation | None = None,
    ) -> None:
        """Make a fresh context that has the job's variables and its map."""
        self.open(functions, watch, program, edits)
        self.seconds = seconds
        self.run("scope", "define", typed(encode(functions.variables)))
        self.compile("map")

    def close(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None

    def compile(self, stage: str) -> None:
        source = getattr(self.functions, stage)
        check_function(stage, source)
        self.run(
            stage, "compileStages", json.dumps({stage: source}), self.functions.skip_single_values
        )

    def run(self, stage: str, entry: str, *arguments: object) -> Any:
        return self.call(stage, "run", entry, *arguments)

    def call(self, stage: str, method: str, *arguments: object) -> Any:
        """Call one of the worker's methods. If it takes too long, `stage` is blamed."""
        self.send(method, *arguments)
        return self.receive(stage)

    def send(self, method: str, *arguments: object) -> None:
        self._watch.caller.check()
        if not self._worker:
            self._worker = Worker(self._watch, TrialWorker)
            if self._keeps_spare:
                warm_up()
        self._watch.seconds = self.seconds
        self._worker.on_progress = self.on_progress
        self._worker.send(method, *arguments)
        self.is_busy = True

    def receive(self, stage: str) -> Any:
        assert self._worker
        self._watch.began, self.is_busy = time.monotonic(), False
        try:
            return self._worker.receive()
        except TimeoutError:
            self.close()
            reason = f"it was still running after {self.seconds:.1f} seconds; is a loop endless?"
            raise failure(stage, None, reason) from None
        except Error as error:
            if error.code != ErrorCode.JSInterpreterFailure:
                self.close()
            raise

    @property
    def is_alive(self) -> bool:
        """Whether the context still exists. A timeout, Stop or lack of memory ends it."""
        return self._worker is not None

    def end_mapping(self, *, orders_keys: bool = True) -> None:
        self.run("reduce", "endMapping")
        if orders_keys:
            self.call("reduce", "order_keys")

    def finish(self, document_count: int, *, with_other_keys: bool = False) -> KeyCalls:
        """Reduce and finalize the followed key; `with_other_keys`, in its turn among them."""
        if not (count := self.run("map", "valueCount")):
            return KeyCalls()
        key, values = decode(self.run("map", "groupText", MOST_VALUES))
        is_skipped = self.functions.skip_single_values and count == 1
        reduce = ReduceCall(key, values, count, document_count, is_skipped=is_skipped)
        finalize = None
        try:
            self.end_mapping(orders_keys=with_other_keys)
            reduce = replace(reduce, result=self._result("reduce", key, with_other_keys))
            if self.functions.finalize is not None:
                if with_other_keys:
                    self.run("reduce", "advanceOthers", "reduce", False)
                finalize = FinalizeCall(key, reduce.result)
                finalize = replace(finalize, result=self._result("finalize", key, with_other_keys))
        except Error as error:
            self._watch.caller.check()
            return KeyCalls(reduce, finalize, error)
        return KeyCalls(reduce, finalize)

    def _result(self, stage: str, key: Any, with_other_keys: bool) -> Any:
        self.compile(stage)
        if with_other_keys:
            self.run(stage, "advanceOthers", stage, True)
        try:
            return decode(self.call(stage, "run_with_logging", "advanceKey", stage))
        except Error as error:
            raise at_key(error, key) from None
