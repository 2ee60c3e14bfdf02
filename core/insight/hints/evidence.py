"""What a job is seen to do with some of its documents, from resources/js/trial/hints.js."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from typing import Any

from msgspec import Struct, field

from mapfold.core.errors import Error
from mapfold.core.insight.trial.client import TrialClient
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.notation import brief
from mapfold.core.javascript.runtime.instrumentation import Instrumentation
from mapfold.core.values.stored import decode, encode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_STEP_SECONDS = 0.5
_BUDGET_SECONDS = 0.15
_HEAP_MB = 256


class Observation(Struct, frozen=True):
    """The first odd value of its kind at one line. Map's has a `document`, the others a `key`."""

    kind: str
    stage: str
    line: int | None
    detail: Any
    document: Document | None
    key: Any

    @property
    def place(self) -> str:
        if self.document is None:
            return f"for the key {brief(self.key)}"
        return f"in document {brief({'_id': self.document.get('_id')})}"


class Evidence(Struct, frozen=True):
    """The odd values and the errors of one trial, and one value of each form that it saw."""

    observations: list[Observation] = field(default_factory=list)
    failures: list[Error] = field(default_factory=list)
    emitted: list[Any] = field(default_factory=list)
    reduced: list[Any] = field(default_factory=list)

    def first(self, kind: str, stage: str) -> Observation | None:
        return next((s for s in self.observations if (s.kind, s.stage) == (kind, stage)), None)


def observe(
    functions: Functions, documents: list[Document], probes: Instrumentation, watch: Watch
) -> Evidence:
    """Try the job on these documents, carrying on past the documents and keys that fail."""
    notes: list[Any] = []
    failures: list[Error] = []
    small = replace(functions, heap_mb=min(functions.heap_mb, _HEAP_MB))
    with closing(TrialClient()) as trial:
        try:
            trial.start(small, watch, _STEP_SECONDS, "hints", probes)
            texts = dict(enumerate(map(encode, documents)))
            outcomes = trial.call("map", "map_each", texts, _BUDGET_SECONDS)
            failures += filter(None, outcomes.values())
            notes += decode(trial.run("map", "takeNotes"))
            trial.run("reduce", "endMapping")
            for stage in ("reduce", "finalize")[: 1 if functions.finalize is None else 2]:
                trial.compile(stage)
                try:
                    trial.run(stage, "advanceAll", stage, int(_BUDGET_SECONDS * 1000))
                finally:
                    if trial.is_alive:
                        notes += decode(trial.run(stage, "takeNotes"))
        except Error as error:
            watch.check()
            failures.append(error)
        emitted, reduced = decode(trial.run("map", "forms")) if trial.is_alive else ([], [])
    observations = [
        Observation(kind, stage, line, detail, documents[at] if stage == "map" else None, key)
        for kind, stage, line, detail, at, key in notes
    ]
    return Evidence(observations, failures, emitted, reduced)
