"""A job as an aggregation pipeline that has given the same rows on the user's data."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, nullcontext
from functools import partial
from itertools import chain
from typing import Any

from msgspec import Struct

from mapfold.core.database import Database
from mapfold.core.insight.inputs import as_read_only, functions_in, home_of, input_documents
from mapfold.core.insight.page import InputPage
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.ir.refusal import SourceLine, Untranslatable
from mapfold.core.javascript.ir.shapes import ShapeCollector
from mapfold.core.javascript.program import program_of
from mapfold.core.javascript.script.calls import STAGES
from mapfold.core.javascript.source import function_node
from mapfold.core.javascript.syntax import line_of
from mapfold.core.mapreduce.job import Job
from mapfold.core.translate.assumptions import gaps_notes, kinds_note, path_notes
from mapfold.core.translate.gaps import PlantedGaps, planted_gaps
from mapfold.core.translate.output import output_stages, target_of
from mapfold.core.translate.parameters import ScriptStep, resolved
from mapfold.core.translate.script import script_of
from mapfold.core.translate.search import PipelineSearch
from mapfold.core.translate.selection import refuse_scripts
from mapfold.core.translate.side_by_side import SideBySide
from mapfold.core.translate.style import Style
from mapfold.core.translate.texts import as_code
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

__all__ = ["Translation", "Untranslatable", "translate_job"]

_SAMPLE = 2000
_SERVER_DOCUMENTS = 20_000
_SERVER_ID_CHARACTERS = 2**22
_NO_ROWS = "The job gives no rows on this data, so the pipeline is untested."
_NULL_KEYS = "$merge stops at a row whose key is null."


class Translation(Struct, frozen=True):
    """A verified pipeline. `notes` say what it assumes of data that it has not seen.

    `script` runs it in the shell, with the job's parameters as variables ahead of the call.
    """

    collection: str
    pipeline: list[Document]
    rows_compared: int
    notes: tuple[str, ...] = ()
    script: str = ""

    def text(self, language: str) -> str:
        if language == "shell" and self.script:
            return self.script
        return as_code({"aggregate": self.collection, "pipeline": self.pipeline}, language)


def translate_job(
    database: Database,
    job: Job,
    watch: Watch,
    *,
    allow_gaps: bool = False,
    step: ScriptStep | None = None,
) -> Translation:
    """The plainest pipeline that gives the job's rows. Nothing is written.

    With `allow_gaps`, it also does so where a field that the job reads is missing or null. Given
    the job's `step`, the script keeps the names of its variables, and notes cite its lines.
    A job that fails by itself raises its own error, and not `Untranslatable`.
    """
    try:
        return _translated(database, job, watch, allow_gaps, step)
    except Untranslatable as refusal:
        stage = refusal.where.stage
        option = step and step.call and step.call.fields.get(stage)
        if not option or stage in STAGES:
            raise
        where = SourceLine(stage, line_of(option))
        raise Untranslatable(where, refusal.details["reason"]) from None


def _translated(
    database: Database, job: Job, watch: Watch, allow_gaps: bool, step: ScriptStep | None
) -> Translation:
    target, job = target_of(job.command()), as_read_only(job)
    command = job.command()
    refuse_scripts(command)
    functions = functions_in(database, job, watch)
    ids = _first_ids(database, job, watch) if database.is_remote else None
    among = {"_id": {"$in": ids}} if ids else None
    sides = SideBySide(home_of(database, job), command, watch, among)
    _require_functions(functions, sides)
    documents = partial(input_documents, database, job, watch, among=among)
    sample = list(documents(most=_SAMPLE))
    with planted_gaps(sample, functions, watch) if allow_gaps else nullcontext() as gaps:
        shapes = _shapes(sample, documents, functions, gaps)
        found = PipelineSearch(sides, gaps.checks if gaps else {}, step).run(functions, shapes)
    compiled, compiler = found.compiled, found.compiler
    stages = found.stages + (output_stages(target, compiler, sides) if target else [])
    notes = [
        *found.notes,
        *(kinds_note(compiled) if found.rows else [_NO_ROWS]),
        *path_notes(compiled, found.left_out, step),
        *compiled.notes,
        *(gaps_notes(gaps) if gaps else []),
        *([f"Compared on the first {len(ids):,} documents of the input."] if ids else []),
        *([_NULL_KEYS] if "$merge" in stages[-1] else []),
    ]
    inlined = set(compiler.constants).difference(compiler.parameters)
    script = script_of(command, stages, inlined, step)
    return Translation(job.collection, resolved(stages), found.rows, tuple(notes), script)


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


def _shapes(
    sample: list[Document],
    documents: Callable[..., Iterable[Document]],
    functions: Functions,
    gaps: PlantedGaps | None,
) -> Iterator[tuple[ShapeCollector, Style]]:
    """The plain style goes by the first documents, and the others by all of them."""
    if not gaps:
        yield _collected(sample, None), Style.PLAIN
    names = program_of(functions).effects.fields
    planted = gaps.documents if gaps else []
    collector = _collected(chain(documents(fields=names), planted), names)
    # A plainer style may pass on these gaps by chance, and fail on the next.
    yield from ((collector, style) for style in Style if not gaps or style >= Style.GUARDED)


def _collected(documents: Iterable[Document], names: Collection[str] | None) -> ShapeCollector:
    collector = ShapeCollector()
    for each in documents:
        collector.add(each if names is None else {n: v for n, v in each.items() if n in names})
    return collector
