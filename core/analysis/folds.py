"""Whether reduce sees its values only through a sum, minimum or maximum of each field.

If so, `emit` can combine values as they come. Reduce is still called once for each key, on the
partial results, and whatever else it does with the totals is its own business.
"""

from __future__ import annotations

from dataclasses import dataclass

from mapfold.core.analysis.flow import Flow
from mapfold.core.analysis.names import UnprovableError
from mapfold.core.analysis.spellings import (
    EXTREMES,
    WHOLE,
    asks_if_single,
    combination,
    field_of,
    is_passive,
    loop_over,
    require,
)
from mapfold.core.analysis.terms import Name, Term, term_of, within

_MOST_NODES = 5000  # Reading takes quadratic time.
_ANY_FIELD = None  # Where a total starts from a plain number.
_FOLDED = 0.5  # Stands for a fold's result: a number, but not the first value's index.
_CALLS = {"Array.sum": "sum", "Array.min": "min", "Array.max": "max"}

_Starts = dict[Term, str | None]


@dataclass(frozen=True)
class Fold:
    """With `keeps_first`, reduce needs a key's first value as it was emitted.

    With `checks_other_fields`, those that reduce ignores may hold what `emit` must refuse.
    """

    kinds: tuple[tuple[str, str], ...]
    keeps_first: bool
    checks_other_fields: bool = False


def fold_of(flow: Flow) -> Fold | None:
    """`flow` is that of a reduce function which changes nothing outside itself."""
    if flow.functions[0].descendant_count > _MOST_NODES:
        return None
    match term_of(flow.functions[0], flow):
        case ("function", (key, Name() as values), statements, *_) if values not in within(key):
            try:
                return _Reader(values).read(statements)
            except UnprovableError:
                return None
    return None


