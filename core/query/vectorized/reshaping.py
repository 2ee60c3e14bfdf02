"""Stages that change the rows of one frame: `$set`, `$project`, `$unwind` and `$lookup`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from mapfold.core.columnar.frame import Frame, concatenated, either, read_frames
from mapfold.core.columnar.ranks import classes, ranks
from mapfold.core.columnar.values import replaced
from mapfold.core.query.pipeline.sources import sibling
from mapfold.core.query.pipeline.stage import StageScope
from mapfold.core.query.projection.parsing import is_nested, parse_stage_projection
from mapfold.core.query.vectorized.expressions import Compute, compile_expression, of_documents
from mapfold.core.store import catalog
from mapfold.core.store.batches import union
from mapfold.core.store.columns.building import constant, of_numbers
from mapfold.core.store.columns.column import Array, Column, Kind, offsets_of, spans
from mapfold.core.store.columns.segments import UnsuitedError
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import Path, split
from mapfold.core.values.types import MISSING, Document, is_number, is_true

Reshape = Callable[[Frame], Frame]

_MOST_ROWS = 2**22  # In one frame, and in a collection that is joined.
_INDEX_PAYS = 8  # Times as many documents to look in as to look for.


def project(name: str, spec: Document, setting: StageScope) -> Reshape:
    """`$project` or `$set`. The row evaluator makes each field that has parts of its own."""
    context, is_project = setting.context, name == "$project"
    keeps_others = not is_project or parse_stage_projection(spec, context).excludes
    members: dict[str, Document] = defaultdict(dict)
    for path, value in spec.items():
        members[split(path)[0]][path] = value
    computed: dict[str, Compute] = {}
    flags = {"_id": True}
    for top, member in members.items():
        if top not in member or (is_nested(value := member[top]) and value):
            without_id = {"_id": False} if is_project and top != "_id" else {}
            stage = setting.parse([{name: member | without_id}], setting)
            fields = union(stage.needs(frozenset()), frozenset([top]))
            computed[top] = of_documents(_field_of(stage.over, top), fields, context)
        elif is_project and (type(value) is bool or is_number(value)):
            flags[top] = is_true(value)
        else:
            computed[top] = compile_expression(value, context)
    return lambda frame: frame.with_fields(
        {top: compute(frame) for top, compute in computed.items()},
        lambda top: flags.get(top, keeps_others),
    )


def _field_of(run: Callable[[list[Document]], Any], name: str) -> Callable[[Document], Any]:
    return lambda document: next(run([document])).get(name, MISSING)


def unwind(spec: Document) -> Reshape:
    path, preserves = split(spec["path"][1:]), spec.get("preserveNullAndEmptyArrays", False)
    if "." in (index_name := spec.get("includeArrayIndex", "")):
        raise UnsuitedError

    def reshape(frame: Frame) -> Frame:
        arrays = frame.column(path)
        kinds = arrays.kinds
        is_array = kinds == Kind.ARRAY
        lengths = np.where(is_array, arrays.entries.lengths.take(arrays.codes), 0)
        stays = preserves | (~is_array & (kinds > Kind.NULL) & (kinds != Kind.THROUGH))
        rows, is_item = _repeated(lengths, stays)
        others = rows[~is_item]

        def fetch(wanted: Path) -> Column:
            column = frame.column(wanted)
            if wanted[: len(path)] != path:
                if path[: len(wanted)] == wanted:
                    raise UnsuitedError
                return column.take(rows)
            is_emptied = is_array[others]
            nothing = constant(Kind.MISSING, is_emptied.sum())
            rest = either(is_emptied, nothing, column.take(others[~is_emptied]))
            return either(is_item, column.entries.items_of(column.codes[is_array]), rest)

        return _indexed(Frame(frame.numbers[rows], fetch), index_name, lengths, is_item)

    return reshape


def join(lookup: Document, unwinding: Document, setting: StageScope) -> Reshape:
    """An equality `$lookup`, with the `$unwind` of its result. No key may be an array."""
    context, target = setting.context, lookup["as"]
    is_plain = lookup.keys() == {"from", "localField", "foreignField", "as"} and "." not in target
    index_name = unwinding.get("includeArrayIndex", "")
    if not is_plain or unwinding["path"] != f"${target}" or "." in index_name:
        raise UnsuitedError
    other = catalog.find(context.file, sibling("$lookup", lookup["from"], setting))
    own = setting.namespace and catalog.find(context.file, setting.namespace)
    if not other or not own or other.count > min(_MOST_ROWS, max(own.count, 100) * _INDEX_PAYS):
        raise UnsuitedError
    local, foreign = split(lookup["localField"]), split(lookup["foreignField"])
    preserves = unwinding.get("preserveNullAndEmptyArrays", False)
    wanted = [foreign]

    @cache
    def table() -> tuple[Frame, dict[Any, int], Array, Array]:
        """The documents, a group for each key, their rows by group, and where each one starts."""
        documents = concatenated(list(read_frames(other, wanted, context.watch)))
        keys = _keys(documents, foreign)
        groups, firsts = classes([ranks(keys, is_ordered=False)], len(keys))
        known = {key: group for group, key in enumerate(_identities(keys.take(firsts)))}
        sizes = np.bincount(groups, minlength=len(firsts) + 1)  # The last group is empty.
        return documents, known, np.argsort(groups, kind="stable"), offsets_of(sizes)

    def reshape(frame: Frame) -> Frame:
        keys, documents = _keys(frame, local), None
        lengths = found = np.arange(0)
        if len(frame):
            documents, known, members, offsets = table()
            used, places = keys.used()
            identities = _identities(Column(used, keys.entries))
            groups = np.array([known.get(key, len(known)) for key in identities]).take(places)
            lengths = np.diff(offsets).take(groups)
        rows, is_item = _repeated(lengths, np.full(len(frame), preserves))
        if documents is not None:
            found = members[spans(offsets[groups], lengths)]

        def fetch(path: Path) -> Column:
            if path[0] != target:
                return frame.column(path).take(rows)
            if len(path) == 1:
                raise UnsuitedError
            nothing = constant(Kind.MISSING, len(rows) - len(found))
            if documents is None:
                wanted.append(path[1:])
                return nothing
            return either(is_item, documents.column(path[1:]).take(found), nothing)

        return _indexed(Frame(frame.numbers[rows], fetch), index_name, lengths, is_item)

    return reshape


def _keys(frame: Frame, path: Path) -> Column:
    column = frame.column(path)
    if np.isin(column.kinds, (Kind.ARRAY, Kind.THROUGH)).any():
        raise UnsuitedError
    return replaced(column, Kind.MISSING, Kind.NULL)


def _identities(keys: Column) -> list[Any]:
    values = keys.values()
    if keys.entries.present == {Kind.STRING}:
        return values
    return [each if type(each) is str else sort_key(each) for each in values]


def _repeated(lengths: Array, stays: Array) -> tuple[Array, Array]:
    """Each row once for each item, or once if it has none and `stays`; and which are for items."""
    repeats = np.maximum(lengths, stays)
    if repeats.sum() > _MOST_ROWS:
        raise UnsuitedError
    return np.repeat(np.arange(len(lengths)), repeats), np.repeat(lengths > 0, repeats)


def _indexed(frame: Frame, name: str, lengths: Array, is_item: Array) -> Frame:
    if not name:
        return frame
    positions = of_numbers(Kind.LONG, np.arange(lengths.max(initial=0)))
    items = positions.take(spans(np.zeros_like(lengths), lengths))
    column = either(is_item, items, constant(Kind.NULL, len(frame) - len(items)))
    return frame.with_fields({name: column}, lambda top: True)
