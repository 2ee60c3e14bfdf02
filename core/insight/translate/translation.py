"""A job as an aggregation pipeline that has given the same rows on the user's data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from mapfold.core.database import Database
from mapfold.core.insight.translate import texts
from mapfold.core.insight.translate.refusal import Untranslatable, Where
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

__all__ = ["Translation", "Untranslatable", "translate_job"]

_TEXTS = {"shell": texts.as_shell, "python": texts.as_python, "json": texts.as_json}


@dataclass(frozen=True)
class Translation:
    """`notes` are sentences on what the pipeline assumes of data that it has not seen."""

    collection: str
    pipeline: list[Document]
    rows_compared: int
    notes: tuple[str, ...] = ()

    def text(self, language: Literal["shell", "python", "json"]) -> str:
        return _TEXTS[language](self.collection, self.pipeline)


def translate_job(database: Database, job: Job, watch: Watch) -> Translation:
    raise Untranslatable(Where("map"), "there is no rule for this function")
