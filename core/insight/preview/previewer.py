"""What a job makes of one document or key, quickly enough to follow the typing."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.insight.inputs import as_read_only, functions_with
from mapfold.core.insight.preview.focus import AtDocument, AtKey, AtPosition, Focus
from mapfold.core.insight.preview.sample import InputDocument, PreviewInput
from mapfold.core.insight.trace.tracing import Trace, gather
from mapfold.core.insight.trial.calls import FinalizeCall, KeyCalls, ReduceCall
from mapfold.core.insight.trial.client import TrialClient
from mapfold.core.insight.trial.key_input import runnable_effects
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.notation import brief
from mapfold.core.javascript.program import program_of
from mapfold.core.javascript.runtime.interpreter import typed
from mapfold.core.mapreduce.error_context import in_document
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.stored import decode, encode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

MOST_EMITS = 100

_STEP_SECONDS = 0.4
# Counts choose the documents that add to reduce's values, so that those hold still during typing.
_OTHERS_EMITS = 4000
_OTHERS_SECONDS = 0.2  # A map that needs longer for them does without them all.
_LOOP_TEST_DOCUMENTS = 20
_BATCH_SECONDS = 2.0
_SECONDS_PER_VALUE = 2e-5
_HEAP_MB = 128


@dataclass(frozen=True)
class JobPreview:
    """One document's way through a job. The stages before the `failure` are filled in.

    `emits` are the first of `emit_count`. `reduce` is the call for the first key among them.
    `printed` has what this document and that key printed. `other_failure` is map's first among
    the other sampled documents, which reduce does without. `note` says why there is no `document`,
    or how a run could differ.
    """

    document: Document | None = None
    position: int | None = None
    has_next: bool = False
    emits: list[tuple[Any, Any]] = field(default_factory=list)
    emit_count: int = 0
    reduce: ReduceCall | None = None
    finalize: FinalizeCall | None = None
    printed: list[str] = field(default_factory=list)
    failure: Error | None = None
    other_failure: Error | None = None
    note: str = ""


class JobPreviewer:
    """Makes previews, one at a time. It holds a worker process until it is closed."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._trial = TrialClient(keeps_spare=True)
        self._samples: dict[object, PreviewInput] = {}
        self._keys: dict[object, tuple[Trace, str]] = {}
        self._shown = JobPreview()

    def preview(self, job: Job, focus: Focus, watch: Watch) -> JobPreview:
        """Preview the job. This raises only on Stop; any other error is the `failure`."""
        self._shown, self._trial.printed = JobPreview(), []
        try:
            job = as_read_only(job)
            sample = self._sample(job, watch)
            if isinstance(focus, AtKey):
                self._at_key(job, sample, focus.key, watch)
            elif found := self._locate(sample, focus, watch):
                if found.position is None and (job.limit or job.document("query")):
                    self._note("This document may be outside the job's input.")
                self._at_document(functions_with(job, sample.stored), sample, found, watch)
        except Error as error:
            watch.check()
            self._show(failure=error)
        return replace(self._shown, printed=list(self._trial.printed))

    def forget(self) -> None:
        """Drop what was read, since the data has changed."""
        self._samples, self._keys = {}, {}

    def close(self) -> None:
        self.forget()
        self._trial.close()

    def _show(self, **fields: Any) -> None:
        self._shown = replace(self._shown, **fields)

    def _note(self, sentence: str) -> None:
        self._show(note=f"{self._shown.note} {sentence}".strip())

    def _show_calls(self, calls: KeyCalls) -> None:
        self._show(reduce=calls.reduce, finalize=calls.finalize, failure=calls.failure)

    def _sample(self, job: Job, watch: Watch) -> PreviewInput:
        collation = job.document("options").get("collation")
        selection = encode([job.document("query"), job.document("sort"), collation])
        name = (job.database, job.collection, selection, job.limit)
        if not (sample := self._samples.get(name)):
            sample = PreviewInput(self._database, job, watch)
            self._samples = {name: sample}
        return sample

    def _locate(
        self, sample: PreviewInput, focus: AtPosition | AtDocument, watch: Watch
    ) -> InputDocument | None:
        if isinstance(focus, AtDocument):
            found = sample.with_id(focus.id, watch)
            absence = f"There is no document {brief({'_id': focus.id})}."
        else:
            found = sample.at(focus.index, watch)
            which = f"document {focus.index + 1:,}" if sample.first.documents else "documents"
            absence = f"The input has no {which}."
        if found:
            self._show(document=found.document, position=found.position, has_next=found.has_next)
        else:
            self._show(note=absence)
        return found

    def _start(self, functions: Functions, watch: Watch) -> None:
        small = replace(functions, heap_mb=min(functions.heap_mb, _HEAP_MB))
        self._trial.start(small, watch, _STEP_SECONDS)

    def _at_document(
        self, functions: Functions, sample: PreviewInput, found: InputDocument, watch: Watch
    ) -> None:
        self._start(functions, watch)
        others = dict(enumerate(sample.first.texts))
        position = len(others) if found.position is None else found.position
        others.pop(position, None)
        outcomes: dict[int, Error | None] = {}
        if program_of(replace(functions, reduce="", finalize=None)).effects.state:
            earlier = {at: others.pop(at) for at in list(others) if at < position}
            outcomes = self._trial.call("map", "map_each", earlier, _STEP_SECONDS / 4)
            if len(outcomes) != found.position:
                ran = f"only the first {len(outcomes):,} documents were mapped before this one"
                self._note(f"Map may keep state, and {ran}.")
        self._map(found.document, found.text, position)
        others = dict(islice(others.items(), _OTHERS_EMITS // max(self._shown.emit_count, 1)))
        outcomes |= self._trial.call("map", "map_each", others, _OTHERS_SECONDS)
        failed = {at: error for at, error in outcomes.items() if error}
        if failed:
            first = min(failed)
            self._show(other_failure=in_document(failed[first], sample.first.documents[first]))
        if self._shown.emit_count:
            left_out = list(failed)
            if not others.keys() <= outcomes.keys():
                left_out = list(outcomes)
                self._note("Map is slow, so reduce gets only this document's values.")
            if runnable_effects(functions).keys_share_state:
                self._note("Reduce or finalize may keep state, and only this key was tried.")
            document_count = self._trial.run("map", "dropDocuments", json.dumps(left_out))
            self._show_calls(self._trial.finish(document_count))
        else:
            self._trial.compile("reduce")
            if functions.finalize is not None:
                self._trial.compile("finalize")

    def _map(self, document: Document, text: str, position: int) -> None:
        self._trial.run("map", "showEmits", MOST_EMITS)
        try:
            self._trial.call(
                "map", "run_with_logging", "mapDocuments", typed(f"[{text}]"), position
            )
        except Error as error:
            raise in_document(error, document) from None
        finally:
            if self._trial.is_alive:
                count, emits = decode(self._trial.run("map", "takeEmits"))
                self._show(emits=[tuple(pair) for pair in emits], emit_count=count)

    def _at_key(self, job: Job, sample: PreviewInput, key: Any, watch: Watch) -> None:
        functions, trial = functions_with(job, sample.stored), self._trial
        effects = runnable_effects(functions)
        name = (sample, functions.map, encode([key, functions.variables]))
        is_repeatable = not (effects.state or effects.keys_share_state)
        fed, group = self._keys.get(name, (None, "")) if is_repeatable else (None, "")
        if not fed:
            # An endless loop shows here, before it is given the time and memory of a whole run.
            self._start(functions, watch)
            texts = dict(enumerate(sample.first.texts[:_LOOP_TEST_DOCUMENTS]))
            trial.call("map", "map_each", texts, _OTHERS_SECONDS)
            trial.start(functions, watch, _BATCH_SECONDS)
            fed = gather(trial, self._database, job, key, watch, 1)
            if fed.failure:
                raise fed.failure
            if is_repeatable:
                group = trial.run("map", "groupText") if fed.sources else ""
                self._keys = {name: (fed, group)}
        if not fed.sources:
            self._show(note=f"No document emits the key {brief(key)}.")
            return
        [source] = fed.sources
        if found := sample.with_id(source.document["_id"], watch):
            self._show(position=found.position, has_next=found.has_next)
        self._show(document=source.document)
        if is_repeatable:
            trial.start(functions, watch, _STEP_SECONDS)
            self._map(source.document, encode(source.document), 0)
            trial.seconds = _STEP_SECONDS + fed.value_count * _SECONDS_PER_VALUE
            trial.run("map", "restoreGroup", group)
        else:
            emits = [(key, value) for value in source.values]
            note = "The job may keep state, so only the emits of this key are shown."
            self._show(emits=emits, emit_count=source.value_count, note=note)
            trial.seconds = _STEP_SECONDS + trial.run("map", "totalValueCount") * _SECONDS_PER_VALUE
        self._show_calls(trial.finish(fed.document_count, with_other_keys=effects.keys_share_state))
