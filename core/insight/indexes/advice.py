"""The index that a query lacks: its equality fields, then its sort, then its ranges."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from bson import Regex
from msgspec import Struct

from mapfold.core.database import Database
from mapfold.core.insight.indexes.form import default_name
from mapfold.core.insight.schema.description import schema_of
from mapfold.core.values.types import Document, exact, is_number, regex_options
from mapfold.core.watch import Watch
from mapfold.core.wording import unused_name

_MOST_FIELDS = 6
_MOST_BRANCHES = 4
_SAMPLE_SIZE = 200
_RANGES = {"$gt", "$gte", "$lt", "$lte"}
_LITERAL_PREFIX = re.compile(r"\^[\w /-](?![*?{])[^|]*")

_Test = tuple[str, bool]  # A path, and whether it is tested for one value.


class IndexAdvice(Struct, frozen=True):
    """The specifications of indexes to create, and the names of hidden ones that would serve."""

    indexes: tuple[Document, ...] = ()
    hidden: tuple[str, ...] = ()


class _Key(Struct, frozen=True):
    equal: tuple[str, ...]  # In any order.
    rest: Document  # The sort, then the ranges.

    @property
    def pattern(self) -> Document:
        return dict.fromkeys(self.equal, 1) | self.rest


def advise(
    database: Database, collection: str, query: Document, sort: Document, watch: Watch
) -> IndexAdvice:
    """One index, or one for each branch of an `$or` that is all there is to go by."""
    branches = _branches(query)
    tested = [list(_tests(branch)) for branch in branches]
    if not all(is_number(way) for way in sort.values()) or "$natural" in sort:
        sort = {}
    if "$text" in query or not (sort or all(tested)):
        return IndexAdvice()
    existing = list(database.fetch({"listIndexes": collection}, watch))
    arrays = _arrays(database, collection, [*sort, *(path for path, _ in chain(*tested))], watch)
    taken = {index["name"] for index in existing}
    indexes: list[Document] = []
    hidden: list[str] = []
    for key in (_key(tests, sort, arrays) for tests in tested):
        serving = [index for index in existing + indexes if _serves(index, key, existing[0])]
        if not key.pattern or "_id" in key.equal or not all(i.get("hidden") for i in serving):
            continue
        if serving:
            hidden.append(serving[0]["name"])
        else:
            name = unused_name(default_name(key.pattern), taken, "_")
            indexes.append({"key": key.pattern, "name": name})
    return IndexAdvice(tuple(indexes), tuple(hidden))


def _arrays(database: Database, collection: str, paths: list[str], watch: Watch) -> set[str]:
    """The paths of the arrays on the way to these, judging by the first documents."""
    projection = {path.partition(".")[0]: 1 for path in paths}
    sample = {"find": collection, "projection": projection, "limit": _SAMPLE_SIZE}
    fields = schema_of(database.fetch(sample, watch), watch).fields
    return {field.path for field in fields if "array" in field.types}


def _branches(query: Document) -> list[Document]:
    branches: list[Document] = query.get("$or", [])
    can_split = 0 < len(branches) <= _MOST_BRANCHES and all(any(_tests(b)) for b in branches)
    return branches if can_split and not any(_tests(query)) else [query]


def _tests(query: Document, prefix: str = "") -> Iterator[_Test]:
    """Those that narrow an index's scan. A negation, for one, leaves nearly all of it."""
    for name, condition in query.items():
        if name == "$and":
            for part in condition:
                yield from _tests(part, prefix)
        elif all(part and not part.startswith("$") for part in name.split(".")):
            yield from _tests_of(prefix + name, condition)


def _tests_of(path: str, condition: Any) -> Iterator[_Test]:
    if isinstance(condition, Regex):
        condition = {"$regex": condition}
    if type(condition) is not dict or not next(iter(condition), "").startswith("$"):
        condition = {"$eq": condition}
    for operator, operand in condition.items():
        if operator in ("$in", "$all"):
            if operand and not any(isinstance(each, Regex) for each in operand):
                yield path, operator == "$all" or len(operand) == 1
        elif operator == "$elemMatch":
            is_of_fields = any(_tests(operand))
            yield from _tests(operand, f"{path}.") if is_of_fields else _element(path, operand)
        elif operator == "$eq":
            yield path, True
        elif operator in _RANGES or (operator == "$regex" and _is_prefix(condition)):
            yield path, False


def _element(path: str, condition: Document) -> Iterator[_Test]:
    if next(iter(condition), "").startswith("$"):
        yield from _tests_of(path, condition)


def _is_prefix(condition: Document) -> bool:
    pattern, options = condition["$regex"], condition.get("$options", "")
    if isinstance(pattern, Regex):
        pattern, options = pattern.pattern, options + regex_options(pattern)
    return not set(options) & set("imx") and bool(_LITERAL_PREFIX.fullmatch(pattern))


def _key(tests: list[_Test], sort: Document, arrays: set[str]) -> _Key:
    """An index holds the elements of only one array, and gives no order by those."""

    def arrays_on(path: str) -> set[str]:
        return {array for array in arrays if f"{path}.".startswith(f"{array}.")}

    held = next(filter(None, (arrays_on(path) for path, _ in tests)), set())
    tests = [test for test in tests if arrays_on(test[0]) <= held][:_MOST_FIELDS]
    equal = tuple(dict.fromkeys(path for path, is_equal in tests if is_equal))
    order = {path: -1 if exact(way) < 0 else 1 for path, way in sort.items() if path not in equal}
    if any(map(arrays_on, sort)):
        order = {}
    return _Key(equal, order | {p: 1 for p, _ in tests if p not in equal and p not in order})


def _serves(index: Document, key: _Key, first: Document) -> bool:
    """The `first` index, on `_id`, has the collection's own collation, which queries take."""
    is_partial = index.get("sparse") or "partialFilterExpression" in index
    if is_partial or index.get("collation", first.get("collation")) != first.get("collation"):
        return False
    parts = list(index["key"].items())[: len(key.pattern)]
    if not all(is_number(way) for _, way in parts):
        return False
    leading, rest = dict(parts[: len(key.equal)]), dict(parts[len(key.equal) :])
    flips = {(exact(way) < 0) != (key.rest.get(path) == -1) for path, way in rest.items()}
    return set(leading) == set(key.equal) and list(rest) == list(key.rest) and len(flips) <= 1
