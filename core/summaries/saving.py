"""A summary as a saved job: a pipeline's script, with the choices that it was compiled from."""

from __future__ import annotations

from dataclasses import replace

from mapfold.core.errors import Error
from mapfold.core.javascript.notation import shell_text
from mapfold.core.javascript.script.writing import collection_path, database_path, named_database
from mapfold.core.jobs.library import SavedJob
from mapfold.core.jobs.script import Script
from mapfold.core.namespace import DEFAULT_DATABASE, Namespace
from mapfold.core.summaries.choices import Summary
from mapfold.core.summaries.pipeline import pipeline_of


def pipeline_script(summary: Summary, source: Namespace) -> Script:
    receiver = collection_path(database_path(named_database(source)), summary.collection)
    stages = "".join(f"  {shell_text(stage, indent='  ')},\n" for stage in pipeline_of(summary))
    return Script(f"{receiver}.aggregate([\n{stages}]);\n", connection=source.connection)


def with_summary(job: SavedJob, summary: Summary, source: Namespace) -> SavedJob:
    return replace(
        job,
        text=pipeline_script(summary, source).text,
        connection=source.connection,
        database=source.database,
        summary=summary.to_json(),
    )


def summary_in(job: SavedJob) -> tuple[Summary, Namespace] | None:
    """A job's choices and their collection, as long as they still compile to its text."""
    try:
        summary = Summary.from_json(job.summary)
        source = Namespace(job.database or DEFAULT_DATABASE, summary.collection, job.connection)
        return (summary, source) if pipeline_script(summary, source).text == job.text else None
    except (Error, KeyError, TypeError, ValueError):
        return None


def after_rename(job: SavedJob, old: Namespace, new: Namespace) -> SavedJob | None:
    """A saved summary, once a collection has a new name. None for any other job."""
    if not (found := summary_in(job)):
        return None
    summary, source = found
    if source == old:
        summary, source = replace(summary, collection=new.collection), new
    if source.is_beside(new):
        joins = (
            replace(join, collection=new.collection)
            if source.beside(join.collection) == old
            else join
            for join in summary.joins
        )
        summary = replace(summary, joins=tuple(joins))
    return with_summary(job, summary, source)
