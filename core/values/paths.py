"""Dotted paths, and the values that they reach."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.types import MISSING

Path = tuple[str, ...]

_MOST_PARTS = 200  # As in MongoDB.


def split(path: str) -> Path:
    if len(names := path.split(".", _MOST_PARTS)) > _MOST_PARTS:
        raise Error(ErrorCode.Overflow, f"a path may have at most {_MOST_PARTS} parts")
    return tuple(names)


def field_path(path: str) -> Path:
    """A path as sorts, projections and expressions demand it: no part empty or like an operator."""
    if not path:
        raise Error(40352, "a field's name cannot be empty here")
    if path.endswith("."):
        raise Error(40353, f"the path {path!r} cannot end with a dot")
    for name in split(path):
        if not name:
            raise Error(15998, f"the path {path!r} has an empty part")
        if name.startswith("$") and name not in ("$id", "$ref", "$db"):
            raise Error(16410, f"a part of the path {path!r} starts with $")
    return split(path)


def array_position(name: str) -> int | None:
    """The position that a part of a path such as "2" can also mean."""
    is_plain_number = name.isascii() and name.isdigit() and (name == "0" or name[0] != "0")
    return int(name) if is_plain_number and len(name) < 12 else None


def has_position(path: Path) -> bool:
    """Whether a part of the path could also pick an array's element."""
    return any(array_position(name) is not None for name in path[1:])


def at(value: Any, path: Path) -> Any:
    """The one value at `path`, where an array is entered only by position; or `MISSING`."""
    for name in path:
        if type(value) is dict:
            value = value.get(name, MISSING)
        elif type(value) is list and (position := array_position(name)) is not None:
            value = value[position] if position < len(value) else MISSING
        else:
            return MISSING
    return value


def reached(value: Any, path: Path) -> Iterator[Any]:
    """Every value at `path`, through arrays of documents. An array at the end is left whole."""
    if not path:
        yield value
    elif type(value) is dict:
        yield from reached(value.get(path[0], MISSING), path[1:])
    elif type(value) is not list or array_position(path[0]) is not None:
        inner = at(value, path[:1])
        yield from [MISSING] if inner is MISSING else reached(inner, path[1:])
    else:
        for item in value:
            yield from reached(item, path) if type(item) is dict else [MISSING]


def elements_at(value: Any, path: Path) -> Iterator[Any]:
    """The values that are present at `path`. An array at its end counts by element."""
    if not path:
        yield from value if type(value) is list else () if value is MISSING else (value,)
    elif type(value) is list and array_position(path[0]) is None:
        for item in value:
            yield from elements_at(item, path) if type(item) is dict else ()
    else:
        inner = value.get(path[0], MISSING) if type(value) is dict else at(value, path[:1])
        yield from elements_at(inner, path[1:])


def values_within(value: Any) -> Iterator[Any]:
    """`value` and every value inside it, each before its own parts."""
    yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from values_within(item)


def names_within(value: Any) -> list[str]:
    """The names of the fields at every depth."""
    return [name for each in values_within(value) if isinstance(each, dict) for name in each]


def is_plain_name(name: str) -> bool:
    """Whether a query or a projection can spell this field's name."""
    return name[:1] not in "$" and "." not in name and "\0" not in name
