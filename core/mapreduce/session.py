"""One worker's part in a run. It lives in the worker process, beside its QuickJS context."""

from __future__ import annotations

import json
from dataclasses import asdict

from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.runtime.interpreter import Interpreter
from mapfold.core.log_text import LogOrigin
from mapfold.core.mapreduce.mapper import Mapper
from mapfold.core.mapreduce.reducer import Reduced, Reducer
from mapfold.core.mapreduce.shuffle import KeyRange
from mapfold.core.mapreduce.task import RunPlan


class Session:
    def __init__(self, functions: Functions, plan: RunPlan) -> None:
        heap_mb = functions.heap_mb // plan.workers
        self._plan = plan
        self._js = js = Interpreter("engine", heap_mb=heap_mb, services={"origin": self._origin})
        js.define(functions.variables)
        fold = plan.fold and asdict(plan.fold)
        js.run(
            "compileJob",
            json.dumps(functions.sources),
            json.dumps(fold),
            functions.skip_single_values,
        )
        self._mapper, self._reducer = Mapper(js, plan, heap_mb), Reducer(js, functions, heap_mb)
        self.map_share = self._mapper.map_share
        self.map_documents = self._mapper.map_documents
        self.end_stream = self._mapper.end
        self.finalize = self._reducer.finalize
        self.reduce_with_stored = self._reducer.reduce_with_stored

    def reduce(self, which: KeyRange | slice) -> Reduced:
        """A slice is of the keys that never left this worker."""
        if isinstance(which, slice):
            keys = self._reducer.take_own(self._mapper.own_keys[which], which.start)
        else:
            keys = self._reducer.take_range(which)
        return self._reducer.reduce(keys, may_finalize=self._plan.keys_are_independent)

    def _origin(self, stage: str, position: int) -> LogOrigin | None:
        """The document or key of the call that is printing."""
        if position < 0:
            return None
        subject_at = self._mapper.id_at if stage == "map" else self._reducer.key_at
        return LogOrigin(stage, subject_at(position))

    def close(self) -> None:
        self._js.close()
