"""From the JSON of the stored text form back to BSON values."""

from __future__ import annotations

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from operator import itemgetter
from typing import Any

from bson import (
    Code,
    Decimal128,
    Int64,
    MaxKey,
    MinKey,
    ObjectId,
    Regex,
    Timestamp,
)

from mapfold.core.values.types import (
    MISSING,
    binary,
    date_at,
)

_ESCAPED_NAME = re.compile(r'"\$[$0-9]')
NESTED = frozenset({dict, list})

_UNTAGS: dict[str, Callable[[Any], Any]] = {
    "$long": Int64,
    "$double": float,
    "$decimal": Decimal128,
    "$oid": ObjectId,
    "$date": lambda count: date_at(int(count)),
    "$binary": lambda parts: binary(base64.b64decode(parts[1]), parts[0]),
    "$regex": lambda parts: Regex(*parts),
    "$timestamp": lambda parts: Timestamp(*parts),
    "$code": lambda parts: Code(*unescaped(parts)),
    "$minKey": lambda _: MinKey(),
    "$maxKey": lambda _: MaxKey(),
    "$missing": lambda _: MISSING,
}


def revived(value: Any, text: str) -> Any:
    """What `text` stands for, given the array or object that it parses to, which this uses up."""
    if _ESCAPED_NAME.search(text):
        return unescaped(value)
    holder, tags = [value], text.count('{"$')
    if type(value) is list and value and type(value[0]) is dict:
        if tags == len(value) and (alike := _of_one_tag(value)):
            return alike
        tags -= _revive_like_first(value)
    if tags:
        _revive(holder, tags)
    return holder[0]


def _of_one_tag(items: list[Any]) -> list[Any] | None:
    """The values of a column that holds one tagged type throughout."""
    if untag := _UNTAGS.get(tag := next(iter(items[0]), "")):
        with suppress(KeyError, TypeError):
            return list(map(untag, list(map(itemgetter(tag), items))))
    return None


def _revive_like_first(documents: list[Any]) -> int:
    """Documents tend to have the same types in the same fields. Return how many tags were met."""
    met = 0
    for name, sample in list(documents[0].items()):
        if type(sample) is not dict:
            continue
        if untag := _UNTAGS.get(tag := next(iter(sample), "")):
            for each in documents:
                if type(each) is dict and type(item := each.get(name)) is dict and tag in item:
                    each[name] = untag(item[tag])
                    met += 1
        elif dict in map(type, sample.values()):
            inner = [each.get(name) for each in documents if type(each) is dict]
            met += _revive_like_first(inner)
    return met


def _revive(container: Any, tags: int) -> int:
    """Replace tags by their values, and stop once so many are found. Return how many are left."""
    for place, item in container.items() if type(container) is dict else enumerate(container):
        if type(item) in NESTED:
            if type(item) is dict and len(item) == 1 and (name := next(iter(item))) in _UNTAGS:
                container[place] = _UNTAGS[name](item[name])
                tags -= 1
            else:
                tags = _revive(item, tags)
            if not tags:
                break
    return tags


def unescaped(value: Any) -> Any:
    """A revived copy of any part. For whole documents, `revived` is quicker."""
    if type(value) is not dict:
        return list(map(unescaped, value)) if type(value) is list else value
    if (name := next(iter(value), "")) in _UNTAGS:
        return _UNTAGS[name](value[name])
    return {name.removeprefix("$"): unescaped(item) for name, item in value.items()}
