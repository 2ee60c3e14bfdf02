"""Arrays taken as sets."""

from __future__ import annotations

from itertools import chain
from typing import Any

from mapfold.core.errors import Error
from mapfold.core.query.expressions.compiled import Expression, applied
from mapfold.core.query.expressions.operands import any_null, are_arrays, array
from mapfold.core.query.expressions.table import Scope, operator, positional
from mapfold.core.values.order import distinct_by_key
from mapfold.core.values.types import is_true

positional("$allElementsTrue")(
    lambda items: all(map(is_true, array(items, 17040, "$allElementsTrue")))
)
positional("$anyElementTrue")(
    lambda items: any(map(is_true, array(items, 17041, "$anyElementTrue")))
)


def _members(items: Any, code: int, name: str) -> dict[bytes, Any]:
    return distinct_by_key(array(items, code, name))


@positional("$setUnion", until_null=True)
def _union(*arrays: Any) -> list[Any] | None:
    if not are_arrays(arrays, 17043, "$setUnion"):
        return None
    members = distinct_by_key(chain.from_iterable(arrays))
    return [members[key] for key in sorted(members)]


@positional("$setIntersection", until_null=True)
def _intersection(*arrays: Any) -> list[Any] | None:
    if not are_arrays(arrays, 17047, "$setIntersection"):
        return None
    first, *others = map(distinct_by_key, arrays or [[]])
    return [first[key] for key in sorted(set(first).intersection(*others))]


@positional("$setDifference")
def _difference(left: Any, right: Any) -> list[Any] | None:
    if any_null(left, right):
        return None
    kept, gone = _members(left, 17048, "$setDifference"), _members(right, 17049, "$setDifference")
    return [item for key, item in kept.items() if key not in gone]


@operator("$setIsSubset")
def _is_subset(spec: Any, scope: Scope) -> Expression:
    part, whole = scope.operands("$setIsSubset", spec, 2, 2)
    # MongoDB has other codes for the case in which it too builds the second set just once.
    codes = (17310, 17311) if whole.is_constant and not part.is_constant else (17046, 17042)

    def keys(operand: Expression, code: int) -> Expression:
        return applied(lambda items: _members(items, code, "$setIsSubset").keys(), operand)

    return applied(lambda left, right: left <= right, *map(keys, (part, whole), codes))


@operator("$setEquals")
def _equals(spec: Any, scope: Scope) -> Expression:
    operands = scope.operands("$setEquals", spec)
    if len(operands) < 2:
        raise Error(17045, "$setEquals needs at least two arrays")

    def are_equal(*arrays: Any) -> bool:
        sets = (_members(items, 17044, "$setEquals").keys() for items in arrays)
        first = next(sets)
        return all(other == first for other in sets)

    for operand in operands:
        if operand.is_constant and not all(each.is_constant for each in operands):
            array(operand.value, 5887502, "$setEquals")
    return applied(are_equal, *operands)
