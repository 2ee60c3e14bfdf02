"""`sort_key` for many values at once, straight from their stored text's JSON.

Values that stand together tend to be alike, so each kind is done in one pass, without decoding.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import orjson

from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import decode

_TEXT, _TEXT_END = sort_key("")[:1], sort_key("")[1:]
_NOT_UTF8 = b"\xff"
_OBJECT, _OBJECT_END = sort_key({})[:1], sort_key({})[1:]
_EPOCH = sort_key(decode('{"$date":0}'))
_OBJECT_ID = sort_key(decode(f'{{"$oid":"{0:024}"}}'))[:1]


def sort_keys(column: list[Any]) -> list[bytes]:
    """The keys of values that `orjson.loads` made of stored text."""
    types = set(map(type, column))
    if dict not in types:
        kinds: list[Any] = list(map(type, column)) if len(types) > 1 else [*types]
    elif len(types) == 1:
        names = set().union(*column)  # Of a tagged type, there is only one.
        kinds = [(*names,)] if len(names) == 1 and all(column) else list(map(tuple, column))
    else:
        kinds = [tuple(value) if type(value) is dict else type(value) for value in column]
    if len(set(kinds)) == 1:
        return _of_one_kind(kinds[0], column)
    places = defaultdict(list)
    for place, kind in enumerate(kinds):
        places[kind].append(place)
    keys = [b""] * len(column)
    for kind, alike in places.items():
        for place, key in zip(alike, _of_one_kind(kind, [column[at] for at in alike]), strict=True):
            keys[place] = key
    return keys


def _date_keys(dates: list[Any]) -> list[bytes]:
    epoch, size = int.from_bytes(_EPOCH), len(_EPOCH)
    return [(epoch + int(date["$date"])).to_bytes(size) for date in dates]


def _of_one_kind(kind: type | tuple[str, ...], column: list[Any]) -> list[bytes]:
    """A kind is a type, or an object's names."""
    if kind is str and "\0" not in "".join(column):
        joined = (_TEXT_END + _NOT_UTF8 + _TEXT).join(map(str.encode, column))
        return (_TEXT + joined + _TEXT_END).split(_NOT_UTF8)
    if kind in (int, float):
        distinct = {number: sort_key(number) for number in set(column)}
        return list(map(distinct.__getitem__, column))
    if kind == ("$oid",):
        return [_OBJECT_ID + bytes.fromhex(value["$oid"]) for value in column]
    if kind == ("$date",):
        return _date_keys(column)
    if isinstance(kind, tuple) and kind and not any(name.startswith("$") for name in kind):
        fields = [_fields(name, [value[name] for value in column]) for name in kind]
        return [_OBJECT + parts + _OBJECT_END for parts in map(b"".join, zip(*fields, strict=True))]
    return list(map(sort_key, decode(orjson.dumps(column).decode())))


def _fields(name: str, column: list[Any]) -> list[bytes]:
    label = sort_key(name)[1:]
    return [key[:1] + label + key[1:] for key in sort_keys(column)]
