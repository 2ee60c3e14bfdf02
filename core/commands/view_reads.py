"""`find`, `count` and `distinct` on a view, each as the pipeline that it stands for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from mapfold.core.batching import in_batches
from mapfold.core.commands.request import Request
from mapfold.core.namespace import Namespace
from mapfold.core.query.pipeline.parsing import parse_pipeline
from mapfold.core.query.pipeline.stage import Pipeline, Rows
from mapfold.core.query.pipeline.views import resolved
from mapfold.core.query.scan import Scan
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document


def find(request: Request) -> Rows:
    """Call this and the others while reading the file."""
    if request.value("$stored", False):
        return _stored_texts(rows(request, "filter"))
    projection = request.document("projection", {})
    return rows(request, "filter", *([{"$project": projection}] if projection else []))


def count(request: Request) -> int:
    return sum(row["n"] for row in rows(request, "query", {"$count": "n"}))


def rows(request: Request, filter_name: str, *later: Document) -> Rows:
    pipeline, source, hint = _parsed(request, filter_name, *later)
    return pipeline.rows(source, hint)


def leading_scan(request: Request, filter_name: str) -> Scan | None:
    pipeline, source, hint = _parsed(request, filter_name)
    return pipeline.split(source, hint)[0]


def later_stages(request: Request, filter_name: str) -> tuple[list[Document], Pipeline]:
    """Those that the leading scan leaves to do, as written and as compiled."""
    stages, source, hint = _stages(request, filter_name)
    _, rest = parse_pipeline(stages, request.context, source).split(source, hint)
    return stages[len(stages) - len(rest.stages) :], rest


def _parsed(
    request: Request, filter_name: str, *later: Document
) -> tuple[Pipeline, Namespace, Any]:
    stages, source, hint = _stages(request, filter_name)
    return parse_pipeline([*stages, *later], request.context, source), source, hint


def _stages(request: Request, filter_name: str) -> tuple[list[Document], Namespace, Any]:
    source, leading = resolved(request.namespace, request.context)
    sort, hint = request.document("sort", {}), request.value("hint", None)
    if request.owner == "aggregate":
        return [*leading, *request.array("pipeline")], source, hint
    if list(sort) == ["$natural"]:
        sort, hint = {}, sort
    own = {
        "$match": request.document(filter_name, {}),
        "$sort": sort,
        "$skip": request.count("skip", 0),
        "$limit": request.count("limit", 0),
    }
    return [*leading, *({name: spec} for name, spec in own.items() if spec)], source, hint


def _stored_texts(documents: Rows) -> Iterator[Document]:
    for texts in in_batches(map(encode, documents)):
        yield {"count": len(texts), "text": f"[{','.join(texts)}]"}
