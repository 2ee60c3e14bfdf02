"""A job and a pipeline, run side by side without their output."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace

from bson import Code

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.inputs import RUN_HERE
from mapfold.core.javascript.functions import Functions
from mapfold.core.translate.comparison import RowDifference, compared
from mapfold.core.translate.parameters import resolved
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

# Not the pipeline's fault. 6 and 89 are a server that cannot be reached, or does not answer.
_STOPS = (ErrorCode.Interrupted, ErrorCode.MaxTimeMSExpired, ErrorCode.Unauthorized, 6, 89)


class PipelineError(Exception):
    """The pipeline failed on data that the job takes."""


def fields_of(functions: Functions) -> Document:
    """The part of a `mapReduce` command that holds its JavaScript."""
    sources = {stage: Code(text) for stage, text in functions.sources.items()}
    return sources | {"scope": functions.variables}


@dataclass(frozen=True)
class SideBySide:
    """A comparison of pipelines with the job `command`, on the input in `database`.

    Given `among`, both read only the documents that pass it too.
    """

    database: Database
    command: Document
    watch: Watch
    among: Document | None = None

    def job_rows(self) -> Generator[Document, None, None]:
        command = self.command | {"out": {"inline": 1}, "cursor": {}} | RUN_HERE
        if self.among:
            command["query"] = {"$and": [command.get("query") or {}, self.among]}
        return self.database.fetch(command, self.watch)

    def job_runs(self) -> bool:
        try:
            with closing(self.job_rows()) as rows:
                next(rows, None)
        except Error:
            self.watch.check()
            return False
        return True

    def is_unchanged_by(self, functions: Functions) -> bool:
        """Whether these functions give the job's rows too."""
        other = replace(self, command=self.command | fields_of(functions))
        try:
            with closing(other.job_rows()) as got, closing(self.job_rows()) as wanted:
                return not isinstance(compared(got, wanted), RowDifference)
        except Error as error:
            if error.code != ErrorCode.JSInterpreterFailure:
                raise
            return False

    def outcome(self, pipeline: list[Document]) -> int | RowDifference:
        with closing(self.job_rows()) as wanted, closing(self._rows(pipeline)) as got:
            return compared(wanted, got)

    def _rows(self, pipeline: list[Document]) -> Generator[Document, None, None]:
        pipeline = resolved(pipeline)
        pipeline = [{"$match": self.among}, *pipeline] if self.among else pipeline
        command = {"aggregate": self.command["mapReduce"], "pipeline": pipeline, "cursor": {}}
        try:
            yield from self.database.fetch(command, self.watch)
        except Error as error:
            if error.code in _STOPS:
                raise
            raise PipelineError(error.message) from None
