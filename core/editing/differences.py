"""Where two versions of a document differ, in words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from mapfold.core.browsing.cells import excerpt
from mapfold.core.values.paths import Path
from mapfold.core.values.stored import encode
from mapfold.core.values.types import MISSING

ABSENT = "(missing)"
_LONGEST = 120


class FieldChange(Struct, frozen=True):
    field: str
    before: str
    after: str


def same(left: Any, right: Any) -> bool:
    """Stricter than `==`: types and the order of fields count, and NaN is itself."""
    if left is MISSING or right is MISSING:
        return left is right
    return left is right or encode(left) == encode(right)


def differences(before: Any, after: Any, path: Path = ()) -> Iterator[FieldChange]:
    if same(before, after):
        return
    if type(before) is type(after) is dict:
        for name in {**before, **after}:
            yield from differences(
                before.get(name, MISSING), after.get(name, MISSING), (*path, name)
            )
    elif type(before) is type(after) is list and len(before) == len(after):
        for place, (old, new) in enumerate(zip(before, after, strict=True)):
            yield from differences(old, new, (*path, str(place)))
    else:
        yield FieldChange(".".join(path), described(before), described(after))


def described(value: Any) -> str:
    return ABSENT if value is MISSING else excerpt(value, _LONGEST)
