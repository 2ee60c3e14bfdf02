"""The value of a term for many rows at once. A row on which it is not defined fails."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, partial

import numpy as np

from mapfold.core.columnar.frame import MOST_ROWS, frame_of, owners_of
from mapfold.core.columnar.splitting import split
from mapfold.core.columnar.values import booleans
from mapfold.core.javascript.builtins import INHERITED, OBJECT_MEMBERS
from mapfold.core.javascript.ir.inference import kinds_of, shape_of
from mapfold.core.javascript.ir.operations import BOOLEAN, NUMBER, OBJECT, OPERATIONS, PRIMITIVE
from mapfold.core.javascript.ir.shapes import UNKNOWN
from mapfold.core.javascript.ir.terms import FALSE, ONE, ZERO, Term, is_text, variable
from mapfold.core.mapreduce.columnar.distinct import by_reference
from mapfold.core.mapreduce.columnar.kernels import KERNELS, sums
from mapfold.core.mapreduce.columnar.kinds import inside, is_of, is_unusual
from mapfold.core.mapreduce.columnar.planning import DOCUMENT
from mapfold.core.mapreduce.columnar.rows import (
    Items,
    RowContext,
    Source,
    combined,
    concatenated,
    items_of,
    taken,
)
from mapfold.core.store.columns.building import constant, merged, of_arrays, of_numbers
from mapfold.core.store.columns.column import Array, Column, Kind, offsets_of, spans
from mapfold.core.store.columns.segments import UnsuitedError
from mapfold.core.values.paths import Path

_LISTS = ("array", "concat", "flat", "map", "filter")


def truths(term: Term, rows: RowContext) -> Array:
    """The value of a test."""
    if term.op in ("and", "or"):  # Each operand sees only the rows that are still undecided.
        is_open = np.ones(len(rows), bool)
        for test in term.args:
            places = np.flatnonzero(is_open)
            is_open[places] = truths(test, _some(rows, places)) == (term.op == "and")
        return is_open if term.op == "and" else ~is_open
    if _is_every(term):
        listed, item, state, start, step = term.args
        inner = rows.within(found := items(listed, rows), item)
        so_far = _source_of(booleans(np.ones(len(inner), bool)))
        passed = truths(step, replace(inner, variables={**inner.variables, state: so_far}))
        holds = truths(start, rows)
        holds[found.owners[~passed]] = False
        return holds
    column = value(term, rows)
    rows.fail(~is_of(column, BOOLEAN))
    result: Array = column.numbers != 0
    return result


def items(term: Term, rows: RowContext) -> Items:
    """The value of a term that gives an array."""
    match term.op, term.args:
        case "array", members:
            return concatenated([Items(np.arange(len(rows)), source(x, rows)) for x in members])
        case "concat", lists:
            return concatenated([items(each, rows) for each in lists])
        case "cond", _:
            found = [(places, items(each, some)) for each, places, some in _branches(term, rows)]
            return concatenated([Items(at[each.owners], each.source) for at, each in found])
        case "map", (listed, item, body):
            outer = items(listed, rows)
            return Items(outer.owners, source(body, rows.within(outer, item)))
        case "filter", (listed, item, test):
            outer = items(listed, rows)
            return outer.take(np.flatnonzero(truths(test, rows.within(outer, item))))
        case "range", (start, end, step) if (start, step) == (ZERO, ONE):
            return _counting(value(end, rows), rows)
        case "flat", (lists,):
            is_mapped, item = lists.op == "map", variable("list", UNKNOWN)
            listed, item, body = lists.args if is_mapped else (lists, item, item)
            outer = items(listed, rows)
            inner = items(body, rows.within(outer, item))
            return Items(outer.owners[inner.owners], inner.source)
    arrays = source(term, rows)
    rows.fail(~(is_array := is_of(arrays(()), {"array"})))
    return items_of(arrays, is_array)


def value(term: Term, rows: RowContext) -> Column:
    if not len(rows):
        return constant(Kind.MISSING, 0)
    column = source(term, rows)(())
    rows.fail(is_unusual(column))
    return column


def source(term: Term, rows: RowContext) -> Source:
    """A term's value, whose parts may be worked out late, and may fail rows only then."""
    match term.op, term.args:
        case "var", _:
            return rows.variables[term]
        case "narrowed", (operand,):
            return source(operand, rows)
        case "get", (owner,):
            return _field(owner, term.value, rows)
        case "index", (owner, place) if kinds_of(owner) == {"array"}:
            return _item_at(items(owner, rows), value(place, rows), rows)
        case "cond", _:
            return combined([(at, source(each, some)) for each, at, some in _branches(term, rows)])
        case "object", _:
            return partial(_member, {n: source(x, rows) for n, x in term.fields.items()})
    return _source_of(_computed(term, rows) if len(rows) else constant(Kind.MISSING, 0))


def _source_of(column: Column) -> Source:
    return cache(lambda path: frame_of({"": column}).column(("", *path)))


def _counting(ends: Column, rows: RowContext) -> Items:
    """The whole numbers from 0 up to each end."""
    numbers = ends.numbers
    is_whole = is_of(ends, NUMBER) & (np.floor(numbers) == numbers) & (numbers <= MOST_ROWS)
    rows.fail(~is_whole)
    lengths = np.where(is_whole, numbers, 0).clip(0).astype(np.intp)
    owners = owners_of(np.arange(len(rows)), lengths)
    return Items(owners, _source_of(of_numbers(Kind.DOUBLE, spans(lengths * 0, lengths))))


