"""What a job is seen to do with some of its documents; resources/js/hints.js takes the notes."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

from mapfold.core.errors import Error
from mapfold.core.insight.trial.steps import Trial
from mapfold.core.javascript.functions import Functions
from mapfold.core.values.stored import decode, encode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_STEP_SECONDS = 0.5
_BUDGET_SECONDS = 0.15
_HEAP_MB = 256


@dataclass(frozen=True)
class Sighting:
    """The first of its kind at one line. Map's have a `document`, and the others a `key`."""

    kind: str
    stage: str
    line: int | None
    detail: str
    document: Document | None
    key: Any


@dataclass(frozen=True)
class Evidence:
    sightings: list[Sighting] = field(default_factory=list)
    failures: list[Error] = field(default_factory=list)

    def first(self, kind: str, stage: str) -> Sighting | None:
        return next((s for s in self.sightings if (s.kind, s.stage) == (kind, stage)), None)


def observe(functions: Functions, documents: list[Document], watch: Watch) -> Evidence:
    """Carries on past the documents and keys that fail."""
    notes: list[Any] = []
    failures: list[Error] = []
    small = replace(functions, heap_mb=min(functions.heap_mb, _HEAP_MB))
    with closing(Trial()) as trial:
        try:
            trial.start(small, watch, _STEP_SECONDS, "hints")
            trial.compile("map")
            texts = dict(enumerate(map(encode, documents)))
            outcomes = trial.call("map", "map_each", texts, _BUDGET_SECONDS)
            failures += filter(None, outcomes.values())
            notes += decode(trial.run("map", "takeNotes"))
            trial.run("reduce", "endMapping")
            for stage in ("reduce", "finalize")[: 1 if functions.finalize is None else 2]:
                trial.compile(stage)
                skips, milliseconds = functions.skip_single_values, int(_BUDGET_SECONDS * 1000)
                try:
                    trial.run(stage, "callForAll", stage, skips, milliseconds)
                finally:
                    if trial.is_alive:
                        notes += decode(trial.run(stage, "takeNotes"))
        except Error as error:
            watch.check()
            failures.append(error)
    sightings = [
        Sighting(kind, stage, line, detail, documents[at] if stage == "map" else None, key)
        for kind, stage, line, detail, at, key in notes
    ]
    return Evidence(sightings, failures)
