"""The stage that writes a pipeline's rows where the job's `out` would."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from itertools import islice

from bson import Code

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.translate.comparison import Difference
from mapfold.core.insight.translate.compiler import merging
from mapfold.core.insight.translate.refusal import Untranslatable, Where
from mapfold.core.insight.translate.shapes import Census
from mapfold.core.insight.translate.style import Style
from mapfold.core.insight.translate.trial import PipelineError, Trial
from mapfold.core.mapreduce.job import Job
from mapfold.core.mapreduce.task import Functions
from mapfold.core.values.notation import brief
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import Document

_PAIRS = 200
_EMIT_PAIRS = """function () {
  for (const row of rowsToMerge) { emit(row._id, row.value); emit(row._id, row.added); }
}"""


def output_stages(job: Job, functions: Functions, trial: Trial) -> list[Document]:
    if job.out_mode in ("inline", "temporary"):
        return []
    name = job.out_collection
    target = {"db": job.out_database, "coll": name} if job.out_database else name
    if job.out_mode == "replace":
        return [{"$out": target}]
    with closing(trial.job_rows()) as rows:
        if any(row["_id"] is None for row in rows):
            reason = "a row's key is null, which $merge refuses; emit another key in its place"
            raise Untranslatable(Where("out"), reason)
    matched = "replace" if job.out_mode == "merge" else [_reducing(job, functions, trial)]
    return [{"$merge": {"into": target, "whenMatched": matched}}]


def _reducing(job: Job, functions: Functions, trial: Trial) -> Document:
    """Checked on the job's first rows, each with the stored row of its key, or else with itself."""
    pairs = _pairs(job, trial)
    if not pairs:
        raise Untranslatable(
            Where("out"), "reducing into a collection cannot be checked without rows"
        )
    census = Census()
    for pair in pairs:
        for side in ("value", "added"):
            census.add({"_id": pair["_id"], "value": pair[side]})
    command = {n: v for n, v in trial.command.items() if n not in ("query", "sort")}
    scope = command.get("scope", {}) | {"rowsToMerge": pairs}
    twice = replace(trial, command=command | {"map": Code(_EMIT_PAIRS), "limit": 1, "scope": scope})
    feed: list[Document] = [
        {"$limit": 1},
        {"$project": {"row": {"$literal": pairs}}},
        {"$unwind": "$row"},
        {"$replaceWith": "$row"},
    ]
    for style in Style:
        stage = merging(functions, census.shape(closed=True), style)
        bound = {"$let": {"vars": {"new": {"value": "$added"}}, "in": stage["$replaceWith"]}}
        try:
            outcome = twice.outcome([*feed, {"$replaceWith": bound}])
        except PipelineError as error:
            reason = f"a pipeline fails: {error}"
        except Error as error:
            if error.code != ErrorCode.JSInterpreterFailure:
                raise
            reason = f"the job fails: {error}"
        else:
            if not isinstance(outcome, Difference):
                return stage
            wanted, got = brief(outcome.job), brief(outcome.pipeline)
            reason = f"the job gives {wanted}, but a pipeline gives {got}"
    raise Untranslatable(Where("out"), f"when a stored row is reduced with a new one, {reason}")


def _pairs(job: Job, trial: Trial) -> list[Document]:
    with closing(trial.job_rows()) as rows:
        new = list(islice(rows, _PAIRS))
    database = trial.database.use(job.out_database) if job.out_database else trial.database
    find = {"find": job.out_collection, "filter": {"_id": {"$in": [row["_id"] for row in new]}}}
    found = database.rows(database.command(find, trial.watch), trial.watch)
    old = {sort_key(row["_id"]): row.get("value") for row in found}
    return [
        {
            "_id": row["_id"],
            "value": old.get(sort_key(row["_id"]), row["value"]),
            "added": row["value"],
        }
        for row in new
    ]
