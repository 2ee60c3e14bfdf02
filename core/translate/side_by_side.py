"""A job and a pipeline, run side by side without their output."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.inputs import RUN_HERE
from mapfold.core.translate.comparison import RowDifference, compared
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

# Not the pipeline's fault. 6 and 89 are a server that cannot be reached, or does not answer.
_STOPS = (ErrorCode.Interrupted, ErrorCode.MaxTimeMSExpired, ErrorCode.Unauthorized, 6, 89)


class PipelineError(Exception):
    """The pipeline failed on data that the job takes."""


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

    def outcome(self, pipeline: list[Document]) -> int | RowDifference:
        with closing(self.job_rows()) as wanted, closing(self._rows(pipeline)) as got:
            return compared(wanted, got)

    def _rows(self, pipeline: list[Document]) -> Generator[Document, None, None]:
        pipeline = [{"$match": self.among}, *pipeline] if self.among else pipeline
        command = {"aggregate": self.command["mapReduce"], "pipeline": pipeline, "cursor": {}}
        try:
            yield from self.database.fetch(command, self.watch)
        except Error as error:
            if error.code in _STOPS:
                raise
            raise PipelineError(error.message) from None
