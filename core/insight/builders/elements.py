"""The elements of an array that a query singles out."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.builders.comparisons import is_test
from mapfold.core.javascript.notation import shell_text
from mapfold.core.values.types import Document

_CHOOSING = {"$eq", "$in", "$all", "$regex", "$options", "$elemMatch"}
_OF_ONE_VALUE = {"$eq", "$gt", "$gte", "$lt", "$lte"}


def element_tests(query: Document, array: str) -> Document:
    """What the query asks of one element, which goes by the array's name.

    Where it asks for several values of one field, as in "tags is a, and tags is b", an element
    need only have one of them.
    """
    tests: list[Document] = []
    choices: dict[str, list[Document]] = defaultdict(list)
    for name, condition in clauses_in(query):
        own = _clause_tests(name, condition, array)
        is_choice = not is_test(condition) or condition.keys() <= _CHOOSING
        if own and is_choice and not name.startswith("$"):
            choices[name].append({"$and": own})
        else:
            tests += own
    tests += [{"$or": each} if len(each) > 1 else each[0] for each in choices.values()]
    return {"$and": tests} if tests else {}


def clauses_in(query: Document) -> Iterator[tuple[str, Any]]:
    """Each name and condition that the query requires, with any `$and` opened."""
    for name, condition in query.items():
        if name == "$and":
            for branch in _branches(name, condition):
                yield from clauses_in(branch)
        else:
            yield name, condition


def _branches(operator: str, branches: Any) -> list[Document]:
    if type(branches) is not list or not all(type(branch) is dict for branch in branches):
        raise Error(ErrorCode.BadValue, f"{operator} needs an array of queries")
    return branches


def _clause_tests(name: str, condition: Any, array: str) -> list[Document]:
    if name in ("$or", "$nor"):
        return _branch_tests(name, _branches(name, condition), array)
    if name in ("$expr", "$where") and re.search(rf"\b{re.escape(array)}\b", shell_text(condition)):
        raise _unclear(array, name)
    if name == array:
        return _array_tests(condition, array)
    if not name.startswith(f"{array}."):
        return []
    if name.removeprefix(f"{array}.").partition(".")[0].isdecimal():
        raise _unclear(array, name)
    return [{name: _any_of(condition)}]


def _branch_tests(operator: str, branches: list[Document], array: str) -> list[Document]:
    tests = [test for branch in branches if (test := element_tests(branch, array))]
    if tests and operator == "$or" and len(tests) < len(branches):
        raise _unclear(array, "an $or that also tests other fields")
    # Under $nor no element is singled out.
    return [{operator: tests}] if tests and operator != "$nor" else []


def _array_tests(condition: Any, array: str) -> list[Document]:
    """Tests of the array as a whole, such as `$size`, single out no element."""
    if type(condition) is list:
        return []
    if not is_test(condition):
        return [{array: condition}]
    tests = []
    for operator, operand in condition.items():
        if operator == "$elemMatch" and type(operand) is dict:
            tests.append(_within(operand, array))
        elif operator in ("$eq", "$in", "$all") and type(operand) is list:
            choices = [] if operator == "$eq" else [_array_tests(each, array) for each in operand]
            tests += [{"$or": [{"$and": c} for c in choices]}] if choices and all(choices) else []
        elif operator in _OF_ONE_VALUE:
            tests.append({array: {operator: operand}})
        elif operator == "$regex":
            tests.append({array: _pattern(condition)})
    return tests


def _within(query: Document, array: str) -> Document:
    """An `$elemMatch`, with the array's name before each field."""
    tests: list[Document] = []
    for name, condition in query.items():
        if name in ("$and", "$or", "$nor") and type(condition) is list:
            tests.append({name: [_within(branch, array) for branch in condition]})
        elif name in ("$regex", "$options"):
            tests += [{array: _pattern(query)}] if name == "$regex" else []
        elif name.startswith("$"):
            tests.append({array: {name: condition}})
        else:
            tests.append({f"{array}.{name}": condition})
    return {"$and": tests} if tests else {array: {"$exists": True}}


def _pattern(condition: Document) -> Document:
    return {name: condition[name] for name in ("$regex", "$options") if name in condition}


def _any_of(condition: Any) -> Any:
    """The values of an `$all` may each lie in another element."""
    if type(condition) is not dict:
        return condition
    return {"$in" if name == "$all" else name: operand for name, operand in condition.items()}


def _unclear(array: str, cause: str) -> Error:
    return Error(
        ErrorCode.BadValue,
        f"The query tests {array} with {cause}, so it is unclear which elements it means. "
        "Test them with $elemMatch.",
    )
