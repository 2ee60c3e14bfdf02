"""Filters on frames. A clause's own test runs once for each class of values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from bson import ObjectId, Regex

from mapfold.core.columnar import texts
from mapfold.core.columnar.frame import Frame
from mapfold.core.columnar.ranks import NULLS, NUMERIC, TEXTS, TYPE_RANKS, is_among
from mapfold.core.columnar.values import array_items, intervals, items_on_path, of_each_class
from mapfold.core.columnar.wide_numbers import approximate
from mapfold.core.query.context import Context
from mapfold.core.query.filters import All, Clause, Computed, Either, Filter, Not
from mapfold.core.query.vectorized.expressions import (
    Match,
    compile_test,
    of_documents,
    require_pure,
    short_circuited,
)
from mapfold.core.query.vectorized.patterns import pattern_search
from mapfold.core.store.columns.column import Array, Column, Entries, Kind
from mapfold.core.store.columns.segments import UnsuitedError
from mapfold.core.values.numbers import as_double
from mapfold.core.values.order import ORDERINGS, sort_key
from mapfold.core.values.paths import array_position, has_position
from mapfold.core.values.types import DATES, MISSING, is_number, milliseconds

_EQUALITIES = ("$eq", "$in")

_MOST_SEARCHES = 16
_MOST_PARTS = 200


def compile_filter(tree: Filter, context: Context) -> Match:
    match tree:
        case Clause():
            # What an `$elemMatch` implies is quicker to test, and leaves it few rows.
            implied = [replace(each, expands=True) for each in tree.implies if _is_simple(each)]
            tests = [_clause(each, context) for each in (*implied, tree)]
            return short_circuited(tests, decisive=False) if implied else tests[0]
        case Not(part):
            inner = compile_filter(part, context)
            return lambda frame: ~inner(frame)
        case All(parts) | Either(parts) if len(parts) <= _MOST_PARTS:
            tests = [compile_filter(part, context) for part in parts]
            is_any = isinstance(tree, Either)
            return tests[0] if len(tests) == 1 else short_circuited(tests, decisive=is_any)
        case Computed(expression=spec) if spec is not MISSING:
            require_pure(spec)
            return compile_test(spec, context)
    raise UnsuitedError


def _is_simple(clause: Clause) -> bool:
    return not (has_position(clause.path) or clause.test(MISSING))


def _clause(clause: Clause, context: Context) -> Match:
    by_rows = of_documents(clause.matches, clause.fields, context)
    path = clause.path
    steps = [at for at in range(1, len(path)) if array_position(path[at]) is not None]
    if len(steps) > 1 or (steps and clause.test(MISSING)):
        return lambda frame: by_rows(frame).numbers != 0
    label = _labeller(clause)

    def test(column: Column) -> Array:
        if len(column) > len(entries := column.entries) and Kind.THROUGH not in entries.present:
            return test(Column(np.arange(len(entries)), entries)).take(column.codes)
        results, found = of_each_class(clause.test, [column], [label(column)], context.watch)
        return np.array(results, bool).take(found)

    def holds(column: Column) -> Array:
        """For the values that a path reaches, in and through arrays."""
        present, mask = column.entries.present, np.zeros(len(column), bool)
        if Kind.THROUGH in present:
            is_plain = column.kinds != Kind.THROUGH
            mask[is_plain] = test(column.take(is_plain))
            rows, items = items_on_path(column)
            if len(rows):
                mask[rows[holds(items)]] = True
        else:
            mask = test(column)
        if clause.expands and Kind.ARRAY in present:
            rows, items = array_items(column, Kind.ARRAY)
            mask[rows[test(items)]] = True
        return mask

    def matches(frame: Frame) -> Array:
        mask = holds(column := frame.column(clause.path))
        # The column cannot tell an element that lacks the field from one that has no fields.
        may_err = Kind.THROUGH in column.entries.present and clause.test(MISSING)
        if may_err and (unsure := mask & (column.kinds == Kind.THROUGH)).any():
            mask[unsure] = by_rows(frame.where(unsure)).numbers != 0
        return mask

    def matches_at_position(frame: Frame) -> Array:
        """The step is a name outside arrays, and only a position where no element has that name."""
        at, column = steps[0], frame.column(path)
        is_plain, mask = column.kinds != Kind.THROUGH, np.zeros(len(frame), bool)
        mask[is_plain] = holds(column.take(is_plain))
        is_positional = frame.column(path[:at]).kinds == Kind.ARRAY
        rows, named = array_items(column, Kind.THROUGH)
        is_positional[rows[named.kinds != Kind.MISSING]] = False
        arrays, position = frame.column(path[:at] + path[at + 1 :]), int(path[at])
        entries = arrays.entries
        is_there = is_positional & (entries.lengths.take(arrays.codes) > position)
        if is_there.any() and entries.items is not None and entries.offsets is not None:
            elements = entries.items.take(entries.offsets[arrays.codes[is_there]] + position)
            mask[is_there] = test(elements) if at == len(path) - 1 else holds(elements)
        if (unsure := ~is_plain & ~is_positional).any():
            mask[unsure] = by_rows(frame.where(unsure)).numbers != 0
        return mask

    return matches_at_position if steps else matches


def _labeller(clause: Clause) -> Callable[[Column], Array]:
    """Labels that are equal only for values that the clause's test cannot tell apart."""
    name = clause.operator
    operands = clause.operand if name == "$in" else [clause.operand]
    is_equality = name in _EQUALITIES and not any(type(each) is Regex for each in operands)
    compares = is_equality or name in ORDERINGS
    bounds = [bound for bound in map(position_of, operands if compares else ()) if bound == bound]
    types = {sort_key(each)[0] for each in operands} if compares else set()
    # The kinds whose entries need no test of their own, unless they are candidates.
    alike = NULLS | frozenset(kind for kind in Kind if TYPE_RANKS[kind] not in {0, *types})
    if name == "$elemMatch":
        alike -= {Kind.ARRAY}
    elif compares:
        alike |= NUMERIC
    elif name not in ("$exists", "$type", "$size", "$regex"):
        alike = NULLS
    candidates = _candidates(name, operands) if is_equality or name in ("$regex", "$size") else None
    if is_equality and candidates:
        alike |= TEXTS | {Kind.ARRAY}
    elif name == "$regex" and not candidates:
        alike -= {Kind.STRING}

    def label(column: Column) -> Array:
        entries = column.entries
        is_own = ~is_among(entries.kinds, alike)
        if compares and Kind.OTHER in entries.present:
            # A decimal or a large long is like its nearest double, unless that is a bound.
            kinds, numbers, _ = approximate(entries, np.arange(len(entries)))
            is_own &= (kinds == entries.kinds) | np.isin(numbers, bounds)
            column = Column(column.codes, replace(entries, kinds=kinds, numbers=numbers))
        if candidates:
            is_own[candidates(entries)] = True
        labels = intervals(column, bounds) if column.entries.present & NUMERIC else column.kinds
        if name == "$size":
            labels = entries.lengths.take(column.codes) * len(Kind) + column.kinds
        elif is_equality and Kind.ARRAY in entries.present:
            is_own &= (entries.kinds != Kind.ARRAY) | (entries.lengths > 0)
            labels = labels * np.intp(2) + (entries.lengths.take(column.codes) > 0)
        shared = np.add(labels, len(entries), dtype=np.intp)
        return np.where(is_own.take(column.codes), column.codes, shared)

    return label


def _candidates(name: str, operands: list[Any]) -> Callable[[Entries], Array] | None:
    """A quick search for the texts and arrays that may pass, if there is one."""
    if name == "$regex":
        return pattern_search(operands[0])
    wanted = [f"{each}\0".encode() for each in operands if type(each) in (str, ObjectId)]
    lengths = [len(each) for each in operands if type(each) is list]
    if name == "$size" or len(wanted) > _MOST_SEARCHES:
        return None

    def search(entries: Entries) -> Array:
        found = [texts.starting_with(entries, each) for each in wanted if entries.present & TEXTS]
        if lengths:
            is_alike = (entries.kinds == Kind.ARRAY) & np.isin(entries.lengths, lengths)
            found.append(np.flatnonzero(is_alike))
        return np.concatenate([np.arange(0), *found])

    return search


def position_of(value: Any) -> float:
    """Where a value lies among the numbers of entries. No double lies between the two."""
    if type(value) in DATES:
        return float(milliseconds(value))
    return as_double(value) if is_number(value) or type(value) is bool else np.nan
