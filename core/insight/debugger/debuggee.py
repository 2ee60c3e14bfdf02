"""A job under the debugger: its code, its input, and contexts in which its calls repeat exactly."""

from __future__ import annotations

import json
import random
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import orjson

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.insight.debugger.listing import Listing, Locator
from mapfold.core.insight.debugger.probes import Probes
from mapfold.core.insight.inputs import (
    as_read_only,
    functions_in,
    home_of,
    input_texts,
    require_groupable_input,
)
from mapfold.core.insight.trial.client import TrialClient
from mapfold.core.javascript.effects.summary import Effects
from mapfold.core.javascript.notation import brief
from mapfold.core.javascript.program import program_of
from mapfold.core.javascript.runtime.interpreter import typed
from mapfold.core.javascript.script.calls import STAGES
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.stored import decode, encode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


@dataclass(frozen=True)
class StageCall:
    """A call of map for the document whose `_id` is `subject`, or of a later stage for that key.

    `position` is the document's place in the input, from 0, if that is known.
    """

    stage: str
    subject: Any
    position: int | None = None

    @classmethod
    def blamed_by(cls, error: Error) -> Self | None:
        """The call in which a run failed, if its error says."""
        stage = error.details.get("stage")
        name = "_id" if stage == "map" else "key"
        is_known = stage in STAGES and name in error.details
        return cls(str(stage), error.details[name]) if is_known else None

    def __str__(self) -> str:
        subject = brief({"_id": self.subject} if self.stage == "map" else self.subject)
        return f"{self.stage} {subject}"


@dataclass(frozen=True)
class InputPart:
    """The stored text of `count` documents, from the position `first` on."""

    text: str
    first: int
    count: int
    is_typed: bool

    @property
    def end(self) -> int:
        return self.first + self.count

    @property
    def mapping(self) -> tuple[str, str, bool, int]:
        """The entry point that maps them, and its arguments."""
        return (
            "mapEach",
            typed(self.text) if self.is_typed else self.text,
            self.is_typed,
            self.first,
        )

    def call_at(self, position: int) -> StageCall:
        id_text = orjson.dumps(self._documents[position - self.first].get("_id")).decode()
        return StageCall("map", decode(id_text), position)

    def text_at(self, positions: Iterable[int]) -> str:
        """The stored text of just these documents."""
        return orjson.dumps([self._documents[at - self.first] for at in positions]).decode()

    @cached_property
    def _documents(self) -> Any:
        return orjson.loads(self.text)


class Debuggee:
    """A job to debug. It holds no worker, so any thread may use it, and it needs no closing.

    `locate` finds functions in the script. Without it, each function is a file of its own name.
    """

    def __init__(
        self, database: Database, job: Job, watch: Watch, locate: Locator = lambda *_: None
    ) -> None:
        self.database, self.job = database, as_read_only(job)
        require_groupable_input(database, self.job, watch)
        self.functions = functions_in(database, self.job, watch)
        self.functions.check()
        self.listing = Listing(self.functions, locate)
        self.effects = program_of(self.functions).effects
        self._variables = typed(encode(self.functions.variables))
        self._seed, self._time = random.getrandbits(31), time.time_ns() // 10**6

    @contextmanager
    def context(self, program: str, probes: Probes, watch: Watch) -> Iterator[TrialClient]:
        """A fresh context of one of the debugger's programs, with the job compiled in it."""
        with closing(TrialClient()) as client:
            client.open(self.functions, watch, program, probes)
            client.run("scope", "makeRepeatable", self._seed, str(self._time))
            client.run("scope", "define", self._variables)
            sources = json.dumps(self.functions.sources)
            client.run("map", "compileStages", sources, self.functions.skip_single_values)
            yield client

    def parts(
        self,
        watch: Watch,
        effects: Effects | None = None,
        most: int = 0,
        among: Document | None = None,
    ) -> Generator[InputPart, None, None]:
        """The input, with only the fields that code with these effects can read, and `_id`."""
        effects, first = effects or self.effects, 0
        texts = input_texts(
            self.database, self.job, watch, most=most, fields=effects.fields, among=among
        )
        with closing(texts):
            for text, count in texts:
                yield InputPart(text, first, count, effects.emits_stored_objects)
                first += count

    def input_size(self, watch: Watch) -> int:
        """The number of documents, or 0 if only reading them all would tell."""
        if self.job.query.strip():
            return 0
        return home_of(self.database, self.job).count(self.job.collection, watch, self.job.limit)