def _item_at(found: Items, places: Column, rows: RowContext) -> Source:
    rows.fail(~is_of(places, NUMBER))
    lengths, at = np.bincount(found.owners, minlength=len(rows)), places.numbers
    has = (np.floor(at) == at) & (at >= 0) & (at < lengths)
    chosen = offsets_of(lengths)[:-1][has] + at[has].astype(np.intp)
    absent = _source_of(constant(Kind.MISSING, len(rows) - len(chosen)))
    present = taken(found.source, chosen)
    return combined([(np.flatnonzero(has), present), (np.flatnonzero(~has), absent)])


def _member(members: dict[str, Source], path: Path) -> Column:
    if not path or path[0] not in members:
        raise UnsuitedError
    return members[path[0]](path[1:])


def _field(owner: Term, name: str, rows: RowContext) -> Source:
    if name in OBJECT_MEMBERS:
        raise UnsuitedError
    owners = source(owner, rows)
    if owner.op != "var" or owner.value[0] != DOCUMENT:
        column = owners(())
        rows.fail(~is_of(column, OBJECT if name in INHERITED else OBJECT | PRIMITIVE))
        rows.fail(is_unusual(column))
    return partial(inside, owners, name)


def _computed(term: Term, rows: RowContext) -> Column:
    if not term.free:
        return by_reference(term, {}, rows)
    if term.op in ("and", "or") or _is_every(term):
        return booleans(truths(term, rows))
    if term.op in _LISTS:
        found = items(term, rows)
        rows.fail(found.owners[is_unusual(column := found.source(()))])
        return of_arrays(np.bincount(found.owners, minlength=len(rows)), column)
    if term.op == "length" and term[0].op in _LISTS:
        counts = np.bincount(items(term[0], rows).owners, minlength=len(rows))
        return of_numbers(Kind.DOUBLE, counts)
    if term.op == "sum":
        found = items(term[0], rows)
        rows.fail(found.owners[~is_of(column := found.source(()), NUMBER)])
        return of_numbers(Kind.DOUBLE, sums(found.owners, column.numbers, len(rows)))
    if term.op == "split" and _is_separator(term[1]):
        rows.fail(~is_of(texts := value(term[0], rows), {"string"}))
        return split(texts, term[1].value, MOST_ROWS)
    if OPERATIONS[term.op].binds:
        inputs: dict[Term, Term] = {}
        closed = _with_inputs(term, frozenset(rows.variables), inputs)
        return by_reference(closed, {v: value(part, rows) for part, v in inputs.items()}, rows)
    return _applied(term, rows)


def _applied(term: Term, rows: RowContext) -> Column:
    """By a kernel where one holds, and elsewhere by the reference evaluator."""
    names = [each if each.op == "regex" else variable("operand", UNKNOWN) for each in term.args]
    pairs = zip(names, term.args, strict=True)
    operands = {name: value(each, rows) for name, each in pairs if each.op != "regex"}
    closed = replace(term, args=tuple(names))
    if term.op not in KERNELS:
        return by_reference(closed, operands, rows)
    column, holds = KERNELS[term.op](*[term.value][: term.value is not None], *operands.values())
    if holds.all():
        return column
    done, rest = np.flatnonzero(holds), np.flatnonzero(~holds)
    others = {name: each.take(rest) for name, each in operands.items()}
    return merged(
        [(done, column.take(done)), (rest, by_reference(closed, others, rows.take(rest)))]
    )


def _with_inputs(term: Term, known: frozenset[Term], inputs: dict[Term, Term]) -> Term:
    """The term with a variable for each field that it reads from outside."""
    if term.op in ("var", "get") and term.free and term.free <= known:
        return inputs.setdefault(term, variable("input", UNKNOWN))
    return replace(term, args=tuple(_with_inputs(each, known, inputs) for each in term.args))


def _branches(term: Term, rows: RowContext) -> list[tuple[Term, Array, RowContext]]:
    passed = truths(term[0], rows)
    sides = (term[1], np.flatnonzero(passed)), (term[2], np.flatnonzero(~passed))
    return [(each, places, _some(rows, places)) for each, places in sides if len(places)]


def _some(rows: RowContext, ascending: Array) -> RowContext:
    return rows if len(ascending) == len(rows) else rows.take(ascending)


def _is_every(term: Term) -> bool:
    """Whether it is a fold that tests every item, as a loop's guard does."""
    is_test = term.op == "fold" and shape_of(term).kinds == BOOLEAN
    return is_test and _implies(term[4], term[2])


def _implies(test: Term, state: Term) -> bool:
    """Whether a test surely fails if `state` is false."""
    match test.op:
        case "and":
            return any(_implies(each, state) for each in test.args)
        case "cond":
            return _implies(test[1], state) and _implies(test[2], state)
        case "fold":
            return _is_every(test) and _implies(test[3], state)
    return test in (state, FALSE)


def _is_separator(term: Term) -> bool:
    return is_text(term) and bool(term.value) and all("\0" < each < "\ud800" for each in term.value)
