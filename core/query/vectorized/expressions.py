"""Aggregation expressions on frames."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mapfold.core.columnar.frame import Frame, either
from mapfold.core.columnar.ranks import NULLS, NUMERIC, is_among
from mapfold.core.columnar.values import array_items, booleans, items_on_path, mapped
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.parsing import parse_expression
from mapfold.core.query.vectorized.kernels import KERNELS
from mapfold.core.query.vectorized.labels import labeller
from mapfold.core.store.batches import Fields
from mapfold.core.store.columns.building import constant, of_arrays, of_values
from mapfold.core.store.columns.column import Array, Column, Kind
from mapfold.core.store.columns.segments import UnsuitedError
from mapfold.core.values.paths import Path, names_within, split
from mapfold.core.values.types import MISSING, Document, is_true

Compute = Callable[[Frame], Column]
Match = Callable[[Frame], Array]

_IMPURE = frozenset({"$rand", "$function", "$accumulator", "$where"})
# These bind variables, read the document unasked, or have operands that are not expressions.
_OPAQUE = frozenset(
    {"$let", "$map", "$filter", "$reduce", "$getField", "$setField", "$unsetField", "$sortArray"}
)


def require_pure(spec: Any) -> None:
    if not _IMPURE.isdisjoint(names_within(spec)):
        raise UnsuitedError


def compile_expression(spec: Any, context: Context) -> Compute:
    """For an expression that is valid and pure."""
    parsed = parse_expression(spec, context)
    if parsed.fields == frozenset():
        value = of_values([parsed.value])
        return lambda frame: value.take(np.zeros(len(frame), np.intp))
    name = next(iter(spec)) if type(spec) is dict else ""
    if name in _OPAQUE or (type(spec) is str and spec.startswith("$$")):
        by_rows = of_documents(lambda each: parsed.evaluate(each, {}), parsed.fields, context)
        if name == "$filter" and _is_plain_filter(spec[name]):
            return _filter(spec[name], parsed.fields or frozenset(), by_rows, context)
        return by_rows
    if type(spec) is str:
        path = split(spec[1:])
        return lambda frame: _with_paths_resolved(frame.column(path))
    if name in _CHOICES:
        return _CHOICES[name](spec[name], context)
    listed = spec[name] if name and type(spec[name]) is list else [spec[name]] if name else []
    if not (kernel := KERNELS.get((name, len(listed)))):
        return _by_class(spec, context)
    operands = [compile_expression(each, context) for each in listed]
    operate = _of_operands({name: [f"$v{n}" for n in range(len(listed))]}, len(listed), context)

    def compute(frame: Frame) -> Column:
        columns = [each(frame) for each in operands]
        done, results = kernel(*columns)
        if done.all():
            return results
        rest = mapped(operate, [each.take(~done) for each in columns], context.watch)
        return either(done, results.take(done), rest)

    return compute


def compile_test(spec: Any, context: Context) -> Match:
    compute = compile_expression(spec, context)

    def test(frame: Frame) -> Array:
        column = compute(frame)
        kinds = column.kinds
        mask: Array = np.where(is_among(kinds, NUMERIC - {Kind.DATE}), column.numbers != 0, True)
        mask &= ~is_among(kinds, NULLS)
        if len(others := np.flatnonzero(kinds == Kind.OTHER)):
            mask[others] = list(map(is_true, column.take(others).values()))
        return mask

    return test


def of_documents(function: Callable[[Document], Any], fields: Fields, context: Context) -> Compute:
    """Any pure function of documents that have just these top-level fields."""
    if fields is None:
        raise UnsuitedError
    names = sorted(fields) or ["_id"]

    def call(*values: Any) -> Any:
        return function({n: v for n, v in zip(names, values, strict=True) if v is not MISSING})

    return lambda frame: mapped(call, [frame.column((name,)) for name in names], context.watch)


def _with_paths_resolved(column: Column) -> Column:
    """Where a path goes through an array, it gives an array of what it finds in the elements."""
    if Kind.THROUGH not in column.entries.present:
        return column
    is_through = column.kinds == Kind.THROUGH
    rows, items = items_on_path(column)
    is_found = items.kinds != Kind.MISSING
    lengths = np.bincount(rows[is_found], minlength=len(column))[is_through]
    inner = (
        _with_paths_resolved(items.take(is_found)) if is_found.any() else constant(Kind.MISSING, 0)
    )
    return either(is_through, of_arrays(lengths, inner), column.take(~is_through))


def _is_plain_filter(spec: Document) -> bool:
    """Its input is a field, and its variable means one thing throughout its condition."""
    is_field = type(source := spec["input"]) is str and source[:1] == "$" and source[:2] != "$$"
    names = set(names_within(spec["cond"]))
    return is_field and "limit" not in spec and names.isdisjoint(_OPAQUE | {"$literal", "$const"})


def _filter(spec: Document, fields: frozenset[str], by_rows: Compute, context: Context) -> Compute:
    """The condition runs on a frame with a row for each element, which is in a field of its own."""
    source, variable = split(spec["input"][1:]), f"$${spec.get('as', 'this')}"
    own = max(fields, key=len) + "_"

    def renamed(part: Any) -> Any:
        if type(part) is str and part.partition(".")[0] == variable:
            return f"${own}{part.removeprefix(variable)}"
        if type(part) is dict:
            return {name: renamed(each) for name, each in part.items()}
        return list(map(renamed, part)) if type(part) is list else part

    holds = compile_test(renamed(spec["cond"]), context)

    def compute(frame: Frame) -> Column:
        is_array = frame.column(source).kinds == Kind.ARRAY
        arrays = frame.where(is_array)
        owners, items = array_items(arrays.column(source), Kind.ARRAY)

        def fetch(path: Path) -> Column:
            if path[0] != own:
                return arrays.column(path).take(owners)
            kind = Kind.THROUGH if path[1:] else Kind.ARRAY
            return array_items(arrays.column(source + path[1:]), kind)[1]

        kept = holds(Frame(arrays.numbers[owners], fetch))
        results = of_arrays(np.bincount(owners[kept], minlength=len(arrays)), items.take(kept))
        return either(is_array, results, by_rows(frame.where(~is_array)))

    return compute


def _cond(spec: Any, context: Context) -> Compute:
    test, *branches = spec if type(spec) is list else (spec["if"], spec["then"], spec["else"])
    holds = compile_test(test, context)
    then, otherwise = (compile_expression(each, context) for each in branches)

    def compute(frame: Frame) -> Column:
        mask = holds(frame)
        return either(mask, then(frame.where(mask)), otherwise(frame.where(~mask)))

    return compute


def _switch(spec: Any, context: Context) -> Compute:
    if "default" not in spec:
        return _by_class({"$switch": spec}, context)
    chain = spec["default"]
    for branch in reversed(spec["branches"]):
        chain = {"$cond": [branch["case"], branch["then"], chain]}
    return compile_expression(chain, context)


def _if_null(spec: list[Any], context: Context) -> Compute:
    first = compile_expression(spec[0], context)
    later = compile_expression({"$ifNull": spec[1:]} if len(spec) > 2 else spec[1], context)

    def compute(frame: Frame) -> Column:
        column = first(frame)
        absent = is_among(column.kinds, NULLS)
        return either(absent, later(frame.where(absent)), column.take(~absent))

    return compute


def short_circuited(tests: list[Match], *, decisive: bool) -> Match:
    """Any of the tests if true is `decisive`, or else all. Each sees only the undecided rows."""

    def matches(frame: Frame) -> Array:
        rows, mask = np.arange(len(frame)), np.full(len(frame), decisive)
        for test in tests:
            rows = rows[test(frame.take(rows) if len(rows) < len(frame) else frame) != decisive]
        mask[rows] = not decisive
        return mask

    return matches


def _connective(spec: Any, context: Context, *, decisive: bool) -> Compute:
    tests = [compile_test(each, context) for each in (spec if type(spec) is list else [spec])]
    holds = short_circuited(tests, decisive=decisive)
    return lambda frame: booleans(holds(frame))


_CHOICES: dict[str, Callable[[Any, Context], Compute]] = {
    "$cond": _cond,
    "$switch": _switch,
    "$ifNull": _if_null,
    "$and": partial(_connective, decisive=False),
    "$or": partial(_connective, decisive=True),
}


def _by_class(spec: Any, context: Context) -> Compute:
    """The row evaluator's operator, once for each class of its operands' values."""
    operands: list[Compute] = []

    def outlined(part: Any, *, is_top: bool = False) -> Any:
        """With a field in place of each operand that varies."""
        start = next(iter(part), "") if type(part) in (dict, str) else ""
        if start.startswith("$") and not is_top:
            if parse_expression(part, context).fields == frozenset():
                return part
            operands.append(compile_expression(part, context))
            return f"$v{len(operands) - 1}"
        if type(part) is dict:
            return {name: outlined(each) for name, each in part.items()}
        return list(map(outlined, part)) if type(part) is list else part

    outline = outlined(spec, is_top=True)
    operate, label = _of_operands(outline, len(operands), context), labeller(outline)
    return lambda frame: mapped(operate, [each(frame) for each in operands], context.watch, label)


def _of_operands(outline: Any, count: int, context: Context) -> Callable[..., Any]:
    evaluate = parse_expression(outline, context).evaluate
    if count == 1:
        return lambda value: evaluate({"v0": value}, {})
    names = [f"v{n}" for n in range(count)]
    return lambda *values: evaluate(dict(zip(names, values, strict=True)), {})
