"""One worker's part in a run. It lives in the worker process, beside its QuickJS context."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.runtime.interpreter import Interpreter
from mapfold.core.log_text import LogOrigin
from mapfold.core.mapreduce.columnar.making import ColumnMaker
from mapfold.core.mapreduce.emit_sites import EmitSites
from mapfold.core.mapreduce.loading import ValuesText
from mapfold.core.mapreduce.mapper import Mapper
from mapfold.core.mapreduce.ranking import Ranking, ranking_of
from mapfold.core.mapreduce.reading import open_share
from mapfold.core.mapreduce.reducer import Reduced, Reducer
from mapfold.core.mapreduce.shuffle import KeyRange
from mapfold.core.mapreduce.task import GroupsText, Input, Order, RunPlan


class Session:
    def __init__(self, functions: Functions, plan: RunPlan) -> None:
        heap_mb = functions.heap_mb // plan.workers
        self._plan = plan
        services: dict[str, Callable[..., Any]]
        services = {"origin": self._origin, "wholeDocuments": self._whole_documents}
        sites = EmitSites(functions.map if plan.packs and plan.columns is None else "")
        js = Interpreter("engine", heap_mb=heap_mb, services=services, extra_edits=sites.edits)
        self._js = js
        self._mapper = Mapper(js, functions, plan, heap_mb)
        self._reducer = Reducer(js, functions, plan.order, heap_mb)
        js.define(functions.variables)
        fold = plan.fold and asdict(plan.fold)
        js.run(
            "compileJob",
            json.dumps(functions.sources),
            json.dumps(fold),
            functions.skip_single_values,
            plan.packs,
            plan.order is Order.RESTORED,
            plan.keeps_ends and plan.order is Order.RESTORED,
            self._mapper.handover.piece_length,
        )
        js.run("makeSites", sites.text, plan.order is Order.RESTORED)
        if plan.order is not Order.FOLLOWED:
            js.run("keepSpellings")
        self.make_columns = ColumnMaker().make_columns
        self.map_share = self._mapper.map_share
        self.map_documents = self._mapper.map_documents
        self.end_stream = self._mapper.end
        self.finalize = self._reducer.finalize
        self.reduce_with_stored = self._reducer.reduce_with_stored

    def rank(self, path: Path, input_: Input) -> Ranking:
        with open_share(path, input_, 0, 1) as whole:
            return ranking_of(whole)

    def hand_over(self, bounds: list[bytes], share: int) -> str:
        """Send what is left of the groups. Return the layouts that another needs to unpack them."""
        if bounds:
            self._mapper.handover.send_others(bounds, share, self._plan.workers)
        elif self._plan.workers > 1:
            self._mapper.handover.send_all()
        return str(self._js.run("layouts"))

    def learn_layouts(self, texts: list[str]) -> None:
        for text in texts:
            self._js.run("learnLayouts", text)

    def groups_text(self, which: slice) -> GroupsText:
        assert self._mapper.column_groups
        return self._mapper.column_groups.text(which)

    def reduce(self, which: KeyRange | GroupsText | slice) -> Reduced | None:
        """A slice is of the keys that never left this worker. None if the plan does not hold."""
        keys: list[str] | None
        if isinstance(which, slice) and self._mapper.column_groups:
            which = self.groups_text(which)
        if isinstance(which, GroupsText):
            keys = self._reducer.take_text(which)
        elif isinstance(which, slice):
            keys = self._reducer.take_own(self._mapper.handover.keys[which], which.start)
        elif (keys := self._reducer.take_range(which)) is None:
            return None
        return self._reducer.reduce(keys, may_finalize=self._plan.keys_are_independent)

    def _whole_documents(self) -> ValuesText | None:
        return self._mapper.loader.whole_documents()

    def _origin(self, stage: str, position: int) -> LogOrigin | None:
        """The document or key of the call that is printing."""
        if position < 0:
            return None
        subject_at = self._mapper.id_at if stage == "map" else self._reducer.key_at
        return LogOrigin(stage, subject_at(position))

    def close(self) -> None:
        self._js.close_and_prepare_next()
