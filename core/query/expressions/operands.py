"""What operators ask of the values that they are given."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Final

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.values.types import (
    INT32,
    INT64,
    MISSING,
    NUMBERS,
    Document,
    Missing,
    type_name,
    whole,
)

NULLS = frozenset({type(None), Missing})
# The default of an optional operand, where leaving it out differs from a missing value.
OMITTED: Final[Any] = object()

MOST_ELEMENTS = 6_500_000
MOST_CHARACTERS = 64 * 2**20


def is_null(value: Any) -> bool:
    return value is None or value is MISSING


def any_null(*values: Any) -> bool:
    return not NULLS.isdisjoint(map(type, values))


def or_null(value: Any) -> Any:
    """The value, or null if it is missing, as an array must hold it."""
    return None if value is MISSING else value


def without_nulls(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if type(value) not in NULLS]


def numbers_among(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if type(value) in NUMBERS]


def wrong(code: int, name: str, wanted: str, value: Any) -> Error:
    found = "a missing value" if value is MISSING else f"{brief(value, 60)} ({type_name(value)})"
    return Error(code, f"{name} needs {wanted}, not {found}")


def array(value: Any, code: int, name: str) -> list[Any]:
    if type(value) is not list:
        raise wrong(code, name, "an array", value)
    return value


def are_arrays(values: Iterable[Any], code: int, name: str) -> bool:
    """False at the first null. Any other value before it must be an array."""
    for value in values:
        if is_null(value):
            return False
        array(value, code, name)
    return True


def as_document(value: Any, code: int, name: str) -> Document:
    if type(value) is not dict:
        raise wrong(code, name, "a document", value)
    return value


def text(value: Any, code: int, name: str) -> str:
    if type(value) is not str:
        raise wrong(code, name, "text", value)
    return value


def int32(value: Any, code: int, name: str) -> int:
    if (number := whole(value)) is None or int(number) not in INT32:
        raise wrong(code, name, "a whole number of 32 bits", value)
    return number


def int64(value: Any, code: int, name: str) -> int:
    if (number := whole(value)) is None or int(number) not in INT64:
        raise wrong(code, name, "a whole number", value)
    return number


def search_position(value: Any, name: str) -> int:
    if (number := int32(value, 40096, name)) < 0:
        raise wrong(40097, name, "positions of 0 or more", value)
    return number


def check_fits_long(number: Any, name: str) -> None:
    if type(number) is float and not -(2**63) <= number < 2**63:
        raise wrong(31109, name, "a number within the range of a long", number)


def check_length(length: int, most: int, name: str) -> None:
    """Refuse a result before it is built."""
    if length > most:
        message = f"the result of {name} would have a length of {length:,}; the limit is {most:,}"
        raise Error(ErrorCode.ExceededMemoryLimit, message)
