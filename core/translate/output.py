"""The stage that writes a pipeline's rows where the job's `out` would."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from itertools import islice

from bson import Code

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.ir.refusal import SourceLine, Untranslatable
from mapfold.core.javascript.ir.shapes import ShapeCollector
from mapfold.core.javascript.notation import brief
from mapfold.core.mapreduce.request import OutOption
from mapfold.core.namespace import DEFAULT_DATABASE
from mapfold.core.translate.comparison import RowDifference
from mapfold.core.translate.compiler import Compiler
from mapfold.core.translate.side_by_side import PipelineError, SideBySide
from mapfold.core.translate.style import Style
from mapfold.core.translate.writing.writer import let
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import Document

_PAIRS = 200
_EMIT_PAIRS = """function () {
  for (const row of rowsToMerge) { emit(row._id, row.value); emit(row._id, row.added); }
}"""


def target_of(command: Document) -> OutOption | None:
    """Where a run would leave its rows. A job's own fields cannot say, as options override them."""
    given = command.get("out")
    try:
        out = OutOption.parse(given)
        out.resolve(DEFAULT_DATABASE)  # Checks the names.
    except Error:
        raise Untranslatable(SourceLine("out"), f"{brief(given)} has no translation") from None
    return out if out.names_collection else None


def output_stages(target: OutOption, compiler: Compiler, sides: SideBySide) -> list[Document]:
    name = target.collection
    into = {"db": target.database, "coll": name} if target.database else name
    if target.mode == "replace":
        return [{"$out": into}]
    with closing(sides.job_rows()) as rows:
        if any(row["_id"] is None for row in rows):
            reason = "a row's key is null, which $merge refuses; emit another key in its place"
            raise Untranslatable(SourceLine("out"), reason)
    matched = "replace" if target.mode == "merge" else [_reducing(target, compiler, sides)]
    return [{"$merge": {"into": into, "whenMatched": matched}}]


def _reducing(target: OutOption, compiler: Compiler, sides: SideBySide) -> Document:
    """Checked on the job's first rows, each with the stored row of its key, or else with itself."""
    pairs = _pairs(target, sides)
    if not pairs:
        raise Untranslatable(
            SourceLine("out"), "reducing into a collection cannot be checked without rows"
        )
    collector = ShapeCollector()
    for pair in pairs:
        for side in ("value", "added"):
            collector.add({"_id": pair["_id"], "value": pair[side]})
    command = {n: v for n, v in sides.command.items() if n not in ("query", "sort")}
    scope = command.get("scope", {}) | {"rowsToMerge": pairs}
    twice = replace(sides, command=command | {"map": Code(_EMIT_PAIRS), "limit": 1, "scope": scope})
    feed: list[Document] = [
        {"$limit": 1},
        {"$project": {"row": {"$literal": pairs}}},
        {"$unwind": "$row"},
        {"$replaceWith": "$row"},
    ]
    for style in Style:
        stage = replace(compiler, style=style).merging(collector.shape(closed=True))
        bound = let({"new": {"value": "$added"}}, stage["$replaceWith"])
        try:
            outcome = twice.outcome([*feed, {"$replaceWith": bound}])
        except PipelineError as error:
            reason = f"a pipeline fails: {error}"
        except Error as error:
            if error.code != ErrorCode.JSInterpreterFailure:
                raise
            reason = f"the job fails: {error}"
        else:
            if not isinstance(outcome, RowDifference):
                return stage
            wanted, got = brief(outcome.job), brief(outcome.pipeline)
            reason = f"the job gives {wanted}, but a pipeline gives {got}"
    raise Untranslatable(
        SourceLine("out"), f"when a stored row is reduced with a new one, {reason}"
    )


def _pairs(target: OutOption, sides: SideBySide) -> list[Document]:
    with closing(sides.job_rows()) as rows:
        new = list(islice(rows, _PAIRS))
    database = sides.database.use(target.database) if target.database else sides.database
    find = {"find": target.collection, "filter": {"_id": {"$in": [row["_id"] for row in new]}}}
    found = database.fetch(find, sides.watch)
    old = {sort_key(row["_id"]): row.get("value") for row in found}
    return [
        {
            "_id": row["_id"],
            "value": old.get(sort_key(row["_id"]), row["value"]),
            "added": row["value"],
        }
        for row in new
    ]
