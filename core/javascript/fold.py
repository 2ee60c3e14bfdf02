"""A proved fold as plain data: how several of a key's values merge into one that stands for them.

Reduce gives the same result when any run of neighbouring values is replaced by their merged
value, so long as those and all before them are *regular*: each part is what its aggregate takes.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

Path = tuple[str, ...]  # Of fields, within an emitted value. The empty one is the value itself.
Kind = Literal["sum", "sum or 0", "int32 sum", "min", "max", "counts", "best"]


@dataclass(frozen=True)
class SortKey:
    """A part by which values compete. All must be of one of the `kinds`, and neither NaN nor -0."""

    path: Path
    kinds: tuple[str, ...]  # Among "number", "date" and "string".
    prefers_greater: bool


@dataclass(frozen=True)
class Aggregate:
    """How the parts at some paths merge. Only "best" has several paths.

    | `kind` | Takes | Gives |
    | sum, min, max | numbers | what `+`, `Math.min` or `Math.max` does |
    | sum or 0 | finite numbers other than -0 | their sum |
    | int32 sum | integers of 32 bits | their sum, wrapped round |
    | counts | objects of such finite numbers | the sum under each name, in the order first seen |
    | best | anything | the parts of the value that wins by `order`, or else the first or last |
    """

    kind: Kind
    paths: tuple[Path, ...]
    order: tuple[SortKey, ...] = ()
    prefers_last: bool = False


@dataclass(frozen=True)
class Fold:
    """The aggregates of a reduce, which sees nothing else of any value but the first.

    With `keeps_first`, that one must stay as it was emitted. With `checks_other_fields`, the parts
    that are dropped may hold what `emit` must refuse.

    With `takes_absent`, null and undefined are regular where a number is. "sum or 0" skips them,
    and the others convert them, and a NumberLong, as `Number` does. As a lone sort key, null is 0
    and undefined never wins. With `keeps_absent_first`, such a value must stay if it comes first.
    """

    aggregates: tuple[Aggregate, ...]
    keeps_first: bool
    takes_absent: bool = False
    keeps_absent_first: bool = False
    checks_other_fields: bool = False

    @property
    def is_of_scalars(self) -> bool:
        return any(_is_scalar(each) and each.paths == ((),) for each in self.aggregates)

    @property
    def sees_only_ends(self) -> bool:
        """Whether the values between a key's first and its last can be left out."""
        return all(e.kind == "best" and e.paths == ((),) and not e.order for e in self.aggregates)

    @property
    def names(self) -> frozenset[str]:
        """Those of the fields that it reads, at any depth."""
        keys = [key.path for each in self.aggregates for key in each.order]
        return frozenset[str]().union(*keys, *(p for each in self.aggregates for p in each.paths))

    def in_any_order(self) -> Fold | None:
        """This fold, taking only values whose order cannot matter; or None if it always can."""
        if self.keeps_first or not all(map(_is_scalar, self.aggregates)):
            return None
        is_ordered = self.keeps_absent_first or any(each.order for each in self.aggregates)
        return replace(self, takes_absent=False) if is_ordered else self


def _is_scalar(aggregate: Aggregate) -> bool:
    if aggregate.kind == "best":
        return {*aggregate.paths} == {key.path for key in aggregate.order}
    return aggregate.kind != "counts"
