"""The parts of a reduce that the accumulators of `$group` can compute."""

from __future__ import annotations

from dataclasses import replace

from msgspec import Struct

from mapfold.core.javascript.ir.inference import kinds_of, shape_of
from mapfold.core.javascript.ir.rules.building import (
    applied,
    cond,
    get,
    make,
    over,
    rebuilt,
    substitute,
    unless,
)
from mapfold.core.javascript.ir.rules.lists import last_of
from mapfold.core.javascript.ir.shapes import Shape, array_of
from mapfold.core.javascript.ir.terms import (
    EMPTY,
    NULL,
    ONE,
    TRUE,
    UNDEFINED,
    ZERO,
    Term,
    record,
    variable,
)
from mapfold.core.translate.nulls import as_output, stored
from mapfold.core.translate.style import Style
from mapfold.core.translate.writing.accumulators import (
    GroupField,
    result_shape,
    without_implied_tests,
)
from mapfold.core.translate.writing.distinct import identities, unordered
from mapfold.core.translate.writing.numbers import COUNT, SKIPS
from mapfold.core.translate.writing.ranking import ranking
from mapfold.core.translate.writing.sharing import Unifier
from mapfold.core.translate.writing.tallies import fused_tallies
from mapfold.core.translate.writing.unwinding import EmitPlan
from mapfold.core.translate.writing.writer import ExpressionWriter
from mapfold.core.values.paths import is_plain_name
from mapfold.core.wording import unused_name

_HOLDS_ALL = "$push holds all of a key's values, which MongoDB limits to 100 MB."
_TIES = "Where values tie for the best, $top takes their documents in the order of _id."


class _Rows(Struct, frozen=True):
    """A list with `item` for each of the key's emits that passes `test`."""

    item: Term
    test: Term = TRUE

    def otherwise(self, nothing: Term) -> Term:
        return cond(self.test, self.item, nothing)


