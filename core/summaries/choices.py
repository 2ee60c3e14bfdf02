"""A summary: what it reads, groups by, measures and keeps."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import Self

from mapfold.core.insight.schema.aliases import alias_of
from mapfold.core.summaries.expressions import working_field


def _alias(choice: object, attribute: str) -> None:
    """Respell a path that starts with `$`, which a pipeline would take for a variable."""
    top, dot, rest = getattr(choice, attribute).partition(".")
    object.__setattr__(choice, attribute, alias_of(top) + dot + rest)


@dataclass(frozen=True)
class Key:
    """A field to group by, or one of its `PARTS`.

    For ranges, `bounds` holds their common width, or else the numbers at which they meet.
    """

    path: str
    part: str = ""
    bounds: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        _alias(self, "path")


@dataclass(frozen=True)
class Measure:
    """A statistic of a field or a formula. A count or a share needs neither.

    A minimum or maximum takes only values of `type`: number, date or string.
    """

    kind: str = "count"
    path: str = ""
    type: str = "number"
    formula: str = ""

    def __post_init__(self) -> None:
        _alias(self, "path")


@dataclass(frozen=True)
class Join:
    """The documents of `collection` whose `foreign` field equals `local`, as the field `name`.

    Unless it `takes_all`, only the first counts, so that a repeated key inflates no number.
    """

    collection: str
    local: str
    foreign: str
    name: str
    takes_all: bool = False

    def __post_init__(self) -> None:
        _alias(self, "local")


@dataclass(frozen=True)
class End:
    """The "first" or "last" element of an array, as a field of its own."""

    array: str
    side: str

    @property
    def name(self) -> str:
        return working_field(self.array, self.side)


@dataclass(frozen=True)
class Conversion:
    """A field that is read through one of the `SPELLINGS`."""

    path: str
    spelling: str


@dataclass(frozen=True)
class GroupFilter:
    """A test of one column, with an operator of the query builder and a value in shell syntax."""

    column: str
    operator: str
    value: str


@dataclass(frozen=True)
class Summary:
    """A question about a collection. `filters`, `order` and `pivot` name its columns.

    `arrays` are the paths whose elements are taken one by one. Without an `order`, the keys give
    it. `top` keeps that many groups: in all, or with `top_is_within`, for each outer group.
    """

    collection: str
    query: str = ""
    keys: tuple[Key, ...] = ()
    measures: tuple[Measure, ...] = (Measure(),)
    joins: tuple[Join, ...] = ()
    conversions: tuple[Conversion, ...] = ()
    arrays: tuple[str, ...] = ()
    ends: tuple[End, ...] = ()
    filters: tuple[GroupFilter, ...] = ()
    order: str = ""
    is_descending: bool = True
    top: int = 0
    top_is_within: bool = False
    pivot: str = ""

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Raises `ValueError`, `TypeError` or `KeyError` for text that is no summary."""
        fields = json.loads(text)
        fields["keys"] = [key | {"bounds": tuple(key["bounds"])} for key in fields["keys"]]
        for name, kind in _LISTS.items():
            fields[name] = tuple(kind(**each) for each in fields[name])
        return cls(**fields | {"arrays": tuple(fields["arrays"])})

    def join_of(self, path: str) -> Join | None:
        """The join that brings a field, unless it is the collection's own."""
        return next((join for join in self.joins if path.partition(".")[0] == join.name), None)

    def spelling_of(self, path: str) -> str:
        return next((each.spelling for each in self.conversions if each.path == path), "")


_LISTS = {
    "keys": Key,
    "measures": Measure,
    "joins": Join,
    "ends": End,
    "conversions": Conversion,
    "filters": GroupFilter,
}