class _Reader:
    def __init__(self, values: Name) -> None:
        self._values = values
        self._first = ("subscript_expression", values, 0.0)
        self._kinds: dict[str, str] = {}
        self._keeps_first = False
        self._counters: set[Term] = set()  # Variables whose values depend on how many items come.
        self._totals: set[Term] = set()
        self._folds_met = 0

    def read(self, statements: tuple[Term, ...]) -> Fold:
        """Loops count only while nothing else has run that might have changed their totals."""
        starts: _Starts = {self._first: WHOLE}
        rest: list[Term] = []
        is_plain, has_late_fold = True, False
        for statement in statements:
            if is_plain and self._loop(statement, starts):
                continue
            before = self._folds_met
            rest.append(statement := self._without_folds(statement))
            match statement:
                case ("=", Name() as name, value) if is_passive(value):
                    starts = {at: field for at, field in starts.items() if name not in within(at)}
                    starts |= self._starts(name, value)
                case ("return_statement", value) if is_passive(value):
                    pass
                case ("if", _, (("return_statement", _),)) if is_passive(statement):
                    pass
                case _:
                    is_plain = False
            has_late_fold |= not is_plain and self._folds_met > before
        left = list(within(tuple(rest)))
        firsts = left.count(self._first)
        require(left.count(self._values) == firsts and not (firsts and has_late_fold))
        require(not self._counters & {self._values, *left, *within(tuple(self._totals))})
        require(self._kinds and (WHOLE not in self._kinds or len(self._kinds) == 1))
        return Fold(tuple(self._kinds.items()), self._keeps_first or firsts > 0)

    def _starts(self, place: Term, value: Term) -> _Starts:
        """The places that hold a number after this assignment, provided their field is folded."""
        match value:
            case float() | "Number.MAX_VALUE" | "Number.MIN_VALUE" | ("-", "Number.MAX_VALUE"):
                return {place: _ANY_FIELD}
            case ("object", *pairs) if all(pair[0] == ":" for pair in pairs if type(pair) is tuple):
                named = {pair[1]: pair[2] for pair in pairs if type(pair) is tuple}
                if len(named) == len(pairs) and "__proto__" not in named:
                    found = (self._starts((".", place, name), named[name]) for name in named)
                    return {at: field for each in found for at, field in each.items()}
        field = field_of(value, self._first)
        return {} if field is None else {place: field}

    def _loop(self, statement: Term, starts: _Starts) -> bool:
        if not (loop := loop_over(self._values, statement)):
            return False
        self._keeps_first |= loop.skips_first
        self._counters.update(loop.counters)
        self._totals.update(self._steps(loop.body, loop.item, starts))
        return True

    def _steps(self, statements: Term, item: Term, starts: _Starts) -> list[Term]:
        """Return the totals, each of which has one statement."""
        totals = []
        for statement in statements:
            match statement:
                case ("if", test, (("=", total, value),)):
                    value = ("ternary_expression", test, value, total)
                case ("=", total, value):
                    pass
                case _:
                    raise UnprovableError("is not a fold")
            require(total not in totals)
            totals.append(total)
            self._step(total, value, item, starts)
        return totals

    def _step(self, total: Term, value: Term, item: Term, starts: _Starts) -> None:
        kind, operands = combination(value)
        require(total in operands)
        field = field_of(operands[operands[0] == total], item)
        match total:
            case (".", owner, start) if starts.get(owner) == WHOLE:
                pass  # It is a field of the first value.
            case _:
                require(total in starts)
                start = starts[total]
        require(start is _ANY_FIELD or start == field)
        self._keeps_first |= start is not _ANY_FIELD
        self._note(field, kind)

    def _note(self, field: str | None, kind: str) -> None:
        require(field not in (None, "__proto__"))
        require(self._kinds.setdefault(str(field), kind) == kind)
        self._folds_met += 1

    def _without_folds(self, term: Term) -> Term:
        match term:
            case ("call", str() as name, source) if name in _CALLS and self._has(source):
                self._note(self._listed(source), _CALLS[name])
            case ("call", "Math.min" | "Math.max" as name, ("spread_element", source)) | (
                "call",
                "Math.min.apply" | "Math.max.apply" as name,
                "Math" | ("null",),
                source,
            ) if self._has(source):
                self._note(self._listed(source), EXTREMES[name.removesuffix(".apply")])
            case ("call", (".", source, "reduce"), callback, *start) if self._has(source):
                return self._reduction(source, callback, start)
            case tuple() if asks_if_single(self._values, term):
                self._keeps_first = True  # So that several values never fold into one.
                return ("is single",)
            case tuple():
                return tuple(map(self._without_folds, term))
            case _:
                return term
        return _FOLDED

    def _has(self, term: Term) -> bool:
        return self._values in within(term) and self._first not in within(term)

    def _listed(self, source: Term) -> str | None:
        """The field of which `source` lists every value."""
        match source:
            case ("call", (".", values, "map"), ("function", (item,), (("return_statement", to),))):
                return field_of(to, item) if values == self._values and type(item) is Name else None
        return WHOLE if source == self._values else None

    def _reduction(self, source: Term, callback: Term, start: list[Term]) -> Term:
        """Return what is left of `source.reduce(callback, start)`."""
        match callback:
            case (
                "function",
                (Name() as total, Name() as item),
                (*steps, ("return_statement", to)),
            ):
                require(total != item and len(start) <= 1)
            case _:
                raise UnprovableError("is not a fold")
        starts: _Starts = self._starts(total, start[0]) if start else {total: WHOLE}
        if source != self._values:
            kind, operands = combination(to)
            require(not steps and set(operands) == {total, item})
            require(not start or starts == {total: _ANY_FIELD})
            self._note(self._listed(source), kind)
        elif to == total:
            self._steps(steps, item, starts)
        elif type(to) is tuple and to[0] == "object":
            require(not steps and all(type(pair) is tuple and pair[0] == ":" for pair in to[1:]))
            self._steps([("=", (".", total, name), to) for _, name, to in to[1:]], item, starts)
        else:
            self._steps([*steps, ("=", total, to)], item, starts)
        is_number = to != total and to[0] != "object"
        # Without a start, the result may be the first value itself.
        return ("fold", *(start or ([] if is_number else [self._first])))
