"""The operators that add to an array or take from it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.arrays import sorted_by
from mapfold.core.query.operators import bad
from mapfold.core.query.updates.conditions import pull_test
from mapfold.core.query.updates.edit import Edit, Location, Operator, described
from mapfold.core.values.order import distinct_by_key, sort_key
from mapfold.core.values.paths import Path, split
from mapfold.core.values.types import INT64, MISSING, Document, whole

Change = Callable[[list[Any]], list[Any]]


def _adding(name: str, change: Change, *, adds: bool = False, sorts: bool = False) -> Edit:
    """To MongoDB, adding or sorting is a change even where the array comes out the same."""

    def edit(old: Any, place: Location) -> Any:
        if old is not MISSING and type(old) is not list:
            raise place.mismatch(ErrorCode.BadValue, name, "an array", old)
        new = change([] if old is MISSING else old)
        place.target.counts_as_changed |= adds or (sorts and bool(new))
        return new

    return edit


def _removing(name: str, change: Change, code: int = ErrorCode.BadValue) -> Edit:
    def edit(old: Any, place: Location) -> Any:
        place.check_reachable()
        if old is not MISSING and type(old) is not list:
            raise place.mismatch(code, name, "an array", old)
        return old if old is MISSING else change(old)

    return edit


def _push(operand: Any, context: Context) -> Edit:
    clauses = operand if type(operand) is dict and "$each" in operand else {"$each": [operand]}
    for name in clauses.keys() - {"$each", "$position", "$sort", "$slice"}:
        raise bad(f"$push takes $each, $position, $sort and $slice, but not {name}")
    if type(values := clauses["$each"]) is not list:
        raise bad(f"$each needs an array, not {described(values)}")
    position, size = _whole_clause(clauses, "$position"), _whole_clause(clauses, "$slice")
    order = _element_order(clauses["$sort"]) if "$sort" in clauses else []

    def change(items: list[Any]) -> list[Any]:
        cut = len(items) if position is None else position
        items = sorted_by(items[:cut] + values + items[cut:], order)
        return items[size:] if size and size < 0 else items[:size]

    return _adding("$push", change, adds=bool(values), sorts=bool(order))


def _whole_clause(clauses: Document, name: str) -> int | None:
    number = whole(clauses.get(name))
    if name in clauses and (number is None or number not in INT64):
        raise bad(f"{name} needs a whole number, not {described(clauses[name])}")
    return number


def _element_order(spec: Any) -> list[tuple[Path, int | None]]:
    given = {split(name): way for name, way in spec.items()} if type(spec) is dict else {(): spec}
    ways = {path: whole(way) for path, way in given.items()}
    if not ways or any("" in path or way not in (1, -1) for path, way in ways.items()):
        raise bad(f"$sort needs 1, -1 or fields that each have one of them, not {brief(spec)}")
    return list(ways.items())


def _add_to_set(operand: Any, context: Context) -> Edit:
    has_each = type(operand) is dict and next(iter(operand), "") == "$each"
    if type(values := operand["$each"] if has_each else [operand]) is not list:
        raise Error(ErrorCode.TypeMismatch, f"$each needs an array, not {described(values)}")
    if has_each and len(operand) > 1:
        raise bad(f"$addToSet takes nothing beside $each: {brief(operand)}")
    distinct = distinct_by_key(values)

    def change(items: list[Any]) -> list[Any]:
        present = set(map(sort_key, items))
        return items + [value for key, value in distinct.items() if key not in present]

    return _adding("$addToSet", change)


def _pop(end: Any, context: Context) -> Edit:
    if whole(end) not in (1, -1):
        message = f"$pop needs 1 (the last element) or -1 (the first), not {brief(end)}"
        raise Error(ErrorCode.FailedToParse, message)
    kept = slice(None, -1) if whole(end) == 1 else slice(1, None)
    return _removing("$pop", lambda items: items[kept], ErrorCode.TypeMismatch)


def _pull(condition: Any, context: Context) -> Edit:
    test = pull_test(condition, context)
    return _removing("$pull", lambda items: [item for item in items if not test(item)])


def _pull_all(values: Any, context: Context) -> Edit:
    if type(values) is not list:
        raise bad(f"$pullAll needs an array, not {described(values)}")
    keys = set(map(sort_key, values))
    return _removing(
        "$pullAll", lambda items: [item for item in items if sort_key(item) not in keys]
    )


ARRAY_OPERATORS: dict[str, Operator] = {
    "$push": _push,
    "$addToSet": _add_to_set,
    "$pop": _pop,
    "$pull": _pull,
    "$pullAll": _pull_all,
}
