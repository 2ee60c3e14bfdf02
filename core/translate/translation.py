"""A job as an aggregation pipeline that has given the same rows on the user's data."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal

from mapfold.core.database import Database
from mapfold.core.insight.inputs import (
    as_read_only,
    functions_in,
    home_of,
    input_documents,
)
from mapfold.core.insight.page import InputPage
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.ir.refusal import Untranslatable
from mapfold.core.javascript.ir.shapes import ShapeCollector
from mapfold.core.javascript.program import program_of
from mapfold.core.javascript.source import function_node
from mapfold.core.mapreduce.job import Job
from mapfold.core.translate import texts
from mapfold.core.translate.assumptions import kinds_note
from mapfold.core.translate.blame import likeliest, refusal_of
from mapfold.core.translate.comparison import RowDifference
from mapfold.core.translate.compiler import Compiled, compiled
from mapfold.core.translate.output import output_stages, target_of
from mapfold.core.translate.selection import refuse_scripts, selections
from mapfold.core.translate.side_by_side import PipelineError, SideBySide
from mapfold.core.translate.style import Style
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

__all__ = ["Translation", "Untranslatable", "translate_job"]

_SAMPLE = 2000
_SERVER_DOCUMENTS = 20_000
_SERVER_ID_CHARACTERS = 2**22
_NO_ROWS = "The job gives no rows on this data, so the pipeline is untested."
_NULL_KEYS = "$merge stops at a row whose key is null."
_TEXTS = {"shell": texts.as_shell, "python": texts.as_python, "json": texts.as_json}


@dataclass(frozen=True)
class Translation:
    """A verified pipeline. `notes` say what it assumes of data that it has not seen."""

    collection: str
    pipeline: list[Document]
    rows_compared: int
    notes: tuple[str, ...] = ()

    def text(self, language: Literal["shell", "python", "json"]) -> str:
        return _TEXTS[language](self.collection, self.pipeline)


def translate_job(database: Database, job: Job, watch: Watch) -> Translation:
    """The plainest pipeline that gives the job's rows. Nothing is written.

    A job that fails by itself raises its own error, and not `Untranslatable`.
    """
    target, job = target_of(job.command()), as_read_only(job)
    command = job.command()
    refuse_scripts(command)
    functions = functions_in(database, job, watch)
    ids = _first_ids(database, job, watch) if database.is_remote else None
    among = {"_id": {"$in": ids}} if ids else None
    sides = SideBySide(home_of(database, job), command, watch, among)
    _require_functions(functions, sides)
    tried: list[str] = []
    failure = None
    for each in _compilations(database, job, functions, watch, among):
        for selection, notes in selections(command, each.stages):
            pipeline = [*selection, *each.stages, {"$sort": {"_id": 1}}]
            if repr(pipeline) in tried:
                continue
            tried.append(repr(pipeline))
            try:
                outcome = sides.outcome(pipeline)
            except PipelineError as error:
                where = likeliest("map", each.emitted, each.result)
                failure = Untranslatable(where, f"a pipeline fails on this data: {error}")
                continue
            if isinstance(outcome, RowDifference):
                failure = refusal_of(outcome, each)
                continue
            notes += [*kinds_note(each), *each.notes] if outcome else [_NO_ROWS, *each.notes]
            notes += [f"Compared on the first {len(ids):,} documents of the input."] if ids else []
            pipeline += output_stages(target, functions, sides) if target else []
            notes += [_NULL_KEYS] if "$merge" in pipeline[-1] else []
            return Translation(job.collection, pipeline, outcome, tuple(notes))
    assert failure
    raise failure


def _first_ids(database: Database, job: Job, watch: Watch) -> list[Any] | None:
    """As much of a server's input as is worth fetching several times, or None if that is all."""
    rows = input_documents(database, job, watch, most=_SERVER_DOCUMENTS + 1, fields=())
    with closing(rows):
        page = InputPage.of(rows, 0, _SERVER_DOCUMENTS, _SERVER_ID_CHARACTERS)
    return [each.get("_id") for each in page.documents] if page.has_more else None


def _require_functions(functions: Functions, sides: SideBySide) -> None:
    """Let the engine say what is wrong with text that is no function."""
    functions.check()
    if not all(map(function_node, functions.sources.values())):
        sides.job_rows().close()


def _compilations(
    database: Database, job: Job, functions: Functions, watch: Watch, among: Document | None
) -> Iterator[Compiled]:
    """The plain style goes by the first documents, and the others by all of them."""
    collector = ShapeCollector()
    for document in input_documents(database, job, watch, most=_SAMPLE, among=among):
        collector.add(document)
    yield compiled(functions, collector.shape(), collector.letters, Style.PLAIN)
    names = program_of(functions).effects.fields
    collector = ShapeCollector()
    for document in input_documents(database, job, watch, fields=names, among=among):
        collector.add(
            document if names is None else {n: v for n, v in document.items() if n in names}
        )
    for style in Style:
        yield compiled(functions, collector.shape(), collector.letters, style)
