"""How reduce uses its values. Any use but a fold's is refused."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from mapfold.core.javascript.fold import Aggregate
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.ir.folds import aggregates
from mapfold.core.javascript.ir.folds.parts import by_shape, outermost, path_of, paths_in
from mapfold.core.javascript.ir.folds.selections import selection
from mapfold.core.javascript.ir.inference import shape_of
from mapfold.core.javascript.ir.operations import NULLISH, NUMBER
from mapfold.core.javascript.ir.reading.reader import IrReader
from mapfold.core.javascript.ir.reading.strategy import Strategy
from mapfold.core.javascript.ir.refusal import NoRuleError
from mapfold.core.javascript.ir.rules import idioms
from mapfold.core.javascript.ir.rules.building import make, rebuilt
from mapfold.core.javascript.ir.rules.idioms import COLLECTIONS, Loop
from mapfold.core.javascript.ir.rules.lists import last_of, unless_empty
from mapfold.core.javascript.ir.rules.objects import OTHER_FIELDS
from mapfold.core.javascript.ir.shapes import UNKNOWN, Shape, array_of
from mapfold.core.javascript.ir.terms import ONE, TRUE, ZERO, Term, const, variable

CONVERTIBLE = NUMBER | NULLISH | {"long"}

_SINGLE = {(op, ONE) for op in ("eq", "gt", "le")} | {(op, const(2)) for op in ("lt", "ge")}


def _arithmetic(loop: Loop) -> Term | None:
    """A sum, or an extreme by `Math.min` or `Math.max`. Its start may need converting."""
    if loop.step.op == "minmax":
        idiom = idioms.extreme
    elif loop.step.op == "add" or shape_of(loop.start).kinds == NUMBER:
        idiom = idioms.total
    else:
        return None
    kinds, number = shape_of(loop.start).kinds, make("number", loop.start)
    if kinds == NUMBER or not kinds <= CONVERTIBLE:
        return idiom(loop)
    found = idiom(replace(loop, start=number))
    return found and unless_empty(loop.source, found, loop.start)


def _own_loop(loop: Loop) -> Term | None:
    is_alone = (loop.states - {loop.state}).isdisjoint(loop.step.free)
    return (
        make("fold", loop.source, loop.item, loop.state, loop.start, loop.step)
        if is_alone
        else None
    )


_OF_FIELDS = partial(idioms.record_of_aggregates, idioms=(_arithmetic, *COLLECTIONS, _own_loop))
_STRATEGY = Strategy(
    (_arithmetic, _OF_FIELDS, *COLLECTIONS), stops_when_inexact=True, for_folding=True
)


class Uses:
    """The aggregates through which reduce sees values of a shape, and whether it sees the first."""

    def __init__(self, functions: Functions, shape: Shape) -> None:
        self._values = values = variable("values", array_of(shape, filled=True))
        self._first, self._rest = make("index", values, ZERO), make("slice", values, ONE)
        self._found: dict[Aggregate, None] = {}
        reading = IrReader(functions, _STRATEGY).result(variable("key", UNKNOWN), values)
        self.needs_first = reading.usage.changes_first
        self._note(reading.value)
        self._note(guard := self._settled(reading.guard))
        # A guard that is left is one whose failure throws, as it then does on either path.
        throws = dict.fromkeys((part for part in guard.walk() if part.op == "no_throw"), TRUE)
        lists_values = any(map(_has_other_fields, reading.usage.listed))
        self.is_exact = _replaced(guard, throws) == TRUE and not lists_values

    @property
    def aggregates(self) -> tuple[Aggregate, ...]:
        """No two may share a part of the value."""
        merged: dict[object, Aggregate] = {}
        for each in self._found:
            name = (each.order, each.prefers_last) if each.kind == "best" else each
            paths = outermost([*merged.get(name, each).paths, *each.paths])
            merged[name] = replace(each, paths=paths)
        every = [path for each in merged.values() for path in each.paths]
        if len(outermost(every)) < len(every):
            raise NoRuleError
        return tuple(merged.values())

    def _settled(self, guard: Term) -> Term:
        has_last = make("has", *last_of(self._values).args)
        return by_shape(_replaced(guard, {has_last: TRUE}))

    def _note(self, term: Term) -> None:
        if self._values not in term.free and term.op != "function":
            for part in term.args if "function" in term.ops else ():
                self._note(part)
        elif term.op in ("var", "function"):
            raise NoRuleError
        elif self._is_of_first(term):
            self.needs_first = True
        elif not self._note_aggregate(term):
            for part in term.args:
                self._note(part)

    def _note_aggregate(self, term: Term) -> bool:
        if term.op == "fold" and term[0] in (self._values, self._rest):
            self._note_loop(rebuilt(term, by_shape))
            return True
        if (path := path_of(term, last_of(self._values))) is not None:
            self._found[Aggregate("best", (path,), prefers_last=True)] = None
            return True
        is_last = term.op == "index" and term[1] == last_of(term[0])[1]
        if not (is_last or term.op in ("sum", "extreme")):
            return False
        source, item, each = self._mapped(term[0])
        if source not in (self._values, self._rest):
            return False
        found: Aggregate | None
        if is_last:
            found = Aggregate("best", paths_in(each, item), prefers_last=True)
        else:
            found = aggregates.of_numbers(term.value or "sum", item, each)
        if not found:
            raise NoRuleError
        self._found[found] = None
        self._note(each)
        self.needs_first |= source == self._rest
        return True

    def _mapped(self, items: Term) -> tuple[Term, Term, Term]:
        """(source, item, term), where `items` is that term of each item of the source."""
        if items.op != "map":
            item = variable("item", shape_of(items).item)
            return items, item, item
        source, item, each = items.args
        if source.op == "filter" and by_shape(source[2]) == TRUE:
            source = source[0]
        return source, item, each

    def _note_loop(self, loop: Term) -> None:
        if found := aggregates.of_loop(loop, self._first):
            self._note(loop[3])
            needs_first = loop[0] == self._rest
        else:
            found, needs_first = selection(loop, self._first)
            self._note(_replaced(loop[3], {self._first: variable("first", UNKNOWN)}))
        self._found[found] = None
        self._note(loop[4])
        self.needs_first |= needs_first

    def _is_of_first(self, term: Term) -> bool:
        """Whether a term is the first value, or tells only whether others follow it."""
        if len(term.args) != 2:
            return False
        items = term[0][0] if term[0].op == "length" else term[0]
        if items.op == "map" and self._values not in items[2].free:
            term = _replaced(term, {items: items[0]})
        if term.args[:1] == (make("length", self._values),):
            return (term.op, term[1]) in _SINGLE
        return term in (self._first, make("gt", make("length", self._rest), ZERO))


def _has_other_fields(shape: Shape) -> bool:
    parts = [*shape.fields.values(), *filter(None, [shape.element])]
    return OTHER_FIELDS in shape.fields or any(map(_has_other_fields, parts))


def _replaced(term: Term, changes: dict[Term, Term]) -> Term:
    return changes.get(term) or rebuilt(term, lambda part: _replaced(part, changes))
