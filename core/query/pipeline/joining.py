"""Stages that look documents up in another collection: `$lookup` and `$graphLookup`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from bson import Int64

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.query.expressions.operands import as_document, text
from mapfold.core.query.expressions.parsing import parse_expression
from mapfold.core.query.language import parse_filter
from mapfold.core.query.pipeline import arguments
from mapfold.core.query.pipeline.join_table import JoinTable, query_keys
from mapfold.core.query.pipeline.shaping import with_nested
from mapfold.core.query.pipeline.sources import foreign, reader, sibling
from mapfold.core.query.pipeline.stage import (
    Pipeline,
    Rows,
    Stage,
    StageScope,
    bound,
    passing,
    stage,
)
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import Path, elements_at, field_path, names_within
from mapfold.core.values.types import Document

Finder = Callable[[Document], Iterable[Document]]

_BAD = ErrorCode.FailedToParse
_RANDOM = frozenset({"$sample", "$rand", "$sampleRate", "$function"})


@stage("$lookup")
def _lookup(spec: Any, setting: StageScope) -> Stage:
    name, context = "$lookup", setting.context
    optional = "from localField foreignField let pipeline"
    arguments.options(spec, _BAD, name, "as", optional, unknown=_BAD, absent=_BAD)
    by_fields = "localField" in spec
    if by_fields != ("foreignField" in spec) or not (by_fields or "pipeline" in spec):
        raise Error(_BAD, "$lookup needs both localField and foreignField, or a pipeline")
    if "let" in spec and "pipeline" not in spec:
        raise Error(_BAD, "$lookup needs a pipeline to use its let")
    target = _path(spec, "as")
    variables = arguments.bindings(spec.get("let", {}), name, context)
    reads = [each.fields for each in variables.values()]
    with bound(context, dict.fromkeys(variables)):
        namespace, pipeline = foreign(name, spec.get("from"), spec.get("pipeline", []), setting)
        if by_fields:
            local = _path(spec, "localField")
            find = _by_fields(local, _path(spec, "foreignField"), namespace, pipeline, setting)
            reads.append(frozenset(local[:1]))
        else:
            find = _by_pipeline(spec, namespace, pipeline, setting)

    def joined(document: Document) -> Document:
        context.watch.check()
        values = {variable: each.evaluate(document, {}) for variable, each in variables.items()}
        with bound(context, values):
            return with_nested(document, target, list(find(document)))

    return Stage(lambda rows: map(joined, rows), passing(frozenset(target[:1]), *reads))


def _path(spec: Document, option: str, code: int = _BAD) -> Path:
    return field_path(text(spec[option], code, option))


def _by_fields(
    local: Path, other: Path, namespace: Namespace | None, pipeline: Pipeline, setting: StageScope
) -> Finder:
    def wanted(document: Document) -> set[bytes]:
        return set(map(sort_key, elements_at(document, local))) or {sort_key(None)}

    if namespace and not pipeline.has_source:
        table = JoinTable.on_path(setting, namespace, other)
        return lambda document: pipeline.over(table.find(wanted(document)))
    source = Pipeline(pipeline.stages[:1], pipeline.context)
    rest = Pipeline(pipeline.stages[1:], pipeline.context)

    def find(document: Document) -> Rows:
        keys = wanted(document)
        return rest.over(each for each in source.over(()) if keys & query_keys(each, other))

    return find


def _by_pipeline(
    spec: Document, namespace: Namespace | None, pipeline: Pipeline, setting: StageScope
) -> Finder:
    if namespace and (equality := next(_equalities(spec["pipeline"]), None)):
        return _by_equality(*equality, namespace, pipeline, setting)
    read = reader("$lookup", spec["pipeline"], namespace, pipeline, setting)
    if spec.get("let") or setting.owner or not _RANDOM.isdisjoint(names_within(spec["pipeline"])):
        return lambda document: read()
    same_for_all = cache(lambda: list(read()))
    return lambda document: same_for_all()


def _by_equality(
    path: str, variable: str, namespace: Namespace, pipeline: Pipeline, setting: StageScope
) -> Finder:
    context = pipeline.context
    field, value = parse_expression(path, context), parse_expression(variable, context)
    table = JoinTable.of(
        setting, namespace, lambda each: [sort_key(field.evaluate(each, {}))], field.fields
    )
    return lambda document: pipeline.over(table.find({sort_key(value.evaluate({}, {}))}))


def _equalities(stages: list[Document]) -> Iterator[tuple[str, str]]:
    """Each `{$eq: ["$path", "$$variable"]}` that the leading `$match` stages demand."""
    for each in stages:
        if "$match" not in each:
            return
        yield from _demanded(each["$match"])


def _demanded(condition: Any) -> Iterator[tuple[str, str]]:
    if type(condition) is not dict:
        return
    parts = condition.get("$and")
    for part in [condition.get("$expr"), *(parts if type(parts) is list else ())]:
        yield from _demanded(part)
    sides = condition.get("$eq")
    if type(sides) is list and all(type(side) is str and side[:1] == "$" for side in sides):
        path, variable = sorted(sides, key=lambda side: side.startswith("$$"))
        is_variable = variable.startswith("$$") and not variable.startswith(("$$ROOT", "$$CURRENT"))
        if is_variable and not path.startswith("$$"):
            yield path, variable


@stage("$graphLookup")
def _graph_lookup(spec: Any, setting: StageScope) -> Stage:
    name, context = "$graphLookup", setting.context
    required = "from startWith connectFromField connectToField as"
    optional = "maxDepth depthField restrictSearchWithMatch"
    absent = (_BAD, 40105, 40105, 40105, 40105)
    arguments.options(spec, _BAD, name, required, optional, unknown=40104, absent=absent)
    start = parse_expression(spec["startWith"], context)
    target, link = _path(spec, "as", 40103), _path(spec, "connectFromField", 40103)
    depth_path = _path(spec, "depthField", 40103) if "depthField" in spec else ()
    deepest = arguments.count(spec.get("maxDepth", 2**53), 40101, "maxDepth")
    restriction = as_document(spec.get("restrictSearchWithMatch", {}), 40185, name)
    allowed = parse_filter(restriction, context)
    namespace = sibling(name, spec["from"], setting)
    # Unlike in a query, null does not match a missing field here.
    table = JoinTable.on_path(setting, namespace, _path(spec, "connectToField", 40103), sort_key)

    def reachable(first: Any) -> Rows:
        frontier = set(map(sort_key, elements_at(first, ())))
        asked, visited, depth = set(), set(), 0
        while frontier and depth <= deepest:
            asked |= frontier
            linked: set[bytes] = set()
            for each in filter(allowed.matches, table.find(frontier)):
                if "_id" not in each:
                    raise Error(40271, f"$graphLookup needs an _id in each row of {namespace}")
                if (identity := sort_key(each["_id"])) not in visited:
                    visited.add(identity)
                    linked.update(map(sort_key, elements_at(each, link)))
                    yield with_nested(each, depth_path, Int64(depth)) if depth_path else each
            frontier, depth = linked - asked, depth + 1

    def joined(document: Document) -> Document:
        return with_nested(document, target, list(reachable(start.evaluate(document, {}))))

    return Stage(lambda rows: map(joined, rows), passing(frozenset(target[:1]), start.fields))
