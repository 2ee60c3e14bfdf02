"""Operators that pick from arrays, and that build them."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

from mapfold.core.errors import Error
from mapfold.core.query.expressions.compiled import Expression, applied
from mapfold.core.query.expressions.operands import (
    MOST_ELEMENTS,
    OMITTED,
    any_null,
    are_arrays,
    array,
    check_length,
    int32,
    is_null,
    or_null,
    search_position,
    wrong,
)
from mapfold.core.query.expressions.table import Form, Scope, operator, positional
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import Path, at, field_path
from mapfold.core.values.types import MISSING, is_number, whole

_ZIP = Form(34460, 34464, {"inputs": 34465}, ["useLongestLength", "defaults"])
_SORT = Form(2942500, 2942501, {"input": 2942502, "sortBy": 2942503})

positional("$isArray")(lambda value: type(value) is list)
positional("$size")(lambda items: len(array(items, 17124, "$size")))


def _whole(value: Any, not_number: int, name: str) -> int:
    """The code for a number that is not whole always follows that for no number at all."""
    return int32(value, not_number + is_number(value), name)


def _element(name: str, items: Any, position: Any) -> Any:
    if any_null(items, position):
        return None
    array(items, 28689, name)
    position = _whole(position, 28690, name)
    return items[position] if -len(items) <= position < len(items) else MISSING


positional("$arrayElemAt")(functools.partial(_element, "$arrayElemAt"))
positional("$first")(lambda items: _element("$first", items, 0))
positional("$last")(lambda items: _element("$last", items, -1))


@positional("$in")
def _contains(wanted: Any, items: Any) -> bool:
    return sort_key(wanted) in map(sort_key, array(items, 40081, "$in"))


@positional("$indexOfArray")
def _index(items: Any, wanted: Any, start: Any = 0, end: Any = 2**31 - 1) -> int | None:
    if is_null(items):
        return None
    array(items, 40090, "$indexOfArray")
    start, end = search_position(start, "$indexOfArray"), search_position(end, "$indexOfArray")
    key, positions = sort_key(wanted), range(len(items))[start:end]
    return next((position for position in positions if sort_key(items[position]) == key), -1)


@positional("$concatArrays", until_null=True)
def _joined(*arrays: Any) -> list[Any] | None:
    if not are_arrays(arrays, 28664, "$concatArrays"):
        return None
    check_length(sum(map(len, arrays)), MOST_ELEMENTS, "$concatArrays")
    return functools.reduce(list.__iadd__, arrays, [])


@positional("$reverseArray")
def _reversed(items: Any) -> list[Any] | None:
    return None if is_null(items) else array(items, 34435, "$reverseArray")[::-1]


@positional("$range")
def _range(start: Any, end: Any, step: Any = 1) -> list[int]:
    bounds = _whole(start, 34443, "$range"), _whole(end, 34445, "$range")
    if not (step := _whole(step, 34447, "$range")):
        raise Error(34449, "$range needs a step other than 0")
    check_length(len(numbers := range(*bounds, step)), MOST_ELEMENTS, "$range")
    return list(numbers)


@positional("$slice")
def _slice(items: Any, start: Any, count: Any = OMITTED) -> Any:
    if any_null(items, start):
        return None
    array(items, 28724, "$slice")
    start = _whole(start, 28725, "$slice")
    if count is OMITTED:
        return items[start:] if start < 0 else items[:start]
    if is_null(count):
        return None
    if (count := _whole(count, 28727, "$slice")) <= 0:
        raise wrong(28729, "$slice", "a count of 1 or more", count)
    return items[start:][:count]


@operator("$zip")
def _zip(spec: Any, scope: Scope) -> Expression:
    inputs = array(_ZIP.checked("$zip", spec)["inputs"], 34461, "$zip")
    defaults = array(spec.get("defaults", []), 34462, "$zip")
    if type(is_longest := spec.get("useLongestLength", False)) is not bool:
        raise wrong(34463, "$zip", "true or false for useLongestLength", is_longest)
    if not inputs:
        raise Error(34465, "$zip needs at least one input")
    if defaults and not is_longest:
        raise Error(34466, "$zip takes defaults only with useLongestLength")
    if defaults and len(defaults) != len(inputs):
        raise Error(34467, "$zip needs as many defaults as inputs")

    def rows(columns: list[Any], fills: list[Any]) -> list[Any] | None:
        if not are_arrays(columns, 34468, "$zip"):
            return None
        length = (max if is_longest else min)(map(len, columns))
        check_length(length * len(columns), MOST_ELEMENTS, "$zip")
        padded = map(itertools.chain, columns, map(itertools.repeat, fills))
        return list(map(list, itertools.islice(zip(*padded, strict=True), length)))

    return applied(rows, scope.parse(inputs), scope.parse(defaults or [None] * len(inputs)))


@operator("$sortArray")
def _sort(spec: Any, scope: Scope) -> Expression:
    order = _SORT.checked("$sortArray", spec)["sortBy"]
    if type(order) is dict:
        keys = [(field_path(path), whole(direction)) for path, direction in order.items()]
    else:
        keys = [((), whole(order))]
    if not keys or any(direction not in (1, -1) for _, direction in keys):
        code = 2942505 if type(order) is dict else 2942506 if is_number(order) else 2942507
        raise wrong(code, "$sortArray", "1, -1 or a document of them for sortBy", order)

    def ordered(items: Any) -> Any:
        return None if is_null(items) else sorted_by(array(items, 2942504, "$sortArray"), keys)

    return applied(ordered, scope.parse(spec["input"]))


def sorted_by(items: list[Any], keys: Sequence[tuple[Path, int | None]]) -> list[Any]:
    """Elements by paths and their directions. Unlike a query's sort, an array is one value."""
    for path, direction in reversed(keys):
        ranks = [
            sort_key(or_null(at(item, path)) if type(item) is dict or not path else None)
            for item in items
        ]
        positions = sorted(range(len(items)), key=ranks.__getitem__, reverse=direction == -1)
        items = [items[position] for position in positions]
    return items
