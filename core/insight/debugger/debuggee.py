"""A job under the debugger: its code, its input, and contexts in which its calls repeat exactly."""

from __future__ import annotations

import json
import random
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import Any, Self

from msgspec import Struct

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.insight.debugger.listing import Listing, Locator
from mapfold.core.insight.debugger.probes import Probes
from mapfold.core.insight.inputs import (
    as_read_only,
    functions_in,
    input_parts,
    require_groupable_input,
)
from mapfold.core.insight.parts import InputPart
from mapfold.core.insight.trial.client import TrialClient
from mapfold.core.insight.trial.key_input import key_parts
from mapfold.core.javascript.effects.summary import Effects
from mapfold.core.javascript.notation import brief
from mapfold.core.javascript.program import program_of
from mapfold.core.javascript.runtime.interpreter import typed
from mapfold.core.javascript.script.calls import STAGES
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.stored import encode
from mapfold.core.watch import Watch


class StageCall(Struct, frozen=True):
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
        self, watch: Watch, effects: Effects | None = None, most: int = 0
    ) -> Generator[InputPart, None, None]:
        """The input, with only the fields that code with these effects can read, and `_id`."""
        fields = (effects or self.effects).fields
        return input_parts(self.database, self.job, watch, most=most, fields=fields)

    def key_parts(self, keys: list[Any], watch: Watch) -> Generator[InputPart, None, None]:
        """Of those, the documents that are needed for the rows of these keys."""
        return key_parts(self.database, self.job, self.functions, keys, watch, is_replay=True)

    def mapping(self, part: InputPart, effects: Effects | None = None) -> tuple[Any, ...]:
        """The request that has a worker map a part."""
        is_typed = (effects or self.effects).emits_stored_objects
        return "run", "mapEach", typed(part.text) if is_typed else part.text, is_typed, part.first
