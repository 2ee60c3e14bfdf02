"""Whether reduce sees its values only through a sum, minimum or maximum of each field.

If so, `emit` can combine values as they come. Reduce is still called once for each key, on the
partial results, and whatever else it does with the totals is its own business.
"""

from __future__ import annotations

from dataclasses import dataclass

from mapfold.core.analysis.flow import Flow
from mapfold.core.analysis.names import UnprovableError
from mapfold.core.analysis.terms import Name, Term, term_of, within

WHOLE = ""  # As a field's name: the value itself.

_ANY_FIELD = None  # Where a total starts from a plain number.
_FOLDED = 0.0  # Stands for a fold's result, which is a number.
_CALLS = {"Array.sum": "sum", "Array.min": "min", "Array.max": "max"}
_EXTREMES = {"Math.min": "min", "Math.max": "max"}
_ACTIVE = ("call", "new_expression", "function", "=", "delete")

_Starts = dict[Term, str | None]


@dataclass(frozen=True)
class Fold:
    """With `keeps_first`, reduce needs a key's first value as it was emitted."""

    kinds: tuple[tuple[str, str], ...]
    keeps_first: bool


def fold_of(flow: Flow) -> Fold | None:
    """`flow` is that of a reduce function which changes nothing outside itself."""
    match term_of(flow.functions[0], flow):
        case ("function", (_, Name() as values), statements, *_):
            try:
                return _Reader(values).read(statements)
            except UnprovableError:
                return None
    return None


def _require(condition: object) -> None:
    if not condition:
        raise UnprovableError("is not a fold")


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
                case ("=", Name() as name, value) if _is_passive(value):
                    starts = {at: field for at, field in starts.items() if name not in within(at)}
                    starts |= self._starts(name, value)
                case ("return_statement", value) if _is_passive(value):
                    pass
                case _:
                    is_plain = False
            has_late_fold |= not is_plain and self._folds_met > before
        left = list(within(tuple(rest)))
        firsts = left.count(self._first)
        _require(left.count(self._values) == firsts and not (firsts and has_late_fold))
        _require(not self._counters & {self._values, *left, *within(tuple(self._totals))})
        _require(self._kinds and (WHOLE not in self._kinds or len(self._kinds) == 1))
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
        field = _field(value, self._first)
        return {} if field is None else {place: field}

    def _loop(self, statement: Term, starts: _Starts) -> bool:
        values, length = self._values, (".", self._values, "length")
        match statement:
            case ("call", (".", source, "forEach"), ("function", (item, *counters), body)):
                pass
            case ("for of", item, source, body):
                counters = []
            case ("for in", index, source, body):
                item, counters = ("subscript_expression", values, index), [index]
            case ("for", (("=", index, 0 | 1 as start), *more), (("<", tested, end),), step, body):
                is_whole = end == length if not more else more == [("=", end, length)]
                if not (
                    is_whole and tested == index != end and step == ("=", index, ("+", index, 1))
                ):
                    return False
                self._keeps_first |= start == 1
                source, item = values, ("subscript_expression", values, index)
                counters = [index, *([end] if more else [])]
            case _:
                return False
        if source != values:
            return False
        counters += [] if type(item) is tuple and values in item else [item]
        match body:
            case (("=", Name() as alias, value), *steps) if value == item:
                item, body, counters = alias, steps, [*counters, alias]
        _require(all(type(each) is Name for each in counters))
        _require(len(set(counters)) == len(counters))
        self._counters.update(counters)
        self._totals.update(self._steps(body, item, starts))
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
            _require(total not in totals)
            totals.append(total)
            self._step(total, value, item, starts)
        return totals

    def _step(self, total: Term, value: Term, item: Term, starts: _Starts) -> None:
        kind, operands = _combination(value)
        _require(total in operands)
        field = _field(operands[operands[0] == total], item)
        match total:
            case (".", owner, start) if starts.get(owner) == WHOLE:
                pass  # It is a field of the first value.
            case _:
                _require(total in starts)
                start = starts[total]
        _require(start is _ANY_FIELD or start == field)
        self._keeps_first |= start is not _ANY_FIELD
        self._note(field, kind)

    def _note(self, field: str | None, kind: str) -> None:
        _require(field not in (None, "__proto__"))
        _require(self._kinds.setdefault(str(field), kind) == kind)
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
                self._note(self._listed(source), _EXTREMES[name.removesuffix(".apply")])
            case ("call", (".", source, "reduce"), callback, *start) if self._has(source):
                return self._reduction(source, callback, start)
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
                return _field(to, item) if values == self._values and type(item) is Name else None
        return WHOLE if source == self._values else None

    def _reduction(self, source: Term, callback: Term, start: list[Term]) -> Term:
        """Return what is left of `source.reduce(callback, start)`."""
        match callback:
            case (
                "function",
                (Name() as total, Name() as item),
                (*steps, ("return_statement", to)),
            ):
                _require(total != item and len(start) <= 1)
            case _:
                raise UnprovableError("is not a fold")
        starts = self._starts(total, start[0]) if start else {total: WHOLE}
        if source != self._values:
            kind, operands = _combination(to)
            _require(not steps and set(operands) == {total, item})
            _require(not start or starts == {total: _ANY_FIELD})
            self._note(self._listed(source), kind)
        elif to == total:
            self._steps(steps, item, starts)
        elif type(to) is tuple and to[0] == "object":
            _require(not steps and all(type(pair) is tuple and pair[0] == ":" for pair in to[1:]))
            self._steps([("=", (".", total, name), to) for _, name, to in to[1:]], item, starts)
        else:
            self._steps([*steps, ("=", total, to)], item, starts)
        is_number = to != total and to[0] != "object"
        # Without a start, the result may be the first value itself.
        return ("fold", *(start or ([] if is_number else [self._first])))


def _combination(term: Term) -> tuple[str, tuple[Term, Term]]:
    match term:
        case ("+", left, right):
            return "sum", (left, right)
        case ("call", str() as name, left, right) if name in _EXTREMES:
            return _EXTREMES[name], (left, right)
        case ("ternary_expression", ("<" | "<=" | ">" | ">=" as sign, left, right), *choices):
            _require(choices in ([left, right], [right, left]))
            return "max" if (choices[0] == left) == sign.startswith(">") else "min", (left, right)
    raise UnprovableError("is not a fold")


def _field(term: Term, item: Term) -> str | None:
    match term:
        case (".", owner, str() as name) if owner == item:
            return name
    return WHOLE if term == item else None


def _is_passive(term: Term) -> bool:
    return not any(type(each) is tuple and each[:1] and each[0] in _ACTIVE for each in within(term))
