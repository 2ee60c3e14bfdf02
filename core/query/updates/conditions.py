"""The queries within an update: those of `$pull` and `arrayFilters`, and what an upsert takes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from bson import Regex

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.context import Context
from mapfold.core.query.filters import Filter, Test
from mapfold.core.query.language import DOCUMENT_OPERATORS, parse_filter, tests_element_itself, uses
from mapfold.core.query.operators import bad, holds_operators
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import Document


def pull_test(condition: Any, context: Context) -> Test:
    if type(condition) is dict and next(iter(condition), "") == "$not":
        raise bad("the condition of $pull cannot start with $not; try $ne, $nin or $nor")
    if type(condition) is Regex or tests_element_itself(condition):
        wrapped = parse_filter({"element": condition}, context)
        return lambda item: wrapped.matches({"element": item})
    if type(condition) is dict:
        query = _plain_filter(condition, "$pull", context)
        return lambda item: type(item) is dict and query.matches(item)
    key = sort_key(condition)
    return lambda item: sort_key(item) == key


def parse_array_filters(specs: list[Document], context: Context) -> dict[str, Filter]:
    """Each filter, by the name that it gives the element."""
    filters = {}
    for spec in specs:
        query = _plain_filter(spec, "arrayFilters", context)
        if len(names := query.fields or frozenset()) != 1:
            message = "each of arrayFilters must use exactly one name for the element"
            raise Error(ErrorCode.FailedToParse, message)
        [name] = names
        if not re.fullmatch("[a-z][a-zA-Z0-9]*", name):
            rule = "a lowercase letter, then letters and digits"
            raise bad(f"a name in arrayFilters is {rule}, not {name!r}")
        if name in filters:
            raise Error(ErrorCode.FailedToParse, f"two of arrayFilters use the name {name}")
        filters[name] = query
    return filters


def equalities(query: Document) -> Iterator[tuple[str, Any]]:
    """The paths that a sound query fixes to one value, each with that value."""
    for name, condition in query.items():
        if name in ("$and", "$or"):
            branches = condition if name == "$and" else _if_alone(condition)
            yield from (each for branch in branches for each in equalities(branch))
        elif name not in DOCUMENT_OPERATORS:
            yield from ((name, value) for value in _fixed_values(condition))


def _fixed_values(condition: Any) -> Iterator[Any]:
    if not holds_operators(condition):
        condition = {"$in": [condition]}
    if "$eq" in condition:
        yield condition["$eq"]
    for value in condition.get("$all", []) + _if_alone(condition.get("$in", [])):
        if type(value) is not Regex and not holds_operators(value):
            yield value


def _if_alone(choices: list[Any]) -> list[Any]:
    """The first choice, if all are the same."""
    return choices[:1] if len(set(map(sort_key, choices))) == 1 else []


def _plain_filter(spec: Document, owner: str, context: Context) -> Filter:
    query = parse_filter(spec, context)
    for name, code in (("$expr", 224), ("$jsonSchema", 224), ("$where", ErrorCode.BadValue)):
        if uses(spec, name):
            raise Error(code, f"{name} cannot be used in {owner}")
    return query
