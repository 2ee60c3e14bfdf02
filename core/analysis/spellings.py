"""The ways in which a reduce function spells a loop over its values, and the steps within it."""

from __future__ import annotations

from dataclasses import dataclass

from mapfold.core.analysis.names import UnprovableError
from mapfold.core.analysis.terms import Name, Term, within

WHOLE = ""  # As a field's name: the value itself.
EXTREMES = {"Math.min": "min", "Math.max": "max"}

_ACTIVE = ("call", "new_expression", "function", "=", "delete")


@dataclass(frozen=True)
class Loop:
    """`counters` are the variables that the loop itself assigns."""

    item: Term
    body: Term
    counters: list[Term]
    skips_first: bool


def require(condition: object) -> None:
    if not condition:
        raise UnprovableError("is not a fold")


def loop_over(values: Name, statement: Term) -> Loop | None:
    length, start = (".", values, "length"), 0
    match statement:
        case ("call", (".", source, "forEach"), ("function", (item, *counters), body)):
            match body:
                case (*steps, ("return_statement", ignored)):
                    body = (*steps, ignored)
        case ("for of", item, source, body):
            counters = []
        case ("for in", index, source, body):
            item, counters = ("subscript_expression", values, index), [index]
        case ("for", (("=", index, 0 | 1 as start), *more), (("<", tested, end),), step, body):
            is_whole = end == length if not more else more == [("=", end, length)]
            if not (is_whole and tested == index != end and step == ("=", index, ("+", index, 1))):
                return None
            source, item = values, ("subscript_expression", values, index)
            counters = [index, *([end] if more else [])]
        case _:
            return None
    if source != values:
        return None
    counters += [] if type(item) is tuple and values in item else [item]
    match body:
        case (("=", Name() as alias, value), *steps) if value == item:
            item, body, counters = alias, steps, [*counters, alias]
    require(all(type(each) is Name for each in counters))
    require(len(set(counters)) == len(counters))
    return Loop(item, body, counters, skips_first=start == 1)


def asks_if_single(values: Name, term: Term) -> bool:
    """Whether `term` tells one value from several, and no more than that."""
    match term:
        case ("==" | "===" | "!=" | "!==" | ">" | "<=", size, 1) | ("<" | ">=", size, 2):
            return bool(size == (".", values, "length"))
    return False


def combination(term: Term) -> tuple[str, tuple[Term, Term]]:
    match term:
        case ("+", left, right):
            return "sum", (left, right)
        case ("call", str() as name, left, right) if name in EXTREMES:
            return EXTREMES[name], (left, right)
        case ("ternary_expression", ("<" | "<=" | ">" | ">=" as sign, left, right), *choices):
            require(choices in ([left, right], [right, left]))
            return "max" if (choices[0] == left) == sign.startswith(">") else "min", (left, right)
    raise UnprovableError("is not a fold")


def field_of(term: Term, item: Term) -> str | None:
    match term:
        case (".", owner, str() as name) if owner == item:
            return name
    return WHOLE if term == item else None


def is_passive(term: Term) -> bool:
    return not any(type(each) is tuple and each[:1] and each[0] in _ACTIVE for each in within(term))
