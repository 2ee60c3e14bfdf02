"""Stages that reshape one document at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from bson import Int64

from mapfold.core.errors import Error
from mapfold.core.query.expressions.operands import as_document, text, wrong
from mapfold.core.query.expressions.parsing import parse_expression
from mapfold.core.query.pipeline import arguments
from mapfold.core.query.pipeline.stage import Needs, Rows, Stage, StageScope, only, passing, stage
from mapfold.core.query.projection.parsing import is_nested, parse_stage_projection
from mapfold.core.query.projection.tree import Tree
from mapfold.core.store.batches import Fields
from mapfold.core.values.paths import Path, field_path
from mapfold.core.values.types import MISSING, Document

_ACTIONS = {"KEEP": "keep", "PRUNE": "prune", "DESCEND": "descend"}


def nested(value: Any, path: Path) -> Any:
    """The value at `path`, through documents alone."""
    for name in path:
        value = value.get(name, MISSING) if type(value) is dict else MISSING
    return value


def with_nested(document: Any, path: Path, value: Any) -> Document:
    """A copy with `value` at `path`, or nothing if it is `MISSING`. What is in the way goes."""
    result = dict(document) if type(document) is dict else {}
    if len(path) > 1:
        result[path[0]] = with_nested(result.get(path[0]), path[1:], value)
    elif value is MISSING:
        result.pop(path[0], None)
    else:
        result[path[0]] = value
    return result


def _mapping(change: Callable[[Document], Document], needs: Needs) -> Stage:
    return Stage(partial(map, change), needs)


@stage("$project")
def _project(spec: Any, setting: StageScope) -> Stage:
    if not as_document(spec, 15969, "$project"):
        raise Error(51272, "$project needs at least one field")
    projection = parse_stage_projection(spec, setting.context)

    def needs(later: Fields) -> Fields:
        if projection.excludes:
            return later
        return projection.fields if later is None else projection.reads

    return Stage(partial(map, projection.apply), needs, reads=projection.reads)


@stage("$unset")
def _unset(spec: Any, setting: StageScope) -> Stage:
    if type(spec) not in (str, list) or spec == []:
        raise wrong(31119 if spec == [] else 31002, "$unset", "a path or an array of paths", spec)
    tree = Tree()
    for name in [spec] if type(spec) is str else spec:
        tree.add(field_path(text(name, 31120, "$unset")))
    return _mapping(tree.exclude, passing())


@stage("$addFields", "$set")
def _add_fields(spec: Any, setting: StageScope) -> Stage:
    tree = Tree()
    for path, value in _assignments(as_document(spec, 40272, "$addFields"), ()):
        tree.add(path, parse_expression(value, setting.context), code=40176)
    return _mapping(lambda document: tree.extend(document, document), passing(tree.reads))


def _assignments(spec: Document, prefix: Path) -> Iterator[tuple[Path, Any]]:
    for name, value in spec.items():
        if prefix and "." in name:
            raise Error(40183, f"the name {name!r} cannot hold a dot inside a nested document")
        path = prefix + field_path(name)
        if value and is_nested(value):
            yield from _assignments(value, path)
        else:
            yield path, value


@stage("$replaceRoot")
def _replace_root(spec: Any, setting: StageScope) -> Stage:
    arguments.options(spec, 40229, "$replaceRoot", "newRoot")
    return _replace_with(spec["newRoot"], setting)


@stage("$replaceWith")
def _replace_with(spec: Any, setting: StageScope) -> Stage:
    root = parse_expression(spec, setting.context)
    return _mapping(
        lambda document: as_document(root.evaluate(document, {}), 40228, "the new root"),
        only(root.fields),
    )


@stage("$unwind")
def _unwind(spec: Any, setting: StageScope) -> Stage:
    path, index_path, preserves = _unwind_options({"path": spec} if type(spec) is str else spec)

    def numbered(document: Document, index: int | None) -> Document:
        if not index_path:
            return document
        return with_nested(document, index_path, None if index is None else Int64(index))

    def run(rows: Rows) -> Rows:
        for document in rows:
            setting.context.watch.check()
            value = nested(document, path)
            if type(value) is list:
                for index, item in enumerate(value):
                    yield numbered(with_nested(document, path, item), index)
                if preserves and not value:
                    yield numbered(with_nested(document, path, MISSING), None)
            elif preserves or (value is not None and value is not MISSING):
                yield numbered(document, None)

    return Stage(run, passing(frozenset(path[:1])))


def _unwind_options(spec: Any) -> tuple[Path, Path, bool]:
    optional = "includeArrayIndex preserveNullAndEmptyArrays"
    arguments.options(spec, 15981, "$unwind", "path", optional, unknown=28811, absent=28812)
    path = text(spec["path"], 28808, "$unwind")
    preserves = spec.get("preserveNullAndEmptyArrays", False)
    if not path.startswith("$"):
        raise wrong(28818 if path else 28812, "$unwind", "a path that starts with $", path)
    if type(preserves) is not bool:
        raise wrong(28809, "preserveNullAndEmptyArrays", "true or false", preserves)
    if "includeArrayIndex" not in spec:
        return field_path(path[1:]), (), preserves
    index = text(spec["includeArrayIndex"] or None, 28810, "includeArrayIndex")
    if index.startswith("$"):
        raise wrong(28822, "includeArrayIndex", "a name without $", index)
    return field_path(path[1:]), field_path(index), preserves


@stage("$redact")
def _redact(spec: Any, setting: StageScope) -> Stage:
    expression = parse_expression(spec, setting.context, frozenset({*_ACTIONS, "ROOT"}))

    def redacted(value: Any, variables: Document) -> Any:
        if type(value) is list:
            items = (redacted(item, variables) for item in value)
            return [item for item in items if item is not MISSING]
        if type(value) is not dict:
            return value
        action = expression.evaluate(value, variables)
        if action not in _ACTIONS.values():
            raise wrong(17053, "$redact", "$$KEEP, $$PRUNE or $$DESCEND", action)
        if action != "descend":
            return value if action == "keep" else MISSING
        fields = ((name, redacted(item, variables)) for name, item in value.items())
        return {name: item for name, item in fields if item is not MISSING}

    def run(rows: Rows) -> Rows:
        results = (redacted(document, _ACTIONS | {"ROOT": document}) for document in rows)
        return (result for result in results if result is not MISSING)

    return Stage(run)
