"""What is known of a value: where it, and anything inside it, may have come from."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from tree_sitter import Node


class Kind(Enum):
    TEXT = auto()
    FRESH = auto()  # An object made during this call of map.
    STORED = auto()  # The document, or any value in it.
    BUILT_IN = auto()  # A prototype, a constructor, or one of their members.
    GLOBAL = auto()  # The global object, which is `this` in a plain call.


@dataclass(frozen=True)
class Shared:
    """An object that belongs to a scope variable."""

    name: str


@dataclass(frozen=True)
class Closure:
    node: Node
    is_bound: bool = False


Origin = Kind | Shared | Closure


@dataclass(frozen=True)
class Value:
    """`within` covers every depth. Numbers, booleans, null and undefined have no origin."""

    origins: frozenset[Origin] = frozenset()
    within: frozenset[Origin] = frozenset()

    def __or__(self, other: Value) -> Value:
        return Value(self.origins | other.origins, self.within | other.within)

    @property
    def reachable(self) -> frozenset[Origin]:
        return self.origins | self.within

    @property
    def closures(self) -> list[Closure]:
        return [origin for origin in self.origins if isinstance(origin, Closure)]

    @property
    def is_primitive(self) -> bool:
        return self.origins <= {Kind.TEXT}


def value_from(*origins: Origin, within: Iterable[Origin] = ()) -> Value:
    return Value(frozenset(origins), frozenset(within))


def any_of(values: Iterable[Value]) -> Value:
    union = NUMBER
    for value in values:
        union |= value
    return union


def container_of(contents: Value) -> Value:
    return value_from(Kind.FRESH, within=contents.reachable)


NUMBER = Value()
TEXT = value_from(Kind.TEXT)
FRESH = value_from(Kind.FRESH, within=[Kind.FRESH, Kind.TEXT])
STORED = value_from(Kind.STORED, within=[Kind.STORED])
BUILT_IN = value_from(Kind.BUILT_IN, within=[Kind.BUILT_IN])
GLOBAL = value_from(Kind.GLOBAL)
