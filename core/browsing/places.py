"""Where a value lies in a result. A path names an array's elements by their positions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from mapfold.core.values.paths import at
from mapfold.core.values.types import Document

Path = tuple[str, ...]


class ValuePosition(Struct, frozen=True):
    row: int
    path: Path = ()


def is_nested(value: Any) -> bool:
    """Whether there is anything to step into."""
    return type(value) in (dict, list) and bool(value)


def names_in(value: Document | list[Any]) -> list[str] | range:
    return list(value) if isinstance(value, dict) else range(len(value))


def field_path(document: Document, path: Path) -> Path:
    """`path` without its array positions: what a query calls the field in any element."""
    holders = (at(document, path[:depth]) for depth in range(len(path)))
    return tuple(
        name for name, holder in zip(path, holders, strict=True) if type(holder) is not list
    )


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    for name, item in value.items() if type(value) is dict else enumerate(value):
        if is_nested(item):
            yield from leaves(item, (*path, str(name)))
        else:
            yield (*path, str(name)), item
