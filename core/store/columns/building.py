"""Making columns: from the JSON of stored text, from Python values, or from numbers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, count, repeat
from operator import itemgetter
from typing import Any

import numpy as np
import orjson

from mapfold.core.store.columns.column import (
    Array,
    Column,
    Entries,
    Kind,
    joined,
    offsets_of,
    picked,
)
from mapfold.core.values.paths import Path
from mapfold.core.values.stored import MISSING_TEXT, encode, stored_name

EXACT = 2**53  # A double holds every integer below this.

ABSENT = orjson.loads(MISSING_TEXT)
_TAGS = {
    "$missing": Kind.MISSING,
    "$long": Kind.LONG,
    "$double": Kind.DOUBLE,
    "$oid": Kind.OBJECT_ID,
    "$date": Kind.DATE,
} | dict.fromkeys(
    ("$decimal", "$binary", "$regex", "$timestamp", "$code", "$minKey", "$maxKey"), Kind.OTHER
)
_PLACEHOLDERS = {"$long": {"$long": "0"}, "$double": 0.0, "$oid": {"$oid": "0" * 24}}
_PLACEHOLDERS |= {"$date": {"$date": 0}}


@dataclass(slots=True)
class _Through:
    depth: int
    items: list[Any]


_TYPES = {
    type(None): Kind.NULL,
    int: Kind.INT,
    float: Kind.DOUBLE,
    str: Kind.STRING,
    list: Kind.ARRAY,
    bool: Kind.BOOL,
    _Through: Kind.THROUGH,
}


def of_values(values: list[Any]) -> Column:
    is_plain = set(map(type, values)) <= {str, bool, type(None)}
    return of_json(values if is_plain else orjson.loads(encode(values)))


def at_path(fields: list[Any], path: Path) -> Column:
    """The column of a path, given the JSON of the field that it starts with."""
    names = tuple(map(stored_name, path))
    for depth in range(1, len(names)):
        if set(map(type, fields)) != {dict}:
            return of_json([_descend(each, names, depth) for each in fields])
        fields = list(map(dict.get, fields, repeat(names[depth]), repeat(ABSENT)))
    return of_json(fields)


def of_outlines(documents: Iterable[dict[str, Any]]) -> Column:
    """The JSON of documents, with each value replaced by the simplest one of its kind."""
    codes: defaultdict[tuple[Any, ...], int] = defaultdict(count().__next__)
    rows = [
        codes[*each, *[next(iter(x), "") if type(x) is dict else type(x) for x in each.values()]]
        for each in documents
    ]
    outlines = [
        dict(zip(key[: len(key) // 2], map(_placeholder, key[len(key) // 2 :]), strict=True))
        for key in codes
    ]
    return of_json(outlines).take(np.array(rows, np.intp))


def of_json(values: list[Any]) -> Column:
    """The column of values that `orjson.loads` made of stored text."""
    types = set(map(type, values))
    if not values:
        return constant(Kind.MISSING, 0)
    if len(types) == 1 and dict not in types:
        return _of_kind(_TYPES[types.pop()], values)
    if types == {dict}:
        first_names = set(map(next, map(iter, values), repeat("")))
        if len(found := {_TAGS.get(name, Kind.OBJECT) for name in first_names}) == 1:
            return _of_kind(found.pop(), values)
    kinds = np.array(
        [
            _TAGS.get(next(iter(each), ""), Kind.OBJECT)
            if type(each) is dict
            else _TYPES[type(each)]
            for each in values
        ],
        np.uint8,
    )
    return _by_kind(kinds, values)


def json_of(column: Column) -> list[Any]:
    """The inverse of `of_json`. Ids and dates skip their Python forms, which are slow to make."""
    kinds, values = column.kinds, np.empty(len(column), object)
    for kind in np.flatnonzero(np.bincount(kinds)).tolist():
        alike = column.take(rows := np.flatnonzero(kinds == kind))
        items: list[Any]
        if kind == Kind.OBJECT_ID:
            items = [{"$oid": text} for text in alike.entries.texts(alike.codes)]
        elif kind == Kind.DATE:
            items = [{"$date": time} for time in alike.numbers.astype(np.int64).tolist()]
        else:
            items = alike.values() if kind == Kind.STRING else orjson.loads(encode(alike.values()))
        if len(rows) == len(column):
            return items
        values[rows] = np.fromiter(items, object, len(rows))
    return list(values)


def of_numbers(kinds: Array | Kind, numbers: Array) -> Column:
    """A column with an entry for each row."""
    kinds = np.broadcast_to(np.asarray(kinds, np.uint8), len(numbers))
    entries = Entries(kinds, numbers.astype(np.float64), bytes(len(numbers)))
    return Column(np.arange(len(numbers)), entries)


def of_strings(strings: Iterable[str], kind: Kind = Kind.STRING) -> Column:
    """None of them may hold a NUL."""
    codes: defaultdict[str, int] = defaultdict(count().__next__)
    rows = np.fromiter(map(codes.__getitem__, strings), np.intp)
    text = "\0".join([*codes, ""]).encode()
    return Column(rows, Entries(np.full(len(codes), kind, np.uint8), np.zeros(len(codes)), text))


def of_arrays(lengths: Array, items: Column, depths: Array | None = None) -> Column:
    size = len(lengths)
    kinds = np.full(size, Kind.ARRAY if depths is None else Kind.THROUGH, np.uint8)
    numbers = np.zeros(size) if depths is None else depths
    entries = Entries(kinds, numbers, bytes(size), offsets_of(lengths), items)
    return Column(np.arange(size), entries)


def constant(kind: Kind, rows: int) -> Column:
    return of_numbers(kind, np.zeros(1)).take(np.zeros(rows, np.intp))


def merged(parts: list[tuple[Array, Column]]) -> Column:
    """One column of several, each with the rows that it fills. They must leave no gap."""
    places = np.concatenate([rows for rows, _ in parts])
    whole = joined([column for _, column in parts])
    codes = np.empty(len(places), np.intp)
    codes[places] = whole.codes
    return Column(codes, whole.entries)


def _placeholder(sign: type | str) -> Any:
    """For a value of this type, or an object whose first name is this."""
    if not isinstance(sign, str):
        return sign()
    return _PLACEHOLDERS.get(sign, {"$minKey": 1}) if sign.startswith("$") else {}


def _descend(value: Any, names: Path, depth: int) -> Any:
    for at in range(depth, len(names)):
        if type(value) is list:
            return _Through(at, [_descend(item, names, at) for item in value])
        value = value.get(names[at], ABSENT) if type(value) is dict else ABSENT
    return value


def _by_kind(kinds: Array, values: list[Any]) -> Column:
    present = np.flatnonzero(np.bincount(kinds)).tolist()
    if len(present) == 1:
        return _of_kind(Kind(present[0]), values)
    groups = [(Kind(kind), np.flatnonzero(kinds == kind)) for kind in present]
    return merged([(rows, _of_kind(kind, picked(values, rows))) for kind, rows in groups])


def _of_kind(kind: Kind, values: list[Any]) -> Column:
    match kind:
        case Kind.MISSING | Kind.NULL:
            return constant(kind, len(values))
        case Kind.STRING:
            column = of_strings(values)
            if column.entries.text.count(0) == len(column.entries):
                return column
            return _by_kind(np.where(["\0" in each for each in values], Kind.OTHER, kind), values)
        case Kind.OBJECT_ID:
            return of_strings([each["$oid"] for each in values], kind)
        case Kind.OBJECT | Kind.OTHER:
            return of_strings(map(bytes.decode, map(orjson.dumps, values)), kind)
        case Kind.ARRAY:
            return _of_lists(values)
        case Kind.THROUGH:
            depths = np.array([each.depth for each in values], np.float64)
            return _of_lists([each.items for each in values], depths)
        case Kind.LONG | Kind.DATE:
            tag = "$long" if kind is Kind.LONG else "$date"
            numbers = np.fromiter(map(float, map(itemgetter(tag), values)), np.float64, len(values))
            if (is_large := np.abs(numbers) >= EXACT).any():
                return _by_kind(np.where(is_large, Kind.OTHER, kind), values)
        case Kind.INT | Kind.BOOL:
            numbers = np.fromiter(values, np.float64, len(values))
        case _:
            numbers = np.array([float(x["$double"]) if type(x) is dict else x for x in values], "d")
    # By their bits, which tell -0.0 from 0.0.
    bits, codes = np.unique(numbers.view(np.int64), return_inverse=True)
    return of_numbers(kind, bits.view(np.float64)).take(codes)


def _of_lists(lists: list[list[Any]], depths: Array | None = None) -> Column:
    lengths = np.fromiter(map(len, lists), np.intp, len(lists))
    return of_arrays(lengths, of_json(list(chain.from_iterable(lists))), depths)