class GroupPlanner:
    """The accumulators that a reduce needs. `key` and `values` are the variables to give it."""

    def __init__(self, emits: EmitPlan, writer: ExpressionWriter) -> None:
        self._emits, self._writer = emits, writer
        self.key = variable("key", shape_of(stored(emits.key)))
        self.values = variable("values", array_of(shape_of(emits.value), filled=True))
        self.unify = Unifier()
        self._accumulators: dict[str, GroupField] = {}

    def split(self, result: Term) -> tuple[dict[str, GroupField], Term]:
        """Accumulators by name, and `result` in terms of their variables."""
        if self._writer.style >= Style.EXACT and "undefined" in shape_of(self._emits.value).kinds:
            # $push skips a missing value, so each goes in a box.
            boxes = self._accumulated("$push", record({"value": self._emits.value}), "values")
            result = substitute(
                result, {self.values: over("map", boxes, lambda b: get(b, "value"))}
            )
        result = stored(self._extracted(unordered(result), ""))
        result = self.unify(as_output(result, self._writer.style))
        used = {name: each for name, each in self._accumulators.items() if each.held in result.free}
        return used, result

    def _extracted(self, term: Term, name: str) -> Term:
        """`term` with a variable for each part that an accumulator can compute."""
        if self.values not in term.free:
            return term
        if term.op == "object":
            fields = {each: self._extracted(value, each) for each, value in term.fields.items()}
            return record(fields).at(term.where)
        name = name or next((part.value for part in term.walk() if part.op == "get"), "")
        if term.free <= {self.key, self.values} and (found := self._accumulator(term, name)):
            return found
        return rebuilt(term, lambda arg: self._extracted(arg, ""))

    def _accumulator(self, term: Term, name: str) -> Term | None:
        is_exact = self._writer.style >= Style.EXACT
        if rows := self._rows(term):
            if is_exact and term != self.values:
                return None
            self._writer.assume(_HOLDS_ALL)
            item = rows.item if is_exact else stored(rows.item)
            return self._accumulated(
                "$push", cond(rows.test, item, UNDEFINED), name or "values", item
            )
        if term.op == "div" and term[0].op == "sum" and term[1].op == "length":
            rows, counted = self._rows(term[0][0]), self._rows(term[1][0])
            if rows and counted and rows.test == counted.test == TRUE and self._writer.is_plain:
                return self._numeric("$avg", rows.item, name or "mean")
        if term.op == "get" or term.op == "index":
            return None if is_exact else self._end(term, name)
        if term.op == "fold":
            return self._best(term) or self._narrowed(term)
        if term.op == "distinct" and self._writer.style is not Style.MARKED:
            return self._distinct(term, name or "distinct")
        rows = self._rows(term[0]) if term.args else None
        if term.op == "length" and rows:
            return self._accumulated("$sum", cond(rows.test, ONE, ZERO), name or "count")
        if is_exact or not rows:
            return None
        if term.op == "sum":
            return self._numeric("$sum", rows.otherwise(ZERO), name or "total")
        if term.op == "extreme":
            return self._numeric(f"${term.value}", rows.otherwise(NULL), name or term.value)
        return None

    def _best(self, fold: Term) -> Term | None:
        # Only _id can settle ties, so each document must stand for one value.
        is_one_each = not any(item for item, _ in self._emits.steps)
        found = ranking(fold, self.values, self._emits.value) if self._writer.is_plain else None
        if not found or not is_one_each:
            return None
        identifier = get(self._emits.document, "_id")
        is_object_id = kinds_of(identifier) == {"objectId"}  # Which sorts as its text does.
        order = {
            identifier if is_object_id and key == make("text", identifier) else key: direction
            for key, direction in found.keys.items()
        }
        if identifier not in order:
            order[identifier] = found.ties
            self._writer.assume(_TIES)
        keys = tuple((self.unify(key), direction) for key, direction in order.items())
        top = GroupField("$top", self.unify(found.kept), keys)
        return self._declared(top, "best" if keys[0][1] < 0 else "least", shape_of(found.kept))

    def _narrowed(self, fold: Term) -> Term | None:
        """A loop over the values, of which only the fields that it reads are gathered."""
        source, item, state, start, step = fold.args
        is_rest = source == make("slice", self.values, ONE)
        rows = self._rows(self.values if is_rest else source)
        names = _fields_read(step, item)
        if not rows or rows.test != TRUE or rows.item.op != "object" or not names:
            return None
        parts = {name: get(rows.item, name) for name in sorted(names)}
        [(name, only), *others] = parts.items()
        is_bare = not others and "undefined" not in shape_of(only).kinds
        kept = only if is_bare else record(parts)
        if (
            is_bare
            and self._writer.is_plain
            and (fused := fused_tallies(step, get(item, name), only))
        ):
            step, kept = fused
        self._writer.assume(_HOLDS_ALL)
        is_exact = self._writer.style >= Style.EXACT
        items = self._accumulated(
            "$push", kept if is_exact else stored(kept), name if is_bare else "values"
        )
        each = variable(item.value[0], shape_of(items).item)
        step = substitute(step, {item: record({name: each}) if is_bare else each})
        items = make("slice", items, ONE) if is_rest else items
        start, step = self._extracted(start, ""), self._extracted(step, "")
        return make("fold", items, each, state, start, step).at(fold.where)

    def _distinct(self, term: Term, name: str) -> Term | None:
        items = term[0]
        rows = self._rows(items)
        lists = self._rows(items[0]) if not rows and items.op == "flat" else None
        if not (found := rows or lists):
            return None
        item = stored(identities(found.item) if term.value == "length" else found.item)
        gathered = self._accumulated("$addToSet", cond(found.test, item, UNDEFINED), name, item)
        return gathered if rows else make("distinct", make("flat", gathered))

    def _end(self, term: Term, name: str) -> Term | None:
        """A part of the first value or of the last."""
        end = term
        while end.op == "get":
            end = end[0]
        rows = self._rows(end[0]) if end.op == "index" else None
        if not rows or rows.test != TRUE or (end[1] != ZERO and end != last_of(end[0])):
            return None
        item = substitute(term, {end: rows.item})
        if item.is_literal:
            return item
        which = "first" if end[1] == ZERO else "last"
        return self._accumulated(
            f"${which}", stored(item) if item.op != "get" else item, name or which
        )

    def _rows(self, term: Term) -> _Rows | None:
        if term == self.values:
            return _Rows(self._emits.value)
        if term.op not in ("map", "filter", "flat") or not (rows := self._rows(term[0])):
            return None
        if term.op == "flat":
            test, items = unless(rows.item, EMPTY) or (TRUE, rows.item)
            is_one = items.op == "array" and len(items.args) == 1
            return _Rows(items[0], make("and", rows.test, test)) if is_one else None
        if self.values in term[2].free:
            return None
        body = substitute(applied(term, rows.item), {self.key: self._emits.key})
        return (
            _Rows(body, rows.test)
            if term.op == "map"
            else _Rows(rows.item, make("and", rows.test, body))
        )

    def _numeric(self, operator: str, item: Term, name: str) -> Term:
        if item.op != "const":
            self._writer.assume(SKIPS)
        if self._writer.is_plain:
            item = without_implied_tests(item, operator)
        return self._accumulated(operator, item, name)

    def _accumulated(
        self, operator: str, argument: Term, name: str, item: Term | None = None
    ) -> Term:
        shape = result_shape(operator, shape_of(item or argument))
        takes_all = operator == "$push" and item in (None, argument)
        accumulator = GroupField(operator, self.unify(argument))
        return self._declared(accumulator, name, replace(shape, filled=takes_all))

    def _declared(self, accumulator: GroupField, name: str, shape: Shape) -> Term:
        for other in self._accumulators.values():
            if other == accumulator:
                return other.held
        wish = name if is_plain_name(name) else "part"
        name = unused_name(wish, {"_id", "value", *self._accumulators}, "")
        held = COUNT if accumulator == GroupField("$sum", ONE) else variable(name, shape)
        self._accumulators[name] = replace(accumulator, held=held)
        return held


def _fields_read(term: Term, item: Term) -> set[str]:
    """The fields of `item` that a term reads. It has none if it needs the item itself."""
    uses = [part for part in term.walk() if item in part.args]
    return {part.value for part in uses} if all(part.op == "get" for part in uses) else set()
