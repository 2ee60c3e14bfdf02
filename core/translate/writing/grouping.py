"""The `$group` whose accumulators gather what reduce needs, and the `$project` that finishes it."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from mapfold.core.javascript.ir.inference import kinds_of, shape_of
from mapfold.core.javascript.ir.nulls import stored
from mapfold.core.javascript.ir.operations import NUMERIC
from mapfold.core.javascript.ir.rules.building import (
    applied,
    bare,
    cond,
    conjuncts,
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
from mapfold.core.translate.style import Style
from mapfold.core.translate.writing.distinct import identities, unordered
from mapfold.core.translate.writing.numbers import COUNT, SKIPS
from mapfold.core.translate.writing.ranking import ranking
from mapfold.core.translate.writing.unwinding import Emits
from mapfold.core.translate.writing.writer import projected
from mapfold.core.values.paths import is_plain_name
from mapfold.core.values.types import Document
from mapfold.core.wording import unused_name

_HOLDS_ALL = "$push holds all of a key's values, which MongoDB limits to 100 MB."
_TIES = "Where values tie for the best, $top takes their documents in the order of _id."


@dataclass(frozen=True)
class _Rows:
    """A list with `item` for each of the key's emits that passes `test`."""

    item: Term
    test: Term = TRUE

    def otherwise(self, nothing: Term) -> Term:
        return cond(self.test, self.item, nothing)


class GroupWriter:
    """The writer of a `$group` stage. `key` and `values` are the variables to give to reduce."""

    def __init__(self, emits: Emits) -> None:
        self._emits = emits
        self.key = variable("key", shape_of(stored(emits.key)))
        self.values = variable("values", array_of(shape_of(emits.value), filled=True))
        self._fields: dict[str, Document] = {}
        self._variables: dict[str, Term] = {}

    def stages(self, result: Term) -> list[Document]:
        w = self._emits.writer
        if w.style is Style.EXACT and "undefined" in shape_of(self._emits.value).kinds:
            # $push skips a missing value, so each goes in a box.
            boxes = self._accumulated("$push", record({"value": self._emits.value}), "values")
            result = substitute(
                result, {self.values: over("map", boxes, lambda b: get(b, "value"))}
            )
        result = stored(self._extracted(unordered(result), ""))
        used = {name: each for name, each in self._variables.items() if each in result.free}
        group = {"_id": w.whole(self._emits.key)}
        if result.op == "var" and used:
            return [{"$group": group | {"value": self._fields[next(iter(used))]}}]
        known = {each: f"${name}" for name, each in used.items()} | {self.key: "$_id"}
        value = projected(replace(w, known=known).whole(result))
        group |= {name: self._fields[name] for name in used}
        return [{"$group": group}, {"$project": {"value": value}}]

    def _extracted(self, term: Term, name: str) -> Term:
        """`term` with a variable for each part that an accumulator can compute."""
        if self.values not in term.free:
            return term
        if term.op == "object":
            fields = {field: self._extracted(value, field) for field, value in term.fields.items()}
            return record(fields).at(term.where)
        name = name or next((part.value for part in term.walk() if part.op == "get"), "")
        if term.free <= {self.key, self.values} and (found := self._accumulator(term, name)):
            return found
        return rebuilt(term, lambda arg: self._extracted(arg, ""))

    def _accumulator(self, term: Term, name: str) -> Term | None:
        is_exact = self._emits.writer.style is Style.EXACT
        if rows := self._rows(term):
            if is_exact and term != self.values:
                return None
            self._emits.writer.assume(_HOLDS_ALL)
            item = rows.item if is_exact else stored(rows.item)
            return self._accumulated(
                "$push", cond(rows.test, item, UNDEFINED), name or "values", item
            )
        if term.op == "div" and term[0].op == "sum" and term[1].op == "length":
            rows, counted = self._rows(term[0][0]), self._rows(term[1][0])
            if (
                rows
                and counted
                and rows.test == counted.test == TRUE
                and self._emits.writer.is_plain
            ):
                return self._numeric("$avg", rows.item, name or "mean")
        if term.op == "get" or term.op == "index":
            return None if is_exact else self._end(term, name)
        if term.op == "fold":
            return self._best(term)
        if term.op == "distinct":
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
        w = self._emits.writer
        # Only _id can settle ties, so each document must stand for one value.
        is_one_each = all("$match" in stage for stage in self._emits.stages)
        found = ranking(fold, self.values, self._emits.value) if w.is_plain else None
        if not found or not is_one_each:
            return None
        order = {}
        for key, direction in found.keys.items():
            path = w.whole(key)
            if type(path) is not str or not re.match(r"\$[^$]", path):
                return None
            order[path[1:]] = direction
        if "_id" not in order:
            order["_id"] = found.ties
            w.assume(_TIES)
        top = {"$top": {"sortBy": order, "output": w.whole(found.kept)}}
        return self._declared(top, "best", shape_of(found.kept))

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
            self._emits.writer.assume(SKIPS)
        if self._emits.writer.is_plain:
            item = _unguarded(item, operator)
        return self._accumulated(operator, item, name)

    def _accumulated(
        self, operator: str, argument: Term, name: str, item: Term | None = None
    ) -> Term:
        written = self._emits.writer.whole(argument)
        # An accumulator refuses an array as its operand.
        field = {operator: {"$concatArrays": [written]} if type(written) is list else written}
        shape = _result_shape(operator, shape_of(item or argument))
        takes_all = operator == "$push" and item in (None, argument)
        return self._declared(field, name, replace(shape, filled=takes_all))

    def _declared(self, field: Document, name: str, shape: Shape) -> Term:
        for known, other in self._fields.items():
            if repr(other) == repr(field):
                return self._variables[known]
        wish = name if is_plain_name(name) else "part"
        name = unused_name(wish, {"_id", "value", *self._fields}, "")
        self._fields[name] = field
        self._variables[name] = COUNT if repr(field) == repr({"$sum": 1}) else variable(name, shape)
        return self._variables[name]


def _result_shape(operator: str, item: Shape) -> Shape:
    if operator in ("$push", "$addToSet"):
        return array_of(item)
    if operator in ("$sum", "$avg"):
        return shape_of(ZERO)
    return (
        item.without(frozenset({"undefined"})) | shape_of(NULL)
        if "undefined" in item.kinds
        else item
    )


def _unguarded(item: Term, operator: str) -> Term:
    """Without the tests for values that the accumulator skips by itself."""
    found = unless(item, ZERO if operator == "$sum" else NULL)
    if not found:
        return item
    test, value = found
    field = bare(value)

    def is_implied(each: Term) -> bool:
        if each.op == "not":
            is_absent = each[0].op == "is" and each[0].value <= {"null", "undefined"}
            return (is_absent or each[0].op == "is_nan") and bare(each[0][0]) == field
        if each.op != "is" or each[0] != field:
            return False
        return (
            "number" in each.value <= NUMERIC
            if operator == "$sum"
            else kinds_of(field) <= each.value
        )

    return value if all(map(is_implied, conjuncts(test))) else item
