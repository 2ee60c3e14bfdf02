"""`$[match]` in an update's path stands for those elements of an array that the query tests for."""

from __future__ import annotations

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.builders.elements import element_tests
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
            own = _tests_of(tests, array)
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


def _renamed(tests: Document, array: str, name: str) -> Document:
    [(key, value)] = tests.items()
    if key.startswith("$"):
        return {key: [_renamed(branch, array, name) for branch in value]}
    return {name + key.removeprefix(array): value}


def _tests_of(query: Document, array: str) -> Document:
    try:
        return element_tests(query, array)
    except Error as error:
        advice = f"To change them all, write {array}.$[] under As text."
        raise Error(ErrorCode.BadValue, f"{error} {advice}") from error
