"""A summary's query: the values that it compares, and the stages that apply it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from mapfold.core.insight.builders.comparisons import is_test
from mapfold.core.insight.builders.conditions import conjunction
from mapfold.core.insight.builders.elements import clauses_in, element_tests
from mapfold.core.javascript.literal import parse_document
from mapfold.core.summaries.choices import Conversion, Summary
from mapfold.core.summaries.conversions import SPELLINGS, converted, kind_of
from mapfold.core.summaries.expressions import Stages
from mapfold.core.values.types import Document

ORDERING = {"$gt", "$gte", "$lt", "$lte"}


class QueryOperand(NamedTuple):
    path: str
    operator: str
    value: Any


def with_values(query: Any, change: Callable[[QueryOperand], Any], path: str = "") -> Any:
    """A query on what is at `path`, with `change` giving the value of each comparison."""
    if type(query) is not dict:
        return query

    def tested(at: str, test: Any) -> Any:
        return (
            with_values(test, change, at)
            if is_test(test)
            else change(QueryOperand(at, "$eq", test))
        )

    def changed(name: str, inner: Any) -> Any:
        if name in ("$eq", "$ne", *ORDERING):
            return change(QueryOperand(path, name, inner))
        if name in ("$in", "$nin", "$all") and type(inner) is list:
            return [tested(path, each) for each in inner]
        if name in ("$and", "$or", "$nor") and type(inner) is list:
            return [with_values(each, change, path) for each in inner]
        if name in ("$not", "$elemMatch"):
            return with_values(inner, change, path)
        return inner if name.startswith("$") else tested(f"{path}.{name}".lstrip("."), inner)

    return {name: changed(name, inner) for name, inner in query.items()}


def comparisons_in(query: Document) -> list[QueryOperand]:
    found: list[QueryOperand] = []
    with_values(query, found.append)
    return found


def needed_conversions(summary: Summary, query: Document) -> list[Conversion]:
    """Those whose fields the query compares with a value of the converted type."""
    compared = {(path, kind_of(value)) for path, _, value in comparisons_in(query)}
    return [c for c in summary.conversions if (c.path, SPELLINGS[c.spelling].gives) in compared]


def matching(summary: Summary) -> Stages:
    """The clauses that need no conversion come first, where an index can serve them."""
    query = parse_document(summary.query)
    if not (conversions := needed_conversions(summary, query)):
        return _match([query])
    clauses = [{name: test} for name, test in clauses_in(query)]
    late = [clause for clause in clauses if needed_conversions(summary, clause)]
    return [
        *_match([clause for clause in clauses if clause not in late]),
        *({"$set": converted(c.path, c.spelling, summary.arrays)} for c in conversions),
        *_match(late),
    ]


def matching_elements(summary: Summary, array: str) -> Stages:
    """The stage that keeps the elements which the query asks for, once the array is unwound."""
    tests = parse_document(summary.query)
    for each in enclosing(summary.arrays, array):
        tests = element_tests(tests, each)
    return _match([{name: test} for name, test in clauses_in(tests)])


def enclosing(arrays: Iterable[str], path: str) -> Iterator[str]:
    """The arrays on the way to a path, itself included, outermost first."""
    return (array for array in sorted(arrays) if f"{path}.".startswith(f"{array}."))


def _match(clauses: list[Document]) -> Stages:
    query = clauses[0] if len(clauses) == 1 else conjunction(clauses)
    return [{"$match": query}] if query else []
