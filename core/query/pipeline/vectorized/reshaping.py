"""Stages that change the rows of one frame: `$set`, `$project` and `$unwind`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from mapfold.core.columnar.frame import Frame, either, owners_of, padded
from mapfold.core.query.pipeline.stage import StageScope
from mapfold.core.query.projection.parsing import is_nested, parse_stage_projection
from mapfold.core.query.vectorized.expressions import Compute, compile_expression, of_documents
from mapfold.core.store.batches import union
from mapfold.core.store.columns.building import of_numbers
from mapfold.core.store.columns.column import Array, Column, Kind, spans
from mapfold.core.store.columns.segments import UnsuitedError
from mapfold.core.values.paths import Path, split
from mapfold.core.values.types import MISSING, Document, is_number, is_true

Reshape = Callable[[Frame], Frame]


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
            reads, make = stage.needs(frozenset()), _field_of(stage.over, top)
            computed[top] = of_documents(make, union(reads, frozenset([top])), context)
            if reads and top not in reads:
                # Unless a later stage reads the field, rows come without it. That may fail where
                # an empty array would not. No name has a dot, so this result is unused.
                computed[f".{top}"] = of_documents(make, reads, context)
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
        rows, is_item = repeated(lengths, stays)
        others = rows[~is_item]

        def fetch(wanted: Path) -> Column:
            column = frame.column(wanted)
            if wanted[: len(path)] != path:
                if path[: len(wanted)] == wanted:
                    raise UnsuitedError
                return column.take(rows)
            is_kept = ~is_array[others]
            rest = padded(is_kept, column.take(others[is_kept]), Kind.MISSING)
            return either(is_item, column.entries.items_of(column.codes[is_array]), rest)

        return indexed(Frame(frame.numbers[rows], fetch), index_name, lengths, is_item)

    return reshape


def repeated(lengths: Array, stays: Array) -> tuple[Array, Array]:
    """Each row once for each item, or once if it has none and `stays`; and which are for items."""
    repeats = np.maximum(lengths, stays)
    return owners_of(np.arange(len(lengths)), repeats), np.repeat(lengths > 0, repeats)


def indexed(frame: Frame, name: str, lengths: Array, is_item: Array) -> Frame:
    if not name:
        return frame
    positions = of_numbers(Kind.LONG, np.arange(lengths.max(initial=0)))
    items = positions.take(spans(np.zeros_like(lengths), lengths))
    return frame.with_fields({name: padded(is_item, items, Kind.NULL)}, lambda top: True)
