"""`$[match]` in an update's path stands for those elements of an array that the query tests for."""

from __future__ import annotations

import re
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.notation import shell_text
from mapfold.core.values.types import Document

MATCHING = "$[match]"


def with_array_filters(query: Document, update: Document) -> tuple[Document, list[Document]]:
    """The update as the database takes it, and its `arrayFilters`."""
    names: dict[str, str] = {}
    filters: list[Document] = []

    def spelled(path: str) -> str:
        parts, tests = path.split("."), query
        for place in (place for place, part in enumerate(parts) if part == MATCHING):
            array = ".".join(part for part in parts[:place] if not part.startswith("$"))
            own = _element_tests(tests, array)
            if own and array not in names:
                names[array] = f"element{len(names)}"
                filters.append(_renamed(own, array, names[array]))
            parts[place], tests = f"$[{names.get(array, '')}]", own
        return ".".join(parts)

    resolved = {
        verb: {spelled(path): fields[path] for path in fields} if type(fields) is dict else fields
        for verb, fields in update.items()
    }
    return resolved, filters


def _element_tests(query: Document, array: str) -> Document:
    """What the query asks of one element, which goes by the array's name."""
    tests: list[Document] = []
    for name, condition in query.items():
        if name in ("$and", "$or", "$nor"):
            tests += _branch_tests(name, condition, array)
        elif name in ("$expr", "$where"):
            if re.search(rf"\b{re.escape(array)}\b", shell_text(condition)):
                raise _unclear(array, name)
        elif name == array:
            tests += _array_tests(condition, array)
        elif name.startswith(f"{array}."):
            if name.removeprefix(f"{array}.").partition(".")[0].isdecimal():
                raise _unclear(array, name)
            tests.append({name: _any_of(condition)})
    return {"$and": tests} if tests else {}


def _branch_tests(operator: str, branches: Any, array: str) -> list[Document]:
    if type(branches) is not list or not all(type(branch) is dict for branch in branches):
        raise Error(ErrorCode.BadValue, f"{operator} needs an array of queries")
    tests = [test for branch in branches if (test := _element_tests(branch, array))]
    if tests and operator == "$or" and len(tests) < len(branches):
        raise _unclear(array, "an $or that also tests other fields")
    # Under $nor no element is singled out.
    return [{operator: tests}] if tests and operator != "$nor" else []


def _array_tests(condition: Any, array: str) -> list[Document]:
    """Tests of the array as a whole, such as `$size`, single out no element."""
    if type(condition) is list:
        return []
    if type(condition) is not dict or not next(iter(condition), "").startswith("$"):
        return [{array: condition}]
    tests = []
    for operator, operand in condition.items():
        if operator == "$elemMatch" and type(operand) is dict:
            tests.append(_within(operand, array))
        elif operator in ("$eq", "$in", "$all") and type(operand) is list:
            choices = [] if operator == "$eq" else [_array_tests(each, array) for each in operand]
            tests += [{"$or": [{"$and": c} for c in choices]}] if choices and all(choices) else []
        elif operator == "$eq":
            tests.append({array: {operator: operand}})
    return tests


def _within(query: Document, array: str) -> Document:
    """An `$elemMatch`, with the array's name before each field."""
    tests: list[Document] = []
    for name, condition in query.items():
        if name in ("$and", "$or", "$nor") and type(condition) is list:
            tests.append({name: [_within(branch, array) for branch in condition]})
        elif name.startswith("$"):
            tests.append({array: {name: condition}})
        else:
            tests.append({f"{array}.{name}": condition})
    return {"$and": tests} if tests else {array: {"$exists": True}}


def _any_of(condition: Any) -> Any:
    """The values of an `$all` may each lie in another element."""
    if type(condition) is not dict:
        return condition
    return {"$in" if name == "$all" else name: operand for name, operand in condition.items()}


def _renamed(tests: Document, array: str, name: str) -> Document:
    [(key, value)] = tests.items()
    if key.startswith("$"):
        return {key: [_renamed(branch, array, name) for branch in value]}
    return {name + key.removeprefix(array): value}


def _unclear(array: str, cause: str) -> Error:
    return Error(
        ErrorCode.BadValue,
        f"The query tests {array} with {cause}, so it is unclear which elements to change. "
        f"Test them with $elemMatch, or write {array}.$[] under As text to change them all.",
    )
